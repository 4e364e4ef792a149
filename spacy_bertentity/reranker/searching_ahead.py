"""A training batch's search, as a job for another process.

The encoder stays with the trainer, on its device. It embeds the mentions before the job, and the
candidates that lack vectors after it, so the pools are the same wherever the job ran.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_bertentity import gold
from spacy_bertentity.encoding.pieces import PieceSplitter
from spacy_bertentity.exact import exactly
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.reranker.query import DocPieces, Query, Source
from spacy_bertentity.reranker.search import Findings, Pool, Search
from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.search.quantised import Floats

_SEARCHED_DATA = gold.WORLD, gold.CANDIDATES, gold.PAGE_NAMES


class _PlainDoc(NamedTuple):
    words: list[str]
    spaces: list[bool]
    user_data: dict[str, Any]

    @classmethod
    def of(cls, doc: Doc) -> "_PlainDoc":
        data = {key: doc.user_data[key] for key in _SEARCHED_DATA if key in doc.user_data}
        return cls([token.text for token in doc], [bool(token.whitespace_) for token in doc], data)


class SearchJob(NamedTuple):
    """A batch's queries as plain values, with their vectors and the rows that their pools need."""

    docs: list[_PlainDoc]
    spans: list[tuple[int, int, int]]  # a doc's number, and tokens of it
    vectors: Floats
    wanted: list[list[int]]

    @classmethod
    def of(cls, queries: Sequence[Query], vectors: Floats, wanted: list[list[int]]) -> "SearchJob":
        """Make a job of `queries`, with each one's vector and the KB rows `wanted` in its pool."""
        numbers = {x: at for at, x in enumerate(dict.fromkeys(query.source for query in queries))}
        spans = [(numbers[query.source], query.span.start, query.span.end) for query in queries]
        return cls([_PlainDoc.of(source.doc) for source in numbers], spans, vectors, wanted)


class SearchResult(NamedTuple):
    """What a `SearchJob` found, with an item for each of its queries in each field."""

    findings: list[Findings]
    vectors: Floats
    pieces: list[DocPieces]  # of its doc

    def pools(self, queries: Sequence[Query], search: Search) -> list[Pool]:
        """Return the candidates and features of the job's `queries`, as `search` completes them.

        It also caches each doc's word pieces on its queries' source.
        """
        for query, pieces in zip(queries, self.pieces, strict=True):
            query.source.pieces = pieces
        return search.complete(self.findings, self.vectors)


@dataclass(frozen=True)
class Searcher:
    """Runs `SearchJob`s in a worker process, on a search that `read_search` has opened."""

    splitter: PieceSplitter
    skip_added: bool
    exact: bool

    def __call__(self, job: SearchJob, search: Search) -> SearchResult:
        """Find the candidates for a job's queries, and split their docs into word pieces."""
        vocab = Vocab()
        sources = [
            Source(Doc(vocab, words, spaces, user_data=data)) for words, spaces, data in job.docs
        ]
        queries = [Query(sources[at], sources[at].doc[a:b], []) for at, a, b in job.spans]
        with exactly(self.exact):
            found = search.find(queries, job.vectors, job.wanted, skip_added=self.skip_added)
        pieces = [query.source.split(self.splitter) for query in queries]
        return SearchResult(found, job.vectors, pieces)


def write_search(search: Search, folder: Path) -> None:
    """Write a search's KB and index to a folder, which worker processes can then share."""
    search.kb.to_disk(folder / "kb")
    search.index.to_disk(folder / "index")


def read_search(folder: Path) -> Search:
    """Open the search that `write_search` put in a folder. It has no encoder."""
    kb, index = KnowledgeBase.from_disk(folder / "kb"), SearchIndex.from_disk(folder / "index")
    return Search(kb, index, _no_encoder)


def _no_encoder(texts: Sequence[str]) -> NoReturn:
    raise RuntimeError("Only the training process embeds texts.")
