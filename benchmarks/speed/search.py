"""The reranker's search among 16,000 and 500,000 entities, all in one world.

The entities are those of the six wikis, the dev one's first. Then come Wikipedia's link targets and
spliced names, each described by a passage of Wikipedia. Their names are encoded; their descriptions
are not, and have the names' vectors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import spacy
from spacy.util import minibatch
from spacy.vocab import Vocab

from benchmarks.speed.padding import splices
from benchmarks.speed.reranker import RERANKER
from benchmarks.speed.timing import Figure, compare
from benchmarks.speed.workspace import Workspace
from spacy_bertentity.corpora.shards import list_shards, read_shard
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.exact import exactly
from spacy_bertentity.gold import WORLD
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.pipeline.assess import Selection, select_examples
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.ranking import QUERIES_AT_ONCE, Ranker
from spacy_bertentity.reranker.search import Search
from spacy_bertentity.search.index import SearchIndex, summary_of

_FEW, _MANY = 16_000, 500_000
_TIMED, _SCORED = 192, 600
_PASSAGE_WORDS = 40


def search(workspace: Workspace) -> Iterator[Figure]:
    nlp = spacy.load(workspace.both_components())
    reranker = nlp.get_pipe(RERANKER)
    few, many = (
        Ranker(reranker.model, _load(workspace, size, reranker.search), reranker.depth)
        for size in (_FEW, _MANY)
    )
    dev, test = (_mentions(workspace.worlds() / split, nlp) for split in ("dev", "test"))
    parts = list(minibatch(dev[:_TIMED], QUERIES_AT_ONCE))
    times = compare(workspace.rounds, parts, many=partial(_found, many), few=partial(_found, few))
    yield Figure("ms a mention", 1000 * times.seconds("many") / _TIMED, f"{_TIMED} mentions")
    yield times.ratio("time among 500,000 entities, over that among 16,000", "many", "few")
    for split, mentions in ("dev", dev), ("test", test):
        fast = 100 * np.mean(_found(many, mentions))
        with exactly():
            exact = 100 * np.mean(_found(many, mentions))
        basis = f"{fast:.1f} against {exact:.1f}, on {len(mentions)} mentions"
        yield Figure(f"recall@64 lost on {split}", exact - fast, basis)


def build(workspace: Workspace, output: Path, size: int) -> None:
    embed = spacy.load(workspace.both_components()).get_pipe(RERANKER).search.embed
    real = _wiki_entities(workspace)[:size]
    kb = KnowledgeBase.from_entities(real + _padding(workspace, size - len(real)))
    names = {summary_of(kb, row): kb.entities.text("name", row) for row in range(len(real), size)}
    known = {}

    def embed_once(texts: Sequence[str]) -> np.ndarray:
        texts = [names.get(text, text) for text in texts]
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return np.stack([known[text] for text in texts])

    kb.to_disk(output / "kb")
    SearchIndex.build(kb, embed_once).to_disk(output / "index")


def _load(workspace: Workspace, size: int, like: Search) -> Search:
    path = workspace.built(f"search-{size}", "search.build", size)
    kb, index = KnowledgeBase.from_disk(path / "kb"), SearchIndex.from_disk(path / "index")
    return replace(like, kb=kb, index=index)


def _mentions(split: Path, nlp: spacy.Language) -> list[spacy.tokens.Span]:
    examples = select_examples(split, nlp, Selection(_SCORED, listed=False))
    for example in examples:
        del example.reference.user_data[WORLD]
    return [span for example in examples for span in gold_spans(example.reference)]


def _found(ranker: Ranker, mentions: Sequence[spacy.tokens.Span]) -> list[bool]:
    """Whether each one's entity is among its 64 candidates."""
    found = []
    for part in minibatch(mentions, QUERIES_AT_ONCE):
        queries = [Query(Source(span.doc), span, []) for span in part]
        for query, pool in zip(queries, ranker.first_stage(queries, [[]] * len(part)), strict=True):
            found.append(query.span.kb_id_ in dict(ranker.shortlist(query, pool, None).candidates))
    return found


def _wiki_entities(workspace: Workspace) -> list[Entity]:
    kb = KnowledgeBase.from_disk(workspace.worlds() / "kb")
    first = next(read_shard(list_shards(workspace.worlds() / "dev")[0], Vocab())).user_data[WORLD]
    worlds = sorted(kb.worlds, key=lambda world: world != first)
    return [kb.entities[row] for world in worlds for row in kb.rows_of(world)]


def _padding(workspace: Workspace, count: int) -> list[Entity]:
    if not count:
        return []
    corpus = workspace.wikipedia()
    names = KnowledgeBase.from_disk(corpus / "kb").entities.table["name"].to_pylist()[:count]
    names += splices([name for name in names if " " in name], count - len(names))[0]
    pages = (
        doc.text for shard in list_shards(corpus / "train") for doc in read_shard(shard, Vocab())
    )
    passages = (
        " ".join(part) for text in pages for part in minibatch(text.split(), _PASSAGE_WORDS)
    )
    pairs = enumerate(zip(names, cycle(passages)))
    return [Entity(f"padding/{n}", name, f"{name} {passage}") for n, (name, passage) in pairs]
