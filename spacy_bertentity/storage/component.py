"""A component as a folder or as bytes: a JSON object, and parts such as its KB and its model."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import srsly

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.atomic import last_whole, updating_folder
from spacy_bertentity.storage.checksums import listed_digest, verify_checksums, write_checksums
from spacy_bertentity.storage.earlier import (
    CHECKSUMS,
    EarlierSave,
    component_files,
    pipeline_entries,
)
from spacy_bertentity.storage.meta import check_version, read_meta, reading, write_meta


class StoredPart(NamedTuple):
    """How one value is stored: in a file or folder of this name, or inside a msgpack message."""

    file: str
    write: Callable[[Any, Path], object]
    read: Callable[[Path], Any]
    dump: Callable[[Any], Any]
    parse: Callable[[Any], Any]


class Stored(NamedTuple):
    """A component that is being loaded."""

    meta: dict[str, Any]
    part: Callable[[str], Any]  # reads the value of that name
    source: Callable[[str], Path | str]  # what an error about it should name
    digest: str | None = None  # of a folder's files, if it has checksums


@dataclass(frozen=True)
class ComponentFormat:
    """The layout of one kind of component, by which it is saved and loaded.

    A component is stored as a JSON object, and a value for some of the `parts`, such as its KB.
    """

    meta_file: str
    version: int
    checksums_from: int  # the first version that has them
    parts: Mapping[str, StoredPart]

    def write(self, path: Path, meta: Mapping[str, Any], values: Mapping[str, Any]) -> str:
        """Save JSON `meta` and the parts' `values` to `path` atomically. Return their digest."""
        with updating_folder(path, self._earlier_save) as folder:
            # First, so that even a folder which is written in place must pass its checksums.
            write_meta(folder / self.meta_file, {"format": self.version, **meta})
            for name, value in values.items():
                self.parts[name].write(value, folder / self.parts[name].file)
            return write_checksums(folder, [self.meta_file, *(self.parts[n].file for n in values)])

    @contextmanager
    def read(self, path: Path) -> Iterator[Stored]:
        """Yield the component at `path` if its checksums hold. It must not change meanwhile."""
        folder = last_whole(path)
        digest = self._digest(folder, verify_checksums)
        with reading(folder):
            yield Stored(
                read_meta(folder / self.meta_file, self.version),
                lambda name: self.parts[name].read(folder / self.parts[name].file),
                lambda name: folder / self.parts[name].file,
                digest,
            )
        if self._digest(folder, listed_digest) != digest:
            raise InputError(f"{path} was saved again while it was loading. Load it once more.")

    def dump(self, meta: Mapping[str, Any], values: Mapping[str, Any]) -> bytes:
        """Return the JSON object `meta` and the `values` of parts, by name, as msgpack bytes."""
        parts = {name: self.parts[name].dump(value) for name, value in values.items()}
        return srsly.msgpack_dumps({"format": self.version, **meta, **parts})

    @contextmanager
    def parse(self, data: bytes, source: str) -> Iterator[Stored]:
        """Yield the component in msgpack `data`. Errors inside the block name `source`."""
        with reading(source):
            message = check_version(srsly.msgpack_loads(data), self.version, source)
            has_vocab = {"has_vocab": "vocab" in message}
            yield Stored(
                message | has_vocab,
                lambda name: self.parts[name].parse(message[name]),
                lambda name: source,
            )

    def _earlier_save(self, folder: Path) -> EarlierSave:
        is_in_pipeline = folder.name in pipeline_entries(folder.parent)
        if not (is_in_pipeline or (folder / self.meta_file).is_file()):
            return EarlierSave()
        entries = {self.meta_file, CHECKSUMS, *(part.file for part in self.parts.values())}
        return EarlierSave(entries, {*component_files(folder), *map(Path, entries)})

    def _digest(self, folder: Path, of_folder: Callable[[Path], str]) -> str | None:
        version = read_meta(folder / self.meta_file, self.version)["format"]
        return of_folder(folder) if version >= self.checksums_from else None
