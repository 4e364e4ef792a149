"""What a KB's descriptions say of each entity, whatever the mention."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.keys import Keys, keys_of, unqualified
from spacy_bertentity.search.bm25 import Postings
from spacy_bertentity.search.terms import pairs_of, with_pairs, words_of

Numbers = NDArray[np.integer]

_FINGERPRINT_WORDS = 16
_UNCOUNTED = -1


class TraitValues(NamedTuple):
    """For some entities, their descriptions' lengths and fingerprints, and their citations."""

    length: Numbers
    fingerprint: Numbers
    citations: Numbers


class Traits:
    """A `table` of each entity's description's length and hash, and of its citations.

    Its citations are the number of descriptions that name it. Any edit can change those, so after
    one `recount` computes them for the rows that are read.
    """

    def __init__(
        self, table: pa.Table, recount: Callable[[Numbers], Numbers] | None = None
    ) -> None:
        self.table, self._recount = table, recount
        self.length = table["length"].to_numpy()  # in words
        self.fingerprint = table["fingerprint"].to_numpy()
        stored = table["citations"].to_numpy()
        self._citations = np.full_like(stored, _UNCOUNTED) if recount else stored

    @classmethod
    def of(cls, descriptions: Sequence[Keys]) -> "Traits":
        """Compute the traits of descriptions from their words, with no citations yet."""
        columns = {
            "length": np.array([*map(len, descriptions)], np.int32),
            "citations": np.zeros(len(descriptions), np.int32),
            "fingerprint": np.array([*map(fingerprint, descriptions)], np.uint64),
        }
        return cls(pa.table(columns))

    @property
    def citations(self) -> Numbers:
        """For every entity, how many descriptions seem to name it."""
        return self.citations_of(np.arange(len(self.table)))

    def citations_of(self, rows: Numbers) -> Numbers:
        """Return for the entity at each of these `rows` how many descriptions seem to name it."""
        if self._recount and len(due := rows[self._citations[rows] == _UNCOUNTED]):
            self._citations[due] = self._recount(due)
        return self._citations[rows]

    def at(self, rows: Numbers) -> TraitValues:
        """Return the descriptions' lengths and hashes, and the citations, at these `rows`."""
        return TraitValues(self.length[rows], self.fingerprint[rows], self.citations_of(rows))

    def cited_in(self, kb: KnowledgeBase, texts: Postings) -> "Traits":
        """Return a copy that counts citations among the `texts` of the KB's descriptions."""
        return Traits(self.table, partial(_count_citations, kb, texts))

    def counted(self) -> "Traits":
        """Return a copy with all citations counted, which needs the KB no more."""
        return Traits(self.whole())

    def edited(self, change: Change, new: "Traits | None") -> "Traits":
        """Return a copy with the `new` traits of a change's written entities."""
        order = np.arange(len(change.kb.entities))
        order[change.written] = len(self.table) + np.arange(len(change.written))
        return Traits(pa.concat_tables([self.table, new.table]).take(order)) if new else self

    def whole(self) -> pa.Table:
        """Return the table to save, with all citations counted."""
        place = self.table.column_names.index("citations")
        return self.table.set_column(place, "citations", pa.array(self.citations))


def fingerprint(words: Keys) -> int:
    """Hash a text's first words, by which a description is matched with its page. 0 if too few."""
    is_long = len(words) >= _FINGERPRINT_WORDS
    return int(pairs_of(words[:_FINGERPRINT_WORDS]).sum()) if is_long else 0


def unindexed_traits(name: str, words: Keys, texts: Postings, among: range) -> tuple[int, int, int]:
    """Return an unindexed entity's description length and hash, and how many texts name it.

    Args:
        name: The entity's name.
        words: The hashed words of its description, which counts as one of the texts.
        texts: The BM25 index of the other descriptions.
        among: The rows of that index to count in.
    """
    terms = _name_terms(name)
    citations = texts.frequencies(terms, among) + (terms[:, None] == with_pairs(words)).any(1)
    return len(words), fingerprint(words), min(citations.tolist(), default=0)


def _count_citations(kb: KnowledgeBase, texts: Postings, rows: Numbers) -> Numbers:
    """The frequency of the rarest word pair of each name, within the entity's world."""
    counts, is_left = np.zeros(len(rows), np.int32), np.ones(len(rows), bool)
    for world in map(kb.rows_of, [*kb.worlds, None]):
        places = np.flatnonzero(is_left & (world.start <= rows) & (rows < world.stop))
        is_left[places] = False
        terms = [*map(_name_terms, kb.entities.values("name", rows[places].tolist()))]
        sizes = np.array([*map(len, terms)], np.int64)
        if sizes.any():
            frequencies = texts.frequencies(np.concatenate(terms), world)
            starts = (sizes.cumsum() - sizes)[sizes > 0]
            counts[places[sizes > 0]] = np.minimum.reduceat(frequencies, starts)
    return counts


def _name_terms(name: str) -> Keys:
    words = keys_of(words_of(unqualified(name)))
    return pairs_of(words) if len(words) > 1 else words
