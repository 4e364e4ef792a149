"""Well-known entities by how their names start or end. News has "Bulls", which no editor links."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from spacy_bertentity.arrays import Array, Table
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.entities import NO_ROW, EntityList
from spacy_bertentity.kb.keys import unqualified
from spacy_bertentity.linker.lookup import AliasLookup
from spacy_bertentity.linker.profiles import words_in

_MOST_ENTITIES, _LEAST_LINKS = 100_000, 4
_LONGEST_PART = 2  # words
_MOST_A_PART = 8


class _Index:
    """It holds only strings, numbers and tuples, which the garbage collector passes over."""

    def __init__(self, entities: EntityList, n_named: int) -> None:
        links = entities.links[: min(_MOST_ENTITIES, n_named)].tolist()
        rows, last_words = [row for row, count in enumerate(links) if count >= _LEAST_LINKS], {}
        self.by_part: dict[str, tuple[int, ...]] = {}
        for row, name in zip(rows, entities.values("name", rows), strict=True):
            words = words_in(unqualified(name))
            lengths = range(1, min(len(words), _LONGEST_PART + 1))
            last_words[row] = "".join(words[-1:])
            for part in {" ".join(part) for n in lengths for part in (words[:n], words[-n:])}:
                self.by_part[part] = (*self.by_part.get(part, ()), row)[:_MOST_A_PART]
        self.by_last_word = {
            part: (ending[0], links[ending[0]] / sum(links[row] for row in ending))
            for part, found in self.by_part.items()
            if (ending := [row for row in found if last_words[row] == part])
        }


_INDEXES: WeakKeyDictionary[EntityList, _Index] = WeakKeyDictionary()


def named_in_part(lookup: AliasLookup) -> Table:
    """Find the much linked entities whose names start or end with each text of `lookup`.

    Returns a table of pairs: a `text`, by number, and an `entity`.
    """
    passages = lookup.passages
    by_part = _index(passages.kb).by_part
    found = [() if x.islower() else by_part.get(" ".join(words_in(x)), ()) for x in lookup.texts]
    text = np.arange(len(found)).repeat([*map(len, found)])
    entity = np.array([row for rows in found for row in rows], np.int64)
    from_page = passages.page_links.to_entities(lookup.numbers[text], entity)
    is_kept = passages.kb.entities.links[entity] - from_page >= _LEAST_LINKS
    return Table(text=text[is_kept], entity=entity[is_kept])


def ending_in(kb: KnowledgeBase, words: Sequence[str]) -> tuple[Array, Array]:
    """Return the likeliest entity of `kb` whose name ends in each word, and its share of links.

    The share is among the entities whose names end so. A word that ends no well-known name gets
    `NO_ROW` and 0.
    """
    by_last_word = _index(kb).by_last_word
    found = [by_last_word.get(word.lower(), (NO_ROW, 0.0)) for word in words]
    entities, shares = np.array(found).reshape(-1, 2).T
    return entities.astype(np.int64), shares


def _index(kb: KnowledgeBase) -> _Index:
    if kb.entities not in _INDEXES:
        _INDEXES[kb.entities] = _Index(kb.entities, kb.n_named if kb.concepts else len(kb.entities))
    return _INDEXES[kb.entities]
