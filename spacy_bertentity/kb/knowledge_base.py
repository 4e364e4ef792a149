"""A KB: entities, aliases and the counts behind p(e|m), saved as one folder.

- `kb.json`: the format's version, and the fields of `KnowledgeBase` that are not tables.
- `entities.arrow`: a row for each entity. A removed one leaves a blank row.
- `aliases.arrow`: a row for each alias and entity, with its counts, sorted by the alias's key.
- `neighbours.arrow`: for a wiki, a sample of the links to and from each entity's page.

The Arrow files are memory-mapped, and nothing is pickled.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from spacy_bertentity.arrays import Array, group_max, positions
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.aliases import ANCHOR, TITLE, AliasMatches, AliasTable, alias_rows
from spacy_bertentity.kb.columns import (
    map_table,
    numbers,
    table_from_bytes,
    table_to_bytes,
    write_table,
)
from spacy_bertentity.kb.entities import Entity, EntityList
from spacy_bertentity.kb.keys import exact_keys, unqualified
from spacy_bertentity.kb.neighbours import Neighbours
from spacy_bertentity.storage import check_version, read_meta, reading, write_meta

FORMAT = 5
ENTITIES, ALIASES, NEIGHBOURS = "entities.arrow", "aliases.arrow", "neighbours.arrow"

_WORDS_A_LINK = 30  # in a wiki's text
_WIKIDATA_ID = re.compile(r"Q[1-9][0-9]*")


@dataclass(frozen=True)
class KnowledgeBase:
    """Entities with their aliases and link counts. It is immutable.

    The `n_linkable` entities that may enter a vocabulary come first, the most linked at the top. A
    wiki's other named entities follow, then its concepts, and added ones come last.
    """

    entities: EntityList
    aliases: AliasTable
    n_linkable: int
    nil_rate: float = 0.0  # how often the most linked entities' names are left unlinked
    base_url: str = ""
    worlds: dict[str, list[int]] = field(default_factory=dict)  # their first and after-last rows
    n_named: int = 0  # of a wiki, whose other named entities follow the linkable ones
    neighbours: Neighbours | None = None
    n_reached: int = 0  # of a linker, which also links the concepts that follow the named entities

    @classmethod
    def from_entities(cls, entities: Sequence[Entity], **settings: Any) -> "KnowledgeBase":
        """Build a KB of the entities, whose aliases are their names, with and without a bracket.

        `settings` are further fields of the KB.
        """
        aliases = [
            (alias, row, 0, TITLE)
            for row, entity in enumerate(entities)
            for alias in {entity.name, unqualified(entity.name)}
        ]
        table = AliasTable.build(alias_rows(aliases))
        return cls(EntityList.of(entities), table, n_linkable=len(entities), **settings)

    @classmethod
    def from_links(cls, links: Iterable[tuple[str, str]]) -> "KnowledgeBase":
        """Build a KB from (anchor, id) links. An entity's name is its commonest anchor."""
        pairs = Counter(links)
        totals = Counter(entity_id for _, entity_id in pairs.elements())
        names = {entity_id: anchor for (anchor, entity_id), _ in reversed(pairs.most_common())}
        entities = [Entity(id_, names[id_], links=count) for id_, count in totals.most_common()]
        rows = {entity.id: row for row, entity in enumerate(entities)}
        aliases = [(anchor, rows[id_], count, ANCHOR) for (anchor, id_), count in pairs.items()]
        return cls(EntityList.of(entities), AliasTable.build(alias_rows(aliases)), len(entities))

    def vocabulary_size(self, limit: int = 0) -> int:
        """Return the number of linkable entities, but at most `limit` unless that is 0."""
        if not isinstance(limit, int) or limit < 0:
            raise InputError(f"vocab_size is a number of entities, or 0 for all; not {limit}.")
        return min(limit or self.n_linkable, self.n_linkable)

    def vocabulary(self, limit: int = 0, also: Sequence[int] = ()) -> "KnowledgeBase":
        """Return the part that a linker needs, without descriptions.

        It has the top `limit` entities (0: all linkable ones), and then `also`, which are later
        rows and ascend.
        """
        size = self.vocabulary_size(limit)
        entities = self.entities.undescribed([*range(size), *also])
        aliases = self.aliases.within(size, also)
        return replace(
            self, entities=entities, aliases=aliases, n_linkable=len(entities), **_renumbered()
        )

    def with_long_tail(self, limit: int = 0) -> "KnowledgeBase":
        """Return a KB in which the top `limit` entities (0: all) get learnt embeddings.

        A wiki's other entities stay, as the `tail` that a linker reaches by their aliases.
        """
        size, n_named = self.vocabulary_size(limit), max(self.n_named, self.n_linkable)
        if not self.n_named:  # no wiki's, so all that follows was added, and will be again
            entities, aliases = self.entities.first(n_named), self.aliases.within(n_named)
            kb = replace(self, entities=entities, aliases=aliases)
        else:
            aliases = self.aliases.without(self.held_out_rows())
            kb = replace(self, aliases=aliases, n_reached=len(self.entities))
        return replace(kb, n_linkable=size, n_named=n_named, worlds={})

    def held_out_rows(self) -> Array:
        """Return the rows of entities that have no page, and that only dev or test pages link to.

        The KB has their titles from those very links, so finding one gives an answer away.
        """
        lengths = pc.binary_length(self.entities.table["description"]).to_numpy()
        rows = np.flatnonzero((self.entities.links == 0) & (lengths == 0))
        return np.setdiff1d(rows[rows >= max(self.n_named, self.n_linkable)], self.aliases.declared)

    @property
    def tail(self) -> range:
        """The entities that a linker reaches without a learnt row: rare names, and concepts."""
        end = max(self.n_named, self.n_reached)
        return range(self.n_linkable, end) if end > self.n_linkable else range(0)

    @property
    def concepts(self) -> range:
        """The part of a linker's `tail` that has a wiki's common nouns and dates."""
        return range(self.n_named, self.n_reached)

    def are_concepts(self, rows: Array) -> Array:
        """Return whether each row is a wiki's common noun or date that no user has declared."""
        is_inside = (rows >= self.n_named) & (rows < self.n_reached)
        return is_inside & (positions(self.aliases.declared, rows) < 0)

    def without_concepts(self, matches: AliasMatches) -> AliasMatches:
        """Return the alias matches that can mean more than a linker's common nouns and dates.

        A match's `is_name` is set anew, so that the title of such a concept does not count.
        """
        if not self.concepts:
            return matches
        (owners, rows), size = self.aliases.rows(matches.keys), len(matches.keys)
        is_named = ~self.are_concepts(self.aliases.entities[rows])
        kinds = group_max(owners[is_named], self.aliases.is_name[rows[is_named]], size, -1)
        matches = matches._replace(is_name=kinds.astype(np.int8))
        return AliasMatches(*(column[kinds >= 0] for column in matches))  # type: ignore[arg-type]

    def only(self, rows: Sequence[int]) -> "KnowledgeBase":
        """Return a KB of just the entities in these rows, which ascend."""
        entities = EntityList.build(self.entities.table.take(pa.array(rows, pa.int64())))
        aliases = self.aliases.only(rows)
        return replace(
            self, entities=entities, aliases=aliases, n_linkable=len(rows), **_renumbered()
        )

    def equals(self, other: "KnowledgeBase | None") -> bool:
        """Return whether the other has the same contents, as two pipes' copies do on loading."""
        if other is None or other is self:
            return other is self
        parts = ((getattr(self, name), getattr(other, name)) for name in _PARTS)
        return self._meta() == other._meta() and all(
            first is second or first.table.equals(second.table) for first, second in parts
        )

    def url(self, row: int) -> str:
        """Return the URL of a row's entity, or "". A wiki's has its page's, or Wikidata's."""
        return self.urls([row])[0]

    def urls(self, rows: Sequence[int]) -> list[str]:
        """Return the URL of each row's entity, or "". A wiki's has its page's, or Wikidata's."""
        columns = (self.entities.values(column, rows) for column in ("id", "name", "url"))
        return list(map(self._url, rows, *columns))

    def _url(self, row: int, kb_id: str, name: str, url: str) -> str:
        if url or not self.base_url or self.is_added(row):
            return url
        if name != kb_id and _WIKIDATA_ID.fullmatch(kb_id):
            return f"https://www.wikidata.org/wiki/{kb_id}"
        return self.base_url + quote(kb_id, safe="/:(),")

    def is_added(self, row: int) -> bool:
        """Return whether a user declared the entity in this row, as opposed to a corpus."""
        added = self.aliases.declared
        place = added.searchsorted(np.int32(row))
        return bool(place < len(added) and added[place] == row)

    def is_added_id(self, kb_id: str) -> bool:
        """Return whether the KB has the entity `kb_id`, and a user declared it."""
        return self.is_added(self.entities.rows([kb_id])[0])

    def is_concept(self, row: int) -> bool:
        """Return whether the row has a wiki's common noun or date, which no linker learns."""
        return 0 < self.n_named <= row and not self.is_added(row)

    def rows_of(self, world: str | None) -> range:
        """Return the rows of a world's entities: all, without a world or in a KB that has none."""
        if world is None or not self.worlds:
            return range(len(self.entities))
        if world not in self.worlds:
            raise InputError(f"The KB has no world '{world}', only {', '.join(self.worlds)}.")
        return range(*self.worlds[world])

    def names(self) -> list[list[str]]:
        """Return each entity's name and then its other titles. Anchors are not among them."""
        names = [[name] for name in self.entities.table["name"].to_pylist()]
        titles = self.aliases.table.filter(pc.field("is_name") > 0)
        for alias, row in zip(titles["alias"].to_pylist(), numbers(titles, "entity"), strict=True):
            if alias != names[row][0]:
                names[row].append(alias)
        return names

    def link_probability(self, links: ArrayLike, unlinked: ArrayLike) -> NDArray[np.float64]:
        """Return how likely each alias is to be a mention, from its `links` and `unlinked` uses.

        Editors leave even "United States" unlinked most of the time. The Nil discount of Broscheit
        (2019) takes that share of unlinked uses off every alias, so that the best-known names come
        out near 1.
        """
        links = np.asarray(links, float)
        discount = self.nil_rate / (1 - self.nil_rate) * links
        return links / np.maximum(links + np.maximum(unlinked - discount, 0), 1e-9)

    def expected_uses(self, log_probabilities: ArrayLike) -> NDArray[np.float64]:
        """Estimate how often the wiki has phrases with these log probabilities in the language."""
        return np.exp(log_probabilities) * _WORDS_A_LINK * max(self.aliases.n_links, 1)

    def weak_label(self, text: str) -> dict[int, float]:
        """Return p(e|m) by entity row for an unlinked text. What is missing from 1 is Nil's."""
        return self.weak_labels([text])[0]

    def weak_labels(self, texts: Sequence[str]) -> list[dict[int, float]]:
        """Return p(e|m) by entity row for each unlinked text. What is missing from 1 is Nil's."""
        found = self.aliases.exact(exact_keys(texts))
        linked = self.link_probability([x.total for x in found], [x.unlinked for x in found])
        concepts = self.concepts
        return [
            {row: prior * share for row, prior in senses.ranked() if share and row not in concepts}
            for senses, share in zip(found, linked.tolist(), strict=True)
        ]

    def to_disk(self, path: Path) -> None:
        """Write the KB's files to the folder `path`, which is made if it is missing."""
        path.mkdir(parents=True, exist_ok=True)
        write_table(self.entities.table, path / ENTITIES)
        write_table(self.aliases.table, path / ALIASES)
        if self.neighbours:
            write_table(self.neighbours.table, path / NEIGHBOURS)
        write_meta(path / "kb.json", self._meta())

    @classmethod
    def from_disk(cls, path: Path | str) -> "KnowledgeBase":
        """Memory-map the KB at `path`. Raise `InputError` if it is damaged or of a later format."""
        path = Path(path)
        if not (path / "kb.json").is_file():
            raise InputError(f"{path} is not a KB folder: it has no kb.json.")
        meta = read_meta(path / "kb.json", FORMAT)
        names = [ENTITIES, ALIASES, *[NEIGHBOURS] * meta.get("has_neighbours", False)]
        tables = [map_table(path / name) for name in names]
        with reading(path):
            return cls._assemble(meta, *tables)

    def to_dict(self) -> dict[str, Any]:
        """Return the settings, and the tables as bytes, for a msgpack message."""
        parts = {name: getattr(self, name) for name in _PARTS}
        tables = {
            name: table_to_bytes(part.table) for name, part in parts.items() if part is not None
        }
        return self._meta() | tables

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "KnowledgeBase":
        """Load the `data` that `to_dict` returned, in this format or an earlier one."""
        check_version(data, FORMAT, "The KB")
        return cls._assemble(data, *(table_from_bytes(data[n]) for n in _PARTS if n in data))

    def _meta(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in _SETTINGS}
        return {"format": FORMAT, **settings, "has_neighbours": self.neighbours is not None}

    @classmethod
    def _assemble(
        cls,
        meta: dict[str, Any],
        entities: pa.Table,
        aliases: pa.Table,
        neighbours: pa.Table | None = None,
    ) -> "KnowledgeBase":
        settings = {name: meta[name] for name in _SETTINGS if name in meta}
        graph = None if neighbours is None else Neighbours(neighbours)
        kb = cls(EntityList(entities), AliasTable(aliases), neighbours=graph, **settings)
        last_rows = [
            kb.n_linkable,
            kb.n_named,
            kb.n_reached,
            numbers(aliases, "entity").max(initial=-1) + 1,
        ]
        if max(last_rows + [end for _, end in kb.worlds.values()]) > len(kb.entities):
            raise ValueError(f"it refers to more than its {len(kb.entities):,} entities")
        return kb


_SETTINGS = ("n_linkable", "nil_rate", "base_url", "worlds", "n_named", "n_reached")
_PARTS = ("entities", "aliases", "neighbours")


def finish_folder(path: Path, **settings: Any) -> KnowledgeBase:
    """Write `kb.json` with these settings beside the tables in `path`, and return the KB."""
    write_meta(path / "kb.json", {"format": FORMAT, **settings})
    return KnowledgeBase.from_disk(path)


def _renumbered() -> dict[str, Any]:
    """What no longer holds of a KB whose entities have other rows."""
    return {"worlds": {}, "n_named": 0, "n_reached": 0, "neighbours": None}
