"""Annotations as JSON Lines or a JSON array: our own records, Prodigy's and ELEVANT's."""

import json
import logging
from collections.abc import Iterator
from typing import Any

from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark, checked_mark
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile, Format, Placed
from spacy_bertentity.readers.annotations.offsets import refuse_miscounted, refuse_misquoted
from spacy_bertentity.readers.messages import at_place

logger = logging.getLogger(__name__)

_ELEVANT_UNKNOWN = ("Unknown", "<NIL>", "<NO_MAPPING>")
_ELEVANT_OPTIONAL = ("QUANTITY", "DATETIME")


def span_marks(record: dict[str, Any], text: str, *, need_ids: bool) -> list[Mark]:
    """A record's spans, less those that Prodigy's annotator rejected or ignored."""
    if not isinstance(record.get("spans"), list):
        raise ValueError('expected a "spans" list, which may be empty.')
    spans = [span for span in record["spans"] if not _is_declined(span)]
    for span in spans:
        _require(span, ("start", "end", "kb_id") if need_ids else ("start", "end"))
    refuse_miscounted(
        text, [(span["start"], span["end"]) for span in spans if span.get("text") is None]
    )
    return [_mark(span, text) for span in spans]


def _read(file: AnnotationFile) -> Iterator[Placed]:
    skipped = 0
    for place, record in file.records():
        with at_place(place):
            annotated = _annotated(record)
        if annotated is None:
            skipped += 1
        else:
            yield place, annotated
    if skipped:
        logger.warning("%s: left out %d rejected or ignored record(s).", file.path, skipped)


def _annotated(record: Any) -> Annotated | None:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise ValueError('expected an object with a "text" string.')
    text = record["text"]
    if _is_declined(record):
        return None
    if record.get("answer") == "accept":
        return _prodigy(record, text)
    if "options" in record and "answer" not in record and "kb_id" not in str(record.get("spans")):
        raise ValueError("this task has no answer. Label it, and export it with `prodigy db-out`.")
    if "spans" not in record and "labels" in record:
        return _elevant(record, text)
    return Annotated(text, span_marks(record, text, need_ids=True), _declined_edges(record, text))


def _mark(span: dict[str, Any], text: str) -> Mark:
    start, end, quoted = span["start"], span["end"], span.get("text")
    if quoted is not None:
        refuse_misquoted(text, start, end, str(quoted))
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
    first, last = _edges(record.get("evaluation_span") or [0, len(text)], "evaluation_span")
    if not 0 <= first <= last or first > len(text):
        raise ValueError(f'"evaluation_span" is outside a text of {len(text)} characters.')
    if not isinstance(record["labels"], list):
        raise ValueError('expected a "labels" list, which may be empty.')
    for label in record["labels"]:
        _require(label, ("span", "entity_id"))
    refuse_miscounted(text, [_edges(label["span"], "span") for label in record["labels"]])
    marks, unread = [], [(0, first), (min(last, len(text)), len(text))]
    for label in record["labels"]:
        kb_id = _id(label["entity_id"])
        kb_id = NIL if kb_id.startswith(_ELEVANT_UNKNOWN) else kb_id
        mark = checked_mark(text, *_edges(label["span"], "span"), kb_id)
        is_optional = label.get("optional") or label.get("type") in _ELEVANT_OPTIONAL
        if is_optional or not first <= mark.start < mark.end <= last:
            unread.append(mark[:2])
        elif label.get("parent") is None:
            marks.append(mark)
    return Annotated(text, marks, [(start, end) for start, end in unread if start < end])


def _require(span: Any, keys: tuple[str, ...]) -> None:
    if not isinstance(span, dict) or not span.keys() >= set(keys):
        raise ValueError(
            f"a span needs {', '.join(map(json.dumps, keys))}: {json.dumps(span):.200}"
        )


def _edges(pair: Any, field: str) -> tuple[int, int]:
    if not isinstance(pair, list) or [*map(type, pair)] != [int, int]:
        raise ValueError(f'"{field}" must be two whole numbers, not {json.dumps(pair):.60}.')
    return pair[0], pair[1]


def _id(value: Any) -> str:
    if value is not None and type(value) not in (str, int):
        raise ValueError(f"an id must be text, or null for NIL, not {json.dumps(value):.60}.")
    return NIL if value is None else str(value).strip()


FORMAT = Format(lambda file: True, _read)
