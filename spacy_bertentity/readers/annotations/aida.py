"""AIDA-CoNLL's TSV: a token a line, and on a mention's tokens B or I, its text and its entity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile, Format, Placed
from spacy_bertentity.readers.messages import at_line

_DOCUMENT = re.compile(r"-DOCSTART-\W*(?:\d+(testa|testb))?", re.I)
_NO_ENTITY = "--NME--"


@dataclass
class _Document:
    line: int
    split: str
    text: str = ""
    marks: list[Mark] = field(default_factory=list)
    gap: str = ""  # what comes before the next token

    def add(self, token: str, tag: str = "", *mention: str) -> None:
        before, start = len(self.text), len(self.text + self.gap)
        self.text, self.gap = self.text + self.gap + token, " "
        if not tag and not any(mention):
            return
        if tag.upper() not in ("B", "I") or len(mention) < 2 or not mention[1] or not token:
            raise ValueError(
                "expected a token, or a token with B or I, the mention and its entity. "
                "Is this AIDA-YAGO2-dataset.tsv, the file that has the text?"
            )
        if tag.upper() == "B":
            self.marks.append(Mark(start, len(self.text), _page_id(*mention[1:3])))
        elif self.marks and self.marks[-1].end == before:
            self.marks[-1] = self.marks[-1]._replace(end=len(self.text))
        else:
            raise ValueError("an I follows no mention.")


def _recognises(file: AnnotationFile) -> bool:
    return file.suffix in (".tsv", ".conll") or bool(_DOCUMENT.match(file.head.lstrip()))


def _read(file: AnnotationFile) -> Iterator[Placed]:
    for document in _documents(file):
        if document.text and file.split in ("", document.split):
            yield f"{file.path}, line {document.line}", Annotated(document.text, document.marks)


def _documents(file: AnnotationFile) -> Iterator[_Document]:
    document = None
    for number, line in file.lines():
        if start := _DOCUMENT.match(line):
            if document:
                yield document
            document = _Document(number, (start[1] or "train").lower())
        elif line.strip():
            with at_line(file.path, number):
                if not document:
                    raise ValueError("expected -DOCSTART-, as AIDA-CoNLL's documents begin.")
                document.add(*map(str.strip, line.split("\t")))
        elif document and document.text:
            document.gap = "\n"
    if document:
        yield document


def _page_id(yago: str, url: str = "") -> str:
    if yago == _NO_ENTITY:
        return NIL
    if title := url.partition("/wiki/")[2]:
        return unquote(title)
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), yago)


FORMAT = Format(_recognises, _read, has_splits=True)
