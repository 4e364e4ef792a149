"""The reranker's search: a pool of candidates for each mention, with the features of each.

Nine signals each propose candidates, and the mention's aliases add theirs. Two more signals,
"neighbours" and "topic", only score them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import inf
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from spacy.tokens import Span
from spacy.util import minibatch

from spacy_bertentity.exact import is_exact
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.changes import Change
from spacy_bertentity.kb.keys import Keys, exact_keys, keys_of, loose_form
from spacy_bertentity.reranker.cosines import NAME, SUMMARY, Cosines, MissingCosines
from spacy_bertentity.reranker.features import (
    COUNT_FEATURES,
    TEXT_FEATURES,
    PoolFacts,
    feature_matrix,
)
from spacy_bertentity.reranker.lookup import PartialLookup, SignalLookup
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.search.quantised import Floats
from spacy_bertentity.search.signals import Rows, Scores, Signal
from spacy_bertentity.search.terms import pairs_of, trigrams_of, with_pairs, words_of
from spacy_bertentity.search.title_words import TitleWords, WordCounts
from spacy_bertentity.search.traits import fingerprint
from spacy_bertentity.search.usage import MentionUsage, usage_of
from spacy_bertentity.search.vectors import Embed

_FROM_EACH_SIGNAL = 48
_MOST_PER_ALIAS = 128
_SUBJECT_WORDS, _TOPIC_WORDS = 8, 60
_NEIGHBOURS = 8  # tokens on each side
_ONLY_SCORED = 0  # entities from a signal that is too vague to propose any
_VECTOR_QUERIES_AT_ONCE = 64
_ARTICLE = 300  # bytes, on average


class Pool(NamedTuple):
    """A query's candidates, as rows of the KB, with a row of features for each."""

    rows: NDArray[np.int64]  # ascending
    features: NDArray[np.float32]


class Findings(NamedTuple):
    """A mention's candidates with their search scores, and the cosines that they still lack."""

    facts: PoolFacts
    gaps: MissingCosines | None


_NO_POOL = Pool(
    np.zeros(0, np.int64),
    np.zeros((0, len(TEXT_FEATURES) + len(COUNT_FEATURES)), np.float32),
)


class _BuiltWhenRead:
    """A field that may be given as `None`, and is then built from the KB when it is first read."""

    def __get__(self, search: "Search | None", owner: type) -> SearchIndex:
        """Return the search's index, after building it if need be."""
        if search is None:
            raise AttributeError("index")  # which tells the dataclass that there is no default
        if search.built_index is None:
            self.__set__(search, SearchIndex.build(search.kb, search.embed))
        return vars(search)["index"]

    def __set__(self, search: "Search", index: SearchIndex | None) -> None:
        vars(search)["index"] = index


@dataclass(frozen=True)
class Search:
    """A KB with its index, and the encoder of that index's vectors."""

    kb: KnowledgeBase
    index: _BuiltWhenRead = _BuiltWhenRead()
    embed: Embed  # type: ignore[misc]

    @property
    def built_index(self) -> SearchIndex | None:
        """The index, unless nothing has needed it yet."""
        return vars(self)["index"]

    def indexed(self) -> "Search":
        """Return the same search with its index built."""
        return Search(self.kb, self.index, self.embed)

    @cached_property
    def has_only_added(self) -> bool:
        """Whether all of the KB's entities were added by a user, as a catalogue's are."""
        entities = self.kb.entities
        return len(self.kb.aliases.declared) + len(entities.removed) == len(entities)

    @cached_property
    def are_added_articles(self) -> bool:
        """Whether the added entities' descriptions are long enough to be worth a search."""
        added = self.kb.entities.table["description"].take(self.kb.aliases.declared)
        return pc.binary_length(added).to_numpy().sum() > _ARTICLE * len(added)

    def is_indexed(self, kb_id: str) -> bool:
        """Return whether `kb_id` is indexed. In a large wiki, only aliases find the others."""
        coverage = self.built_index and self.built_index.coverage
        return not coverage or bool(coverage.places(self.kb.entities.rows([kb_id]))[0] != NO_ROW)

    def edited(self, change: Change) -> "Search":
        """Return the search of a changed KB, indexing only the entities that changed."""
        index = self.built_index and self.built_index.edited(change, self.embed)
        return Search(change.kb, index, self.embed)

    def pools(
        self, queries: Sequence[Query], wanted: Sequence[Sequence[int]], *, skip_added: bool = False
    ) -> list[Pool]:
        """Return the candidates of each of `queries`, with their features for the first stage.

        They are what any search signal ranks highly, the entities of the mention's aliases, and its
        `wanted` KB rows. With `skip_added`, added entities are left to the matcher, unless a doc
        lists them.
        """
        if skip_added and self.has_only_added and all(query.listed is None for query in queries):
            return [_NO_POOL] * len(queries)
        vectors = self.embed_queries(queries)
        return self.complete(self.find(queries, vectors, wanted, skip_added=skip_added), vectors)

    def embed_queries(self, queries: Sequence[Query]) -> Floats:
        """Return a unit vector for the mention's text in each of `queries`."""
        return self.embed([query.span.text for query in queries])

    def find(
        self,
        queries: Sequence[Query],
        vectors: Floats,
        wanted: Sequence[Sequence[int]],
        *,
        skip_added: bool,
    ) -> list[Findings]:
        """Search for mentions' candidates, as far as that needs no encoder.

        Args:
            queries: The mentions.
            vectors: A unit vector for each one's text.
            wanted: For each, the KB rows to include whatever is found.
            skip_added: Whether to leave out added entities, unless a doc lists the candidates.

        Returns:
            For each query, its candidates with their search scores, and the cosines that they lack.
        """
        findings, cosines = [], self._cosines
        for query, signals, rows in zip(
            queries, self._signals(queries, vectors), wanted, strict=True
        ):
            facts = self._facts(query, signals, rows, skip_added)
            gaps = cosines.gaps(facts, _found(signals, (NAME, SUMMARY))) if cosines else None
            findings.append(Findings(facts, gaps))
        return findings

    def complete(self, findings: Sequence[Findings], vectors: Floats) -> list[Pool]:
        """Return the candidates in `findings` with their features, embedding any that need it.

        `vectors` has the unit vector of each finding's mention.
        """
        pools = [found.facts for found in findings]
        if self._cosines:
            self._cosines.complete(pools, vectors, [x.gaps for x in findings if x.gaps])
        return [Pool(facts.rows, feature_matrix(facts)) for facts in pools]

    @cached_property
    def _lookup(self) -> SignalLookup:
        kb, index = self.kb, self.index
        return (
            PartialLookup(kb, index, index.coverage) if index.coverage else SignalLookup(kb, index)
        )

    @cached_property
    def _cosines(self) -> Cosines | None:
        lookup = self._lookup
        return Cosines(lookup, self.embed) if isinstance(lookup, PartialLookup) else None

    @cached_property
    def _title_words(self) -> TitleWords:
        return TitleWords(self.kb, self._lookup)

    def _signals(self, queries: Sequence[Query], vectors: Floats) -> Iterator[dict[str, Signal]]:
        done, search = 0, self._lookup.by_vectors
        runs = groupby(queries, lambda query: query.source.world)
        for group in (x for _, run in runs for x in minibatch(run, _VECTOR_QUERIES_AT_ONCE)):
            among = self.kb.rows_of(group[0].source.world)
            embedded, done = vectors[done : done + len(group)], done + len(group)
            names = search("name_vectors", embedded, among, _FROM_EACH_SIGNAL)
            summaries = search("summary_vectors", embedded, among, _FROM_EACH_SIGNAL)
            for query, name, summary in zip(group, names, summaries, strict=True):
                shared = query.source.remembered(self._document_signals)
                yield {NAME: name, SUMMARY: summary} | shared | self._mention_signals(query, among)

    def _document_signals(self, source: Source) -> dict[str, Signal]:
        among, words = self.kb.rows_of(source.world), source.words
        wanted, search = (among, _FROM_EACH_SIGNAL), self._lookup.by_terms
        return {
            "subject": search("texts", with_pairs(words[:_SUBJECT_WORDS]), *wanted),
            # Summed in full once, or each mention would look up thousands of terms again.
            "named_in_document": search("names", pairs_of(words), *wanted, budget=inf),
            "topic": search("texts", self._topic(source, among), among, _ONLY_SCORED),
        }

    def _topic(self, source: Source, among: range) -> Keys:
        """The document's words with the highest tf-idf, of those that some description has."""
        words, counts = source.remembered(_word_counts)
        frequencies = self._lookup.frequencies("texts", words, among)
        idf = np.log1p(self._lookup.n_searched(among) / frequencies.clip(1)) * (frequencies > 0)
        return words[np.argsort(-idf * (1 + np.log(counts)), kind="stable")[:_TOPIC_WORDS]]

    def _mention_signals(self, query: Query, among: range) -> dict[str, Signal]:
        words, wanted = words_of(query.span.text), (among, _FROM_EACH_SIGNAL)
        terms, search = with_pairs(keys_of(words)), self._lookup.by_terms
        neighbours = np.setdiff1d(_neighbours(query.span), terms)
        return {
            "name": search("names", terms, *wanted),
            "spelling": search("spellings", trigrams_of(words), *wanted),
            "opening": search("openings", terms, *wanted),
            "text": search("texts", terms, *wanted),
            "context": search("texts", query.context(), *wanted),
            "neighbours": search("texts", neighbours, among, _ONLY_SCORED),
        }

    def _facts(
        self, query: Query, signals: dict[str, Signal], wanted: Sequence[int], skip_added: bool
    ) -> PoolFacts:
        among = self.kb.rows_of(query.source.world)
        links, titled = self._aliases(query)
        of_alias = [*links, *titled]
        if self.index.coverage and not is_exact():  # each may have to be read
            of_alias = [
                *dict(links.most_common(_MOST_PER_ALIAS)),
                *sorted(titled)[:_MOST_PER_ALIAS],
            ]
        rows = np.union1d(_found(signals), np.array([*of_alias, *wanted], np.int64))
        rows = rows[(among.start <= rows) & (rows < among.stop)]
        if skip_added and query.listed is None:
            rows = rows[~np.isin(rows, self.kb.aliases.declared)]
        page_links = _counts_at(query.source.remembered(self._page_links), rows)
        scores = {name: signal.at(rows).clip(0) for name, signal in signals.items()}
        return PoolFacts(
            text=query.span.text,
            page=fingerprint(query.source.words),
            rows=rows,
            traits=self._lookup.traits(rows),
            scores=scores,
            links=np.maximum(self.kb.entities.links[rows] - page_links, 0),
            alias_links=_counts_at(links, rows),
            alias_total=links.total(),
            titles=_counts_at(titled, rows),
            usage=self._usage(query, rows, scores["text"]),
            overlap=self._title_words.overlap(
                query.span.text, query.context(), query.source.remembered(_word_counts), rows, among
            ),
        )

    def _usage(self, query: Query, rows: Rows, text_scores: Scores) -> MentionUsage:
        """Only the descriptions that have one of the mention's words are read."""
        texts, places = [""] * len(rows), np.flatnonzero(text_scores).tolist()
        names, descriptions = (
            self.kb.entities.values(column, rows[places].tolist())
            for column in ("name", "description")
        )
        for place, name, description in zip(places, names, descriptions, strict=True):
            texts[place] = description.removeprefix(name)
        return usage_of(query.span.text, texts)

    def _aliases(self, query: Query) -> tuple[Counter[int], Counter[int]]:
        """How often the mention's text links each entity on other pages, and whose title it is:
        twice over if it is spelt exactly so."""
        alias = loose_form(query.span.text)
        (loose,) = self.kb.aliases.loose(keys_of([alias]))
        (exact,) = self.kb.aliases.exact(exact_keys([query.span.text]))
        links = loose.links - self._by_row(query.source.page_links.get(alias, Counter()))
        del links[NO_ROW]
        return links, Counter([*loose.named, *exact.named])

    def _page_links(self, source: Source) -> Counter[int]:
        return self._by_row(sum(source.page_links.values(), Counter()))

    def _by_row(self, counts: Counter[str]) -> Counter[int]:
        return Counter(dict(zip(self.kb.entities.rows(list(counts)), counts.values(), strict=True)))


def _word_counts(source: Source) -> WordCounts:
    return WordCounts(*np.unique(source.words, return_counts=True))


def _neighbours(span: Span) -> Keys:
    """The words of a span and of the tokens next to it."""
    return keys_of(
        words_of(span.doc[max(span.start - _NEIGHBOURS, 0) : span.end + _NEIGHBOURS].text)
    )


def _found(signals: dict[str, Signal], without: tuple[str, ...] = ()) -> Rows:
    return np.concatenate([signal.best for name, signal in signals.items() if name not in without])


def _counts_at(counts: Counter[int], rows: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.array([counts.get(row, 0) for row in rows.tolist()], np.int64)
