"""Arrow tables as files that are read in place."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spacy_bertentity.arrays import join, positions
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.keys import Keys
from spacy_bertentity.storage import reading, replacing


def write_table(table: pa.Table, path: Path) -> None:
    """Write a table as an Arrow file, which replaces any at `path` whole or not at all."""
    with replacing(path) as draft, pa.OSFile(str(draft), "wb") as sink:
        _write(table, sink)


def map_table(path: Path) -> pa.Table:
    """Memory-map the Arrow file at `path`. Raise `InputError` if it is missing or damaged."""
    with reading(path):
        try:
            return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        except (FileNotFoundError, pa.ArrowInvalid) as error:
            raise InputError(f"{path} is missing or damaged: {error}") from error


def table_to_bytes(table: pa.Table) -> bytes:
    """Serialize a table in Arrow's file format."""
    sink = pa.BufferOutputStream()
    _write(table, sink)
    return sink.getvalue().to_pybytes()


def table_from_bytes(data: bytes) -> pa.Table:
    """Read a table from `data` in Arrow's file format, without copying it."""
    return pa.ipc.open_file(pa.py_buffer(data)).read_all()


def numbers(table: pa.Table, name: str) -> NDArray[Any]:
    """Return a table's named numeric column as an array: a view, if it is memory-mapped."""
    return table[name].to_numpy()


def whole_column(table: pa.Table, name: str) -> pa.Array:
    """Return a table's named column as one Arrow array, copied only if it has several chunks."""
    return table[name].chunk(0) if table[name].num_chunks == 1 else table[name].combine_chunks()


def with_index(table: pa.Table, name: str, keys: Keys) -> pa.Table:
    """Return the table with the columns `NAME_key` and `NAME_row`, which index its rows' keys."""
    order = np.argsort(keys, kind="stable")
    table = table.append_column(f"{name}_key", pa.array(keys[order]))
    return table.append_column(f"{name}_row", pa.array(order.astype(np.int32)))


class SortedIndex:
    """Finds a table's rows by binary search in the columns that `with_index` added for a name."""

    def __init__(self, table: pa.Table, name: str) -> None:
        self._keys = numbers(table, f"{name}_key")
        self._rows = numbers(table, f"{name}_row")

    def pairs(self, keys: Keys) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Return an index into `keys`, and a row that has that key, for each match."""
        owners, places = join(keys, self._keys)
        return owners, self._rows[places]

    def first(self, keys: Keys) -> NDArray[np.int32]:
        """Return the first row that has each key, or -1."""
        places = positions(self._keys, keys)
        return np.where(places >= 0, self._rows[places], -1)

    def find(self, keys: Keys) -> list[NDArray[np.int32]]:
        """Return an array of the rows that have each key."""
        starts, ends = self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right")
        return [self._rows[start:end] for start, end in zip(starts, ends, strict=True)]


def _write(table: pa.Table, sink: pa.NativeFile) -> None:
    # One chunk a column is what lets `numbers` avoid a copy.
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks())
