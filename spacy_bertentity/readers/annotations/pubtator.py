"""PubTator: a document's title and abstract, and then a line for each mention or relation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark, quoted_mark
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile, Format, Placed
from spacy_bertentity.readers.messages import at_line

_PASSAGE = re.compile(r'([^|\t{"]+)\|([a-z]+)\|(.*)', re.I)
_TITLE = re.compile(r'^[^|\t{"\r\n]+\|t\|', re.I | re.M)
_NO_ENTITY = ("-1", "-", "None")
_VARIANT = re.compile("mutation|variant|snp|acidchange|allele", re.I)  # tmVar's types


@dataclass
class _Document:
    line: int
    pmid: str
    text: str
    marks: list[Mark] = field(default_factory=list)


def _recognises(file: AnnotationFile) -> bool:
    return file.suffix == ".pubtator" or bool(_TITLE.match(file.head.lstrip()))


def _read(file: AnnotationFile) -> Iterator[Placed]:
    for document in _documents(file):
        yield f"{file.path}, line {document.line}", Annotated(document.text, document.marks)


def _documents(file: AnnotationFile) -> Iterator[_Document]:
    document = None
    for number, line in file.lines():
        passage = _PASSAGE.match(line)
        if passage and passage[2].lower() == "t":
            if document:
                yield document
            document = _Document(number, passage[1].strip(), passage[3])
        elif line.strip():
            with at_line(file.path, number):
                pmid = (passage[1] if passage else line.partition("\t")[0]).strip()
                if not document or pmid != document.pmid:
                    raise ValueError(_stray(pmid, document))
                if passage:
                    document.text += f" {passage[3]}"
                elif not _is_relation(cells := [cell.strip() for cell in line.split("\t")]):
                    document.marks.append(_mark(cells, document.text, file))
    if document:
        yield document


def _stray(start: str, document: _Document | None) -> str:
    if not document:
        return "expected ID|t|TITLE, as PubTator's documents begin."
    return f"expected the document's id, {document.pmid}, and a tab or |a|; not {start!r:.60}."


def _is_relation(cells: list[str]) -> bool:
    """Such as CID and two ids, after which BioRED says whether the finding is new."""
    return len(cells) >= 4 and cells[1][:1].isalpha() and not any(cells[5:])


def _mark(cells: list[str], text: str, file: AnnotationFile) -> Mark:
    if len(cells) < 5 or not (cells[1].isdecimal() and cells[2].isdecimal()):
        raise ValueError("expected a mention's start, end, text, type and id, parted by tabs.")
    _, start, end, quoted, label, ids = [*cells, ""][:6]
    return quoted_mark(text, int(start), int(end), quoted, _first_id(ids, label, file), label)


def _first_id(ids: str, label: str, file: AnnotationFile) -> str:
    """A composite mention, as in "breast and ovarian cancer", has several."""
    if not ids or ids in file.known or _VARIANT.search(label):  # whose one id has bars
        return ids
    parts = filter(None, map(str.strip, re.split("[|+;,]", ids)))
    first = next((part for part in parts if part not in _NO_ENTITY), NIL)
    return file.choose_id([first, first.split(":", 1)[-1]])


FORMAT = Format(_recognises, _read)
