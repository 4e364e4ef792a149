"""Edits to an index that stays on disk: they are a small second segment, until it is saved."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.columns import numbers
from spacy_bertentity.search.signals import Rows

NO_ROWS: Rows = np.zeros(0, np.int32)
_MOST_ADDED = 1 / 8


class Segmented(ABC):
    """An index of entities that can be edited without rewriting its Arrow `table`.

    Changed entities are marked as stale in the table, and their new records go in a second, small
    index. These two are its segments.
    """

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._stale = NO_ROWS
        self._added: Self | None = None

    def segments(self) -> list[tuple[Self, Rows]]:
        """Return this index and any index of later edits, each with the rows outdated in it."""
        return [(self, self._stale), *([(self._added, NO_ROWS)] if self._added else [])]

    def edited(self, change: Change, new: Self | None) -> Self:
        """Return a copy that reflects a KB's `change`. `new` indexes just the rows it wrote."""
        changed = np.array([*change.written, *change.removed], np.int32)
        parts = [_without(self._added._records(), changed)] if self._added else []
        parts += [new.renumbered(change.written)._records()] if new else []
        edited = copy(self)
        edited._stale, edited._added = np.union1d(self._stale, changed), self._joined(parts)
        # Each edit sorts the second segment again, so it is kept small.
        is_large = edited._added and edited._added.table.nbytes > _MOST_ADDED * self.table.nbytes
        return type(self)(edited.whole()) if is_large else edited

    def renumbered(self, rows: ArrayLike) -> Self:
        """Return a new index of `table`, without later edits, in which entity `i` is `rows[i]`.

        The rows must ascend.
        """
        records = self._records()
        entities = np.asarray(rows, np.int32)[numbers(records, "entity")]
        place = records.column_names.index("entity")
        return self._of_records(records.set_column(place, "entity", pa.array(entities)))

    def whole(self) -> pa.Table:
        """Return the table to save, with all edits merged in."""
        if not len(self._stale):
            return self.table
        joined = self._joined([_without(part._records(), stale) for part, stale in self.segments()])
        return joined.table if joined else self.table.slice(0, 0)

    def _joined(self, parts: list[pa.Table]) -> Self | None:
        if not any(map(len, parts)):
            return None
        return self._of_records(pa.concat_tables(parts).sort_by("entity"))

    @abstractmethod
    def _records(self) -> pa.Table:
        """The stored segment as a flat table with an `entity` column."""

    @classmethod
    @abstractmethod
    def _of_records(cls, records: pa.Table) -> Self:
        """An index from a flat table, in which each term's entities ascend."""


def places_among(rows: Rows, among: range) -> Rows:
    """Return the `rows` that are within the range `among`, counted from its start."""
    return rows[(among.start <= rows) & (rows < among.stop)] - among.start


def _without(records: pa.Table, entities: Rows) -> pa.Table:
    return records.filter(~np.isin(numbers(records, "entity"), entities))
