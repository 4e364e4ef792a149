"""Annotations as JSON Lines or a JSON array: ours, Prodigy's, ELEVANT's and doccano's.

Ours is {"text": "Oslo", "spans": [{"start": 0, "end": 4, "kb_id": "Q585"}]}. Spans may nest, "NIL"
or null marks a mention of no known entity, and text outside the spans has no mention. Only a span's
optional "text" can reveal wrong offsets that fall between words.
"""

import json
import logging
from collections.abc import Iterator
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations import offsets
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark, checked_mark
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.flaws import parse_records
from spacy_bertentity.readers.messages import listed

logger = logging.getLogger(__name__)

_DOCCANO_KEYS = ("label", "labels", "entities", "annotations")
_ELEVANT_UNKNOWN = ("Unknown", "<NIL>", "<NO_MAPPING>")
_ELEVANT_OPTIONAL = ("QUANTITY", "DATETIME")


class _Incomplete(ValueError):
    """Costs only its record, unlike a wrong offset, which casts doubt on all the others."""


def span_marks(record: dict[str, Any], text: str, *, need_ids: bool) -> list[Mark]:
    """Return the mentions in `text` that a record's "spans" give, less any declined in Prodigy.

    Raises `ValueError` for a wrong offset, and with `need_ids` for a span without a "kb_id".
    """
    if not isinstance(record.get("spans"), list):
        raise _Incomplete('expected a "spans" list, which may be empty.')
    spans = [span for span in record["spans"] if not _is_declined(span)]
    keys = ("start", "end", "kb_id") if need_ids else ("start", "end")
    placed = [(_edges(_values(span, *keys)[:2]), span) for span in spans]
    offsets.refuse_miscounted(text, [edges for edges, span in placed if span.get("text") is None])
    return [_mark(text, *edges, span) for edges, span in placed]


def _read(file: AnnotationFile) -> Iterator[Placed]:
    labels: set[str] = set()  # doccano's

    def parse(record: Any) -> Annotated | None:
        if spans := _doccano_spans(record):
            annotated = _doccano(record, spans)
            labels.update(mark.kb_id for mark in annotated.marks)
            return annotated
        if spans == []:  # doccano exports texts that nobody opened too
            file.left_out["text(s) without a label"] += 1
        elif _is_declined(record):
            file.left_out["rejected or ignored record(s)"] += 1
        else:
            return _annotated(record)
        return None

    for place, annotated in parse_records(file.records(), parse, str, _Incomplete):
        if annotated:
            yield place, annotated
    if labels and not any(label in file.known for label in labels):
        found = f"{file.path}: doccano's labels are taken as ids: {listed(sorted(labels)[:5])}."
        if file.known:
            raise InputError(f"{found} The KB has none of them. Name each label by its id.")
        logger.warning("%s", found)


def _annotated(record: Any) -> Annotated:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise _Incomplete('expected an object with a "text" string.')
    text = record["text"]
    if record.get("answer") == "accept":
        return _prodigy(record, text)
    if "options" in record and "answer" not in record and "kb_id" not in str(record.get("spans")):
        raise ValueError("this task has no answer. Label it, and export it with `prodigy db-out`.")
    if "spans" not in record and "labels" in record:
        return _elevant(record, text)
    return Annotated(text, span_marks(record, text, need_ids=True), _declined_edges(record, text))


def _mark(text: str, start: int, end: int, span: dict[str, Any]) -> Mark:
    if span.get("text") is not None:
        offsets.refuse_misquoted(text, start, end, str(span["text"]))
    kb_id = _id(span["kb_id"]) if "kb_id" in span else ""
    return checked_mark(text, start, end, kb_id, span.get("label"))


def _is_declined(task: Any) -> bool:
    """Whether Prodigy's answer for a record or a span is to reject or ignore it."""
    answer = task.get("answer") if isinstance(task, dict) else None
    return isinstance(answer, str) and answer.strip().lower() in ("reject", "ignore")


def _declined_edges(record: dict[str, Any], text: str) -> list[tuple[int, int]]:
    """A wrong label or id does not say that there is no mention."""
    spans = filter(_is_declined, record.get("spans", ()))
    return [checked_mark(text, span.get("start"), span.get("end"), "")[:2] for span in spans]


def _prodigy(record: dict[str, Any], text: str) -> Annotated:
    """Only a manual interface asks about the whole text. A choice is about its one span."""
    marks = span_marks({"spans": []} | record, text, need_ids=False)
    declined = _declined_edges(record, text)
    if (chosen := record.get("accept")) and (marks or not declined):
        if not isinstance(chosen, list) or len(chosen) != 1 or len(marks) != 1:
            raise ValueError('a choice needs one span, and one id in its "accept" list.')
        kb_id = _id(chosen[0])
        # The options of spaCy's tutorial: it cannot be told, or it is none of these.
        kb_id = "" if kb_id == "NIL_ambiguous" else NIL if kb_id.startswith("NIL_") else kb_id
        marks = [marks[0]._replace(kb_id=kb_id)]
    is_partial = "accept" in record or record.get("_view_id") in ("ner", "spans")
    return Annotated(text, marks, [(0, len(text))] if is_partial else declined)


def _elevant(record: dict[str, Any], text: str) -> Annotated:
    """A label with a parent is another way to say the same, and an optional one may be missed."""
    first, last = _edges(record.get("evaluation_span") or [0, len(text)])
    if not 0 <= first <= last or first > len(text):
        raise ValueError(f'"evaluation_span" is outside a text of {len(text)} characters.')
    if not isinstance(record["labels"], list):
        raise _Incomplete('expected a "labels" list, which may be empty.')
    spans = [_edges(_values(label, "span", "entity_id")[0]) for label in record["labels"]]
    offsets.refuse_miscounted(text, spans)
    marks, unread = [], [(0, first), (min(last, len(text)), len(text))]
    for edges, label in zip(spans, record["labels"], strict=True):
        kb_id = _id(label["entity_id"])
        kb_id = NIL if kb_id.startswith(_ELEVANT_UNKNOWN) else kb_id
        mark = checked_mark(text, *edges, kb_id)
        is_optional = label.get("optional") or label.get("type") in _ELEVANT_OPTIONAL
        if is_optional or not first <= mark.start < mark.end <= last:
            unread.append(mark[:2])
        elif label.get("parent") is None:
            marks.append(mark)
    return Annotated(text, marks, [(start, end) for start, end in unread if start < end])


def _doccano_spans(record: Any) -> list[Any] | None:
    """Their key depends on doccano's version, and on whether the project has relations."""
    if not isinstance(record, dict) or record.keys() & {"spans", "answer", "evaluation_span"}:
        return None
    lists = {key: record[key] for key in _DOCCANO_KEYS if isinstance(record.get(key), list)}
    for spans in filter(None, lists.values()):
        if type(spans[0]) is list or (type(spans[0]) is dict and "start_offset" in spans[0]):
            return spans
    return None if not lists or "labels" in lists or any(lists.values()) else []


def _doccano(record: dict[str, Any], spans: list[Any]) -> Annotated:
    """A span has no field but its label for an id. The browser counts in UTF-16."""
    if not isinstance(text := record.get("text", record.get("data")), str):
        raise _Incomplete('expected an object with a "text" string.')
    keys = "start_offset", "end_offset", "label"
    rows = [span if type(span) is list else _values(span, *keys) for span in spans]
    if any(len(row) != 3 or not isinstance(row[2], str) for row in rows):
        raise ValueError('a span needs its label\'s name. Export as "JSONL (Text label)".')
    edges = offsets.from_utf16(text, [_edges(row[:2]) for row in rows])
    offsets.refuse_miscounted(text, edges)
    marks = [checked_mark(text, *e, _id(row[2])) for e, row in zip(edges, rows, strict=True)]
    return Annotated(text, marks)


def _values(span: Any, *keys: str) -> list[Any]:
    if not isinstance(span, dict) or not span.keys() >= set(keys):
        raise _Incomplete(f"a span needs {listed(keys)}: {json.dumps(span):.200}")
    return [span[key] for key in keys]


def _edges(pair: Any) -> offsets.CharacterRange:
    if not isinstance(pair, list) or len(pair) != 2:
        raise ValueError(f"a span must be two whole numbers, not {json.dumps(pair):.60}.")
    return offsets.whole(pair[0]), offsets.whole(pair[1])


def _id(value: Any) -> str:
    if value is not None and type(value) not in (str, int):
        raise _Incomplete(f"an id must be text, or null for NIL, not {json.dumps(value):.60}.")
    return NIL if value is None else str(value).strip()


FORMAT = AnnotationFormat(lambda file: True, _read)
