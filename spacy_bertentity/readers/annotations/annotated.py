"""A text with its mentions, whatever file it came from, and its reference `Doc`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans

from spacy_bertentity.gold import ENTITY, LINKS
from spacy_bertentity.readers.annotations.offsets import CharacterRange, find_quoted, whole
from spacy_bertentity.readers.lines import without_surrogates
from spacy_bertentity.text.tokens import split_tokens


class Mark(NamedTuple):
    """A mention's character offsets, entity id and label."""

    start: int  # in characters
    end: int
    kb_id: str  # empty if it is not stated
    label: str = ENTITY


class Annotated(NamedTuple):
    """A text with its gold mentions, and the ranges that nobody annotated."""

    text: str
    marks: Sequence[Mark]
    unread: Sequence[CharacterRange] = ()  # where a word without a mark may yet be a mention


def checked_mark(text: str, start: Any, end: Any, kb_id: str, label: Any = None) -> Mark:
    """Return a mention's `Mark`, less the white space at its edges.

    Args:
        text: The whole text.
        start: The character offset of the mention's start, as a number or as digits.
        end: The offset just after it.
        kb_id: Its entity's id, or empty if that is not stated.
        label: Its label. ENTITY stands in for one that is empty or no string.

    Raises:
        ValueError: If the offsets are no whole numbers, or cover nothing within the text.
    """
    start, end = whole(start), whole(end)
    if not 0 <= start < end <= len(text) or not text[start:end].strip():
        raise ValueError(f"{start}:{end} marks nothing in a text of {len(text)} characters.")
    name = text[start:end]
    label = without_surrogates(label) if label and isinstance(label, str) else ENTITY
    return Mark(end - len(name.lstrip()), start + len(name.rstrip()), kb_id, label)


class StandoffMention(NamedTuple):
    """A mention as a standoff file gives it, before it is looked for in the text."""

    place: str  # its file and line
    parts: Sequence[CharacterRange]  # in any unit. A discontinuous mention has several
    quoted: str  # its words, if the file has them
    kb_id: str
    label: str | None = None

    def find(self, text: str) -> Mark | CharacterRange:
        """Return the mention's mark in `text`, or only its outer edges if it is discontinuous.

        Raises `ValueError` if no way of counting the offsets gives the quoted words.
        """
        start, end = min(first for first, _ in self.parts), max(last for _, last in self.parts)
        if edges := find_quoted(text, [(start, end)], self.quoted):
            return checked_mark(text, *edges, self.kb_id, self.label)
        if len(self.parts) > 1:
            found = (find_quoted(text, p, self.quoted) for p in (self.parts, sorted(self.parts)))
            return next(filter(None, found), None) or checked_mark(text, start, end, "")[:2]
        mark = checked_mark(text, start, end, self.kb_id, self.label)
        if self.quoted:
            raise ValueError(f"{start}:{end} is {text[start:end]!r:.80}, not {self.quoted!r:.80}.")
        return mark


def marked_doc(text: str, marks: Sequence[Mark], nlp: Language) -> Doc:
    """Tokenize `text` with `nlp`, split at the marks' edges, and put them in `spans["links"]`."""
    if len(text) > nlp.max_length:
        raise ValueError(f"the text is longer than {nlp.max_length:,} characters.")
    text = without_surrogates(text)
    doc = split_tokens(nlp.make_doc(text), text, (edge for mark in marks for edge in mark[:2]))
    spans: list[Any] = [doc.char_span(m.start, m.end, m.label, m.kb_id) for m in marks]
    doc.spans[LINKS] = spans
    return doc


def reference_doc(annotated: Annotated, nlp: Language) -> Doc:
    """Return the gold `Doc` of an `annotated` text, which `nlp` tokenizes.

    Its entities are the longest marks. Other words in the ranges that nobody annotated are missing.
    """
    doc = marked_doc(annotated.text, annotated.marks, nlp)
    doc.set_ents(filter_spans(doc.spans[LINKS]))
    spans = (doc.char_span(*edges, alignment_mode="expand") for edges in annotated.unread)
    unread = {token.i for span in spans for token in span or () if token.ent_iob_ == "O"}
    doc.set_ents([], missing=[doc[i : i + 1] for i in unread], default="unmodified")
    return doc
