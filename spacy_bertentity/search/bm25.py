"""BM25 on an inverted index that is read in place.

It is written here, although libraries exist, because it needs an idf for each world, and a score
for any row that is asked for.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.columns import numbers, whole_column
from spacy_bertentity.kb.keys import Keys
from spacy_bertentity.search.segments import NO_ROWS, Segmented, places_among
from spacy_bertentity.search.signals import Rows, Scores, Signal, find_sorted, reads_all
from spacy_bertentity.search.term_sums import QueryTerm, TermSums, joined
from spacy_bertentity.storage.migrations.search_index import term_counts

_K1, _B = 1.2, 0.75
BUDGET = 16_384
_CANDIDATES_EACH = 4  # for each entity wanted, as the common terms may yet reorder them
_POSTINGS_AT_ONCE = 2**22
_REMOVED = b"removed"

TermCounts = NDArray[np.uint16]
Floats = NDArray[np.float64]


class WeightedTerms(NamedTuple):
    """Distinct terms, ascending, each with a weight."""

    terms: Keys
    weights: NDArray[np.floating]


class Postings(Segmented):
    """A BM25 index of entities, read in place from an Arrow `table` with a row for each term.

    A term has the entities that contain it, with BM25's term frequency factor over k1 + 1. The idf
    is worked out at query time, among the entities searched, so each world has its own. After an
    edit the factors are too, so that scores never depend on the order of edits.
    """

    def __init__(self, table: pa.Table) -> None:
        super().__init__(table)
        self._terms = numbers(table, "term")
        rows, weights = (whole_column(table, name) for name in ("rows", "weights"))
        self._edges = rows.offsets.to_numpy()
        self._rows, self._weights = rows.values.to_numpy(), weights.values.to_numpy()
        removed = (table.schema.metadata or {}).get(_REMOVED, "[]")
        self._removed: Rows = np.array(json.loads(removed), np.int32)

    @classmethod
    def build(cls, entities: Iterable[Keys]) -> "Postings":
        """Index `entities`, each an array of hashed terms, in the order of their rows."""
        distinct, counts = zip(*map(_count, entities), strict=True)
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), [*map(len, counts)])
        return cls._of_sorted_rows(np.concatenate(distinct), rows, np.concatenate(counts))

    @property
    def has_counts(self) -> bool:
        """Whether term counts are stored. Reranker formats 1 and 2 have only the factors."""
        return "counts" in self.table.column_names

    def edited(self, change: Change, new: Self | None) -> Self:
        """Return a copy that reflects a KB's `change`. `new` indexes just the rows it wrote."""
        before = copy(self)
        before._removed = np.union1d(self._removed, change.removed).astype(np.int32)
        for outdated in ("_live_lengths", "_usual_length", "_norms"):
            vars(before).pop(outdated, None)
        return Segmented.edited(before, change, new)

    def whole(self) -> pa.Table:
        """Return the table to save, with all edits merged in and the removed rows as metadata."""
        removed = {_REMOVED: json.dumps(self._removed.tolist())} if len(self._removed) else None
        return super().whole().replace_schema_metadata(removed)

    def scores(self, query: Keys, among: range) -> Scores:
        """Return the BM25 score for `query` of each row `among` a range, scaled to at most 1."""
        scores = np.zeros(len(among), np.float32)
        for terms, stale in self._terms_of(query, among):
            rows, gains = joined(terms)
            sums = np.bincount(rows - among.start, gains, len(among))
            sums[places_among(stale, among)] = 0
            scores += sums
        return scores

    def search(self, query: Keys, among: range, count: int, budget: float = BUDGET) -> Signal:
        """Find the best entities for a query by BM25.

        Args:
            query: The query's hashed terms.
            among: The rows to search.
            count: How many entities to find.
            budget: About how many postings to read, if the rows are too many to score them all.

        Returns:
            The best entities' rows, and a function that scores any others.
        """
        if reads_all(len(among)):
            return Signal.of_all(self.scores(query, among), among, count)
        segments = [
            (TermSums(terms, budget, stale), stale) for terms, stale in self._terms_of(query, among)
        ]
        found = [sums.candidates(_CANDIDATES_EACH * count) for sums, _ in segments] or [NO_ROWS]
        return Signal.of_segments(found, [(sums.at, stale) for sums, stale in segments], count)

    def frequencies(self, terms: Keys, among: range) -> NDArray[np.int64]:
        """Return how many entities `among` a range have each term."""
        counts = [0] * len(terms)
        for segment, stale in self.segments():
            for place, _, n_live in segment._find(terms, among, stale):
                counts[place] += n_live
        return np.array(counts, np.int64)

    def n_entities(self, among: range) -> int:
        """Return how many entities are `among` a range of rows, less those that were removed."""
        return len(among) - len(places_among(self._removed, among))

    def shares(self, query: Keys, among: range) -> WeightedTerms:
        """Return a query's distinct terms, each with its share of their idf `among` some rows."""
        query = np.unique(query)
        return WeightedTerms(query, self._shares(self.frequencies(query, among), among))

    def weighted_terms(self, terms: Keys) -> WeightedTerms:
        """Return the term frequency factors that an entity with these terms would have."""
        distinct, counts = _count(terms)
        factors = counts / (counts + _norm(len(terms), self._usual_length))
        return WeightedTerms(distinct, factors.astype(np.float16))

    def _shares(self, frequencies: NDArray[Any], among: range) -> Floats:
        idf = _idf(np.maximum(frequencies, 1), self.n_entities(among))
        return idf / (idf.sum() or 1)

    def _terms_of(self, query: Keys, among: range) -> Iterator[tuple[list[QueryTerm], Rows]]:
        """The query's postings in each segment that has any, with its stale entities."""
        query = np.unique(query)
        found = [
            (segment, [*segment._find(query, among, stale)], stale)
            for segment, stale in self.segments()
        ]
        frequencies = np.zeros(len(query))
        for _, postings, _ in found:
            for place, _, n_live in postings:
                frequencies[place] += n_live
        shares = self._shares(frequencies, among).tolist()
        for segment, postings, stale in found:
            if postings:
                yield [self._term(segment, at, shares[place]) for place, at, _ in postings], stale

    def _term(self, segment: "Postings", at: slice, share: float) -> QueryTerm:
        rows = segment._rows[at]
        if not len(self._stale):
            return QueryTerm(rows, segment._weights[at], share)
        return QueryTerm(rows, _Factors(rows, segment._counts[at], self._norms), share)

    def _find(self, query: Keys, among: range, stale: Rows) -> Iterator[tuple[int, slice, int]]:
        """Each term that an entity has: its place in the query, its postings, and its frequency."""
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
            if start < end and (n_live := _n_live(self._rows[start:end], stale)):
                yield place, slice(start, end), n_live

    @cached_property
    def _counts(self) -> TermCounts:
        if self.has_counts:
            return whole_column(self.table, "counts").values.to_numpy()
        return term_counts(self._weights)

    @cached_property
    def _lengths(self) -> Floats:
        return _lengths(self._rows, self._counts)

    @cached_property
    def _live_lengths(self) -> Floats:
        """The length of each entity, over both segments."""
        lengths = np.zeros(max(len(self._lengths), self._stale.max(initial=-1) + 1))
        lengths[: len(self._lengths)] = self._lengths
        lengths[self._stale] = 0
        if self._added:
            lengths[: len(self._added._lengths)] += self._added._lengths
        return lengths

    @cached_property
    def _usual_length(self) -> float:
        return _usual(self._live_lengths)

    @cached_property
    def _norms(self) -> Floats:
        return _norms(self._live_lengths)

    def _records(self) -> pa.Table:
        terms = np.repeat(self._terms, np.diff(self._edges))
        return pa.table({"term": terms, "entity": self._rows, "count": self._counts})

    @classmethod
    def _of_records(cls, records: pa.Table) -> "Postings":
        keys, rows, counts = (numbers(records, name) for name in ("term", "entity", "count"))
        return cls._of_sorted_rows(keys.copy(), rows, counts)

    @classmethod
    def _of_sorted_rows(cls, keys: Keys, rows: Rows, counts: TermCounts) -> "Postings":
        order = np.argsort(keys, kind="stable")
        keys.sort()
        rows, counts = rows[order], counts[order]
        factors = _Factors(rows, counts, _norms(_lengths(rows, counts)))
        weights = np.concatenate([factors[block] for block in _blocks(len(rows))])
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        edges = np.append(starts, len(keys))
        lists: dict[str, Any] = {"rows": rows, "weights": weights, "counts": counts}
        columns = {name: pa.LargeListArray.from_arrays(edges, flat) for name, flat in lists.items()}
        return cls(pa.table({"term": pa.array(keys[starts]), **columns}))


@dataclass(frozen=True)
class _Factors:
    """Term frequency factors, computed only for the postings that are read."""

    rows: Rows
    counts: TermCounts
    norms: Floats

    def __getitem__(self, places: Any) -> Any:
        counts = self.counts[places]
        return (counts / (counts + self.norms[self.rows[places]])).astype(np.float16)


def unindexed_scores(shares: WeightedTerms, entities: Sequence[WeightedTerms]) -> Scores:
    """Return the BM25 scores of entities outside the index, from a query's `shares` of the idf."""
    if not len(shares.terms):
        return np.zeros(len(entities), np.float32)
    terms, factors = map(np.concatenate, zip(*entities, strict=True))
    owners = np.repeat(np.arange(len(entities)), [len(entity.terms) for entity in entities])
    places, is_found = find_sorted(shares.terms, terms)
    gains = shares.weights[places] * factors * is_found
    return np.bincount(owners, gains, len(entities)).astype(np.float32)


def _count(terms: Keys) -> tuple[Keys, TermCounts]:
    distinct, counts = np.unique(terms, return_counts=True)
    return distinct, np.minimum(counts, 2**16 - 1).astype(np.uint16)


def _lengths(rows: Rows, counts: TermCounts) -> Floats:
    lengths = np.zeros(rows.max(initial=-1) + 1)
    for block in _blocks(len(rows)):
        lengths += np.bincount(rows[block], counts[block], len(lengths))
    return lengths


def _norms(lengths: Floats) -> Floats:
    return _norm(lengths, _usual(lengths))


def _norm(length: Any, usual: float) -> Any:
    return _K1 * (1 - _B + _B * length / usual)


def _usual(lengths: Floats) -> float:
    # Most of a KB's entities may have no description, which says nothing about usual lengths.
    return max(lengths.sum(), 1) / max(int(np.count_nonzero(lengths)), 1)


def _blocks(size: int) -> list[slice]:
    return [slice(at, at + _POSTINGS_AT_ONCE) for at in range(0, size or 1, _POSTINGS_AT_ONCE)]


def _n_live(rows: Rows, stale: Rows) -> int:
    if not len(stale):
        return len(rows)
    fewer, more = sorted((rows, stale), key=len)
    return len(rows) - int(find_sorted(more, fewer)[1].sum())


def _idf(frequencies: Floats, total: int) -> Floats:
    return np.log1p((total - frequencies + 0.5) / (frequencies + 0.5))
