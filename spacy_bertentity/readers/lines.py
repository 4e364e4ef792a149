"""From a file's bytes to its text, its lines or its JSON Lines."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import webencodings
from charset_normalizer import from_bytes

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.files import buffered
from spacy_bertentity.readers.flaws import parse_records
from spacy_bertentity.readers.messages import at_line, printable

Item = TypeVar("Item")

MAX_LINE_BYTES = 32_000_000

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_UTF8 = 'the text is not UTF-8. Save it so, which a spreadsheet calls "CSV UTF-8".'


def without_surrogates(text: str) -> str:
    """Replace each half of a surrogate pair in `text` by U+FFFD, which keeps the offsets.

    JSON can spell such a half, as when an emoji was cut in two, but no tokenizer takes it.
    """
    return _SURROGATE.sub("\ufffd", text)


@contextmanager
def decoded(content: io.BufferedReader, name: object) -> Iterator[io.TextIOWrapper]:
    """Wrap `content`, in UTF-8 or in UTF-16 with its mark, as text. `name` is for messages.

    Bad bytes of UTF-8 are kept as surrogates, for `check_decoded` to find.
    """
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
    """Raise `UnicodeError` if a text from `decoded` had bytes that are not UTF-8."""
    if _SURROGATE.search(text):
        raise UnicodeError


def numbered_lines(
    content: Iterable[bytes],
    name: object,
    limit: int | None = None,
    *,
    warn_of_legacy: Callable[[str], None] | None = None,
) -> Iterator[tuple[int, str]]:
    """Yield each line after its number, with its end, which may be Windows' or an old Mac's.

    Args:
        content: A binary file, or its lines.
        name: The file's name, for messages.
        limit: The most characters of a line. By default, `MAX_LINE_BYTES`.
        warn_of_legacy: Allows Windows-1252, as Excel and Notepad save it, and is told if it is met.
    """
    limit, encoding = limit or MAX_LINE_BYTES, ""
    with buffered(content) as reader, decoded(reader, name) as text:
        for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
            if len(line) > limit:
                cause = f"the line is longer than {limit:,} characters"
                raise InputError(f"{name}, line {number}: {cause}.")
            if not line.isascii():
                data, place = line.encode(errors="surrogateescape"), f"{name}, line {number}"
                is_utf8 = not _SURROGATE.search(line)
                if warn_of_legacy and not (encoding or is_utf8):
                    encoding = _legacy_encoding(data, reader.peek(), place, warn_of_legacy)
                encoding = encoding or "utf_8"
                if is_utf8 != (encoding == "utf_8"):  # which one file cannot be of both
                    raise InputError(f"{place}: {_NOT_UTF8}")
                with at_line(name, number):
                    line = data.decode(encoding)
            yield number, line


def _legacy_encoding(line: bytes, following: bytes, place: str, warn: Callable[[str], None]) -> str:
    """Its bytes cannot tell Windows-1252 from its neighbours, so the user is shown a sample."""
    if not from_bytes(line + following, cp_isolation=["cp1252"], preemptive_behaviour=False):
        return ""
    sample = printable(line.decode("cp1252", "replace")).strip()
    warn(f"{place}: the file is read as Windows-1252. Is this right? {sample:.200}")
    return "cp1252"


def json_lines(
    lines: Iterable[bytes], name: object, limit: int | None = None
) -> Iterator[tuple[int, Any, str]]:
    """Yield the number, the JSON value and the source text of each line that is not blank.

    `name` is the file's, for messages, and `limit` is the most characters of a line.
    """
    for number, line in numbered_lines(lines, name, limit):
        if source := line.strip():
            with at_line(name, number):
                value = json.loads(source)
            yield number, value, source


def numbered_values(lines: Iterable[bytes], name: object) -> Iterator[tuple[int, Any]]:
    """Return each line's number and JSON value. The odd bad line is skipped with a warning.

    A bad first line, a cut last one or many bad ones raise `InputError`, with the file's `name`.
    """

    def sources() -> Iterator[tuple[int, str]]:
        filled = (pair for pair in numbered_lines(lines, name) if pair[1].strip())
        for at, (number, line) in enumerate(filled):
            if not at or is_unended(line):  # a flaw here shows another format, or a cut file
                with at_line(name, number):
                    json.loads(line.strip())
            yield number, line.strip()

    return parse_records(sources(), json.loads, lambda number: f"{name}, line {number}")


def is_unended(line: str) -> bool:
    """Whether a line lacks its end, and so is the last of a file that may be cut short."""
    return not line.endswith(("\n", "\r"))


def parse_json_lines(
    lines: Iterable[bytes], name: object, parse: Callable[[Any], Item]
) -> Iterator[Item]:
    """Yield what `parse` makes of each line's JSON value.

    A `ValueError` from it becomes an `InputError` with the file's `name` and the line.
    """
    for number, value, _ in json_lines(lines, name):
        with at_line(name, number):
            item = parse(value)
        yield item


def decode_text(data: bytes, path: Path) -> str:
    """Decode a whole file's `data` from UTF-8 or marked UTF-16. `path` is for messages."""
    try:
        return webencodings.decode(data, webencodings.UTF8, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: {_NOT_UTF8}") from error
