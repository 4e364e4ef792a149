"""Splitting the tokens that a name is only a part of, as in "@Tesla" and "Tesla(TSLA)"."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc, SpanGroup, Token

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
    is_parsed = doc.has_annotation("DEP")
    with doc.retokenize() as retokenizer:
        for token in doc:
            start, end = token.idx, token.idx + len(token)
            if inner := cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)]:
                edges = pairwise(cut - start for cut in (start, *inner, end))
                parts = [token.text[first:after] for first, after in edges]
                retokenizer.split(token, parts, *_annotations(token, parts, is_parsed))


def _annotations(token: Token, parts: list[str], is_parsed: bool) -> tuple[list[Any], Any]:
    """The heads and attributes of a token's parts. The first word among them takes its role."""
    main = next((place for place, part in enumerate(parts) if part[0].isalnum()), 0)
    heads: list[Any] = [(token, main if is_parsed else place) for place in range(len(parts))]
    heads[main] = (token, main) if token.head == token else token.head
    own = {"TAG": token.tag_, "POS": token.pos_, "MORPH": str(token.morph), "DEP": token.dep_}
    others = {"POS": "X" if token.pos_ else "", "DEP": "dep" if is_parsed else ""}
    return heads, {
        name: [value if place == main else others.get(name, "") for place in range(len(parts))]
        for name, value in own.items()
        if value
    }
