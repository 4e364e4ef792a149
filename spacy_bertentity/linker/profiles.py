"""The words of an entity's name and description, as they are compared with a text."""

import re
from collections.abc import Iterable
from functools import partial
from weakref import WeakKeyDictionary

import pyarrow as pa

from spacy_bertentity.caches import BatchCache
from spacy_bertentity.kb.entities import EntityList
from spacy_bertentity.kb.keys import unqualified

_WORD = re.compile(r"\w+")
_LEAST_LETTERS = 4  # of a lower-case word that tells a topic; shorter ones are mostly grammar
_MOST_CACHED = 50_000


WordSet = tuple[str, ...]


# The name without a bracketed suffix, the title's distinct words, the description's other
# capitalised words, and its lower-case ones. The garbage collector passes over plain tuples.
Profile = tuple[WordSet, WordSet, WordSet, WordSet]


_CACHES: WeakKeyDictionary[EntityList, BatchCache[int, Profile]] = WeakKeyDictionary()


def words_in(text: str) -> WordSet:
    """Return a text's words in lower case, in order."""
    return tuple(_WORD.findall(text.lower()))


def profiles_of(entities: EntityList, rows: Iterable[int]) -> list[Profile]:
    """Return the words of the name and the description of these `rows` of `entities`, cached."""
    if entities not in _CACHES:  # which must not refer to its key, or that would never be freed
        _CACHES[entities] = BatchCache(partial(_profiles, entities.table), _MOST_CACHED)
    return _CACHES[entities].many(list(rows))


def _profiles(table: pa.Table, rows: list[int]) -> Iterable[Profile]:
    return map(
        _profile, *(table[column].take(rows).to_pylist() for column in ("name", "description"))
    )


def _profile(name: str, description: str) -> Profile:
    whole, words = words_in(name), set(_WORD.findall(description))
    title, terms = set(whole), set(filter(str.islower, words))
    return (
        words_in(unqualified(name)) if name.endswith(")") else whole,
        tuple(title),
        tuple(set(map(str.lower, words - terms)) - title),
        tuple([word for word in terms - title if len(word) >= _LEAST_LETTERS]),
    )
