"""A benchmark's entities, as a KB knows them."""

from dataclasses import replace

from spacy_bertentity.kb.entities import NO_ROW, Entity
from spacy_bertentity.kb.keys import unqualified
from spacy_bertentity.kb.knowledge_base import KnowledgeBase


class BenchmarkEntities:
    """The ids that the benchmark in `file_name` links to.

    It is not a dataclass, which spaCy would hand to `initialize` as a dict.
    """

    def __init__(self, file_name: str, ids: list[str]) -> None:
        self.name, self.ids = file_name, ids

    def rows_past(self, kb: KnowledgeBase, size: int) -> list[int]:
        """Return the rows of the entities that the KB has, but not among its first `size`."""
        return sorted(row for row in kb.entities.rows(self.ids) if row >= size)

    def join(self, kb: KnowledgeBase, limit: int) -> KnowledgeBase:
        """Return the KB's top `limit` entities and these, without the benchmark's counts."""
        vocabulary = kb.vocabulary(limit, also=self.rows_past(kb, kb.vocabulary_size(limit)))
        rows = zip(self.ids, kb.entities.rows(self.ids), strict=True)
        unknown = (Entity(kb_id, kb_id.replace("_", " ")) for kb_id, row in rows if row == NO_ROW)
        entities = vocabulary.entities.edited(dict(enumerate(unknown, len(vocabulary.entities))))
        return replace(vocabulary, entities=entities, n_linkable=len(entities))


def current_id(kb: KnowledgeBase, kb_id: str) -> str:
    """Return the KB's id for a benchmark's `kb_id`, or the same if no one entity has that title.

    A benchmark's ids are the page titles of its day, and many of those redirect by now.
    """
    if kb_id in kb.entities:
        return kb_id
    title = kb_id.replace("_", " ")
    named = [kb.entities[row] for row in kb.aliases.lookup(title).named if row != NO_ROW]
    # "Mercury" is also a name of "Mercury (planet)", though it need not lead there.
    found = [entity for entity in named if entity.name == title] or [
        entity for entity in named if unqualified(entity.name) != title
    ]
    return found[0].id if len(found) == 1 else kb_id
