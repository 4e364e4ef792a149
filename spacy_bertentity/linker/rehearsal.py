"""Filling in what annotations leave unsaid with a linker's own answers, so that it keeps them."""

from collections.abc import Container, Sequence

from spacy.tokens import Doc, Span

from spacy_bertentity import gold
from spacy_bertentity.kb import NIL


def fill_in(reference: Doc, detected: Sequence[Span], taught: Container[str]) -> None:
    """Mark in a reference what a linker `detected` there, apart from the `taught` entities.

    Whoever annotates those leaves other names unmarked, which would teach that they are none.
    """
    marked = {token.i for span in gold.gold_mentions(reference) for token in span}
    unread = {token.i for token in reference if not token.ent_iob}
    known, unsure = [], set()
    for found in detected:
        edges = found.start_char, found.end_char
        span = reference.char_span(*edges, found.label_, found.kb_id_, alignment_mode="expand")
        if span is None:
            continue
        tokens = set(range(span.start, span.end))
        if found.kb_id_ in taught:
            unsure |= tokens & unread
        elif found.kb_id_ == NIL:  # a name, as far as it knows, though of nothing that it knows
            unsure |= tokens
        elif marked.isdisjoint(tokens):
            known.append(span)
    missing, outside = (
        [reference[i : i + 1] for i in tokens - marked] for tokens in (unsure, unread - unsure)
    )
    reference.set_ents([], missing=missing, outside=outside, default="unmodified")
    reference.spans[gold.IMPLIED] = [*reference.spans.get(gold.IMPLIED, ()), *known]
