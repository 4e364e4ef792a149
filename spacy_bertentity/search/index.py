"""A KB's search index: BM25 over names and descriptions, and their vectors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.columns import map_table, table_from_bytes, table_to_bytes, write_table
from spacy_bertentity.kb.keys import Keys, keys_of, unqualified
from spacy_bertentity.kb.knowledge_base import KnowledgeBase
from spacy_bertentity.search.bm25 import Postings
from spacy_bertentity.search.terms import pairs_of, trigrams_of, with_pairs, words_of
from spacy_bertentity.search.vectors import Embed, VectorTable

_OPENING_WORDS = 40
_TEXT_WORDS = 1000
_SUMMARY_CHARACTERS = 120
_FINGERPRINT_WORDS = 16


class Traits:
    """What the descriptions say of each entity, whatever the mention."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.length = table["length"].to_numpy()  # of its description, in words
        self.citations = table["citations"].to_numpy()  # descriptions that seem to name it
        self.fingerprint = table["fingerprint"].to_numpy()

    def edited(self, change: Change, new: "Traits | None") -> "Traits":
        order = np.arange(len(change.kb.entities))
        order[change.written] = len(self.table) + np.arange(len(change.written))
        return Traits(pa.concat_tables([self.table, new.table]).take(order)) if new else self

    def whole(self) -> pa.Table:
        return self.table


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
        names = kb.names()
        name_words = [[*map(words_of, own)] for own in names]
        descriptions = list(description_words(kb))
        texts = Postings.build(map(with_pairs, descriptions))
        traits = {
            "length": np.array([*map(len, descriptions)], np.int32),
            "citations": np.array([*_citations(kb, names, texts)], np.int32),
            "fingerprint": np.array([*map(fingerprint, descriptions)], np.uint64),
        }
        return cls(
            Postings.build(_union([with_pairs(keys_of(w)) for w in own]) for own in name_words),
            Postings.build(_union([*map(trigrams_of, own)]) for own in name_words),
            Postings.build(with_pairs(words[:_OPENING_WORDS]) for words in descriptions),
            texts,
            VectorTable.build(names, embed),
            VectorTable.build([[summary_of(kb, row)] for row in range(len(names))], embed),
            Traits(pa.table(traits)),
        )

    def edited(self, change: Change, embed: Embed) -> "SearchIndex":
        """Indexes only the entities that changed."""
        new = self.build(change.kb.only(change.written), embed) if change.written else None
        parts = (getattr(self, name).edited(change, new and getattr(new, name)) for name in _PARTS)
        return SearchIndex(*parts)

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
    for description in kb.entities.table["description"]:
        yield keys_of(words_of(description.as_py())[:_TEXT_WORDS])


def fingerprint(words: Keys) -> int:
    """Equal for a description and the page that it was taken from. 0 for a text too short."""
    is_long = len(words) >= _FINGERPRINT_WORDS
    return int(pairs_of(words[:_FINGERPRINT_WORDS]).sum()) if is_long else 0


def _citations(kb: KnowledgeBase, names: Sequence[Sequence[str]], texts: Postings) -> Iterator[int]:
    for world in map(kb.rows_of, kb.worlds or [None]):
        for row in world:
            words = keys_of(words_of(unqualified(names[row][0])))
            yield texts.least_frequency(pairs_of(words) if len(words) > 1 else words, world)


def summary_of(kb: KnowledgeBase, row: int) -> str:
    return kb.entities[row].text[:_SUMMARY_CHARACTERS]


def _union(terms: Sequence[Keys]) -> Keys:
    return np.unique(np.concatenate(terms))
