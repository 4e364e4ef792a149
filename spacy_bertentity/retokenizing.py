"""Splitting the tokens that a name is only a part of, as in "@Tesla" and "Tesla(TSLA)"."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc, SpanGroup

from spacy_bertentity.gold import packed_spans, spans_at
from spacy_bertentity.mentions import Mention


def with_own_tokens(doc: Doc, mentions: Sequence[Mention]) -> list[Mention]:
    """Cut the doc's tokens at the mentions' `characters`, and count all mentions' tokens anew."""
    # A transformer's output is aligned with the tokens as they are, so there the span is widened.
    if not any(own.characters for own in mentions) or getattr(doc._, "trf_data", None) is not None:
        return list(mentions)
    spans = (doc[own.start : own.end] for own in mentions)
    offsets = [
        m.characters or (s.start_char, s.end_char) for m, s in zip(mentions, spans, strict=True)
    ]
    groups = {key: (packed_spans(doc, key), doc.spans[key].attrs) for key in doc.spans}
    _split(doc, sorted({offset for pair in offsets for offset in pair}))
    for key, (packed, attrs) in groups.items():  # spaCy leaves their token numbers stale
        doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=spans_at(doc, packed))
    starts = [token.idx for token in doc]
    return [
        replace(
            own, start=bisect_left(starts, start), end=bisect_left(starts, end), characters=None
        )
        for own, (start, end) in zip(mentions, offsets, strict=True)
    ]


def _split(doc: Doc, cuts: list[int]) -> None:
    was_parsed = doc.has_annotation("DEP")
    with doc.retokenize() as retokenizer:
        for token in doc:
            start, end = token.idx, token.idx + len(token)
            if inner := cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)]:
                parts = [
                    token.text[a - start : b - start] for a, b in pairwise([start, *inner, end])
                ]
                heads: list[Any] = [(token, 0 if was_parsed else n) for n in range(len(parts))]
                attrs: Any = {"DEP": [token.dep_, *["dep"] * len(inner)]} if was_parsed else {}
                heads[0] = (token, 0) if token.head == token else token.head
                retokenizer.split(token, parts, heads, attrs)
