"""Opening a user's file, which may be compressed, large or a pipe."""

import io
import lzma
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import webencodings
from smart_open.compression import compression_wrapper

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.messages import listed

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")

_BUFFER_BYTES = 2**20
HEAD_BYTES = 2**16  # by which a format is recognised
_ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), 'Save it as "CSV UTF-8"'),
    **dict.fromkeys((".7z", ".rar", ".tar", ".tgz", ".zst"), "Unpack it first"),
}


def content_suffix(path: Path) -> str:
    """Return the suffix of what `path` holds: ".csv" for "KB.CSV.GZ", or a .zip of "kb.csv"."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with _unpacking(path), ZipFile(path) as archive:
            inner = PurePosixPath(_only_file(archive, path)).suffix.lower()
        return inner or path.with_suffix("").suffix.lower()
    return path.with_suffix("").suffix.lower() if suffix in COMPRESSIONS else suffix


@contextmanager
def open_content(path: Path) -> Iterator[IO[bytes]]:
    """Open the bytes at `path`, decompressed if its suffix says so. Damage raises `InputError`."""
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
    """Open the only file, or only one with `suffix`, in the zip `on_disk`. Errors name `path`."""
    archive = ZipFile(on_disk)
    try:
        return archive.open(_only_file(archive, path, suffix))
    except RuntimeError as error:  # a password, or a rare method of compression
        raise InputError(f"{path} cannot be unpacked ({error}). Unpack it first.") from error


def _only_file(archive: ZipFile, path: Path, suffix: str = "") -> str:
    """Folders do not count, nor the hidden files that macOS adds, nor a readme."""
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    wanted = [name for name in names if name.lower().endswith(suffix)]
    wanted = [name for name in wanted if name.lower() != "readme.txt"] or wanted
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


class _ChunkReader(io.RawIOBase):
    """Bytes that come in pieces, as a file."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._piece = iter(pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._piece.readinto(buffer)):
            if (piece := next(self._pieces, None)) is None:
                break
            self._piece = io.BytesIO(piece)
        return size


@contextmanager
def buffered(content: Iterable[bytes]) -> Iterator[io.BufferedReader]:
    """Wrap `content`, a file or its lines, in a reader that can look ahead. It is left open."""
    is_file = isinstance(content, io.IOBase) and content.seekable()
    raw: Any = content if is_file else _ChunkReader(_with_telling_start(content))
    reader = io.BufferedReader(raw, HEAD_BYTES)
    try:
        yield reader
    finally:
        with suppress(ValueError):  # the file was closed first
            reader.detach()


def _with_telling_start(content: Iterable[bytes]) -> Iterator[bytes]:
    """A pipe's bytes as they come, but that the first piece has enough to tell its format by."""
    if hasattr(content, "read1"):
        pieces = iter(partial(content.read1, HEAD_BYTES), b"")
    else:
        pieces = (line if line.endswith(b"\n") else line + b"\n" for line in content)
    start = b""
    for piece in pieces:
        start += piece
        if len(start) >= HEAD_BYTES or b"\n" in start.lstrip(b" \t\r\n[{" + BOM_UTF8):
            break
    yield start
    yield from pieces


def head(content: io.BufferedReader) -> str:
    """Return the start of the stream `content` as text, without consuming it."""
    return webencodings.decode(content.peek(HEAD_BYTES)[:HEAD_BYTES], webencodings.UTF8)[0]


def refuse_unreadable(name: object, suffix: str) -> None:
    """Raise `InputError` with advice if the file `name` has a workbook's or archive's `suffix`."""
    if suffix in _ADVICE:
        raise InputError(f"{name} is a {suffix} file, which cannot be read. {_ADVICE[suffix]}.")


def without_bom(content: IO[bytes]) -> IO[bytes]:
    """Rewind the stream `content` to just after any UTF-8 byte order mark, and return it."""
    content.seek(0)
    if content.read(len(BOM_UTF8)) != BOM_UTF8:
        content.seek(0)
    return content
