"""Reading a user's file as text, piece by piece, so that it may be large or a pipe."""

import io
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import webencodings

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers import lines

_HEAD_BYTES = 2**16
_ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), 'Save it as "CSV UTF-8"'),
    **dict.fromkeys((".7z", ".rar", ".tar", ".tgz", ".zst"), "Unpack it first"),
}


class _Pieces(io.RawIOBase):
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
    """A file, or its lines, as a reader that can look ahead. The file is left open."""
    is_file = isinstance(content, io.IOBase) and content.seekable()
    raw: Any = content if is_file else _Pieces(_with_telling_start(content))
    reader = io.BufferedReader(raw, _HEAD_BYTES)
    try:
        yield reader
    finally:
        with suppress(ValueError):  # the file was closed first
            reader.detach()


def _with_telling_start(content: Iterable[bytes]) -> Iterator[bytes]:
    """A pipe's bytes as they come, but that the first piece has enough to tell its format by."""
    if hasattr(content, "read1"):
        pieces = iter(partial(content.read1, _HEAD_BYTES), b"")
    else:
        pieces = (line if line.endswith(b"\n") else line + b"\n" for line in content)
    start = b""
    for piece in pieces:
        start += piece
        if len(start) >= _HEAD_BYTES or b"\n" in start.lstrip(b" \t\r\n[{" + BOM_UTF8):
            break
    yield start
    yield from pieces


def head(content: io.BufferedReader) -> str:
    """The start of the text, which stays to be read."""
    return webencodings.decode(content.peek(_HEAD_BYTES)[:_HEAD_BYTES], webencodings.UTF8)[0]


def refuse_unreadable(name: object, suffix: str) -> None:
    """Names the true cause for a binary file, which would otherwise be called bad UTF-8."""
    if suffix in _ADVICE:
        raise InputError(f"{name} is a {suffix} file, which cannot be read. {_ADVICE[suffix]}.")


@contextmanager
def decoded(content: io.BufferedReader, name: object) -> Iterator[io.TextIOWrapper]:
    """UTF-8, or UTF-16 with its mark. Bad bytes are kept for `check_decoded` to find."""
    _, encoding = webencodings.decode(content.peek(3)[:3], webencodings.UTF8)
    codec = "utf-8-sig" if encoding.name == "utf-8" else "utf-16"
    text = io.TextIOWrapper(content, codec, errors="surrogateescape", newline="")
    try:
        yield text
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: its UTF-16 is damaged ({error.reason}).") from error
    finally:
        with suppress(ValueError):  # the file was closed first
            text.detach()


def check_decoded(text: str) -> None:
    if lines.without_surrogates(text) != text:
        raise UnicodeError


def text_lines(
    content: io.BufferedReader,
    name: object,
    fix: str = "Save it as UTF-8.",
    limit: int | None = None,
) -> Iterator[tuple[int, str]]:
    """Numbered lines with their ends, which may be Windows' or an old Mac's."""
    limit = limit or lines.MAX_LINE_BYTES
    with decoded(content, name) as text:
        for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
            if len(line) > limit:
                cause = f"the line is longer than {limit:,} characters"
                raise InputError(f"{name}, line {number}: {cause}.")
            if not line.isascii() and lines.without_surrogates(line) != line:
                raise InputError(f"{name}, line {number}: the text is not UTF-8. {fix}")
            yield number, line
