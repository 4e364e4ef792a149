"""Where the words of candidates' titles recur: in the mention, around it, and in its document."""

from collections.abc import Sequence
from itertools import chain, takewhile
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.caches import BatchCache
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.keys import Keys, keys_of, unqualified
from spacy_bertentity.search.signals import Rows, find_sorted
from spacy_bertentity.search.terms import words_of
from spacy_bertentity.search.usage import without_possessive

Values = NDArray[np.floating]

_CACHED_TITLES = 20_000


class WordCounts(NamedTuple):
    """A document's distinct words, ascending, and how often it has each."""

    words: Keys
    counts: NDArray[np.intp]

    def of(self, wanted: Keys) -> NDArray[np.intp]:
        """Return how often the document has each of the wanted words."""
        if not len(self.words):
            return np.zeros(len(wanted), np.intp)
        places, is_found = find_sorted(self.words, wanted)
        return self.counts[places] * is_found


class TermStatistics(Protocol):
    """The document frequencies of a search index."""

    def frequencies(self, part: str, terms: Keys, among: range) -> NDArray[np.int64]:
        """Return how many entities `among` a range have each term, in one `part` of the index."""

    def n_searched(self, among: range) -> int:
        """Return how many entities `among` a range are indexed."""


class TitleOverlap(NamedTuple):
    """How much of each candidate's title recurs in a text. Shares weigh words by their idf.

    A title's key word is the one that the fewest titles have, such as "Luffy" in "Monkey D. Luffy".
    """

    in_mention: Values  # the share of the title
    rest_in_context: Values  # the share of its words that the mention lacks
    rest_in_document: Values
    key_in_mention: Values
    key_in_document: Values  # how often, outside the mention
    key_citations: Values  # the log of the descriptions that have it, split among its titles
    common_start: Values  # the share of the mention's longest word that starts one of the title's


class _Title(NamedTuple):
    words: list[str]
    keys: Keys  # the key word's first
    idf: Values
    key_citations: float


class TitleWords:
    """Compares the titles of `kb` with mentions and their documents, with idf from `statistics`."""

    def __init__(self, kb: KnowledgeBase, statistics: TermStatistics) -> None:
        self._kb, self._statistics = kb, statistics
        self._titles = BatchCache(self._read, _CACHED_TITLES)

    def overlap(
        self, text: str, context: Keys, document: WordCounts, rows: Rows, among: range
    ) -> TitleOverlap:
        """Return how much of each candidate's title recurs in a mention and in its document.

        Args:
            text: The mention's text.
            context: The hashed words around it.
            document: The word counts of its document.
            rows: The candidates' rows in the KB.
            among: The rows over which the idf is computed.
        """
        if not len(rows):
            return TitleOverlap(*np.zeros((len(TitleOverlap._fields), 0)))
        titles = self._titles.many([(among, row) for row in rows.tolist()])
        words, keys, idf, citations = zip(*titles, strict=True)
        starts = np.cumsum([0, *map(len, keys)])[:-1]
        terms, weights = np.concatenate(keys), np.concatenate(idf)

        def share(is_found: NDArray[np.bool_], of: Values) -> Values:
            totals = np.add.reduceat(of, starts)
            return np.add.reduceat(of * is_found, starts) / np.maximum(totals, 1e-6)

        mention = words_of(without_possessive(text)) or [""]
        in_mention = np.isin(terms, keys_of(mention))
        counts = np.maximum(document.of(terms) - in_mention, 0)
        rest = weights * ~in_mention
        return TitleOverlap(
            in_mention=share(in_mention, weights),
            rest_in_context=share(np.isin(terms, context), rest),
            rest_in_document=share(counts > 0, rest),
            key_in_mention=in_mention[starts].astype(float),
            key_in_document=counts[starts].astype(float),
            key_citations=np.array(citations),
            common_start=_common_starts(max(mention, key=len), words),
        )

    def _read(self, wanted: list[tuple[range, int]]) -> list[_Title]:
        """All are among the same entities. A title without words has one that is empty."""
        index, among = self._statistics, wanted[0][0]
        names = self._kb.entities.values("name", [row for _, row in wanted])
        words = [words_of(unqualified(name)) or [""] for name in names]
        keys = keys_of([*chain(*words)])
        distinct, places = np.unique(keys, return_inverse=True)
        in_names, in_texts = (
            index.frequencies(part, distinct, among).clip(1)[places] for part in ("names", "texts")
        )
        sizes = np.array([*map(len, words)])
        order = np.lexsort((in_texts, in_names, np.repeat(np.arange(len(words)), sizes)))
        keys, idf = keys[order], np.log1p(index.n_searched(among) / in_texts[order])
        citations, ends = (np.log1p(in_texts) / in_names)[order].tolist(), sizes.cumsum()
        return [
            _Title(title, keys[start:end], idf[start:end], citations[start])
            for title, start, end in zip(words, (ends - sizes).tolist(), ends.tolist(), strict=True)
        ]


def _common_starts(word: str, titles: Sequence[list[str]]) -> Values:
    def shared(other: str) -> int:
        return sum(takewhile(bool, map(str.__eq__, word, other)))

    lengths = [max((shared(x) for x in title if x[:1] == word[:1]), default=0) for title in titles]
    return np.array(lengths) / max(len(word), 1)
