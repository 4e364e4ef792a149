"""A pipeline's entities as an application sees them: a mapping that can be searched."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.columns import numbers
from spacy_bertentity.pipe import LinkingPipe
from spacy_bertentity.pipeline.editing import our_pipes
from spacy_bertentity.readers.lines import without_surrogates
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.search.name_search import LONGEST_QUERY, NameSearch
from spacy_bertentity.search.signals import find_sorted
from spacy_bertentity.search.titles import Titles

_IDS_AT_ONCE = 10_000


@dataclass(frozen=True)
class KbEntity:
    """What a KB says of one entity. A field that it leaves out is empty."""

    id: str
    name: str
    description: str
    aliases: list[str] = field(hash=False)  # its other names; a wiki's are its redirects
    type: str
    url: str
    count: float  # how common it is; on a wiki, its links
    meta: dict[str, Any] = field(hash=False)  # the other columns of its source


class _Indexed:
    """A KB, and the indexes that browsing it has needed so far."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self._compared: tuple[KnowledgeBase, bool] | None = None

    def is_within(self, other: KnowledgeBase) -> bool:
        """Whether that KB has all of this one's ids, as a reranker's has a linker's."""
        if self._compared is None or self._compared[0] is not other:
            keys, other_keys = (numbers(kb.entities.table, "id_key") for kb in (self.kb, other))
            self._compared = other, bool(find_sorted(other_keys, keys)[1].all())
        return self._compared[1]

    @cached_property
    def names(self) -> NameSearch:
        return NameSearch(self.kb)

    @cached_property
    def _titles(self) -> Titles:
        return Titles(self.kb)

    def entity(self, row: int) -> KbEntity:
        entity, (_, *aliases) = self.kb.entities[row], self._titles.names([row])[0]
        count = entity.count or (0 if self.kb.is_added(row) else entity.links)
        url, meta = self.kb.url(row), dict(entity.meta)
        return KbEntity(
            entity.id,
            entity.name,
            entity.description,
            sorted(aliases),
            entity.type,
            url,
            count,
            meta,
        )

    def ids(self) -> Iterator[list[str]]:
        column = self.kb.entities.table["id"]
        for start in range(0, len(column), _IDS_AT_ONCE):
            yield [*filter(None, column.slice(start, _IDS_AT_ONCE).to_pylist())]


# By pipe, so that `get_kb(nlp).search(...)` in a loop builds one index.
_INDEXED: WeakKeyDictionary[LinkingPipe, _Indexed] = WeakKeyDictionary()


class KbView(Mapping[str, KbEntity]):
    """A read-only mapping from id to `KbEntity`, over some pipes' KBs. It follows later edits."""

    def __init__(self, pipes: Sequence[LinkingPipe]) -> None:
        # A reranker has all of a wiki's entities and descriptions, which a linker may not.
        self._pipes = sorted(pipes, key=lambda pipe: not isinstance(pipe, MprReranker))

    def __getitem__(self, kb_id: str) -> KbEntity:
        for part in self._parts():
            if kb_id in part.kb.entities:
                return part.entity(part.kb.entities.rows([kb_id])[0])
        raise KeyError(kb_id)

    def __contains__(self, kb_id: object) -> bool:
        return any(kb_id in part.kb.entities for part in self._parts())

    def __iter__(self) -> Iterator[str]:
        parts = self._parts()
        for place, part in enumerate(parts):
            for ids in part.ids():
                for earlier in parts[:place]:
                    rows = earlier.kb.entities.rows(ids)
                    ids = [kb_id for kb_id, row in zip(ids, rows, strict=True) if row == NO_ROW]
                yield from ids

    def __len__(self) -> int:
        if len(parts := self._parts()) == 1:
            return len(parts[0].kb.entities) - len(parts[0].kb.entities.removed)
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<KbView of {len(self):,} entities>"

    def search(self, query: str, k: int = 10) -> list[tuple[str, float]]:
        """Find the entities whose names are most like a query, which may be misspelt.

        Args:
            query: A name, or an id.
            k: The most entities to return.

        Returns:
            Ids with scores up to 1, best first. An id or a name as it is listed scores 1. Of equal
            scores, the commonest entity is first.

        Raises:
            InputError: If the query is too long or no string, or `k` is negative.
        """
        if not isinstance(query, str) or len(query) > LONGEST_QUERY:
            raise InputError(f"A query is a text of at most {LONGEST_QUERY:,} characters.")
        if k < 0:
            raise InputError(f"k is a number of entities, not {k}.")
        query, scores = without_surrogates(query).strip(), dict[str, float]()
        for part in self._parts() if query and k else ():
            for row, score in part.names.search(query, k):
                scores.setdefault(part.kb.entities.text("id", row), score)
        return sorted(scores.items(), key=lambda found: -found[1])[:k]

    def _parts(self) -> list[_Indexed]:
        """One for each KB that has an entity which the earlier ones may lack."""
        for pipe in self._pipes:
            if pipe.kb and (pipe not in _INDEXED or _INDEXED[pipe].kb is not pipe.kb):
                _INDEXED[pipe] = _Indexed(pipe.kb)
        parts = [_INDEXED[pipe] for pipe in self._pipes if pipe.kb]
        return [part for part in parts if part is parts[0] or not part.is_within(parts[0].kb)]


def get_kb(nlp: Language) -> KbView:
    """Return the entities that a pipeline links to, to look them up or search their names.

    Args:
        nlp: A pipeline with a linker or a reranker.

    Returns:
        A read-only mapping from id to entity, which follows later edits.

    Raises:
        InputError: If the pipeline has neither component.

    Example:
        >>> kb = get_kb(nlp)
        >>> kb["XOM"].name
        'Exxon Mobil'
        >>> [kb_id for kb_id, score in kb.search("exon mobil", k=1)]
        ['XOM']
    """
    return KbView(our_pipes(nlp))
