"""The commands with `--gpu-id 0`, on a simulated GPU without CuPy or a network."""

import json

import pytest
import spacy
import torch
from safetensors.torch import load_file
from thinc.api import SGD, Adam, require_cpu
from transformers import BertForSequenceClassification

from spacy_bertentity import add_entities
from spacy_bertentity.papers.downstream.ensemble import build_ensemble
from spacy_bertentity.pipeline.devices import use_device
from spacy_bertentity.training.checkpoints import RunFolder
from spacy_bertentity.training.loop import Trainer
from tests.helpers import LINKER, ROOT, SENTENCES, links, make_examples, make_nlp, write_jsonl
from tests.reranker.helpers import RERANKER
from tests.simulated_gpu import offline_gpu


class Stopped(Exception):
    pass


@pytest.fixture
def gpu():
    with offline_gpu() as simulated:
        yield simulated


@pytest.fixture
def on_gpu(gpu, bertentity):
    """Runs a command, which has to choose the GPU by itself and then use it."""

    def run(*arguments):
        require_cpu()
        gpu.waits.clear()
        assert bertentity(*arguments, "--gpu-id", 0) == 0
        assert gpu.waits

    return run


def devices(nlp):
    shims = [shim for _, pipe in nlp.pipeline for node in pipe.model.walk() for shim in node.shims]
    parts = [part for shim in shims for part in vars(shim).values()]
    modules = [part for part in parts if isinstance(part, torch.nn.Module)]
    return {str(weights.device) for module in modules for weights in module.parameters()}


def assert_links_on_both_devices(folder, text, name, kb_id):
    use_device(0)
    nlp = spacy.load(folder)
    assert devices(nlp) == {"cuda:0"}
    assert links(nlp(text))[name] == kb_id
    require_cpu()
    nlp = spacy.load(folder)
    assert devices(nlp) == {"cpu"}
    assert links(nlp(text))[name] == kb_id


def test_the_simulation_is_as_strict_as_a_gpu(gpu):
    host = torch.ones(3)
    moved = host.to("cuda")
    assert [str(tensor.device) for tensor in (host, moved[1:] * 2)] == ["cpu", "cuda:0"]
    with pytest.raises(RuntimeError, match="one device"):
        moved + host
    with pytest.raises(RuntimeError, match="one device"):
        host[moved.long()]
    with pytest.raises(TypeError, match="numpy"):
        moved.numpy()
    assert moved[moved > 0].sum().item() == moved.cpu().numpy().sum() == 3
    assert gpu.waits == {"to": 2, "__getitem__": 1, "item": 1}


def test_both_gpu_presets_train_resume_and_link(
    on_gpu, encoder, demo_corpus, tmp_path, monkeypatch, capsys
):
    save = RunFolder.save

    def save_and_stop(self, trainer, is_best):
        save(self, trainer, is_best)
        assert devices(trainer.nlp) == {"cuda:0"}
        if trainer.progress.steps == 1:
            raise Stopped

    monkeypatch.setattr(RunFolder, "save", save_and_stop)
    common = "--encoder", encoder, "--paths.corpus", demo_corpus, "--corpora.dev.limit", 2
    common += "--max-steps", 2, "--checkpoint-minutes", 0, "--workers", 0
    for name, preset, *options in (
        ("linker", "gpu.cfg"),
        ("reranker", "reranker/gpu.cfg", "--search-encoder", encoder),
    ):
        command = "train", ROOT / "configs" / preset, "-o", tmp_path / name, *common, *options
        with pytest.raises(Stopped):
            on_gpu(*command)
        on_gpu(*command)
        assert "Going on from step 1" in capsys.readouterr().out
    parts = tmp_path / "linker/model-last", "--reranker", tmp_path / "reranker/model-last"
    on_gpu("assemble", *parts, "-o", tmp_path / "both")
    record = {"text": "Ancient Rome fell.", "spans": [{"start": 0, "end": 12}]}
    texts = write_jsonl(tmp_path / "texts.jsonl", [record])
    on_gpu("link", tmp_path / "both", texts, "--given", "-o", tmp_path / "linked.jsonl")
    (ent,) = json.loads((tmp_path / "linked.jsonl").read_text())["ents"]
    assert ent["kb_id"] == "Ancient_Rome"


def test_the_rerankers_preset_waits_seldom_when_workers_feed_it(
    gpu, bertentity, encoder, demo_corpus, tmp_path, monkeypatch
):
    counts, searched, update = [], [], Trainer._update

    def counted(self, step, dropout):
        searched.extend(part.result for part in step.parts.values())
        gpu.waits.clear()  # of evaluating and saving, which follow each step of so short a run
        update(self, step, dropout)
        counts.append(gpu.waits.total() + 2)  # its mentions were embedded ahead of it

    monkeypatch.setattr(Trainer, "_update", counted)
    options = "--encoder", encoder, "--search-encoder", encoder, "--paths.corpus", demo_corpus
    options += "--corpora.dev.limit", 2, "--max-steps", 3, "--workers", 1, "--gpu-id", 0
    assert bertentity("train", ROOT / "configs/reranker/gpu.cfg", "-o", tmp_path, *options) == 0
    assert all(searched)
    assert 2 < max(counts) <= 10, counts


def test_fit_and_finetune(on_gpu, encoder, tmp_path):
    faults = ["cyst", "ulcer", "polyp", "lesion", "tumor", "edema", "hernia", "fistula"]
    entities = [
        {"id": f"{part} {fault}", "name": f"{part} {fault}", "aliases": [f"{adjective} {fault}"]}
        | {"description": f"A {fault} that is found in the {part}."}
        for part, adjective in (("kidney", "renal"), ("liver", "hepatic"), ("skin", "dermal"))
        for fault in faults
    ]
    kb = write_jsonl(tmp_path / "kb.jsonl", entities)
    models = "--encoder", encoder, "--reranker-encoder", encoder
    on_gpu("fit", kb, "-o", tmp_path / "fitted", *models)
    spans = [{"start": 2, "end": 12, "kb_id": "kidney cyst"}]
    records = [{"text": f"A renal cyst and no {fault}.", "spans": spans} for fault in faults]
    annotations = "--annotations", write_jsonl(tmp_path / "notes.jsonl", records)
    options = "--max-steps", 2, "--train-encoders", "-o", tmp_path / "tuned"
    on_gpu("finetune", tmp_path / "fitted", *annotations, *options)
    assert spacy.load(tmp_path / "tuned").pipe_names == [LINKER, RERANKER]
    assert_links_on_both_devices(tmp_path / "tuned", "A renal cyst", "renal cyst", "kidney cyst")


def test_pretrain(on_gpu, encoder, demo_corpus, tmp_path):
    options = "--encoder", encoder, "--steps", 2, "--batch-size", 2, "--length", 32
    on_gpu("pretrain", demo_corpus, "-o", tmp_path, *options)
    name = "encoder.layer.0.output.dense.weight"
    before, after = (load_file(f"{folder}/model.safetensors") for folder in (encoder, tmp_path))
    assert not after[f"bert.{name}"].equal(before[name])


def test_an_ensemble_trains(gpu, encoder):
    model, tokenizer = build_ensemble(BertForSequenceClassification, [encoder] * 2, 16, 2)
    model.to("cuda").train()
    inputs = tokenizer(["Oslo is cold."], return_tensors="pt").to("cuda")
    model(**inputs, labels=torch.tensor([1], device="cuda")).loss.backward()
    assert all(member.pooler.dense.weight.grad.any() for member in model.bert.members)


@pytest.mark.parametrize("optimizer", [Adam, SGD])
def test_a_linker_learns_what_it_learns_on_a_cpu(gpu, encoder, head, optimizer, indexed, tmp_path):
    losses = []
    for gpu_id in (-1, 0):
        use_device(gpu_id)
        nlp, sgd = make_nlp(encoder, head=head), optimizer(3e-3)
        examples = make_examples(nlp, [("", {}), *SENTENCES])
        nlp.initialize(lambda examples=examples: examples)
        losses.append([nlp.update(examples, sgd=sgd)[LINKER] for _ in range(4)])
    assert devices(nlp) == {"cuda:0"}
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)
    nlp.to_disk(tmp_path)
    assert ("codes" in load_file(tmp_path / LINKER / "table.safetensors")) == (head == "gated")


def test_a_linker_stays_on_its_device_when_another_is_chosen(gpu, encoder):
    use_device(0)
    nlp = make_nlp(encoder)
    examples = make_examples(nlp)
    nlp.initialize(lambda: examples)
    require_cpu()
    add_entities(nlp, [{"id": "Q1", "name": "Blue Kettle"}])
    nlp.update(examples, sgd=Adam(1e-4))
    assert nlp.get_pipe(LINKER).shim.head.table.rows.is_cuda
    assert links(nlp("We sell the Blue Kettle."))["Blue Kettle"] == "Q1"
