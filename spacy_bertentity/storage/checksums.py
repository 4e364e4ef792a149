"""Checksums by which a folder's damaged, swapped or foreign files are noticed.

`checksums.json` has each file's size and CRC-32. Only a component's folder has one: a corpus and a
component's bytes do not.
"""

import json
import zlib
from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.earlier import CHECKSUMS
from spacy_bertentity.storage.meta import read_meta, reading, write_meta

_FORMAT = 1

# A larger file that is memory-mapped would take longer to check than to load.
_SMALL_BYTES = 32 * 2**20
_MAPPED = (".arrow", ".safetensors")
_BLOCK_BYTES, _END_BYTES = 2**20, 2**18


def write_checksums(folder: Path, names: Iterable[str]) -> str:
    """List the files at and under `names` in the folder, and return a digest of them all."""
    found = (path for name in names for path in (folder / name, *(folder / name).rglob("*")))
    files = {
        path.relative_to(folder).as_posix(): _size_and_ends(path) | {"crc32": _crc32(path)}
        for path in sorted(filter(Path.is_file, found))
    }
    write_meta(folder / CHECKSUMS, {"format": _FORMAT, "files": files})
    return _digest(files)


def verify_checksums(folder: Path, *, fully: bool = False) -> str:
    """Refuse a folder whose files are not the listed ones, and return a digest of them all.

    Unless `fully`, a large memory-mapped file is checked by its size and its two ends.
    """
    with reading(folder / CHECKSUMS):
        files = read_meta(folder / CHECKSUMS, _FORMAT)["files"]
        differing = [folder / name for name in files if _differs(folder / name, files[name], fully)]
    if differing:
        others = "".join(f" So is {path}." for path in differing[1:])
        cause = "is damaged, or is of another save: its checksum differs."
        raise InputError(f"{differing[0]} {cause}{others}")
    return _digest(files)


def listed_digest(folder: Path) -> str:
    """Return the digest of a folder's list of checksums, without reading the listed files."""
    return _digest(read_meta(folder / CHECKSUMS, _FORMAT).get("files"))


def digests(paths: Iterable[Path]) -> list[str]:
    """Return the SHA-256 of the file at each path. Folders and missing files are passed over."""
    found = []
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            found.append(file_digest(file, "sha256").hexdigest())
    return found


def _differs(path: Path, listed: dict[str, int], fully: bool) -> bool:
    with reading(path):
        found = _size_and_ends(path)
        if fully or found["bytes"] <= _SMALL_BYTES or path.suffix not in _MAPPED:
            found["crc32"] = _crc32(path)
    return any(listed[key] != value for key, value in found.items())


def _size_and_ends(path: Path) -> dict[str, int]:
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(size - _END_BYTES, 0))
        return {"bytes": size, "crc32_of_ends": zlib.crc32(start + file.read())}


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _digest(files: object) -> str:
    return sha256(json.dumps(files).encode()).hexdigest()
