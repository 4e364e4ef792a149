"""From a batch's tables to each text's mentions, by their offsets, with their best candidates."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spacy_bertentity.arrays import Array, Table, join
from spacy_bertentity.kb.restriction import Restriction
from spacy_bertentity.matching.nil import nil_discounts
from spacy_bertentity.matching.ranking import LEAST_CONFIDENCE, Ranking
from spacy_bertentity.model.scorer import probabilities

_LEAST_LISTED = 1e-4
_TIE_BREAK = 1e-5  # so that of equals, the catalogue's first stays ahead in a reranker too
_ENDING = re.compile(r"['’]s\b|[^\w\s,]+")


class ScoredSpan(NamedTuple):
    """A given or detected mention. A candidate's score has the `confidence` as a factor."""

    span: int  # its row in the batch's spans
    text: int
    start: int
    end: int
    confidence: float
    is_forced: bool
    candidates: list[tuple[str, float]]


def answers(
    ranking: Ranking,
    n_candidates: int,
    *,
    detect: bool = True,
    allowed: Sequence[Restriction] = (),
    every_span: bool = False,
) -> list[ScoredSpan]:
    """Return the given mentions in order, and then the detected ones in text order.

    Args:
        ranking: A batch's scored spans and candidates.
        n_candidates: The most candidates of a mention.
        detect: Whether detected mentions are returned.
        allowed: For each text, the ids and types that may be linked.
        every_span: Whether unlikely and overlapping spans stay.
    """
    spans, pairs, detected = ranking.spans, ranking.pairs, ranking.detected
    n_given, logits, confidence = ranking.candidates.n_given, pairs.logit, spans.is_given * 1.0
    confidence[detected.span] = detected.confidence
    if any(allowed):  # a name that is ruled out still claims its words
        logits = np.where(_is_allowed(ranking, allowed), logits, -np.inf)
    chosen = detected.span if detect else detected.span[:0]
    if detect and not every_span:
        chosen = chosen[ranking.best_disjoint(chosen, detected.priority, LEAST_CONFIDENCE)]
    rows = np.append(np.arange(n_given), chosen)
    shares = probabilities(pairs.span, logits, len(spans))
    scores = (
        shares * np.where(spans.is_given, nil_discounts(ranking, shares), confidence)[pairs.span]
    )
    ranked = _ranked(ranking, rows, shares, scores, n_candidates)
    offsets = [*(given[1:3] for given in ranking.candidates.given), *_offsets(ranking, chosen)]
    is_forced = np.zeros(len(spans), bool)
    is_forced[pairs.span[pairs.is_forced & (shares > 0)]] = True
    columns = (x.tolist() for x in (rows, spans.text[rows], confidence[rows], is_forced[rows]))
    return [
        ScoredSpan(span, text, start, end, span_confidence, forced, candidates)
        for span, text, span_confidence, forced, (start, end), candidates in zip(
            *columns, offsets, ranked, strict=True
        )
        if candidates or span < n_given or every_span
    ]


def _is_allowed(ranking: Ranking, allowed: Sequence[Restriction]) -> Array:
    entities, pairs = ranking.matches.index.kb.entities, ranking.pairs
    rows = ranking.matches.entity[pairs.match]
    columns = (entities.values(column, rows) for column in ("id", "type"))
    triples = zip(ranking.spans.text[pairs.span].tolist(), *columns, strict=True)
    return np.array([allowed[text].allows(kb_id, kind) for text, kb_id, kind in triples], bool)


def _ranked(
    ranking: Ranking, rows: Array, shares: Array, scores: Array, count: int
) -> list[list[tuple[str, float]]]:
    owners, pairs = join(rows, ranking.pairs.span)
    entity = ranking.matches.entity[ranking.pairs.match]
    owners, pairs = owners[shares[pairs] >= _LEAST_LISTED], pairs[shares[pairs] >= _LEAST_LISTED]
    pairs = pairs[np.lexsort((entity[pairs], -shares[pairs].round(6), owners))]
    ranks = np.arange(len(owners)) - owners.searchsorted(owners)
    owners, pairs, ranks = (column[ranks < count] for column in (owners, pairs, ranks))
    ids = ranking.matches.index.kb.entities.values("id", entity[pairs])
    flat = [*zip(ids, (scores[pairs] * (1 - _TIE_BREAK * ranks)).tolist(), strict=True)]
    edges = owners.searchsorted(np.arange(len(rows) + 1)).tolist()
    return [flat[start:end] for start, end in pairwise(edges)]


def _offsets(ranking: Ranking, rows: Array) -> list[tuple[int, int]]:
    """Return detected spans' offsets, with the dot of "Inc." or a name's marks, as in "Yahoo!"."""
    words, spans, detected = ranking.spans.words, ranking.spans[rows], ranking.detected
    best = detected.best[detected.span.searchsorted(rows)]
    names = ranking.matches.index.strings(
        "forms", "text", ranking.matches.form[ranking.pairs.match[best]]
    )
    last: Table = words[spans.after - 1]
    columns = spans.text, words.start[spans.start], last.end, last.takes_dot & (last.n_letters > 1)
    offsets = []
    for name, number, start, end, takes_dot in zip(
        names, *(x.tolist() for x in columns), strict=True
    ):
        text = words.texts[number]
        written = text[start:end]
        if takes_dot and text.startswith(".", end):
            end += 1
        elif written.endswith("+") and "+" not in name:
            end = start + len(written.rstrip("+"))
        elif len(name) > len(written) and (place := name.lower().find(written.lower())) >= 0:
            start -= place * text.endswith(name[:place], 0, start)
            if ending := _ENDING.match(name, place + len(written)):
                following = text[end : end + len(ending[0])]
                end += len(following) * (following.replace("’", "'") == ending[0].replace("’", "'"))
        if "(" in written and text.startswith(")", end):
            end += written.count("(") > written.count(")")
        offsets.append((start, end))
    return offsets
