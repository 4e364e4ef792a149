"""Summing a query's postings without reading those of its common terms."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

import numpy as np

from spacy_bertentity.search.signals import Rows, Scores, best_of, find_sorted


class TermWeights(Protocol):
    """An array of weights, or an object that computes those that are asked for."""

    def __getitem__(self, places: Any, /) -> Any: ...


class QueryTerm(NamedTuple):
    """A query term's entities, ascending, with their weights and its share of the idf."""

    rows: Rows
    weights: TermWeights
    idf_share: float


class TermSums:
    """A query's BM25 scores, from the postings of only its rarest terms.

    Those, up to a `budget` of postings, propose the candidates, but never a `stale` row. The other
    terms are looked up just for them, so every score is exact, but an entity with no rare term is
    not found.
    """

    def __init__(self, terms: Sequence[QueryTerm], budget: float, stale: Rows) -> None:
        terms = sorted(terms, key=lambda term: len(term.rows))
        n_rare = max(1, sum(read <= budget for read in accumulate(len(t.rows) for t in terms)))
        rows, gains = joined(terms[:n_rare])
        order = np.argsort(rows, kind="stable")  # which merges the terms' ascending runs
        rows = rows[order]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        self._rows, self._sums = rows[firsts], np.add.reduceat(gains[order], firsts)
        places, is_found = find_sorted(self._rows, stale)
        self._sums[places[is_found]] = 0
        self._common = terms[n_rare:]

    def candidates(self, count: int) -> Rows:
        """Return the rows of the `count` entities that score highest on the rare terms."""
        return self._rows[best_of(self._sums, count)]

    def at(self, rows: Rows) -> Scores:
        """Return the scores of these `rows` on all of the query's terms."""
        places, is_found = find_sorted(self._rows, rows)
        scores = self._sums[places] * is_found
        for term in self._common:
            places, is_found = find_sorted(term.rows, rows)
            scores += np.float32(term.idf_share) * (term.weights[places] * is_found)
        return scores


def joined(terms: Sequence[QueryTerm]) -> tuple[Rows, Scores]:
    """Return the terms' rows end to end, and what each adds to its entity's score."""
    rows, weights, idf_shares = zip(*terms, strict=True)
    repeated = np.repeat(np.array(idf_shares, np.float32), [*map(len, rows)])
    return np.concatenate(rows), repeated * np.concatenate([of_term[:] for of_term in weights])
