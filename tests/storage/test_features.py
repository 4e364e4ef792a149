"""Each test adds a feature as a later release would, by changing one table."""

import pytest
import spacy
import torch
from thinc.api import Adam

from spacy_bertentity.errors import InputError
from spacy_bertentity.linker import features as linker_features
from spacy_bertentity.linker import token_features
from spacy_bertentity.reranker import features as reranker_features
from spacy_bertentity.training.learners import Learners
from tests.helpers import SENTENCES, annotate, copy_of, make_examples
from tests.reranker.helpers import add_reranker

NEW = {
    "query": (linker_features.QUERY_FEATURES, lambda x: x.n_words),
    "pair": (linker_features.PAIR_FEATURES, linker_features.PairFeature(2.0, lambda x: x.entity)),
    "text": (
        reranker_features.TEXT_FEATURES,
        reranker_features.FirstStageFeature(2.0, lambda x: x.rows),
    ),
    "count": (
        reranker_features.COUNT_FEATURES,
        reranker_features.FirstStageFeature(2.0, lambda x: x.rows),
    ),
    "token": (token_features._SHAPES, str.istitle),
}


@pytest.fixture(scope="module")
def released(trained_with, encoder, tmp_path_factory):
    """A saved pipeline, with its answers and its optimisers' state."""
    nlp = add_reranker(copy_of(trained_with("gated")), encoder, pipe={"margin": 1.0})
    nlp.update(make_examples(nlp), sgd=(optimizer := Adam()))
    nlp.to_disk(folder := tmp_path_factory.mktemp("released"))
    return folder, scores(nlp), Learners(nlp, optimizer, []).state()


@pytest.fixture(params=NEW)
def add_feature(request, monkeypatch):
    """Puts a feature first in its table, and turns the others round."""
    table, feature = NEW[request.param]
    usual = dict(table)

    def fill(features):
        table.clear()
        table.update(features)
        monkeypatch.setattr(token_features, "_shapes", token_features._shape_cache())

    yield lambda: fill({"new": feature} | dict(reversed(usual.items()))), lambda: fill(usual)
    fill(usual)


def scores(nlp):
    docs = nlp.pipe(annotate(nlp, text, dict.fromkeys([*ids][:1], "")) for text, ids in SENTENCES)
    spans = [(number, span) for number, doc in enumerate(docs) for span in doc.spans["links"]]
    return {(n, s.start, kb_id): x for n, s in spans for kb_id, x in s._.link_candidates}


def test_a_model_without_a_feature_answers_as_before_and_goes_on_to_learn_it(
    released, add_feature, tmp_path
):
    (folder, answers, state), (add, take_away) = released, add_feature
    add()
    nlp = spacy.load(folder)
    assert scores(nlp) == pytest.approx(answers, abs=1e-5)
    learners = Learners(nlp, Adam(), [])
    learners.restore(state, steps=1)
    moments = {
        name: moment for name, moment in learners.state().items() if name.endswith("exp_avg")
    }
    assert any(moment.shape != state[name].shape for name, moment in moments.items())
    assert all(
        torch.allclose(moment.sum(), state[n].sum(), atol=1e-5) for n, moment in moments.items()
    )
    nlp.update(make_examples(nlp), sgd=learners.optimizer)
    nlp.to_disk(tmp_path)
    assert scores(spacy.load(tmp_path)) == pytest.approx(scores(nlp), abs=1e-6)
    take_away()
    with pytest.raises(InputError, match=r"feature '.*new.*', which this release"):
        spacy.load(tmp_path)
