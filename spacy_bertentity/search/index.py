"""A KB's search index: BM25 over names and descriptions, and their vectors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.columns import map_table, table_from_bytes, table_to_bytes, write_table
from spacy_bertentity.kb.keys import Keys, keys_of
from spacy_bertentity.kb.knowledge_base import KnowledgeBase
from spacy_bertentity.search.bm25 import Postings
from spacy_bertentity.search.terms import trigrams_of, with_pairs, words_of
from spacy_bertentity.search.traits import Traits
from spacy_bertentity.search.vectors import Embed, VectorTable

_OPENING_WORDS = 40
_SUMMARY_CHARACTERS = 120
_TEXT_WORDS = 1000


@dataclass(frozen=True)
class SearchIndex:
    names: Postings
    spellings: Postings
    openings: Postings
    texts: Postings
    name_vectors: VectorTable
    summary_vectors: VectorTable
    traits: Traits

    @classmethod
    def build(cls, kb: KnowledgeBase, embed: Embed) -> "SearchIndex":
        names, descriptions = kb.names(), list(description_words(kb))
        summaries = [[summary_of(kb, row)] for row in range(len(names))]
        parts: dict[str, Any] = {
            **_postings(names, descriptions),
            "name_vectors": VectorTable.build(names, embed),
            "summary_vectors": VectorTable.build(summaries, embed),
        }
        parts = _without_removed(parts, kb)
        return cls(**parts, traits=Traits.of(descriptions).cited_in(kb, parts["texts"]).counted())

    def edited(self, change: Change, embed: Embed) -> "SearchIndex":
        """What `build` would give for the changed KB, for the cost of the entities that changed."""
        if not change.written and not change.removed:
            return self
        kb = change.kb
        new = self.build(kb.only(change.written), embed) if change.written else None
        traits, parts = self.traits.edited(change, new.traits if new else None), {}
        if not self.texts.has_counts:  # an earlier format, whose words are indexed again, once
            described = zip(description_words(kb), traits.length, strict=True)
            parts = _without_removed(_postings(kb.names(), [own[:n] for own, n in described]), kb)
        for name in _PARTS.keys() - {"traits", *parts}:
            parts[name] = getattr(self, name).edited(change, new and getattr(new, name))
        return SearchIndex(**parts, traits=traits.cited_in(kb, parts["texts"]))

    def to_disk(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        for name in _PARTS:
            write_table(getattr(self, name).whole(), path / f"{name}.arrow")

    @classmethod
    def from_disk(cls, path: Path) -> "SearchIndex":
        return cls(*(kind(map_table(path / f"{name}.arrow")) for name, kind in _PARTS.items()))

    def to_dict(self) -> dict[str, bytes]:
        return {name: table_to_bytes(getattr(self, name).whole()) for name in _PARTS}

    @classmethod
    def from_dict(cls, data: Mapping[str, bytes]) -> "SearchIndex":
        return cls(*(kind(table_from_bytes(data[name])) for name, kind in _PARTS.items()))


_PARTS: dict[str, Any] = {field.name: field.type for field in fields(SearchIndex)}


def description_words(kb: KnowledgeBase) -> Iterator[Keys]:
    """For each entity, the words of its description that are indexed."""
    for description in kb.entities.table["description"]:
        yield keys_of(words_of(description.as_py())[:_TEXT_WORDS])


def summary_of(kb: KnowledgeBase, row: int) -> str:
    """The start of an entity's description, led by its name."""
    return kb.entities[row].text[:_SUMMARY_CHARACTERS]


def _postings(names: Sequence[Sequence[str]], descriptions: Sequence[Keys]) -> dict[str, Any]:
    name_words = [[*map(words_of, own)] for own in names]
    terms = {
        "names": (_union([with_pairs(keys_of(name)) for name in own]) for own in name_words),
        "spellings": (_union([*map(trigrams_of, own)]) for own in name_words),
        "openings": (with_pairs(words[:_OPENING_WORDS]) for words in descriptions),
        "texts": (with_pairs(words) for words in descriptions),
    }
    return {name: Postings.build(own) for name, own in terms.items()}


def _without_removed(parts: dict[str, Any], kb: KnowledgeBase) -> dict[str, Any]:
    """A removed entity's blank row would otherwise be found, and count towards the idf."""
    removal = Change(kb, [], sorted(kb.entities.removed.tolist()))
    return {n: own.edited(removal, None) for n, own in parts.items()} if removal.removed else parts


def _union(terms: Sequence[Keys]) -> Keys:
    return np.unique(np.concatenate(terms))
