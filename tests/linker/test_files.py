import pickle
import shutil
from pathlib import Path

import pytest
import spacy
import srsly

from spacy_bertentity.errors import InputError
from tests.helpers import LINKER, SENTENCES, annotate, make_examples, make_nlp, results

TEXT = SENTENCES[0][0]


@pytest.fixture
def saved(gated, tmp_path):
    gated.to_disk(tmp_path / "pipeline")
    return tmp_path / "pipeline"


def test_bytes_pickle_and_source_keep_the_results(trained):
    from_bytes = spacy.util.load_model_from_config(trained.config).from_bytes(trained.to_bytes())
    sourced = spacy.blank("en")
    sourced.add_pipe(LINKER, source=from_bytes)
    for copy in (from_bytes, sourced, pickle.loads(pickle.dumps(trained))):
        assert results(copy(TEXT)) == results(trained(TEXT))


def test_loading_needs_neither_the_encoder_nor_the_corpus(encoder, demo_corpus, tmp_path):
    sources = tmp_path / "sources"
    nlp = make_nlp(str(shutil.copytree(encoder, sources / "encoder")))
    nlp.get_pipe(LINKER).initialize(
        list, kb=str(shutil.copytree(demo_corpus / "kb", sources / "kb"))
    )
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(sources)
    loaded = spacy.load(tmp_path / "pipeline")
    after, before = (
        results(pipeline(annotate(pipeline, TEXT, {"Jordan": ""}))) for pipeline in (loaded, nlp)
    )
    assert after == before != []


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mappings")
def test_the_table_and_aliases_are_memory_mapped(saved):
    nlp = spacy.load(saved)
    nlp(TEXT)
    mapped = Path("/proc/self/maps").read_text()
    for name in ("table.safetensors", "kb/aliases.arrow", "kb/entities.arrow"):
        assert str(saved / LINKER / name) in mapped


def test_training_leaves_the_loaded_files_alone_and_saving_over_them_is_safe(saved):
    untouched, learner = spacy.load(saved), spacy.load(saved)
    before = results(untouched(TEXT))
    learner.update(make_examples(learner), sgd=learner.resume_training())
    assert results(spacy.load(saved)(TEXT)) == before
    learner.to_disk(saved)
    assert results(spacy.load(saved)(TEXT)) == results(learner(TEXT)) != before
    assert results(untouched(TEXT)) == before


def test_every_saved_file_is_as_readable_as_the_config(saved):
    modes = {path.stat().st_mode for path in saved.rglob("*") if path.is_file()}
    assert modes == {(saved / "config.cfg").stat().st_mode}


def test_an_untrained_linker_saves_and_loads(encoder, tmp_path):
    make_nlp(encoder).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.initialize(lambda: make_examples(nlp))
    assert len(nlp.get_pipe(LINKER).kb.entities) == 8


@pytest.mark.parametrize("name", ["table.safetensors", "model", "kb/entities.arrow", "linker.json"])
def test_a_truncated_file_is_named(saved, name):
    path = saved / LINKER / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=name):
        spacy.load(saved)


def test_a_newer_format_or_another_head_is_refused(saved):
    with pytest.raises(InputError, match="another head"):
        spacy.load(saved, config={f"components.{LINKER}.model.head": "paper"})
    srsly.write_json(saved / LINKER / "linker.json", {"format": 99})
    with pytest.raises(InputError, match="format version 99"):
        spacy.load(saved)
