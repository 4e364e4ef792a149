"""The search among 16,000 and 500,000 entities: `python -m benchmarks.speed DATA --only search`.

All are in one world. They are those of the six wikis, the dev one's first. Then come the wide
wiki's that have a lead, the most linked first, with that as their description. Encoding them takes
hours on one thread. Recall is of 600 mentions a split, beside the exhaustive search's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import spacy
from spacy.util import minibatch
from spacy.vocab import Vocab

from benchmarks.speed.reranker import RERANKER
from benchmarks.speed.timing import Figure, compare
from benchmarks.speed.workspace import Workspace
from spacy_bertentity.corpora.shards import list_shards, read_shard
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.exact import exactly
from spacy_bertentity.gold import WORLD
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.pipeline.assess import EvaluationSample, select_examples
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.ranking import QUERIES_AT_ONCE, Ranker
from spacy_bertentity.reranker.search import Search
from spacy_bertentity.search.index import SearchIndex

_FEW, _MANY = 16_000, 500_000
_TIMED, _SCORED = 192, 600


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
    entities = _wiki_entities(workspace)[:size]
    if len(entities) < size:
        entities += _wide_entities(workspace, size - len(entities))
    kb = KnowledgeBase.from_entities(entities)
    kb.to_disk(output / "kb")
    SearchIndex.build(kb, embed).to_disk(output / "index")


def _load(workspace: Workspace, size: int, like: Search) -> Search:
    path = workspace.built(f"wide-search-{size}", "search.build", size)
    kb, index = KnowledgeBase.from_disk(path / "kb"), SearchIndex.from_disk(path / "index")
    return replace(like, kb=kb, index=index)


def _mentions(split: Path, nlp: spacy.Language) -> list[spacy.tokens.Span]:
    examples = select_examples(split, nlp, EvaluationSample(_SCORED, listed=False))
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


def _wide_entities(workspace: Workspace, count: int) -> list[Entity]:
    """Without their link counts, as the six wikis' entities have none."""
    table = KnowledgeBase.from_disk(workspace.wide_wiki() / "kb").entities.table
    described = table.select(["id", "name", "description"]).filter(pc.field("description") != "")
    if len(described) < count:
        raise ValueError(f"The wide wiki describes {len(described):,} entities, not {count:,}.")
    rows = described.slice(0, count).to_pylist()
    return [Entity(f"wikipedia/{row['id']}", row["name"], row["description"]) for row in rows]
