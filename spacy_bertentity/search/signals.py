"""A search's scores for one query. Among many entities, only those asked for are worked out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.exact import is_exact
from spacy_bertentity.search.vector_index import is_many

Rows = NDArray[np.int32]
Scores = NDArray[np.float32]
RowScorer = Callable[[Rows], Scores]


class Signal(NamedTuple):
    """One search's best entities for a query, and a way to score any others."""

    best: Rows  # in no order
    at: RowScorer  # for any rows that were searched; quickest if they ascend

    @classmethod
    def of_all(cls, scores: Scores, among: range, count: int) -> "Signal":
        """Make a signal with the `count` best, from a score for every entity `among` a range."""
        best = (best_of(scores, count) + among.start).astype(np.int32)
        return cls(best, lambda rows: scores[rows - among.start])

    @classmethod
    def of_segments(
        cls, candidates: Sequence[Rows], segments: Sequence[tuple[RowScorer, Rows]], count: int
    ) -> "Signal":
        """Make a signal with the `count` best of the `candidates` from an edited index.

        Each of its `segments` is a scoring function, with the outdated rows that it must not score.
        """
        at, rows = partial(_live_scores, segments), np.unique(np.concatenate(candidates))
        return cls(rows[best_of(at(rows), count)], at)


def reads_all(count: int) -> bool:
    """Return whether a search among `count` entities scores each one, and is not approximate."""
    return is_exact() or not is_many(count)


def best_of(scores: Scores, count: int) -> NDArray[np.int64]:
    """Return the places of the `count` highest positive scores, in no order."""
    places = np.flatnonzero(scores > 0)
    if len(places) <= count:
        return places
    return places[np.argpartition(-scores[places], count)[:count]]


def find_sorted(values: NDArray, wanted: NDArray) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return each wanted value's place in the sorted, non-empty `values`, and if it is there."""
    places = values[:-1].searchsorted(wanted)
    return places, values[places] == wanted


def _live_scores(segments: Sequence[tuple[RowScorer, Rows]], rows: Rows) -> Scores:
    total, rows = np.zeros(len(rows), np.float32), rows.astype(np.int32)
    for at, stale in segments:
        total += at(rows) * ~find_sorted(stale, rows)[1] if len(stale) else at(rows)
    return total
