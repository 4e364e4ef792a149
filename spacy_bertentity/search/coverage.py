"""The part of a large wiki that is indexed, so that indexing does not grow with the wiki.

The most linked entities have BM25 terms and vectors, and the next ones only terms. Any other is
found under its aliases, but not by a misspelt name or by its description.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.columns import numbers
from spacy_bertentity.search.signals import Rows, find_sorted
from spacy_bertentity.search.titles import Titles

_MOST_INDEXED, _MOST_EMBEDDED = 50_000, 8_000
_N_ENTITIES = b"n_entities"


class Coverage:
    """A `table` of a large KB's indexed entities: their rows, and whether they have vectors."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.rows: Rows = numbers(table, "row")
        self.is_embedded: NDArray[np.bool_] = numbers(table, "is_embedded")
        self.n_entities = int(table.schema.metadata[_N_ENTITIES])  # of the whole KB

    @classmethod
    def of(cls, kb: KnowledgeBase) -> "Coverage | None":
        """Choose a large wiki's most linked entities and added ones. Other KBs get `None`."""
        added = kb.aliases.declared
        if not kb.n_named or len(kb.entities) - len(added) <= _MOST_INDEXED:
            return None
        rows = np.union1d(np.arange(_MOST_INDEXED), added)
        return cls._of_columns(rows, (rows < _MOST_EMBEDDED) | np.isin(rows, added), kb)

    def places(self, rows: ArrayLike) -> Rows:
        """Return the place in the index of each of these KB `rows`, or `NO_ROW`."""
        order, ascending = self._sorted
        at, is_found = find_sorted(ascending, np.asarray(rows, np.int32))
        return np.where(is_found, order[at], NO_ROW).astype(np.int32)

    def have_vectors(self, rows: ArrayLike) -> NDArray[np.bool_]:
        """Return whether the index has vectors for each of these KB `rows`."""
        places = self.places(rows)
        return (places != NO_ROW) & self.is_embedded[places]

    def excerpt(self, kb: KnowledgeBase) -> KnowledgeBase:
        """Return a KB of the indexed entities and their titles, numbered by their places."""
        return Titles(kb).excerpt(self.rows)

    def edited(self, change: Change) -> tuple["Coverage", Change]:
        """Return a copy that covers the written entities too, and the change to its `excerpt`."""
        rows = np.append(self.rows, np.setdiff1d(change.written, self.rows))
        is_embedded = np.isin(rows, change.written)
        is_embedded[: len(self.rows)] |= self.is_embedded
        edited = self._of_columns(rows, is_embedded, change.kb)
        written, removed = (
            np.flatnonzero(np.isin(rows, changed)).tolist()
            for changed in (change.written, change.removed)
        )
        return edited, Change(edited.excerpt(change.kb), written, removed)

    @classmethod
    def _of_columns(cls, rows: NDArray, is_embedded: NDArray, kb: KnowledgeBase) -> "Coverage":
        columns = {"row": rows.astype(np.int32), "is_embedded": is_embedded}
        return cls(pa.table(columns, metadata={_N_ENTITIES: str(len(kb.entities))}))

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.int64], Rows]:
        order = np.argsort(self.rows, kind="stable")
        return order, self.rows[order]
