"""Texts to link: plain lines, whole files, JSON records, or a table's column."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import BufferedReader, StringIO
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.annotations.annotated import marked_doc
from spacy_bertentity.readers.annotations.jsonl import span_marks
from spacy_bertentity.readers.files import (
    buffered,
    content_suffix,
    head,
    open_content,
    refuse_unreadable,
)
from spacy_bertentity.readers.json_arrays import sourced_items
from spacy_bertentity.readers.lines import json_lines, numbered_lines
from spacy_bertentity.readers.messages import at_place
from spacy_bertentity.readers.text_tables import csv_records, parquet_records

MAX_TEXT_CHARACTERS = 1_000_000  # spaCy's own `max_length`
TOO_LONG = f"the text is longer than {MAX_TEXT_CHARACTERS:,} characters."
# A record is held whole, so that it can be passed on even if its text is too long to link.
MAX_RECORD_BYTES = 500_000_000

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_ARRAY_START = r'\s*\[\s*({\s*"|"([^"\\]|\\.)*"\s*(,|]\s*$))'  # of objects or of strings
# A header of several cells, with no space beside the field's, as there would be in a sentence.
_CSV_START = r'(?i)(?!\s*[\[{])(?=.*[,;\t])(.*[,;\t])?"?FIELD"?([,;\t][^ \n].*)?\r?\n'


class Origin(NamedTuple):
    """A record with a text to link, and where it was read."""

    file: str
    line: int
    record: dict[str, Any]  # all of its fields
    source: str = ""  # the record as it was written, if that was as a JSON object

    @property
    def place(self) -> str:
        """The file and the line, for messages."""
        return f"{self.file}, line {self.line}"


class _Item(Origin):
    """From a file that is not in lines, so that `line` is its number among the records."""

    @property
    def place(self) -> str:
        return f"{self.file}, record {self.line}"


class _TextFileKind(NamedTuple):
    # An `Origin`'s values but the first, from a file's content, its name, and the text's field.
    read: Callable[[BufferedReader, str, str], Iterable[tuple[Any, ...]]]
    suffixes: tuple[str, ...] = ()
    start: str = "(?!)"  # a pattern that tells it whatever its suffix, with FIELD for the field
    origin: type[Origin] = Origin


def _array_records(
    content: BufferedReader, name: str, field: str
) -> Iterator[tuple[int, Any, str]]:
    for number, item, source in sourced_items(content, name, limit=MAX_RECORD_BYTES):
        yield (number, {field: item}, "") if isinstance(item, str) else (number, item, source)


def _csv_records(content: BufferedReader, name: str, field: str) -> Iterator[tuple[int, Any]]:
    return csv_records(content, name, field, MAX_RECORD_BYTES)


# Beside "jsonl", "lines" and "whole". The first that has a file's suffix or start reads it.
_KINDS = {
    "parquet": _TextFileKind(parquet_records, (".parquet", ".pq"), "PAR1\x15", _Item),
    "csv": _TextFileKind(_csv_records, (".csv", ".tsv", ".tab"), _CSV_START),
    "json": _TextFileKind(_array_records, (), _ARRAY_START, _Item),
}


@dataclass(frozen=True)
class TextFormat:
    """How to read records with texts from a file, whose kind is detected by default."""

    kind: str = "auto"  # or "jsonl", "lines", "whole", or one of `_KINDS`
    field: str = "text"
    given: bool = False  # a record's "spans" are its mentions
    reserved: str = ""  # a field that no record may have, as the results would overwrite it

    def read_file(self, path: Path) -> Iterator[Origin]:
        """Yield the records of the file at `path`, which may be compressed."""
        with open_content(path) as content:
            yield from self.records(content, str(path))

    def records(self, lines: Iterable[bytes], name: str) -> Iterator[Origin]:
        """Yield the records in `lines`, a binary file or its lines.

        The file's `name` helps to tell its kind. A record without a text raises `InputError`.
        """
        with buffered(lines) as content:
            for origin in self._origins(content, name):
                with at_place(origin.place):
                    self._check(origin.record)
                yield origin

    def is_too_long(self, origin: Origin) -> bool:
        """Whether the text in `origin`'s record has more characters than spaCy takes."""
        return len(origin.record[self.field]) > MAX_TEXT_CHARACTERS

    def is_table(self, path: Path) -> bool:
        """Whether the file at `path` is read as CSV or Parquet."""
        with open_content(path) as raw, buffered(raw) as content:
            return self._kind_of(content, str(path)) in ("csv", "parquet")

    def _kind_of(self, content: BufferedReader, name: str) -> str:
        if self.kind != "auto":
            return self.kind
        suffix, start = content_suffix(Path(name)), head(content)
        refuse_unreadable(name, suffix)
        for key, kind in _KINDS.items():
            pattern = kind.start.replace("FIELD", re.escape(self.field))
            if suffix in kind.suffixes or re.match(pattern, start):
                return key
        if suffix in _JSON_SUFFIXES:
            return "json" if start.lstrip().startswith("[") else "jsonl"
        return "jsonl" if re.match(r'\s*{\s*"', start) else "lines"

    def _origins(self, content: BufferedReader, name: str) -> Iterator[Origin]:
        kind = self._kind_of(content, name)
        if self.given and kind in ("lines", "whole", "csv"):
            found = "CSV" if kind == "csv" else "plain text"
            raise InputError(f'--given needs JSON or Parquet with "spans", and {name} is {found}.')
        if reader := _KINDS.get(kind):
            return (reader.origin(name, *read) for read in reader.read(content, name, self.field))
        return (Origin(name, *read) for read in self._by_line(kind, content, name))

    def _by_line(self, kind: str, content: BufferedReader, name: str) -> Iterable[tuple[Any, ...]]:
        if kind == "jsonl":
            return json_lines(content, name, MAX_RECORD_BYTES)
        if kind == "whole":
            return [(1, {"file": name, self.field: _whole_text(content, name)})]
        texts = numbered_lines(content, name, MAX_RECORD_BYTES)
        return ((n, {self.field: text.rstrip("\r\n")}) for n, text in texts if text.strip())

    def _check(self, record: Any) -> None:
        if not isinstance(record, dict) or not isinstance(record.get(self.field), str):
            raise ValueError(f'expected an object with a "{self.field}" string; see --field.')
        if self.reserved and self.reserved in record:
            raise ValueError(f'"{self.reserved}" is taken. Name another with --output-field.')


def _whole_text(content: BufferedReader, name: str) -> str:
    text = StringIO(newline="")
    for _, line in numbered_lines(content, name, MAX_RECORD_BYTES):
        text.write(line)
        if text.tell() > MAX_RECORD_BYTES:
            raise InputError(f"{name} is longer than {MAX_RECORD_BYTES:,} characters.")
    return text.getvalue()


class TextReader:
    """Makes docs of records with `nlp`'s tokenizer.

    The other arguments make its `format`: the files' `kind`, the `field` with the text, whether
    mentions are `given` in "spans", and a `reserved` field that no record may have.
    """

    def __init__(self, nlp: Language, *settings: Any, **named: Any) -> None:
        self.nlp, self.format = nlp, TextFormat(*settings, **named)

    def doc(self, origin: Origin) -> Doc:
        """Tokenize the text in `origin`'s record, with any given mentions in `spans["links"]`."""
        text = origin.record[self.format.field]
        with at_place(origin.place):
            marks = span_marks(origin.record, text, need_ids=False) if self.format.given else []
            return marked_doc(text, marks, self.nlp)
