import pickle
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import spacy

from spacy_bertentity.exact import exactly
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.kb.changes import Entry, with_entries
from spacy_bertentity.kb.keys import keys_of
from spacy_bertentity.reranker import cosines
from spacy_bertentity.reranker.features import COUNT_FEATURES, TEXT_FEATURES
from spacy_bertentity.reranker.model import RerankerModules
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.search import Search
from spacy_bertentity.search import coverage
from spacy_bertentity.search.bm25 import Postings, unindexed_scores
from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.search.titles import Titles
from tests.helpers import unit_vectors
from tests.reranker.helpers import RERANKER, example, fit, given, make_reranker

FEATURES = [*TEXT_FEATURES, *COUNT_FEATURES]
WORDS = [a + b for a in ("ka", "lo", "mi", "nu", "pe") for b in ("ran", "vet", "dol", "zik")]
RARE = Entity("rare", "Quill Ford (town)", "Quill Ford is a town of karan and lovet.")
N_INDEXED, N_EMBEDDED = 60, 20


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(coverage, "_MOST_INDEXED", N_INDEXED)
    monkeypatch.setattr(coverage, "_MOST_EMBEDDED", N_EMBEDDED)


def wiki(size=90):
    random, entities = Random(0), []
    for row in range(size):
        name = " ".join(random.sample(WORDS, 2)).title()
        text = " ".join(random.choices(WORDS, k=random.randrange(25)))
        entities.append(Entity(str(row), f"{name} ({row})", f"{name} {text}", links=size - row))
    return KnowledgeBase.from_entities([*entities, RARE], n_named=size + 1)


class Embedder:
    def __init__(self):
        self.texts = []

    def __call__(self, texts):
        self.texts += texts
        words = [keys_of(text.lower().split()).tolist() for text in texts]
        sums = np.array([sum(unit_vectors(1, key)[0] for key in keys) for keys in words])
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)


def features(search, name, wanted=()):
    doc = spacy.blank("en").make_doc(f"{name} lies by karan lovet near midol")
    query = Query(Source(doc), doc[: len(name.split())], [])
    ((rows, values),) = search.pools([query], [list(wanted)])
    return {
        row: dict(zip(FEATURES, features, strict=True))
        for row, features in zip(rows.tolist(), values.tolist(), strict=True)
    }


def best(nlp, name):
    return nlp(given(nlp, f"We saw {name} then.", name)).ents[0]._.link_candidates


def test_indexing_embeds_the_same_texts_however_large_the_wiki():
    small, large = Embedder(), Embedder()
    SearchIndex.build(wiki(90), small)
    index = SearchIndex.build(wiki(400), large)
    assert small.texts == large.texts
    assert len(large.texts) == 3 * N_EMBEDDED
    assert (len(index.traits.table), index.n_entities) == (N_INDEXED, 401)


@pytest.mark.parametrize("kb", [wiki(N_INDEXED - 1), replace(wiki(), n_named=0)])
def test_a_small_wiki_and_any_other_kb_are_indexed_whole(kb):
    index = SearchIndex.build(kb, Embedder())
    assert index.coverage is None
    assert len(index.summary_vectors.table) == len(kb.entities)


def test_titles_are_those_of_the_kb_in_any_order():
    kb, rows = wiki(), [90, 3, 41]
    expected = [kb.names()[row] for row in rows]
    assert Titles(kb).names(rows) == Titles(kb).excerpt(np.array(rows)).names() == expected


def test_terms_are_scored_outside_an_index_as_inside_it():
    random = np.random.default_rng(0)
    entities = [random.integers(30, size=n).astype(np.uint64) for n in random.integers(40, size=50)]
    postings, among = Postings.build(entities), range(50)
    for size in (0, 1, 9):
        query = random.integers(35, size=size).astype(np.uint64)
        outside = unindexed_scores(
            postings.shares(query, among), [*map(postings.weighted_terms, entities)]
        )
        assert outside == pytest.approx(postings.scores(query, among), abs=1e-6)


def test_features_on_demand_are_a_whole_indexs(monkeypatch):
    monkeypatch.setattr(coverage, "_MOST_INDEXED", 400)
    kb = wiki(400)
    with exactly():
        partial = features(Search(kb, None, Embedder()), "Quill Ford", range(401))
        whole = features(Search(replace(kb, n_named=0), None, Embedder()), "Quill Ford", range(401))
    for row in (5, 300, 400):
        assert partial[row] == pytest.approx(whole[row], abs=0.01)
    assert partial[400]["name_vector"] == pytest.approx(1, abs=0.01)


def test_a_mention_embeds_few_entities_once_and_estimates_the_others():
    kb, embed = wiki(), Embedder()
    search, name = Search(kb, None, embed).indexed(), kb.names()[80][1]
    embed.texts.clear()
    first = features(search, name, range(91))
    assert 1 < len(embed.texts) <= 1 + 3 * cosines._CONTENDERS
    embed.texts.clear()
    assert features(search, name, range(91)) == first
    assert embed.texts == [name]
    with exactly():
        true = features(search, name, range(91))
    assert first[80] == pytest.approx(true[80], abs=1e-3)
    guessed, real = ([x[row]["name_vector"] for row in range(20, 91)] for x in (first, true))
    assert np.corrcoef(guessed, real)[0, 1] > 0.6


def test_an_index_of_names_reads_no_description_on_demand(encoder):
    reranker = make_reranker(encoder, None).get_pipe(RERANKER)
    reranker.serve(wiki(), index_descriptions=False)
    found = features(reranker.search, "Quill Ford")[90]
    assert found["name"] > found["text"] == found["length"] == 0


def test_an_edit_indexes_what_it_writes_in_any_order():
    search = Search(wiki(), None, Embedder()).indexed()
    for kb_id, name in ("new", "Zebra Hall"), ("rare", RARE.name), ("30", search.kb.names()[30][0]):
        entry = Entry(Entity(kb_id, name, f"Known as {kb_id}ish."))
        search = search.edited(with_entries(search.kb, [entry]))
    search = Search(search.kb, SearchIndex.from_dict(search.index.to_dict()), search.embed)
    for row, word in (91, "newish"), (90, "rareish"), (30, "30ish"):
        assert features(search, word)[row]["text_of_best"] == 1
    assert search.index.coverage.have_vectors([91, 90, 30, 31]).tolist() == [1, 1, 1, 0]


def test_the_long_tail_is_learnt_linked_saved_and_removed(encoder, tmp_path):
    nlp = make_reranker(encoder, None, pipe={"n_read": 2})
    reranker = nlp.get_pipe(RERANKER)
    reranker.set_kb(wiki())
    assert np.isfinite(fit(nlp, [example(nlp, "To Quill Ford.", {"Quill Ford": "rare"})], 1)).all()
    expected = best(nlp, "Quill Ford")
    assert expected[0][0] == "rare"
    nlp.to_disk(tmp_path)
    copy = make_reranker(encoder, None, pipe={"n_read": 2}).from_bytes(nlp.to_bytes())
    for other in (spacy.load(tmp_path), copy):
        assert dict(best(other, "Quill Ford")) == pytest.approx(dict(expected), abs=1e-4)
    assert pickle.dumps(reranker.search._lookup)  # as `n_process` does where it cannot fork
    reranker.remove_ids(["rare", "0"])
    assert not {"rare", "0", ""} & dict(best(nlp, "Quill Ford")).keys()


@pytest.mark.parametrize(
    ("name", "kb_id", "is_taught"),
    [("Quill Ford", "rare", True), ("there", "rare", False), ("there", "59", True)],
)
def test_training_adds_no_answer_that_a_search_cannot_find(encoder, name, kb_id, is_taught):
    nlp = make_reranker(encoder, None, nil_rate=0)
    reranker = nlp.get_pipe(RERANKER)
    reranker.set_kb(wiki())
    nlp.update([example(nlp, f"Go {name}.", {name: kb_id})], sgd=False)
    weights = RerankerModules.of(reranker.model).network.first_stage.weights
    assert (weights.grad is not None) == is_taught
