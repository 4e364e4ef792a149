"""A JSON array's items, one at a time, with exactly the values that JSON Lines would give."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, TextIO

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers import lines
from spacy_bertentity.readers.lines import check_decoded, decoded
from spacy_bertentity.readers.messages import at_place

_BLOCK_CHARACTERS = 2**16
_VISIBLE = re.compile(r"\S")
_DECODER = json.JSONDecoder()


class _Cursor:
    """A place in a text, of which no more is held than the value that starts there."""

    def __init__(self, text: TextIO, limit: int) -> None:
        self._text, self._limit, self._held, self._at = text, limit, "", 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (visible := _VISIBLE.search(self._held, self._at)):
            self._at = len(self._held)
            if not self._read_on():
                return ""
        self._at = visible.start()
        return visible[0]

    def skip(self, character: str) -> bool:
        """Pass over this character if it is the next visible one, and say whether it was."""
        is_next = self.peek() == character
        self._at += is_next
        return is_next

    def value(self) -> tuple[Any, str]:
        """Read the next JSON value, and return it with its source text."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._held, self._at)
            except json.JSONDecodeError as error:
                if len(self._held) - self._at > self._limit:
                    limit = f"or longer than {self._limit:,} characters"
                    raise ValueError(f"not JSON ({error.msg}), {limit}.") from None
                if not self._read_on():
                    raise ValueError(f"not JSON ({error.msg}), or the file is cut short.") from None
            else:
                check_decoded(source := self._held[self._at : end])
                self._at = end
                return value, source

    def _read_on(self) -> bool:
        rest = self._held[self._at :]
        more = self._text.read(max(_BLOCK_CHARACTERS, len(rest)))
        self._held, self._at = rest + more, 0
        return bool(more)


def array_items(
    content: BufferedReader, name: object, unit: str = "record"
) -> Iterator[tuple[int, Any]]:
    """Stream the number and the value of each item of the JSON array in `content`.

    `name` is the file's and `unit` an item's, in messages. ijson is not used, as it would change
    lone surrogates and refuse NaN.
    """
    return ((number, item) for number, item, _ in sourced_items(content, name, unit))


def sourced_items(
    content: BufferedReader, name: object, unit: str = "record", limit: int | None = None
) -> Iterator[tuple[int, Any, str]]:
    """Yield the number, the value and the source text of each item of a JSON array.

    Args:
        content: The file's bytes.
        name: The file's name, for messages.
        unit: What messages call an item.
        limit: The most characters of an item. By default, `MAX_LINE_BYTES`.
    """
    with decoded(content, name) as text:
        cursor, number = _Cursor(text, limit or lines.MAX_LINE_BYTES), 0
        if not cursor.skip("["):
            raise InputError(f"{name} is not a JSON array.")
        while not cursor.skip("]"):
            number += 1
            with at_place(f"{name}, {unit} {number}"):
                if number > 1 and not cursor.skip(","):
                    raise ValueError('expected "," or "]". Is the file cut short?')
                item, source = cursor.value()
            yield number, item, source
        if cursor.peek():
            raise InputError(f"{name} goes on after its JSON array, which ends at {unit} {number}.")
