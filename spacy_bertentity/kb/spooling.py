"""Writing a table that is larger than memory as one Arrow chunk, which can be read in place."""

import mmap
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa

from spacy_bertentity.storage import replacing

_BLOCK_BYTES = 2**24


class Spool:
    """Collects columns of numbers, texts or lists of numbers in temporary files beside `path`."""

    def __init__(self, path: Path) -> None:
        self._path, self._files = path, ExitStack()
        self._columns: dict[str, _SpooledColumn] = {}

    def add(self, parts: Iterable[pa.RecordBatch], schema: pa.Schema) -> None:
        """Append the schema's columns to the table, from all of their parts in order."""
        for field in schema:
            values, ends = (TemporaryFile(dir=self._path.parent) for _ in range(2))  # noqa: SIM115
            self._columns[field.name] = _SpooledColumn(
                field.type, self._files.enter_context(values), self._files.enter_context(ends)
            )
        for part in parts:
            for field in schema:
                self._columns[field.name].append(part[field.name].cast(field.type))

    def write(self) -> None:
        """Write all columns as one Arrow file at the path, and delete the temporary files."""
        maps: list[mmap.mmap] = []
        with self._files, replacing(self._path) as draft, draft.open("wb") as file:
            table = pa.table({name: column.mapped(maps) for name, column in self._columns.items()})
            with pa.ipc.new_file(_PageReleasingSink(file, maps), table.schema) as writer:
                writer.write_table(table)


class _SpooledColumn:
    def __init__(self, kind: pa.DataType, values: IO[bytes], ends: IO[bytes]) -> None:
        self._kind, self._values, self._ends = kind, values, ends
        self._n_rows = self._n_values = 0
        ends.write(np.int64(0).tobytes())

    def append(self, part: pa.Array) -> None:
        self._n_rows += len(part)
        if pa.types.is_primitive(self._kind):
            self._values.write(part.to_numpy().tobytes())
            return
        edges = np.frombuffer(part.buffers()[1], np.int64)[part.offset :][: len(part) + 1]
        if pa.types.is_large_list(self._kind):
            self._values.write(part.flatten().to_numpy().tobytes())
        elif edges[-1] > edges[0]:
            self._values.write(part.buffers()[2][edges[0] : edges[-1]])
        self._ends.write((edges[1:] - edges[0] + self._n_values).tobytes())
        self._n_values += int(edges[-1] - edges[0])

    def mapped(self, maps: list[mmap.mmap]) -> pa.Array:
        values, ends = _mapped(self._values, maps), _mapped(self._ends, maps)
        if pa.types.is_primitive(self._kind):
            return pa.Array.from_buffers(self._kind, self._n_rows, [None, values])
        if not pa.types.is_large_list(self._kind):
            return pa.Array.from_buffers(self._kind, self._n_rows, [None, ends, values])
        items = pa.Array.from_buffers(self._kind.value_type, self._n_values, [None, values])
        return pa.Array.from_buffers(self._kind, self._n_rows, [None, ends], children=[items])


class _PageReleasingSink:
    """A file that gives back the mapped pages which it has copied, or they would all stay."""

    closed = False

    def __init__(self, file: IO[bytes], maps: list[mmap.mmap]) -> None:
        self._file, self._maps = file, maps

    def write(self, data: Any) -> None:
        view = memoryview(data)
        for start in range(0, len(view), _BLOCK_BYTES):
            self._file.write(view[start : start + _BLOCK_BYTES])
            for mapped in self._maps if hasattr(mmap, "MADV_DONTNEED") else ():
                mapped.madvise(mmap.MADV_DONTNEED)


def _mapped(file: IO[bytes], maps: list[mmap.mmap]) -> pa.Buffer:
    file.flush()
    if not file.tell():
        return pa.py_buffer(b"")
    maps.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return pa.py_buffer(maps[-1])
