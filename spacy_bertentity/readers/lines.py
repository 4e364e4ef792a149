"""Text files, whose faults are reported with file and line."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import webencodings

from spacy_bertentity.errors import InputError

Item = TypeVar("Item")

MAX_LINE_BYTES = 32_000_000

_MOST_LISTED = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


def at_line(name: object, number: int) -> AbstractContextManager[None]:
    """Says in which file and line a `ValueError` arose."""
    return at_place(f"{name}, line {number}")


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Turns a `ValueError` into an `InputError` that starts with the place."""
    try:
        yield
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        cause = f"{half} is half of a surrogate pair, which is no character"
        raise InputError(f"{place}: {cause}.") from error
    except UnicodeError as error:
        raise InputError(f"{place}: the text is not UTF-8.") from error
    except json.JSONDecodeError as error:
        cause = f"not one JSON object on one line ({error.msg} at column {error.colno})"
        raise InputError(f"{place}: {cause}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error


def listed(names: Iterable[str], separator: str = ", ") -> str:
    """For a message."""
    quoted = [f'"{name:.60}"' for name in names]
    more = f" and {len(quoted) - _MOST_LISTED:,} more" if len(quoted) > _MOST_LISTED else ""
    return separator.join(quoted[:_MOST_LISTED]) + more or "none"


def printable(text: str) -> str:
    """A terminal would act on control characters."""
    return "".join(char if char.isprintable() else " " for char in text)


def without_surrogates(text: str) -> str:
    """The text with U+FFFD for each half of a surrogate pair, which leaves its offsets as they are.

    JSON can spell such a half, as when an emoji was cut in two, but no tokenizer takes it.
    """
    return _SURROGATE.sub("\ufffd", text)


def numbered_lines(
    lines: Iterable[bytes], name: object, limit: int | None = None
) -> Iterator[tuple[int, str]]:
    """No more of a line is read than it takes to see that it has more bytes than `limit`."""
    limit = limit or MAX_LINE_BYTES
    if hasattr(lines, "readline"):
        lines = iter(partial(lines.readline, limit + 1), b"")
    for number, line in enumerate(lines, start=1):
        with at_line(name, number):
            if len(line) > limit:
                raise ValueError(f"the line is longer than {limit:,} bytes.")
            text = line.decode("utf-8-sig")
        yield number, text


def json_lines(
    lines: Iterable[bytes], name: object, limit: int | None = None
) -> Iterator[tuple[int, Any, str]]:
    """The number, the JSON value and the source text of each line that is not blank."""
    for number, line in numbered_lines(lines, name, limit):
        if source := line.strip():
            with at_line(name, number):
                value = json.loads(source)
            yield number, value, source


def numbered_values(lines: Iterable[bytes], name: object) -> Iterator[tuple[int, Any]]:
    return ((number, value) for number, value, _ in json_lines(lines, name))


def read_lines(
    lines: Iterable[bytes], name: object, parse: Callable[[Any], Item]
) -> Iterator[Item]:
    """`parse` gets each line's JSON value, and raises `ValueError` to say what is wrong with it."""
    for number, value in numbered_values(lines, name):
        with at_line(name, number):
            item = parse(value)
        yield item


def read_text(path: Path) -> str:
    """A whole file in UTF-8, or in UTF-16 with its byte order mark, as spreadsheets save."""
    return decode_text(path.read_bytes(), path)


def decode_text(data: bytes, path: Path) -> str:
    try:
        return webencodings.decode(data, webencodings.UTF8, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        fix = 'In a spreadsheet, save it as "CSV UTF-8"'
        raise InputError(f"{path}, line {line}: the text is not UTF-8. {fix}.") from error
