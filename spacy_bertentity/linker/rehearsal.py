"""Filling in what annotations leave unsaid with a linker's own answers, so that it keeps them."""

from collections.abc import Container, Sequence

from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_bertentity import gold
from spacy_bertentity.kb import NIL
from spacy_bertentity.linker.pipe import BertEntityLinker


def rehearse(linker: BertEntityLinker, examples: Sequence[Example], taught: Container[str]) -> None:
    """Changes the references. Whoever annotates the `taught` entities leaves other names unmarked,
    which would teach the linker that they are none."""
    detects, linker.detect = linker.detect, True
    docs = linker.pipe(example.predicted.copy() for example in examples)
    for doc, example in zip(docs, examples, strict=True):
        if gold.WEAK not in example.reference.spans:  # a wiki's page says this for itself
            _fill_in(example.reference, doc.spans[gold.LINKS], taught)
    linker.detect = detects


def _fill_in(reference: Doc, detected: Sequence[Span], taught: Container[str]) -> None:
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
