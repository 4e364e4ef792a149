"""The names that entities go by, with how often each was linked and left unlinked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spacy_bertentity.arrays import Array, group_best, group_sum, join, ranges
from spacy_bertentity.kb.columns import SortedIndex, numbers, with_index
from spacy_bertentity.kb.entities import NO_ROW
from spacy_bertentity.kb.keys import Keys, RunKeys, exact_keys, loose_keys, trimmed

MAX_ALIAS_TOKENS = 12
# The values of `is_name`: only a link's text; a title, or a redirect's; a name that a user gave.
ANCHOR, TITLE, DECLARED = range(3)

ALIAS_SCHEMA = pa.schema(
    {
        "alias": pa.large_string(),
        "entity": pa.int32(),
        "links": pa.int64(),
        "is_name": pa.uint8(),
        "unlinked": pa.int64(),  # of the alias as a whole, not of this sense
    }
)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_KEYED = [*ALIAS_SCHEMA.names, "key"]


@dataclass(frozen=True)
class AliasCandidates:
    """The entities that one alias can mean. Those outside the vocabulary all count as `NO_ROW`.

    `links` counts its links to each, `named` has those whose title or declared name it is, and
    `unlinked` counts its uses without a link.
    """

    links: Counter[int]
    named: frozenset[int]
    unlinked: int

    @property
    def total(self) -> int:
        """The number of the alias's links, to any entity."""
        return sum(self.links.values())

    def ranked(self) -> list[tuple[int, float]]:
        """Return the entities' rows with p(e|m), best first.

        An alias that was never linked is shared evenly by the entities that it names.
        """
        total = self.links.total()
        if not total:
            return [(entity, 1 / len(self.named)) for entity in sorted(self.named)]
        return [(e, links / total) for e, links in self.links.most_common() if e != NO_ROW]


class AliasMatches(NamedTuple):
    """Runs of tokens that spell an alias. They may overlap."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    keys: Keys
    links: NDArray[np.int64]
    is_name: NDArray[np.uint8]
    unlinked: NDArray[np.int64]

    def longest(self, allowed: NDArray[np.bool_]) -> list[int]:
        """Return the indices of disjoint allowed matches: the leftmost, then the longest."""
        return leftmost_longest(self.starts, self.ends, allowed)


def leftmost_longest(starts: Array, ends: Array, allowed: Array) -> list[int]:
    """Return the indices of disjoint allowed runs `starts:ends`: leftmost, then longest."""
    chosen, reached = [], 0
    order = np.lexsort((-ends, starts))
    order = order[allowed[order]]
    for index, start, end in zip(
        *(x.tolist() for x in (order, starts[order], ends[order])), strict=True
    ):
        if start >= reached:
            chosen.append(index)
            reached = end
    return chosen


class AliasTable:
    """An Arrow table with a row for each alias and entity, sorted by the alias's exact key."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._keys = numbers(table, "key")
        self.entities = numbers(table, "entity")
        self.links = numbers(table, "links")
        self._links_so_far = numbers(table, "links_so_far")
        self.is_name = numbers(table, "is_name")
        self.unlinked = numbers(table, "unlinked")
        self._by_loose_key = SortedIndex(table, "loose")

    @classmethod
    def build(cls, rows: pa.Table) -> "AliasTable":
        """Index a table of `ALIAS_SCHEMA`, merging the rows of one alias and entity."""
        return cls._of_keyed(_merged(_with_keys(rows)))

    @classmethod
    def _of_keyed(cls, table: pa.Table) -> "AliasTable":
        # Names come first within an alias, so that its first row tells whether it is one.
        order = {"key": "ascending", "is_name": "descending", "entity": "ascending"}
        table = table.sort_by(list(order.items()))
        table = table.append_column("links_so_far", pa.array(np.cumsum(numbers(table, "links"))))
        return cls(with_index(table.drop_columns("loose"), "loose", numbers(table, "loose")))

    def edited(
        self, new: pa.Table, gone: Sequence[int] = (), undeclared: Sequence[int] = ()
    ) -> "AliasTable":
        """Return a copy with the `new` rows, and without the aliases of the `gone` entities.

        The `undeclared` entities keep only their counted anchors. Only the aliases concerned are
        hashed again.
        """
        is_undeclared = np.isin(self.entities, undeclared)
        is_anchor = (self.links > 0) & (self.is_name != DECLARED)
        is_kept = ~np.isin(self.entities, gone) & (is_anchor | ~is_undeclared)
        is_name = np.where(is_undeclared, ANCHOR, self.is_name)
        old, new = self._keyed(is_name=is_name), _with_keys(new)
        is_touched = np.isin(self._keys, numbers(new, "key"))
        touched = old.filter(is_kept & is_touched).select(new.column_names)
        parts = old.filter(is_kept & ~is_touched), _merged(pa.concat_tables([touched, new]))
        return self._of_keyed(pa.concat_tables(parts))

    def only(self, entities: Sequence[int]) -> "AliasTable":
        """Return the aliases of these entities, which ascend and are numbered anew from 0."""
        table = self._keyed(entity=np.searchsorted(entities, self.entities).astype(np.int32))
        return self._of_keyed(table.filter(np.isin(self.entities, entities)))

    @cached_property
    def declared(self) -> NDArray[np.int32]:
        """The rows of the entities that a user added, ascending."""
        return np.unique(self.entities[self.is_name == DECLARED])

    def without(self, entities: Array) -> "AliasTable":
        """Return a copy without the aliases of these entities."""
        return self._of_keyed(self._keyed().filter(~np.isin(self.entities, entities)))

    def within(self, size: int, also: Sequence[int] = ()) -> "AliasTable":
        """Return the aliases of the first `size` entities, and of the ascending `also`.

        The latter are numbered on from `size`. The aliases' other senses become `NO_ROW`.
        """
        is_also = np.isin(self.entities, also)
        inside = (self.entities >= 0) & (self.entities < size) | is_also
        rows = np.where(is_also, size + np.searchsorted(also, self.entities), self.entities)
        entities = np.where(inside, rows, NO_ROW).astype(np.int32)
        table = self._keyed(entity=entities, is_name=self.is_name * inside)
        aliases = np.cumsum(np.diff(self._keys, prepend=self._keys[:1]) > 0)
        return self._of_keyed(table.filter(np.bincount(aliases, inside)[aliases] > 0))

    def exact(self, keys: Keys) -> list[AliasCandidates]:
        """Return the senses of the alias with each exact key. An unknown one has none."""
        starts, ends = self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right")
        return [self._senses(slice(*rows)) for rows in zip(starts, ends, strict=True)]

    def loose(self, keys: Keys) -> list[AliasCandidates]:
        """Return the joint senses of all aliases with each loose key."""
        return [self._senses(rows) for rows in self._by_loose_key.find(keys)]

    def lookup(self, text: str) -> AliasCandidates:
        """Return the senses of the alias that has a text's exact form."""
        return self.exact(exact_keys([text]))[0]

    def closest(self, text: str) -> AliasCandidates:
        """Return the senses of the strictest form of a text that is a name, or else the loose ones.

        So "the WHO" is "WHO" before it is "The Who".
        """
        exact = self.exact(exact_keys([text, trimmed(text)]))
        return next((x for x in exact if x.named), None) or self.loose(loose_keys([text]))[0]

    def likeliest(self, keys: Keys) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Return the most linked entity's row and its p(e|m), for known aliases' exact keys."""
        owners, rows = self.rows(keys)
        best = rows[group_best(owners, self.links[rows])]
        totals = group_sum(owners, self.links[rows], len(keys))
        return self.entities[best], self.links[best] / np.maximum(totals, 1)

    def rows(self, keys: Keys) -> tuple[Array, Array]:
        """Return an index into the exact `keys`, and a row of the table, for each match."""
        return join(keys, self._keys)

    def loose_rows(self, keys: Keys) -> tuple[Array, Array]:
        """Return an index into the loose `keys`, and a row of the table, for each match."""
        return self._by_loose_key.pairs(keys)

    @property
    def n_links(self) -> int:
        """The number of links of all aliases."""
        return int(self._links_so_far[-1]) if len(self._keys) else 0

    def matches(
        self,
        words: Sequence[str],
        may_start: NDArray[np.bool_] | None = None,
        longest: int = MAX_ALIAS_TOKENS,
        limits: Array | None = None,
    ) -> AliasMatches:
        """Return every run of words that spells an alias, with the alias's counts.

        Args:
            words: The tokens' texts.
            may_start: A mask of the words at which a run may start.
            longest: The most words in a run.
            limits: For each word, the end of its text, if the words are those of several.
        """
        runs = RunKeys(words)
        firsts = np.arange(len(words)) if may_start is None else np.flatnonzero(may_start)
        room = (len(words) if limits is None else limits[firsts]) - firsts
        owners, ends = ranges(firsts + 1, np.minimum(room, longest))
        starts = firsts[owners]
        keys = runs.between(starts, ends)
        found = np.flatnonzero(self._may_have[self._buckets(keys)])
        first, after = (self._keys.searchsorted(keys[found], side) for side in ("left", "right"))
        found, first, last = found[after > first], first[after > first], after[after > first] - 1
        links = self._links_so_far[last] - self._links_so_far[first] + self.links[first]
        is_name, unlinked = self.is_name[first], self.unlinked[first]
        return AliasMatches(starts[found], ends[found], keys[found], links, is_name, unlinked)

    @cached_property
    def _may_have(self) -> NDArray[np.bool_]:
        """A hash table of flags. Most runs of words are no alias, and one look tells so."""
        flags = np.zeros(8 << len(self._keys).bit_length(), bool)
        flags[self._buckets(self._keys)] = True
        return flags

    def _buckets(self, keys: Keys) -> Keys:
        return keys * _MIXER >> np.uint64(64 - 3 - len(self._keys).bit_length())

    def _keyed(self, **replaced: NDArray[Any]) -> pa.Table:
        loose = np.empty_like(self._keys)
        loose[numbers(self.table, "loose_row")] = numbers(self.table, "loose_key")
        columns = {name: self.table[name] for name in _KEYED}
        return pa.table(columns | replaced | {"loose": loose})

    def _senses(self, rows: slice | NDArray[np.int32]) -> AliasCandidates:
        entities = self.entities[rows].tolist()
        links: Counter[int] = Counter()
        for entity, count in zip(entities, self.links[rows].tolist(), strict=True):
            if count > 0:
                links[entity] = links.get(entity, 0) + count
        named = frozenset(compress(entities, self.is_name[rows].tolist()))
        return AliasCandidates(links, named, max(self.unlinked[rows].tolist(), default=0))


def alias_rows(rows: Iterable[tuple[str, int, int, int]]) -> pa.Table:
    """Build a table of `ALIAS_SCHEMA` from rows of (alias, entity, links, is_name)."""
    records = pa.array([(*row, 0) for row in rows], pa.struct(ALIAS_SCHEMA))
    return pa.Table.from_struct_array(records)


def _with_keys(rows: pa.Table) -> pa.Table:
    rows = rows.select(ALIAS_SCHEMA.names).cast(ALIAS_SCHEMA)
    return rows.append_column("key", pa.array(exact_keys(rows["alias"].to_pylist())))


def _merged(rows: pa.Table) -> pa.Table:
    """One row for each key and entity, with its loose key. Each declared spelling stays apart."""
    is_declared = pa.array(numbers(rows, "is_name") == DECLARED)
    rows = rows.append_column("spelling", pc.if_else(is_declared, rows["alias"], ""))
    merges = {"alias": "min", "links": "sum", "is_name": "max", "unlinked": "max"}
    table = rows.group_by(["key", "entity", "spelling"]).aggregate(list(merges.items()))
    table = table.rename_columns({f"{name}_{how}": name for name, how in merges.items()})
    loose = pa.array(loose_keys(table["alias"].to_pylist()))
    return table.select(_KEYED).append_column("loose", loose)
