"""How often the host waits for a simulated GPU while a reranker learns or links."""

import pytest
from thinc.api import Adam

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.pipeline.devices import use_device
from spacy_bertentity.search import coverage
from tests.helpers import SENTENCES, make_examples
from tests.reranker.helpers import ENTITIES, RERANKER, fit, given, make_reranker

# So small a budget that a step has many passes of the encoder, and many backward passes.
SMALL_PASSES = {"piece_budget": 128, "m": 4, "n": 6, "pipe": {"least_read_score": 0.0}}
NAMESAKES = {"0:6": ["Jordan", "Michael_Jordan"]}


@pytest.fixture
def nlp(gpu, encoder, monkeypatch):
    """As on a large wiki, some candidates are embedded only once they are found."""
    monkeypatch.setattr(coverage, "_MOST_INDEXED", 1)
    monkeypatch.setattr(coverage, "_MOST_EMBEDDED", 1)
    nlp = make_reranker(encoder, None, **SMALL_PASSES)
    nlp.get_pipe(RERANKER).set_kb(KnowledgeBase.from_entities(ENTITIES, n_named=len(ENTITIES)))
    assert nlp.get_pipe(RERANKER).search.index.coverage
    return nlp


@pytest.mark.parametrize("n_mentions", [2, 70])
def test_a_training_step_waits_at_most_ten_times(gpu, nlp, n_mentions):
    optimizer = Adam(1e-3)
    examples = make_examples(nlp, [("Jordan left.", {"Jordan": "Michael_Jordan"})] * n_mentions)
    for _ in range(2):
        gpu.waits.clear()
        assert nlp.update(examples, sgd=optimizer)[RERANKER] > 0
        assert 0 < gpu.waits.total() <= 10, gpu.waits


@pytest.mark.parametrize(("n_docs", "cascade"), [(2, False), (300, True)])
def test_reranking_a_batch_waits_at_most_twenty_times(gpu, nlp, n_docs, cascade, monkeypatch):
    docs = [
        given(nlp, f"Jordan left in {year}.", "Jordan", candidates=NAMESAKES)
        for year in range(n_docs)
    ]
    nlp.get_pipe(RERANKER).cascade = cascade
    for reach in ("_FIRST_REACH", "_FURTHER_REACH"):  # so that the cascade has both its stages
        monkeypatch.setattr(f"spacy_bertentity.reranker.cascade.{reach}", 1e6)
    gpu.waits.clear()
    docs = [*nlp.pipe(docs, batch_size=n_docs)]
    assert 0 < gpu.waits.total() <= 20, gpu.waits
    assert docs[-1].ents[0]._.link_candidates != docs[-1].ents[0]._.link_first_stage


def test_a_reranker_learns_what_it_learns_on_a_cpu(gpu, encoder):
    losses = []
    for gpu_id in (-1, 0):
        use_device(gpu_id)
        nlp = make_reranker(encoder, **SMALL_PASSES)
        losses.append(fit(nlp, make_examples(nlp, SENTENCES), 3))
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)
