"""The corpus and the half-finished runs that releases wrote. See make_fixtures.py."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy

from spacy_bertentity.reranker.features import TEXT_FEATURES, FirstStageFeature
from spacy_bertentity.storage.migrations.weights import FIRST_STAGE_TEXT
from tests.helpers import ROOT
from tests.release.answers import examples_of, make_doc
from tests.release.helpers import LAST, LONG_TAIL, assert_none, changed_answers, read_json


@pytest.fixture(autouse=True, params=[LAST, LONG_TAIL])
def in_a_copy(request, written_by, tmp_path, monkeypatch):
    """The runs name their inputs by relative paths, and know the encoder by its files' times."""
    monkeypatch.chdir(shutil.copytree(written_by(request.param), tmp_path / "release"))


@pytest.fixture
def as_the_release_linked(request, monkeypatch):
    """d9aae7e neither checked names nor widened them, so its scores are the networks' alone."""
    if request.node.callspec.params["in_a_copy"] == LAST:
        for module in ("linker.inference", "reranker.pipe", "reranker.cascade"):
            monkeypatch.setattr(
                f"spacy_bertentity.{module}.discount_lookalikes", lambda _, m, *a, **k: m
            )
        monkeypatch.setattr("spacy_bertentity.linker.inference.whole_names", lambda _, d: d)


@pytest.fixture
def with_the_releases_features(monkeypatch):
    """A resumed reranker also learns weights for its newer features, unless those are all 0."""
    blank = FirstStageFeature(0.0, lambda facts: np.zeros(len(facts.rows)))
    for name in TEXT_FEATURES.keys() - FIRST_STAGE_TEXT:
        monkeypatch.setitem(TEXT_FEATURES, name, blank)


@pytest.mark.usefixtures("as_the_release_linked", "with_the_releases_features")
@pytest.mark.parametrize("name", ["linker", "reranker"])
def test_a_stopped_run_goes_on_to_where_the_release_took_it(bertentity, name, capsys):
    stored, run = read_json(Path(f"{name}.json")), Path("runs", name)
    bertentity(*stored["command"], "--output", run)
    assert f"Going on from step {stored['step']}." in capsys.readouterr().out
    assert not list(run.glob("earlier*"))
    assert_none(changed_answers(spacy.load(run / "model-last"), stored["answers"]))


def test_the_readers_take_the_same_examples_from_the_corpus():
    assert examples_of("corpus") == read_json(Path("corpus.json"))


@pytest.mark.parametrize("in_a_copy", [LAST], indirect=True)  # test_spacy_calls.py has the other
def test_todays_presets_train_on_the_corpus(bertentity):
    options = "--paths.corpus", "corpus", "--encoder", "encoder", "--max-steps", 1
    options += "--training.batcher.size", 4
    bertentity("train", ROOT / "configs/cpu.cfg", *options, "-o", "first")
    options += "--search-encoder", "encoder"
    bertentity("train", ROOT / "configs/reranker/cpu.cfg", *options, "-o", "second")
    parts = "first/model-best", "--reranker", "second/model-best", "--corpus", "corpus"
    bertentity("assemble", *parts, "-o", "both")
    nlp = spacy.load("both")
    (ent,) = [ent for ent in nlp(make_doc(nlp, "to [Suvia]", True)).ents if ent._.link_given]
    assert (ent.kb_id_, ent._.link_url) == ("Suvia", "https://wiki.example.org/wiki/Suvia")
