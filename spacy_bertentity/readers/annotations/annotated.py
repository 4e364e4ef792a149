"""A text with its mentions, whatever file it came from, and its reference `Doc`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from spacy_bertentity.gold import ENTITY, LINKS
from spacy_bertentity.readers.annotations.offsets import find_quoted
from spacy_bertentity.readers.lines import without_surrogates
from spacy_bertentity.text.tokens import split_tokens


class Mark(NamedTuple):
    start: int  # in characters
    end: int
    kb_id: str  # empty if it is not stated
    label: str = ENTITY


class Annotated(NamedTuple):
    text: str
    marks: Sequence[Mark]
    unread: Sequence[tuple[int, int]] = ()  # where a word without a mark may yet be a mention


def checked_mark(text: str, start: Any, end: Any, kb_id: str, label: Any = None) -> Mark:
    """Without the white space at its edges. Raises `ValueError` if it is not in the text."""
    if type(start) is not int or type(end) is not int:
        raise ValueError(
            f"a span's start and end must be whole numbers, not {start!r} and {end!r}."
        )
    if not 0 <= start < end <= len(text) or not text[start:end].strip():
        raise ValueError(f"{start}:{end} marks nothing in a text of {len(text)} characters.")
    name = text[start:end]
    label = without_surrogates(label) if label and isinstance(label, str) else ENTITY
    return Mark(end - len(name.lstrip()), start + len(name.rstrip()), kb_id, label)


def quoted_mark(text: str, start: int, end: int, quoted: str, kb_id: str, label: Any) -> Mark:
    """Where the words that a file quotes for a span are, in whichever unit its offsets count."""
    if edges := find_quoted(text, [(start, end)], quoted):
        return checked_mark(text, *edges, kb_id, label)
    checked_mark(text, start, end, kb_id)
    raise ValueError(f"{start}:{end} is {text[start:end]!r:.80}, not {quoted!r:.80}.")


def marked_doc(text: str, marks: Sequence[Mark], nlp: Language) -> Doc:
    """With the marks in `doc.spans["links"]`, and tokens split at their edges."""
    if len(text) > nlp.max_length:
        raise ValueError(f"the text is longer than {nlp.max_length:,} characters.")
    text = without_surrogates(text)
    doc = split_tokens(nlp.make_doc(text), text, (edge for mark in marks for edge in mark[:2]))
    spans: list[Any] = [doc.char_span(m.start, m.end, m.label, m.kb_id) for m in marks]
    doc.spans[LINKS] = spans
    return doc


def reference_doc(annotated: Annotated, nlp: Language) -> Doc:
    doc = marked_doc(annotated.text, annotated.marks, nlp)
    doc.set_ents(filter_spans(doc.spans[LINKS]))
    spans = (doc.char_span(*edges, alignment_mode="expand") for edges in annotated.unread)
    unread = {token.i for span in spans for token in span or () if token.ent_iob_ == "O"}
    doc.set_ents([], missing=[doc[i : i + 1] for i in unread], default="unmodified")
    return doc
