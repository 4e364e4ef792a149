"""An index as the search reads it: by the KB's rows, whether or not it holds every entity."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.caches import BatchCache
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.keys import Keys
from spacy_bertentity.search.bm25 import BUDGET, Postings, WeightedTerms, unindexed_scores
from spacy_bertentity.search.coverage import Coverage
from spacy_bertentity.search.index import SearchIndex, indexed_words, summary_of, terms_of
from spacy_bertentity.search.quantised import Floats
from spacy_bertentity.search.signals import Rows, RowScorer, Scores, Signal
from spacy_bertentity.search.titles import Titles
from spacy_bertentity.search.traits import TraitValues, unindexed_traits

_CACHED_ENTITIES = 20_000


@dataclass(frozen=True)
class SignalLookup:
    """Queries an index of a whole KB. A `part` is the name of one of the index's fields."""

    kb: KnowledgeBase
    index: SearchIndex

    def by_terms(
        self, part: str, query: Keys, among: range, count: int, budget: float = BUDGET
    ) -> Signal:
        """Search the index by BM25.

        Args:
            part: The BM25 index: "names", "spellings", "openings" or "texts".
            query: The query's hashed terms.
            among: The KB rows to search.
            count: How many entities to find.
            budget: About how many postings to read in a large index.

        Returns:
            The best entities' rows, and a function that scores any others.
        """
        return getattr(self.index, part).search(query, among, count, budget)

    def by_vectors(self, part: str, queries: Floats, among: range, count: int) -> list[Signal]:
        """Search the index by cosine.

        Args:
            part: The vectors to search: "name_vectors" or "summary_vectors".
            queries: A unit vector for each query.
            among: The KB rows to search.
            count: How many entities to find for each query.

        Returns:
            For each query, the nearest entities' rows, and a function that scores any others.
        """
        return getattr(self.index, part).search(queries, among, count)

    def traits(self, rows: NDArray[np.integer]) -> TraitValues:
        """Return the description's length and hash, and the citations, of each of these KB `rows`.

        An entity's citations are the number of descriptions that name it.
        """
        return self.index.traits.at(rows)

    def frequencies(self, part: str, terms: Keys, among: range) -> NDArray[np.int64]:
        """Return the document frequency of each of the hashed `terms`, `among` a range of KB rows.

        `part` names the BM25 index to count in, such as "names" or "texts".
        """
        return getattr(self.index, part).frequencies(terms, among)

    def n_searched(self, among: range) -> int:
        """Return how many entities `among` a range are indexed, less the removed ones."""
        return self.index.texts.n_entities(among)


class _UnindexedEntity(NamedTuple):
    """What the index would hold of an entity."""

    terms: dict[str, WeightedTerms]
    traits: tuple[int, int, int]


@dataclass(frozen=True)
class PartialLookup(SignalLookup):
    """Queries the index of a large wiki, which has no worlds, so that `among` is ignored.

    Only indexed entities are found, but any is scored by its terms as if it were indexed.
    """

    coverage: Coverage

    def by_terms(
        self, part: str, query: Keys, among: range, count: int, budget: float = BUDGET
    ) -> Signal:
        """Search the indexed entities by BM25.

        Args:
            part: The BM25 index: "names", "spellings", "openings" or "texts".
            query: The query's hashed terms.
            among: Ignored.
            count: How many entities to find.
            budget: About how many postings to read.

        Returns:
            The best entities' rows, and a function that scores any entity, indexed or not.
        """
        postings: Postings = getattr(self.index, part)
        shares = cache(partial(postings.shares, query, self._places))

        def outside(rows: Rows) -> Scores:
            entities = self._unindexed.many(rows.tolist())
            return unindexed_scores(shares(), [entity.terms[part] for entity in entities])

        return self._by_row(postings.search(query, self._places, count, budget), outside)

    def by_vectors(self, part: str, queries: Floats, among: range, count: int) -> list[Signal]:
        """Search the entities that have vectors by cosine.

        Args:
            part: The vectors to search: "name_vectors" or "summary_vectors".
            queries: A unit vector for each query.
            among: Ignored.
            count: How many entities to find for each query.

        Returns:
            For each query, the nearest entities' rows, and a function that scores any others. One
            without vectors scores 0.
        """
        signals = super().by_vectors(part, queries, self._places, count)
        return [self._by_row(signal, np.zeros_like) for signal in signals]

    def traits(self, rows: NDArray[np.integer]) -> TraitValues:
        """Return the description's length and hash, and the citations, of each of these KB `rows`.

        Citations count the descriptions that name an entity. Unindexed rows' values are computed.
        """
        places = self.coverage.places(rows)
        values, outside = super().traits(places.clip(0)), np.flatnonzero(places == NO_ROW)
        for at, entity in zip(outside, self._unindexed.many(rows[outside].tolist()), strict=True):
            values.length[at], values.fingerprint[at], values.citations[at] = entity.traits
        return values

    def frequencies(self, part: str, terms: Keys, among: range) -> NDArray[np.int64]:
        """Return each term's document frequency in the BM25 index `part`. `among` is ignored."""
        return super().frequencies(part, terms, self._places)

    def n_searched(self, among: range) -> int:
        """Return how many entities are indexed, less the removed ones. `among` is ignored."""
        return super().n_searched(self._places)

    def texts(self, rows: list[int]) -> list[tuple[list[str], str]]:
        """Return the texts to embed for these KB `rows`: names, and a description's start."""
        return [
            (names, summary_of(self.kb, row) if self._is_described else names[0])
            for row, names in zip(rows, self._titles.names(rows), strict=True)
        ]

    def _by_row(self, signal: Signal, outside: Callable[[Rows], NDArray]) -> Signal:
        return Signal(self.coverage.rows[signal.best], partial(self._scores, signal.at, outside))

    def _scores(self, inside: RowScorer, outside: Callable[[Rows], NDArray], rows: Rows) -> Scores:
        places, scores = self.coverage.places(rows), np.zeros(len(rows), np.float32)
        is_inside = places != NO_ROW
        scores[is_inside] = inside(places[is_inside])
        if not is_inside.all():
            scores[~is_inside] = outside(rows[~is_inside])
        return scores

    def _read(self, rows: list[int]) -> list[_UnindexedEntity]:
        descriptions = self.kb.entities.values("description", rows)
        words = [indexed_words(text if self._is_described else "") for text in descriptions]
        return [*map(self._as_if_indexed, self._titles.names(rows), words)]

    def _as_if_indexed(self, names: list[str], words: Keys) -> _UnindexedEntity:
        terms = {
            part: getattr(self.index, part).weighted_terms(keys)
            for part, (keys,) in terms_of([names], [words]).items()
        }
        return _UnindexedEntity(
            terms, unindexed_traits(names[0], words, self.index.texts, self._places)
        )

    @property
    def _places(self) -> range:
        return range(len(self.coverage.rows))

    @cached_property
    def _is_described(self) -> bool:
        """Not if the index was built from names alone."""
        return len(self.index.texts.table) > 0

    @cached_property
    def _titles(self) -> Titles:
        return Titles(self.kb)

    @cached_property
    def _unindexed(self) -> BatchCache[int, _UnindexedEntity]:
        return BatchCache(self._read, _CACHED_ENTITIES)
