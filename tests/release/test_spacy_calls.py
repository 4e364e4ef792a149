"""spaCy's own ways to train and inspect a pipeline, on new pipelines and on a release's."""

import gc
import shutil
import weakref
from contextlib import chdir

import pytest
import spacy
import srsly
import torch
from spacy.cli import app
from spacy.tokens import DocBin
from spacy.training import Example
from typer.testing import CliRunner

from spacy_bertentity import add_entities
from tests.helpers import LINKER, ROOT
from tests.release.helpers import LONG_TAIL
from tests.release.material import TERMS
from tests.reranker.helpers import RERANKER

STORED = ["runs/linker/model-last", "runs/reranker/model-last", "pipeline", "added"]
NEW = ["new/linker/model-best", "new/reranker/model-best", "new/assembled", "new/finetuned"]
CATALOGUES = ["flexible", "exact", "fitted", "new/fitted", "new/blank"]  # they name no corpus
ALL = [*STORED, *NEW, *CATALOGUES]


@pytest.fixture(scope="module")
def folder(written_by, bertentity, tmp_path_factory):
    """The release's files, and the pipelines that today's commands make of its corpus."""
    folder = shutil.copytree(written_by(LONG_TAIL), tmp_path_factory.mktemp("calls") / "release")
    with chdir(folder):
        options = "--paths.corpus", "corpus", "--encoder", "encoder", "--max-steps", 1
        options += "--training.batcher.size", 4
        frozen = "--components.bert_entity_linker.model.encoder.frozen_layers=0"
        bertentity("train", ROOT / "configs/cpu.cfg", *options, frozen, "-o", "new/linker")
        options += "--search-encoder", "encoder", "--components.mpr_reranker.model.frozen_layers=0"
        bertentity("train", ROOT / "configs/reranker/cpu.cfg", *options, "-o", "new/reranker")
        bertentity("assemble", NEW[0], "--reranker", NEW[1], "-o", "new/assembled")
        record = {"text": "In Suvia.", "spans": [{"start": 3, "end": 8, "kb_id": "Suvia"}]}
        srsly.write_jsonl("gold.jsonl", [record])
        options = "--annotations", "gold.jsonl", "--max-steps", 1
        bertentity("finetune", "new/assembled", *options, "-o", "new/finetuned")
        srsly.write_jsonl("terms.jsonl", TERMS[:4])
        options = "--encoder", "encoder", "--reranker-encoder", "encoder"
        bertentity("fit", "terms.jsonl", *options, "-o", "new/fitted")
        nlp = spacy.blank("en")
        nlp.add_pipe(LINKER, config={"model": {"encoder": {"name": "encoder"}}})
        nlp.add_pipe(
            RERANKER, config={"model": {"encoder": "encoder", "search_encoder": "encoder"}}
        )
        add_entities(nlp, TERMS)
        nlp.to_disk("new/blank")
    return folder


@pytest.fixture(autouse=True)
def in_the_folder(folder, monkeypatch):
    """The configs name their inputs by relative paths."""
    monkeypatch.chdir(folder)


def examples_for(nlp, count=4):
    """Each names one of the pipeline's first entities."""
    entities, examples = nlp.pipeline[0][1].kb.entities, []
    for day in range(count):
        entity = entities[day % 4]
        doc = nlp.make_doc(f"{entity.name} was seen on day {day}.")
        doc.ents = [doc.char_span(0, len(entity.name), "ENTITY", kb_id=entity.id)]
        examples.append(Example(nlp.make_doc(doc.text), doc))
    return examples


def spacy_debug(command, name, *options):
    arguments = ["debug", command, f"{name}/config.cfg", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


@pytest.mark.parametrize("name", ALL)
def test_update_learns_without_an_optimizer(name):
    nlp = spacy.load(name)
    examples = examples_for(nlp)
    nlp.update(examples)  # the first gives added entities their rows
    # Behind a matcher, a reranker has only close calls to learn from, and these names are clear.
    learners = [nlp.get_pipe(pipe) for pipe in ([LINKER] if name in CATALOGUES else nlp.pipe_names)]
    before = [pipe.model.to_bytes() for pipe in learners]
    assert list(nlp.update(examples)) == nlp.pipe_names
    assert all(pipe.model.to_bytes() != old for pipe, old in zip(learners, before, strict=True))
    assert nlp.resume_training().learn_rate > 0
    assert not any(nlp.analyze_pipes()["problems"].values())


@pytest.mark.parametrize(("name", "rate"), [("pipeline", 2e-3), ("new/assembled", 1e-4)])
def test_resumed_training_moves_the_encoder_at_the_runs_peak_rate(name, rate):
    nlp = spacy.load(name)
    config, optimizer = nlp.config.to_str(), nlp.resume_training()
    encoder = nlp.get_pipe(LINKER).model.get_ref("encoder").shims[0].transformer
    before = torch.nn.utils.parameters_to_vector(encoder.parameters()).clone()
    nlp.update(examples_for(nlp), sgd=optimizer)
    moved = torch.nn.utils.parameters_to_vector(encoder.parameters()) - before
    assert "total_steps = ${training.max_steps}" in config
    assert optimizer.learn_rate == rate
    assert moved.abs().max().item() == pytest.approx(rate, rel=0.2)  # as Adam's first step does
    assert nlp.config.to_str() == config


def test_a_loop_that_advances_the_schedule_gets_the_configs():
    optimizer = spacy.load("pipeline", config={"training.max_steps": 30}).create_optimizer()
    for _ in range(20):  # ten of warm-up, and half of the decay
        optimizer.step_schedules()
    assert optimizer.learn_rate == pytest.approx(2e-3 / 2)


def test_a_variable_is_filled_in_anywhere_in_the_optimizer():
    config = {"vars.decay": 0.125, "training.optimizer.L2": "${vars.decay}"}
    nlp = spacy.load("pipeline", config=config)
    assert nlp.resume_training().L2 == 0.125


def test_a_pipeline_is_freed_as_soon_as_it_is_dropped():
    nlp = spacy.load("pipeline")
    nlp.resume_training()
    gc.disable()
    try:
        dropped = weakref.ref(nlp)
        del nlp
        assert dropped() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("name", ALL)
def test_debug_config_and_debug_data(name, tmp_path):
    options = []
    if name in CATALOGUES:
        docs = [example.reference for example in examples_for(spacy.load(name), 8)]
        for split, part in ("train", docs[:4]), ("dev", docs[4:]):
            DocBin(docs=part).to_disk(tmp_path / f"{split}.spacy")
            options.append(f"--paths.{split}={tmp_path / split}.spacy")
    assert "Config is valid" in spacy_debug("config", name, *options)
    report = spacy_debug("data", name, *options)
    assert "Pipeline can be initialized with data" in report
    assert "3 checks passed" in report


@pytest.mark.parametrize("name", [LINKER, RERANKER])
def test_analyze_pipes_tells_what_each_pipe_does_alone(name):
    nlp = spacy.load("flexible", enable=name)
    doc = nlp.make_doc("We met @Åsa Lind-Berg today.")
    n_tokens, summary = len(doc), nlp.analyze_pipes()["summary"][name]
    (ent,) = nlp(doc).ents
    assert (ent.kb_id_, summary["requires"]) == ("Q-Å", [])
    assert len(doc) > n_tokens and summary["retokenizes"]
    assert (ent[0].ent_iob_, ent[0].ent_type_) == ("B", "PERSON")
    written = {"doc.ents", "doc.spans", "token.ent_kb_id", "token.ent_iob", "token.ent_type"}
    assert set(summary["assigns"]) == written
