"""PubTator: a document's title and abstract, and then a line for each mention or relation."""

import re
from collections.abc import Iterator

from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import StandoffMention
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.annotations.offsets import find_quoted, whole

_PASSAGE = re.compile(r'([^|\t{"]+)\|([a-z]+)\|(.*)', re.I)
_TITLE = re.compile(r'[^|\t{"\r\n]+\|t\|', re.I)
_NO_ENTITY = ("-1", "-", "None")
_VARIANT = re.compile("mutation|variant|snp|acidchange|allele", re.I)  # tmVar's types


def _recognises(file: AnnotationFile) -> bool:
    return file.suffix == ".pubtator" or bool(_TITLE.match(file.head.lstrip()))


def _read(file: AnnotationFile) -> Iterator[Placed]:
    for lines in file.documents(_TITLE, "ID|t|TITLE, as PubTator's documents begin"):
        pmid, passages, mentions = lines[0][1].partition("|")[0].strip(), [], []
        for place, line in lines:
            passage, cells = _PASSAGE.match(line), [cell.strip() for cell in line.split("\t")]
            with file.skipping(place):
                if any(cells) and (start := passage[1].strip() if passage else cells[0]) != pmid:
                    expected = f"the document's id, {pmid}, and a tab or |a|"
                    raise ValueError(f"expected {expected}; not {start!r:.60}.")
                if passage:
                    passages.append(passage[3])
                elif any(cells) and not _is_relation(cells):
                    mentions.append(_mention(place, cells, file))
        yield lines[0][0], file.locate(lines[0][0], _text(passages, mentions), mentions)


def _text(passages: list[str], mentions: list[StandoffMention]) -> str:
    """Spaces after a title are kept if the offsets count them."""
    texts = " ".join(passages), " ".join(map(str.rstrip, passages))
    return max(texts, key=lambda t: sum(bool(find_quoted(t, m.parts, m.quoted)) for m in mentions))


def _is_relation(cells: list[str]) -> bool:
    """Such as CID and one id or two, after which BioRED says whether the finding is new."""
    return len(cells) >= 3 and cells[1][:1].isalpha() and not any(cells[5:])


def _mention(place: str, cells: list[str], file: AnnotationFile) -> StandoffMention:
    if len(cells) < 5:
        raise ValueError("expected a mention's start, end, text, type and id, parted by tabs.")
    _, start, end, quoted, label, ids = [*cells, ""][:6]
    return StandoffMention(
        place, [(whole(start), whole(end))], quoted, first_id(ids, label, file), label
    )


def first_id(ids: str, label: str, file: AnnotationFile) -> str:
    """Return the first of NCBI's listed `ids`, of which "ear and eye pain" has several.

    It is NIL for "-1" and the like, and loses a prefix such as "MESH:" if the `file`'s KB has it
    only so. If `label` is a kind of genetic variant, `ids` is one id and stays whole.
    """
    if not ids or ids in file.known or (_VARIANT.search(label) and ids not in _NO_ENTITY):
        return ids  # a variant's one id has bars
    parts = filter(None, map(str.strip, re.split("[|+;,]", ids)))
    first = next((part for part in parts if part not in _NO_ENTITY), NIL)
    return file.choose_id([first, first.split(":", 1)[-1]])


FORMAT = AnnotationFormat(_recognises, _read)
