"""AIDA-CoNLL's TSV: a token a line, and on a mention's tokens B or I, its text and its entity.

Ids are Wikipedia's titles, and --NME-- is NIL.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.messages import at_place

_DOCUMENT = re.compile(r"-DOCSTART-\W*(?:\d+(testa|testb))?", re.I)


def _recognises(file: AnnotationFile) -> bool:
    return file.suffix in (".tsv", ".conll") or bool(_DOCUMENT.match(file.head.lstrip()))


def _read(file: AnnotationFile) -> Iterator[Placed]:
    for (place, first), *lines in file.documents(_DOCUMENT, "-DOCSTART-, as in AIDA-CoNLL"):
        annotated, split = _annotated(lines), _DOCUMENT.findall(first)[0].lower() or "train"
        if annotated.text and file.split in ("", split):
            yield place, annotated


def _annotated(lines: list[tuple[str, str]]) -> Annotated:
    text = gap = ""
    marks: list[Mark] = []
    for place, line in lines:
        if not line.strip():
            gap = "\n" if text else ""
            continue
        token, tag, name, yago, url, *_ = [*map(str.strip, line.split("\t")), "", "", "", ""]
        before, text, gap = len(text), text + gap + token, " "
        with at_place(place):
            if (tag or name or yago) and not (tag.upper() in ("B", "I") and yago and token):
                raise ValueError(
                    "expected a token, or a token with B or I, the mention and its entity. "
                    "Is this AIDA-YAGO2-dataset.tsv, the file that has the text?"
                )
            if tag.upper() == "B":
                marks.append(Mark(len(text) - len(token), len(text), _page_id(yago, url)))
            elif tag and marks and marks[-1].end == before:
                marks[-1] = marks[-1]._replace(end=len(text))
            elif tag:
                raise ValueError("an I follows no mention.")
    return Annotated(text, marks)


def _page_id(yago: str, url: str) -> str:
    if yago == "--NME--":
        return NIL
    if title := url.partition("/wiki/")[2]:
        return unquote(title)
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), yago)


FORMAT = AnnotationFormat(_recognises, _read, has_splits=True)
