"""Texts to link: plain lines, whole files, or JSON Lines records."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from spacy_bertentity.corpora.annotated import marked_doc
from spacy_bertentity.corpora.jsonl import span_marks
from spacy_bertentity.errors import InputError
from spacy_bertentity.lines import Refuse, at_line, bounded, numbered_lines, numbered_values, stop

MAX_TEXT_CHARACTERS = 1_000_000  # spaCy's own `max_length`
TOO_LONG = f"the text is longer than {MAX_TEXT_CHARACTERS:,} characters."


class Origin(NamedTuple):
    file: str
    line: int
    record: dict[str, Any]  # all of its fields


@dataclass(frozen=True)
class TextFormat:
    kind: str = "auto"  # or "jsonl", "lines" or "whole"
    field: str = "text"
    given: bool = False  # a record's "spans" are its mentions
    reserved: str = ""  # a field that no record may have, as the results would overwrite it

    def records(self, lines: Iterable[bytes], name: str, refuse: Refuse = stop) -> Iterator[Origin]:
        """`refuse` is told of what is too long even to read."""
        for number, record in self._values(bounded(lines), name, refuse):
            with at_line(name, number):
                self._check(record)
            yield Origin(name, number, record)

    def is_too_long(self, origin: Origin) -> bool:
        return len(origin.record[self.field]) > MAX_TEXT_CHARACTERS

    def _values(
        self, lines: Iterator[bytes], name: str, refuse: Refuse
    ) -> Iterable[tuple[int, Any]]:
        kind = self.kind
        if kind == "auto":
            start = _up_to_first_text(lines)
            is_json = name.lower().endswith((".jsonl", ".ndjson", ".json")) or _is_object(start)
            kind, lines = "jsonl" if is_json else "lines", chain(start, lines)
        if kind == "jsonl":
            return numbered_values(lines, name, refuse)
        if self.given:
            raise InputError(f'--given needs JSON Lines with "spans", and {name} is plain text.')
        if kind == "whole":
            return self._whole(lines, name, refuse)
        texts = numbered_lines(lines, name, refuse)
        return ((n, {self.field: text.rstrip("\r\n")}) for n, text in texts if text.strip())

    def _whole(self, lines: Iterator[bytes], name: str, refuse: Refuse) -> list[tuple[int, Any]]:
        parts, characters, too_long = [], 0, list[str]()
        for _, text in numbered_lines(lines, name, too_long.append):
            parts.append(text)
            characters += len(text)
            if characters > MAX_TEXT_CHARACTERS:
                break
        if too_long or characters > MAX_TEXT_CHARACTERS:
            refuse(f"{name}: {TOO_LONG}")
            return []
        return [(1, {"file": name, self.field: "".join(parts)})]

    def _check(self, record: Any) -> None:
        if not isinstance(record, dict) or not isinstance(record.get(self.field), str):
            raise ValueError(f'expected an object with a "{self.field}" string; see --field.')
        if self.reserved and self.reserved in record:
            raise ValueError(f'"{self.reserved}" is taken. Name another with --output-field.')


class TextReader:
    def __init__(self, nlp: Language, *settings: Any, **named: Any) -> None:
        """The settings are a `TextFormat`'s."""
        self.nlp, self.format = nlp, TextFormat(*settings, **named)

    def read(self, lines: Iterable[bytes], name: str) -> Iterator[tuple[Doc, Origin]]:
        return ((self.doc(origin), origin) for origin in self.format.records(lines, name))

    def doc(self, origin: Origin) -> Doc:
        text = origin.record[self.format.field]
        with at_line(origin.file, origin.line):
            marks = span_marks(origin.record, text, need_ids=False) if self.format.given else []
            return marked_doc(text, marks, self.nlp)


def _up_to_first_text(lines: Iterator[bytes]) -> list[bytes]:
    start = []
    for line in lines:
        start.append(line)
        if line.strip():
            break
    return start


def _is_object(lines: list[bytes]) -> bool:
    return bool(re.match(r'\s*{\s*"', b"".join(lines).decode("utf-8-sig", "replace")))
