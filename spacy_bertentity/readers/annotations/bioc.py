"""BioC, as XML or JSON: documents of passages or sentences, with annotations that stand off.

An id is in one of the usual infons, or else in any whose value the KB has.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import Any

import ijson
from lxml import etree

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark, StandoffMention
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.annotations.offsets import CharacterRange, whole
from spacy_bertentity.readers.annotations.pubtator import first_id
from spacy_bertentity.readers.lines import decode_text
from spacy_bertentity.readers.messages import at_place

Node = dict[str, Any]  # a document or any part of one, as BioC's JSON has it

_START = re.compile(r'(?s)\s*((<[?!][^<]*)*<collection\b|(?=[\[{].*"infons").*"passages"\s*:)')
# BioC leaves the key of an id to each corpus. In order of preference:
_ID_KEYS = ("identifier", "kb_id", "concept_id", "cui", "mesh", "omim", "ncbi gene identifier")


def _read(file: AnnotationFile) -> Iterator[Placed]:
    has_ids = False
    try:
        for number, document in enumerate(_documents(file), 1):
            with at_place(place := f"{file.path}, document {number}"):
                try:
                    annotated = _annotated(place, document, file)
                except (AttributeError, KeyError, TypeError) as error:
                    raise ValueError(f"it lacks BioC's structure ({error!r}).") from error
            has_ids = has_ids or any(mark.kb_id for mark in annotated.marks)
            yield place, annotated
    except (etree.XMLSyntaxError, ijson.JSONError) as error:
        raise InputError(f"{file.path} is damaged BioC: {' '.join(str(error).split())}") from error
    if not has_ids and not file.flaws:
        raise InputError(f'{file.path} has no links. In BioC, name an id\'s infon "identifier".')


def _documents(file: AnnotationFile) -> Iterator[Node]:
    if file.head.lstrip().startswith("<"):
        options = {"remove_comments": True, "resolve_entities": "internal"}
        for _, element in etree.iterparse(file.content, tag="document", **options):
            yield _node(element)
            element.clear()
        return
    source = decode_text(file.content.read(), file.path).encode()
    for value in ijson.items(source, "", multiple_values=True):
        for node in value if isinstance(value, list) else [value]:
            inner = isinstance(node, dict) and node.get("documents", node.get("PubTator3"))
            yield from inner if isinstance(inner, list) else [node]


def _node(element: Any) -> Node:
    node = {"text": element.findtext("text"), "offset": element.findtext("offset")}
    node["infons"] = {infon.get("key", ""): infon.text for infon in element.iterfind("infon")}
    for tag in ("passage", "sentence", "annotation", "location"):
        node[f"{tag}s"] = [*map(_node, element.iterfind(tag))]
    return {**node, **element.attrib, "line": element.sourceline}


def _annotated(place: str, document: Node, file: AnnotationFile) -> Annotated:
    """The passages are joined by spaces, as in PubTator, whatever gaps their offsets leave."""
    text = ""
    marks: list[Mark] = []
    unread: list[CharacterRange] = []
    for passage, annotations in _passages(document, []):
        mentions, offset = [], whole(passage.get("offset") or 0)
        for annotation in annotations:
            at = f"{file.path}, line {annotation['line']}" if "line" in annotation else place
            with file.skipping(at):
                mentions.append(_mention(at, annotation, offset, file))
        found = file.locate(place, passage.get("text") or "", mentions)
        text += " " if text and found.text else ""
        marks += [m._replace(start=m.start + len(text), end=m.end + len(text)) for m in found.marks]
        unread += [(start + len(text), end + len(text)) for start, end in found.unread]
        text += found.text
    return Annotated(text, marks, unread)


def _passages(node: Node, inherited: list[Node]) -> Iterator[tuple[Node, list[Node]]]:
    """Each passage or sentence that has text, with the annotations of any level that are in it."""
    parts = node.get("passages") or node.get("sentences") or []
    is_leaf = node.get("text") or not parts
    holders = [node, *parts] if is_leaf else [node]
    listed = (annotation for holder in holders for annotation in holder.get("annotations") or ())
    annotations = [*inherited, *filter(_is_mention, listed)]
    if is_leaf:
        yield node, annotations
        return
    starts = [whole(part["offset"]) for part in parts[1:]]
    placed = [(bisect(starts, whole(a["locations"][0]["offset"])), a) for a in annotations]
    for number, part in enumerate(parts):
        yield from _passages(part, [annotation for at, annotation in placed if at == number])


def _is_mention(annotation: Node) -> bool:
    """NLM-Chem's index terms have no place, and BC5CDR repeats the parts of a composite mention."""
    role = (annotation.get("infons") or {}).get("CompositeRole")
    return bool(annotation.get("locations")) and role != "IndividualMention"


def _mention(place: str, annotation: Node, offset: int, file: AnnotationFile) -> StandoffMention:
    infons = {k.lower(): str(v).strip() for k, v in (annotation.get("infons") or {}).items() if v}
    label = infons.pop("type", "")
    known = (value for value in infons.values() if value in file.known)
    ids = next(filter(None, map(infons.get, _ID_KEYS)), None) or next(known, "")
    spans = [(whole(at.get("offset")), whole(at.get("length"))) for at in annotation["locations"]]
    parts = [(start - offset, start - offset + length) for start, length in spans]
    return StandoffMention(
        place, parts, annotation.get("text") or "", first_id(ids, label, file), label
    )


FORMAT = AnnotationFormat(lambda file: bool(_START.match(file.head)), _read)
