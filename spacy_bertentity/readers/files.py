"""Opening an entity file, which may be compressed."""

import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from smart_open.compression import compression_wrapper

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.lines import listed

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")

_BUFFER_BYTES = 2**20


def content_suffix(path: Path) -> str:
    """Such as ".csv" for "kb.csv", for "KB.CSV.GZ", and for a .zip that holds "kb.csv"."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with _unpacking(path), ZipFile(path) as archive:
            inner = PurePosixPath(_only_file(archive, path)).suffix.lower()
        return inner or path.with_suffix("").suffix.lower()
    return path.with_suffix("").suffix.lower() if suffix in COMPRESSIONS else suffix


@contextmanager
def open_content(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed if its suffix says so."""
    with path.open("rb") as on_disk:
        if path.suffix.lower() not in COMPRESSIONS:
            yield on_disk
            return
        with (
            _unpacking(path),
            io.BufferedReader(_unpacked(on_disk, path), _BUFFER_BYTES) as content,
        ):
            try:
                yield content
            except InputError:
                # Damage can spoil a line long before the checksum shows it to be the cause.
                while not content.closed and content.read(_BUFFER_BYTES):
                    pass
                raise


def _unpacked(on_disk: IO[bytes], path: Path) -> Any:
    if (suffix := path.suffix.lower()) != ".zip":
        return compression_wrapper(on_disk, "rb", compression=suffix)
    return unzipped(on_disk, path)


def unzipped(on_disk: IO[bytes], path: Path, suffix: str = "") -> IO[bytes]:
    """An archive's only file, or its only one with the suffix."""
    archive = ZipFile(on_disk)
    try:
        return archive.open(_only_file(archive, path, suffix))
    except RuntimeError as error:  # a password, or a rare method of compression
        raise InputError(f"{path} cannot be unpacked ({error}). Unpack it first.") from error


def _only_file(archive: ZipFile, path: Path, suffix: str = "") -> str:
    """Folders do not count, nor the hidden files that macOS adds."""
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    wanted = [name for name in names if name.lower().endswith(suffix)]
    if len(wanted) != 1:
        one = f"one {suffix} file" if suffix else "one file"
        raise InputError(f"{path} must hold {one}, but holds {listed(names)}. Unpack it first.")
    return wanted[0]


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise InputError(f"{path} is truncated: its compressed data ends early.") from error
    except (OSError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        cause = f"is damaged, or is no {path.suffix.lower()} file ({error})"
        raise InputError(f"{path} {cause}.") from error
