"""A KB's search index: BM25 over names and descriptions, and their vectors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.columns import map_table, table_from_bytes, table_to_bytes, write_table
from spacy_bertentity.kb.keys import Keys, keys_of
from spacy_bertentity.kb.knowledge_base import KnowledgeBase
from spacy_bertentity.search.bm25 import Postings
from spacy_bertentity.search.coverage import Coverage
from spacy_bertentity.search.terms import trigrams_of, with_pairs, words_of
from spacy_bertentity.search.traits import Traits
from spacy_bertentity.search.vectors import Embed, VectorTable

_OPENING_WORDS = 40
_SUMMARY_CHARACTERS = 120
_TEXT_WORDS = 1000
_COVERAGE = "coverage"


@dataclass(frozen=True)
class SearchIndex:
    """The parts that a KB is searched by: built in memory, and memory-mapped on loading.

    BM25 covers the words and the letter trigrams of titles, and the openings and the longer texts
    of descriptions. Each title has a vector, and so has the start of each description.
    """

    names: Postings
    spellings: Postings
    openings: Postings
    texts: Postings
    name_vectors: VectorTable
    summary_vectors: VectorTable
    traits: Traits
    coverage: Coverage | None = None  # if it has one, the other parts go by its places, not by rows

    @property
    def n_entities(self) -> int:
        """The number of entities in the index's KB, whether or not all are indexed."""
        return self.coverage.n_entities if self.coverage else len(self.traits.table)

    @classmethod
    def build(cls, kb: KnowledgeBase, embed: Embed) -> "SearchIndex":
        """Index a KB, with `embed` for the vectors. Of a large wiki, only a part is indexed."""
        if coverage := Coverage.of(kb):
            index = cls._of_all(coverage.excerpt(kb), embed, coverage.is_embedded.tolist())
            return replace(index, coverage=coverage)
        return cls._of_all(kb, embed, [True] * len(kb.entities))

    @classmethod
    def _of_all(cls, kb: KnowledgeBase, embed: Embed, is_embedded: list[bool]) -> "SearchIndex":
        names, descriptions = kb.names(), list(_description_words(kb))
        summaries = [[summary_of(kb, row)] if due else [] for row, due in enumerate(is_embedded)]
        embedded = [titles if due else [] for titles, due in zip(names, is_embedded, strict=True)]
        parts: dict[str, Any] = {
            **_postings(names, descriptions),
            "name_vectors": VectorTable.build(embedded, embed),
            "summary_vectors": VectorTable.build(summaries, embed),
        }
        parts = _without_removed(parts, kb)
        return cls(**parts, traits=Traits.of(descriptions).cited_in(kb, parts["texts"]).counted())

    def edited(self, change: Change, embed: Embed) -> "SearchIndex":
        """Return the index after a KB's `change`. Only changed entities are given to `embed`."""
        if not change.written and not change.removed:
            return self
        if self.coverage:
            coverage, within = self.coverage.edited(change)
            return replace(replace(self, coverage=None).edited(within, embed), coverage=coverage)
        kb = change.kb
        new = self.build(kb.only(change.written), embed) if change.written else None
        traits, parts = self.traits.edited(change, new.traits if new else None), {}
        if not self.texts.has_counts:  # an earlier format, whose words are indexed again, once
            described = zip(_description_words(kb), traits.length, strict=True)
            parts = _without_removed(
                _postings(kb.names(), [words[:n] for words, n in described]), kb
            )
        for name in _PARTS.keys() - {"traits", *parts}:
            parts[name] = getattr(self, name).edited(change, new and getattr(new, name))
        return SearchIndex(**parts, traits=traits.cited_in(kb, parts["texts"]))

    def to_disk(self, path: Path) -> None:
        """Write an Arrow file for each part into the folder `path`."""
        path.mkdir(parents=True, exist_ok=True)
        (path / f"{_COVERAGE}.arrow").unlink(missing_ok=True)
        for name, table in self._tables():
            write_table(table, path / f"{name}.arrow")

    @classmethod
    def from_disk(cls, path: Path) -> "SearchIndex":
        """Memory-map an index from the folder of Arrow files at `path`."""
        names = [*_PARTS, *[_COVERAGE] * (path / f"{_COVERAGE}.arrow").exists()]
        return cls._of_tables({name: map_table(path / f"{name}.arrow") for name in names})

    def to_dict(self) -> dict[str, bytes]:
        """Serialise each part as Arrow bytes, by its name."""
        return {name: table_to_bytes(table) for name, table in self._tables()}

    @classmethod
    def from_dict(cls, data: Mapping[str, bytes]) -> "SearchIndex":
        """Load an index from `data`, which has the Arrow bytes of each part by its name."""
        return cls._of_tables({name: table_from_bytes(table) for name, table in data.items()})

    def _tables(self) -> Iterator[tuple[str, pa.Table]]:
        yield from ((name, getattr(self, name).whole()) for name in _PARTS)
        if self.coverage:
            yield _COVERAGE, self.coverage.table

    @classmethod
    def _of_tables(cls, tables: Mapping[str, pa.Table]) -> "SearchIndex":
        parts = {name: kind(tables[name]) for name, kind in _PARTS.items()}
        return cls(**parts, coverage=Coverage(tables[_COVERAGE]) if _COVERAGE in tables else None)


_PARTS: dict[str, Any] = {
    field.name: field.type for field in fields(SearchIndex) if field.name != _COVERAGE
}


def _description_words(kb: KnowledgeBase) -> Iterator[Keys]:
    """For each entity, the words of its description that are indexed."""
    return (indexed_words(text.as_py()) for text in kb.entities.table["description"])


def indexed_words(description: str) -> Keys:
    """Return the keys of a description's first words, as many as are indexed."""
    return keys_of(words_of(description)[:_TEXT_WORDS])


def summary_of(kb: KnowledgeBase, row: int) -> str:
    """Return the text to embed for a `row` of `kb`: its description's start, led by its name."""
    return kb.entities[row].text[:_SUMMARY_CHARACTERS]


def terms_of(
    names: Sequence[Sequence[str]], descriptions: Sequence[Keys]
) -> dict[str, Iterable[Keys]]:
    """Return for each BM25 index, by its name, the hashed terms of each entity.

    `names` has each entity's titles, and `descriptions` its description's hashed words.
    """
    name_words = [[*map(words_of, titles)] for titles in names]
    return {
        "names": (_union([with_pairs(keys_of(name)) for name in titles]) for titles in name_words),
        "spellings": (_union([*map(trigrams_of, titles)]) for titles in name_words),
        "openings": (with_pairs(words[:_OPENING_WORDS]) for words in descriptions),
        "texts": (with_pairs(words) for words in descriptions),
    }


def _postings(names: Sequence[Sequence[str]], descriptions: Sequence[Keys]) -> dict[str, Any]:
    return {name: Postings.build(terms) for name, terms in terms_of(names, descriptions).items()}


def _without_removed(parts: dict[str, Any], kb: KnowledgeBase) -> dict[str, Any]:
    """A removed entity's blank row would otherwise be found, and count towards the idf."""
    removal = Change(kb, [], sorted(kb.entities.removed.tolist()))
    return (
        {n: part.edited(removal, None) for n, part in parts.items()} if removal.removed else parts
    )


def _union(terms: Sequence[Keys]) -> Keys:
    return np.unique(np.concatenate(terms))
