"""Stream MediaWiki's export XML as flat records, one in memory at a time."""

import bz2
import io
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from spacy_bertentity.corpora.wiki.blocks import Section, section_xml
from spacy_bertentity.corpora.wiki.files import open_dump
from spacy_bertentity.corpora.wiki.streams import DumpPart
from spacy_bertentity.errors import InputError

MAX_PAGE_CHARACTERS = 10_000_000  # five times what MediaWiki allows by default

_CHUNK_BYTES = 1 << 16
_FIELDS = {
    "siteinfo/base",
    "siteinfo/case",
    "siteinfo/namespaces/namespace",
    "page/title",
    "page/ns",
    "page/id",
    "page/revision/id",
    "page/revision/timestamp",
    "page/revision/model",
    "page/revision/text",
}
_MAX_DEPTH = 32


@dataclass
class DumpRecord:
    """A dump's head or one page: texts by element path. Of its revisions, the newest."""

    fields: dict[str, str] = field(default_factory=dict)
    namespaces: list[tuple[int, str]] = field(default_factory=list)
    too_long: set[str] = field(default_factory=set)  # the fields that were left empty for it

    @property
    def age(self) -> tuple[str, int]:
        """The revision's time and number, which sort from old to new."""
        timestamp = self.fields.get("page/revision/timestamp", "").strip()
        return timestamp, self.number("page/revision/id")

    def number(self, where: str) -> int:
        """Return the whole number at the element path `where`, or 0 if there is none."""
        digits = self.fields.get(where, "").strip()
        return int(digits) if digits.isdecimal() and len(digits) < 19 else 0


def read_records(
    path: Path, on_progress: Callable[[int], None] | None = None
) -> Generator[DumpRecord, None, None]:
    """Yield the head of the dump at `path`, even if it has no `siteinfo`, and then each page.

    `on_progress` gets increments of the bytes read on disk.
    """
    parser = _Parser(path)
    reported = 0
    with open_dump(path) as (content, on_disk):
        while chunk := content.read(_CHUNK_BYTES):
            yield from parser.feed(chunk)
            if on_progress and (increment := on_disk.tell() - reported):
                reported += increment
                on_progress(increment)
        yield from parser.feed(b"")


def read_part_records(part: DumpPart) -> Iterator[DumpRecord]:
    """Yield the records in a multistream dump's `part`. Messages count lines from its start."""
    parser = _Parser(f"{part.path}, in the streams from byte {part.start:,}")
    with open_dump(part.path) as (_, on_disk):
        on_disk.seek(part.start)
        content = bz2.BZ2File(io.BytesIO(on_disk.read(part.end - part.start)))
        if part.start:
            yield from parser.feed(b"<mediawiki>")
        while chunk := content.read(_CHUNK_BYTES):
            yield from parser.feed(chunk)
        if on_disk.read(1) and not parser.is_closed:
            yield from parser.feed(b"</mediawiki>")
        yield from parser.feed(b"")


def read_section_records(section: Section) -> Iterator[DumpRecord]:
    """Yield the records in a bzip2 dump's `section`, or none if no page starts there."""
    parser, chunk = _Parser(f"{section.path}, in the blocks from byte {section.start:,}"), b""
    for chunk in section_xml(section):
        yield from parser.feed(chunk)
    if chunk:
        yield from parser.feed(b"")


class _Parser:
    """Expat's handlers. ElementTree would hide the DOCTYPE, and keep each revision of a page."""

    def __init__(self, path: Path | str) -> None:
        self._path = path
        self._open: list[str] = []
        self._record = DumpRecord()
        self._newest: DumpRecord | None = None  # the open page, as of its newest revision so far
        self._finished: list[DumpRecord] = []
        self._text: list[str] = []
        self._length = 0  # of the open element's text, which is dropped past the limit
        self._namespace_key = ""
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartDoctypeDeclHandler = self._refuse_doctype
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._add_text

    @property
    def is_closed(self) -> bool:
        return not self._open

    def feed(self, chunk: bytes) -> list[DumpRecord]:
        """The records that this chunk completes. An empty chunk ends the file."""
        try:
            self._expat.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            if self._open and not chunk:
                raise self._error("the dump is truncated: it ends before </mediawiki>") from None
            raise self._error(f"not a valid XML dump: {expat.ErrorString(error.code)}") from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise self._error(f"the declared encoding cannot be read: {error}") from None
        finished, self._finished = self._finished, []
        return finished

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._open:
            self._start_root(name, attributes)
            return
        if len(self._open) > _MAX_DEPTH:
            raise self._error("not a MediaWiki dump: its elements nest too deeply")
        where = f"{self._open[-1]}/{name}" if self._open[-1] else name
        self._open.append(where)
        self._text.clear()
        self._length = 0
        if where == "page":
            self._finish_record()
        elif where == "page/redirect":
            self._record.fields["redirect"] = attributes.get("title", "")
        elif name == "namespace":
            self._namespace_key = attributes.get("key", "")

    def _add_text(self, text: str) -> None:
        self._length += len(text)
        if self._length <= MAX_PAGE_CHARACTERS:
            self._text.append(text)

    def _start_root(self, name: str, attributes: dict[str, str]) -> None:
        if name != "mediawiki":
            raise self._error(f"not a MediaWiki dump: it starts with <{name}>")
        self._record.fields["lang"] = attributes.get("xml:lang", "")
        self._open.append("")

    def _end(self, name: str) -> None:
        where = self._open.pop()
        if not where:
            self._finish_record()
        elif where == "page/revision":
            self._finish_revision()
        elif where in _FIELDS:
            is_too_long = self._length > MAX_PAGE_CHARACTERS
            text = "" if is_too_long else "".join(self._text)
            (self._record.too_long.add if is_too_long else self._record.too_long.discard)(where)
            if name != "namespace":
                self._record.fields[where] = text
            elif self._namespace_key.removeprefix("-").isdecimal():
                self._record.namespaces.append((int(self._namespace_key), text))

    def _finish_revision(self) -> None:
        if not self._newest or self._record.age >= self._newest.age:
            self._newest = self._record
        fields = self._record.fields.items()
        self._record = DumpRecord({key: text for key, text in fields if "revision" not in key})

    def _finish_record(self) -> None:
        if self._newest:
            self._newest.fields |= self._record.fields
        self._finished.append(self._newest or self._record)
        self._record, self._newest = DumpRecord(), None

    def _refuse_doctype(self, *_: object) -> None:
        # Entities are declared there, and can expand without bound or read other files.
        raise self._error("not a MediaWiki dump: it has a DOCTYPE declaration")

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._path}, line {self._expat.CurrentLineNumber}: {problem}.")
