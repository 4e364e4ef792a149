"""Adding a user's entities to a KB, removing entities, and counting further links."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from spacy_bertentity.kb.aliases import ANCHOR, DECLARED, TITLE, alias_rows
from spacy_bertentity.kb.entities import NO_ROW, REMOVED, Entity
from spacy_bertentity.kb.keys import loose_form, unqualified
from spacy_bertentity.kb.knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class Entry:
    """An entity as a user declares it."""

    entity: Entity
    aliases: Mapping[str, int] = field(default_factory=dict)  # each with its links, if known
    is_declared: bool = True  # if not, its name is like a wiki's title: not always a mention

    @property
    def names(self) -> dict[str, int]:
        """The entity's name and its aliases, each with its number of links."""
        return {self.entity.name: 0, **self.aliases}


class Change(NamedTuple):
    """An edited KB, with the rows that the edit wrote and those that it removed."""

    kb: KnowledgeBase  # afterwards
    written: list[int]  # the rows that are new or have new texts, ascending
    removed: list[int]


def with_entries(kb: KnowledgeBase, entries: Sequence[Entry], *, merge: bool = False) -> Change:
    """Add the entries to a copy of the KB, each in place of any entity with its id.

    That entity's row and link counts are kept if the entry still goes by its name. With `merge`
    they always are, as are its aliases and any field that the entry leaves empty.
    """
    before = kb.entities.rows([entry.entity.id for entry in entries])
    fresh = count(len(kb.entities))
    written: dict[int, Entry] = {}
    for entry, row in zip(entries, before, strict=True):
        if row != NO_ROW and (merge or _goes_by(entry, kb.entities[row].name)):
            written[row] = _continuing(entry, kb, row, merge)
        else:
            written[next(fresh)] = entry
    gone = [row for row in before if row != NO_ROW and row not in written]
    changes = dict.fromkeys(gone, REMOVED) | {row: e.entity for row, e in written.items()}
    undeclared = [] if merge else np.intersect1d(list(written), kb.aliases.declared).tolist()
    new = alias_rows(alias for row, entry in written.items() for alias in _aliases(entry, row))
    entities, aliases = kb.entities.edited(changes), kb.aliases.edited(new, gone, undeclared)
    return Change(replace(kb, entities=entities, aliases=aliases), sorted(written), gone)


def without(kb: KnowledgeBase, ids: Sequence[str]) -> Change:
    """Remove the entities with these ids from a copy of the KB. Unknown ids are ignored."""
    gone = sorted(set(kb.entities.rows(ids)) - {NO_ROW})
    if not gone:
        return Change(kb, [], [])
    entities = kb.entities.edited(dict.fromkeys(gone, REMOVED))
    aliases = kb.aliases.edited(alias_rows([]), gone)
    return Change(replace(kb, entities=entities, aliases=aliases), [], gone)


def with_links(kb: KnowledgeBase, links: Iterable[tuple[str, str]]) -> KnowledgeBase:
    """Return a copy of the KB that also counts these links, each an (anchor, id) pair.

    An id that the KB lacks counts against the anchor's senses.
    """
    pairs = Counter(links)
    rows = kb.entities.rows([kb_id for _, kb_id in pairs])
    totals, new = kb.entities.links.copy(), []
    for ((anchor, _), number), row in zip(pairs.items(), rows, strict=True):
        new.append((anchor, row, number, ANCHOR))
        totals[row] += number * (row != NO_ROW)
    aliases = kb.aliases.edited(alias_rows(new))
    return replace(kb, entities=kb.entities.with_links(totals), aliases=aliases)


def surviving_rows(kb: KnowledgeBase, entries: Sequence[Entry]) -> list[int]:
    """Return the KB's rows, ascending, whose id and name one of the entries still has."""
    rows = kb.entities.rows([entry.entity.id for entry in entries])
    known = [(row, entry) for row, entry in zip(rows, entries, strict=True) if row != NO_ROW]
    return sorted(row for row, entry in known if _goes_by(entry, kb.entities[row].name))


def survivors(kb: KnowledgeBase | None, entries: Sequence[Entry]) -> KnowledgeBase:
    """Return a KB of only those entities whose id and name one of the entries still has."""
    return kb.only(surviving_rows(kb, entries)) if kb else KnowledgeBase.from_entities([])


def added_entries(kb: KnowledgeBase | None) -> list[Entry]:
    """Return the entities that a user added to a KB, as entries again."""
    if kb is None:
        return []
    aliases: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for alias in kb.aliases.table.filter(pc.field("is_name") == DECLARED).to_pylist():
        aliases[alias["entity"]][alias["alias"]] = alias["links"]
    return [Entry(kb.entities[row], aliases[row]) for row in sorted(aliases)]


def _goes_by(entry: Entry, name: str) -> bool:
    forms = {loose_form(unqualified(alias)) for alias in entry.names}
    return loose_form(unqualified(name)) in forms


def _continuing(entry: Entry, kb: KnowledgeBase, row: int, merge: bool) -> Entry:
    old, new = kb.entities[row], entry.entity
    url = kb.url(row) if merge or not kb.is_added(row) else ""
    entity = replace(new, links=max(new.links, old.links), url=new.url or url)
    if merge:
        entity = replace(
            entity,
            description=new.description or old.description,
            type=new.type or old.type,
            count=new.count or old.count,
            meta={**old.meta, **new.meta},
        )
    return replace(entry, entity=entity)


def _aliases(entry: Entry, row: int) -> Iterator[tuple[str, int, int, int]]:
    if (short := unqualified(entry.entity.name)) not in entry.names:
        yield short, row, 0, TITLE
    for alias, links in entry.names.items():
        yield alias, row, links, DECLARED if entry.is_declared else TITLE
