import numpy as np
import pytest
import spacy

from spacy_bertentity.storage.migrations.components import REMOVED_SETTINGS
from tests.helpers import LINKER, catalogue, make_nlp
from tests.reranker.helpers import RERANKER

SHARED = {
    "threshold": 0.95,
    "nil_threshold": 0.5,
    "n_candidates": 3,
    "spans_key": "mine",
    "exact": True,
    "labels_discard": ["ORG"],
    "overwrite": False,
    "output_key": "ours",
    "detect": False,
    "allowed_ids": ["A"],
    "allowed_types": ["ORG"],
    "always_link": ["A"],
    "never_link": ["Acme"],
}
CHANGES = {
    LINKER: SHARED | {"find_concepts": True},
    RERANKER: SHARED
    | {"margin": 0.2, "n_read": 2, "least_read_score": 0.1}
    | {"cascade": False, "least_linker_score": 0.1},
}


@pytest.fixture
def changed(encoder):
    nlp = catalogue(encoder, {"A": "Acme"})
    for name, settings in CHANGES.items():
        for setting, value in settings.items():
            setattr(nlp.get_pipe(name), setting, value)
    return nlp


def settings(nlp):
    return {name: pipe.settings for name, pipe in nlp.pipeline}


def test_every_setting_of_the_config_is_saved(changed):
    for name, config in changed.config["components"].items():
        assert (
            config.keys() - {"factory", "model", "scorer", *REMOVED_SETTINGS}
            == CHANGES[name].keys()
        )


def test_changed_settings_survive_every_way_of_saving(changed, tmp_path):
    changed.to_disk(tmp_path / "first")
    loaded = spacy.load(tmp_path / "first")
    loaded.to_disk(tmp_path / "second")
    from_bytes = spacy.util.load_model_from_config(changed.config).from_bytes(changed.to_bytes())
    one_by_one, sourced = spacy.util.load_model_from_config(changed.config), spacy.blank("en")
    for name, pipe in changed.pipeline:
        pipe.to_disk(tmp_path / name)
        one_by_one.get_pipe(name).from_disk(tmp_path / name)
        sourced.add_pipe(name, source=changed)
    sourced.to_disk(tmp_path / "sourced")
    again = [spacy.load(tmp_path / name) for name in ("second", "sourced")]
    for nlp in (loaded, from_bytes, one_by_one, *again):
        assert settings(nlp) == CHANGES


def test_a_config_given_on_loading_has_the_last_word(changed, encoder, tmp_path):
    changed.to_disk(tmp_path)
    overrides = {f"components.{LINKER}.detect": True, f"components.{LINKER}.threshold": 0.2}
    linker = spacy.load(tmp_path, config=overrides).get_pipe(LINKER)
    assert (linker.detect, linker.threshold, linker.exact) == (True, 0.2, True)
    linker = make_nlp(encoder, pipe={"threshold": 0.2}).get_pipe(LINKER)
    linker.from_bytes(changed.get_pipe(LINKER).to_bytes())
    assert (linker.detect, linker.threshold) == (False, 0.2)


def test_numpy_numbers_sets_and_changes_in_place_are_saved(encoder, tmp_path):
    nlp = catalogue(encoder, {"A": "Acme"}, labels_discard=[])
    linker, reranker = nlp.get_pipe(LINKER), nlp.get_pipe(RERANKER)
    linker.threshold, linker.labels_discard = np.float32(0.5), {"LOC"}
    reranker.labels_discard.append("ORG")
    nlp.to_disk(tmp_path)
    saved = settings(spacy.load(tmp_path))
    assert (saved[LINKER]["threshold"], saved[LINKER]["labels_discard"]) == (0.5, ["LOC"])
    assert saved[RERANKER]["labels_discard"] == ["ORG"]


def test_a_setting_that_is_set_back_is_saved(encoder, tmp_path):
    (nlp := catalogue(encoder, {"A": "Acme"}, reranker=False)).to_disk(tmp_path)
    for threshold in (0.95, None):
        nlp.get_pipe(LINKER).threshold = threshold
        nlp.get_pipe(LINKER).to_disk(tmp_path / LINKER)
        assert spacy.load(tmp_path).get_pipe(LINKER).threshold == threshold
