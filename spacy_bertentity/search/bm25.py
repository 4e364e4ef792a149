"""BM25 on an inverted index that is read in place."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spacy_bertentity.kb.columns import numbers, whole_column
from spacy_bertentity.kb.keys import Keys
from spacy_bertentity.search.segments import NO_ROWS, Segmented, places_among
from spacy_bertentity.search.signals import Rows, Scores, Signal, find_sorted, reads_all
from spacy_bertentity.search.term_sums import Term, TermSums, joined

_K1, _B = 1.2, 0.75
_BUDGET = 16_384
_NOMINEES_EACH = 4  # for each entity wanted, as the common terms may yet reorder them


class Postings(Segmented):
    """For each term, the entities that have it, with BM25's term frequency factor over k1 + 1.

    Rarity is worked out at query time, among the entities searched, so each world has its own.
    """

    def __init__(self, table: pa.Table) -> None:
        super().__init__(table)
        self._terms = numbers(table, "term")
        rows, weights = (whole_column(table, name) for name in ("rows", "weights"))
        self._edges = rows.offsets.to_numpy()
        self._rows, self._weights = rows.values.to_numpy(), weights.values.to_numpy()

    @classmethod
    def build(cls, entities: Iterable[Keys]) -> "Postings":
        """From the terms of each entity, in the order of their rows."""
        return cls._of_sorted_rows(*_weigh(entities))

    @classmethod
    def _of_records(cls, records: pa.Table) -> "Postings":
        keys, rows, weights = (numbers(records, name) for name in ("term", "entity", "weight"))
        return cls._of_sorted_rows(keys.copy(), rows, weights)

    def _records(self) -> pa.Table:
        terms = np.repeat(self._terms, np.diff(self._edges))
        return pa.table({"term": terms, "entity": self._rows, "weight": self._weights})

    @classmethod
    def _of_sorted_rows(
        cls, keys: Keys, rows: NDArray[np.int32], weights: NDArray[np.float16]
    ) -> "Postings":
        order = np.argsort(keys, kind="stable")
        keys.sort()
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        edges = np.append(starts, len(keys))
        columns = {
            "term": pa.array(keys[starts]),
            "rows": pa.LargeListArray.from_arrays(edges, rows[order]),
            "weights": pa.LargeListArray.from_arrays(edges, weights[order]),
        }
        return cls(pa.table(columns))

    def scores(self, query: Keys, among: range) -> Scores:
        """Each entity's BM25 score, as a share of the most that the query could give."""
        scores = np.zeros(len(among), np.float32)
        for terms, stale in self._terms_of(query, among):
            rows, gains = joined(terms)
            sums = np.bincount(rows - among.start, gains, len(among))
            sums[places_among(stale, among)] = 0
            scores += sums
        return scores

    def search(self, query: Keys, among: range, count: int, budget: float = _BUDGET) -> Signal:
        """The `count` best. Among many entities, about `budget` postings are read to find them."""
        if reads_all(len(among)):
            return Signal.of_all(self.scores(query, among), among, count)
        layers = [
            (TermSums(terms, budget, stale), stale) for terms, stale in self._terms_of(query, among)
        ]
        nominees = [sums.nominees(_NOMINEES_EACH * count) for sums, _ in layers] or [NO_ROWS]
        return Signal.of_layers(nominees, [(sums.at, stale) for sums, stale in layers], count)

    def least_frequency(self, query: Keys, among: range) -> int:
        """How many entities have the query's rarest term."""
        counts = [found.stop - found.start for _, found in self._find(query, among)]
        return min(counts) if len(counts) == len(query) > 0 else 0

    def _terms_of(self, query: Keys, among: range) -> Iterator[tuple[list[Term], Rows]]:
        """The postings of each layer that has any, with its stale entities."""
        query = np.unique(query)
        layers = [(layer, dict(layer._find(query, among)), stale) for layer, stale in self.layers()]
        frequencies = np.zeros(len(query))
        for layer, found, stale in layers:
            for place, at in list(found.items()):
                frequencies[place] += (n_live := _n_live(layer._rows[at], stale))
                if not n_live:
                    del found[place]
        rarities = _rarity(np.maximum(frequencies, 1), len(among))
        worths = (rarities / (rarities.sum() or 1)).tolist()
        for layer, found, stale in layers:
            rows, weights = layer._rows, layer._weights
            if found:
                yield [Term(rows[at], weights[at], worths[i]) for i, at in found.items()], stale

    def _find(self, query: Keys, among: range) -> Iterator[tuple[int, slice]]:
        """The place in the query of each term that any entity has, with its postings."""
        if not len(self._terms):
            return
        terms, is_known = find_sorted(self._terms, query)
        places, terms = np.flatnonzero(is_known).tolist(), terms[is_known]
        starts, ends = self._edges[terms], self._edges[terms + 1]
        is_inside = (among.start <= self._rows[starts]) & (self._rows[ends - 1] < among.stop)
        bounds = np.array([among.start, among.stop], np.int32)
        for place, start, end, whole in zip(
            places, starts.tolist(), ends.tolist(), is_inside.tolist(), strict=True
        ):
            if not whole:
                start, end = (start + self._rows[start:end].searchsorted(bounds)).tolist()
            if start < end:
                yield place, slice(start, end)


def _weigh(entities: Iterable[Keys]) -> tuple[Keys, NDArray[np.int32], NDArray[np.float16]]:
    """Each entity's distinct terms in turn, with their row and weight."""
    distinct, counts = zip(*map(_count, entities), strict=True)
    lengths = [int(count.sum()) for count in counts]
    # Most of a KB's entities may have no description, which says nothing about usual lengths.
    usual = max(sum(lengths), 1) / max(int(np.count_nonzero(lengths)), 1)
    weights = [
        (count / (count + _K1 * (1 - _B + _B * length / usual))).astype(np.float16)
        for count, length in zip(counts, lengths, strict=True)
    ]
    rows = np.repeat(np.arange(len(counts), dtype=np.int32), [*map(len, counts)])
    return np.concatenate(distinct), rows, np.concatenate(weights)


def _count(terms: Keys) -> tuple[Keys, NDArray[np.int32]]:
    distinct, counts = np.unique(terms, return_counts=True)
    return distinct, counts.astype(np.int32)


def _n_live(rows: NDArray[np.int32], stale: NDArray[np.int32]) -> int:
    return len(rows) - int(find_sorted(rows, stale)[1].sum()) if len(stale) else len(rows)


def _rarity(frequencies: NDArray[np.float64], total: int) -> NDArray[np.float64]:
    return np.log1p((total - frequencies + 0.5) / (frequencies + 0.5))
