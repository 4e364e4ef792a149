"""The titles of chosen entities, from a KB whose aliases are sorted by their keys."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.arrays import ranges
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import TITLE, AliasTable, alias_rows
from spacy_bertentity.kb.columns import numbers
from spacy_bertentity.kb.entities import EntityList

_ENTITY = 2**32


class Titles:
    """Looks up the titles of the entities in `kb`, which are the aliases that name them."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        is_name = numbers(kb.aliases.table, "is_name") > 0
        # An entity and its alias's row share a number, which sorts in place and quickly.
        self._pairs = numbers(kb.aliases.table, "entity")[is_name].astype(np.int64)
        self._pairs *= _ENTITY
        self._pairs += np.flatnonzero(is_name)
        self._pairs.sort()

    def names(self, rows: list[int]) -> list[list[str]]:
        """Return for the entity at each of these `rows` its name, and then its other titles."""
        names = [[name] for name in self._kb.entities.values("name", rows)]
        for owner, title in self._find(np.array(rows)):
            if title != names[owner][0]:
                names[owner].append(title)
        return names

    def excerpt(self, rows: NDArray[np.integer]) -> KnowledgeBase:
        """Return a KB of the entities at `rows`, in order, with no aliases but their titles."""
        titles = alias_rows((title, owner, 0, TITLE) for owner, title in self._find(rows))
        entities = EntityList.build(self._kb.entities.table.take(rows))
        return KnowledgeBase(entities, AliasTable.build(titles), len(rows))

    def _find(self, rows: NDArray[np.integer]) -> Iterator[tuple[int, str]]:
        """Each title of these entities, after its entity's place among them."""
        least = rows.astype(np.int64) * _ENTITY
        starts = self._pairs.searchsorted(least)
        counts = self._pairs.searchsorted(least + _ENTITY) - starts
        owners, places = ranges(starts, counts)
        titles = self._kb.aliases.table["alias"].take(self._pairs[places] % _ENTITY).to_pylist()
        return zip(owners.tolist(), titles, strict=True)
