import json
from functools import partial

import pytest
import spacy
import srsly
import torch
from safetensors.torch import load
from spacy.tokens import DocBin
from thinc.api import Config

from spacy_bertentity.linker.preparation import Preparer
from spacy_bertentity.reranker import learning
from spacy_bertentity.search import coverage
from spacy_bertentity.training.batches import Position
from spacy_bertentity.training.feeding import Step
from spacy_bertentity.training.loop import Trainer
from tests.helpers import LINKER, ROOT, make_examples, python, write_jsonl
from tests.interruptions import contents, interruptions

# Adam turns the rounding in a gradient that should be 0 into whole steps, unless eps is above it.
SMALL = {"corpora.dev.limit": 2, "training.optimizer.eps": 1e-4}


@pytest.fixture(params=["linker", "reranker"])
def command(request, encoder, demo_corpus):
    """A few steps over two or three epochs, with every layer learning."""
    settings = SMALL | {"paths.corpus": demo_corpus, "training.batcher.size": 6}
    settings |= {"training.optimizer.learn_rate.initial_rate": 1e-3}
    if request.param == "linker":
        config = ROOT / "configs/cpu.cfg"
        settings |= {f"components.{LINKER}.model.encoder.frozen_layers": 0}
        settings |= {"vars.vocab_size": 12, "corpora.train.keep.cap": 2}
    else:
        config = ROOT / "configs/reranker/cpu.cfg"
        settings |= {"components.mpr_reranker.model.frozen_layers": 0, "corpora.train.limit": 18}
        settings |= {"vars.search_encoder": encoder}
    options = [f"--{name}={value}" for name, value in settings.items()]
    return ["train", config, "--encoder", encoder, "--max-steps", 7, *options]


def weights(nlp):
    ((_, pipe),) = nlp.pipeline
    found = {"table": pipe.shim.head.table.rows.data} if pipe.name == LINKER else {}
    for number, shim in enumerate(shim for node in pipe.model.walk() for shim in node.shims):
        of_node = (
            shim.transformer.state_dict() if hasattr(shim, "transformer") else load(shim.to_bytes())
        )
        found |= {f"{number}.{name}": tensor for name, tensor in of_node.items()}
    return found


def assert_same_run(first, second, tolerance=1e-6):
    for name in ("model-best", "model-last"):
        one, other = (weights(spacy.load(folder / name)) for folder in (first, second))
        torch.testing.assert_close(one, other, atol=tolerance, rtol=0)


def test_ten_interruptions_lose_nothing(bertentity, command, indexed, tmp_path):
    def train(name, *options):
        return bertentity(*command, "--training.dropout=0.1", "-o", tmp_path / name, *options)

    train("whole")
    stopped, steps = partial(train, "stopped", "--checkpoint-minutes", 0), []
    latest = 200 if "reranker" in str(command[1]) else 150  # the files of about two saves
    for _ in interruptions(stopped, tmp_path / "stopped", latest):
        if (path := tmp_path / "stopped/model-last/checkpoint/progress.json").exists():
            steps.append(json.loads(path.read_text())["progress"]["steps"])
    assert steps == sorted(steps)
    assert len(set(steps)) > 2
    assert train("stopped") == 0
    assert_same_run(tmp_path / "whole", tmp_path / "stopped")
    assert not (tmp_path / "stopped/model-last/checkpoint").exists()
    assert not list((tmp_path / "stopped").glob("earlier*"))


def test_workers_prepare_the_same_batches_in_the_same_order(
    bertentity, command, tmp_path, monkeypatch
):
    command.append("--training.accumulate_gradient=2")
    monkeypatch.setattr(coverage, "_MOST_INDEXED", 12)  # as a large wiki's search has it
    monkeypatch.setattr(coverage, "_MOST_EMBEDDED", 4)
    assert bertentity(*command, "-o", tmp_path / "alone") == 0
    monkeypatch.delattr(Preparer, "__call__")  # so that only the workers can
    monkeypatch.delattr(learning, "wanted_rows")
    assert bertentity(*command, "-o", tmp_path / "fed", "--workers", 2) == 0
    assert_same_run(tmp_path / "alone", tmp_path / "fed", tolerance=0)


def test_a_batch_is_cut_into_nearly_equal_parts():
    parts = Step.of(Position(0, 0), ["word"] * 64, range(3)).parts
    assert [*map(len, parts.values())] == [21, 21, 22]
    assert Step.of(Position(0, 0), ["word"], range(0, 2, 2)).parts == {}


def test_two_ranks_end_alike_and_as_one_process_does(bertentity, command, tmp_path):
    precision = "model.encoder" if "reranker" not in str(command[1]) else "model"
    pipe = LINKER if precision == "model.encoder" else "mpr_reranker"
    command += [
        f"--components.{pipe}.{precision}.precision=float32",
        "--training.accumulate_gradient=2",
    ]
    (tmp_path / "rank.py").write_text(
        "from spacy_bertentity.cli import main\n"
        "from spacy_bertentity.training.loop import Trainer\n"
        "train = Trainer.train\n"
        "def train_and_keep(self, *arguments):\n"
        "    train(self, *arguments)\n"
        "    self.nlp.to_disk(f'rank-{self.ranks.rank}')\n"
        "Trainer.train = train_and_keep\n"
        "main()\n"
    )
    torchrun = "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"
    loopback = "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"
    python(
        *torchrun,
        *loopback,
        "rank.py",
        *command,
        "-o",
        "two",
        cwd=tmp_path,
        GLOO_SOCKET_IFNAME="lo",
    )
    first, second = (weights(spacy.load(tmp_path / f"rank-{rank}")) for rank in (0, 1))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert bertentity(*command, "-o", tmp_path / "one") == 0
    assert_same_run(tmp_path / "one", tmp_path / "two", tolerance=1e-4)


@pytest.fixture
def plain(bertentity, encoder, tmp_path):
    """Trains from spaCy's usual config: a listed corpus, sizes that grow, and a Thinc model too."""
    nlp = spacy.blank("en")
    # A linear one, as the NER's weights sometimes differ between runs from their first steps on.
    words = {"exclusive_classes": True, "ngram_size": 1, "no_output_layer": False, "length": 64}
    nlp.add_pipe("textcat", config={"model": {"@architectures": "spacy.TextCatBOW.v3", **words}})
    nlp.add_pipe(LINKER, config={"model": {"encoder": {"name": encoder}}})
    data = tmp_path / "data.spacy"
    docs = [example.reference for example in make_examples(nlp)]
    for doc in docs:
        doc.cats = {"Oslo": float("Oslo" in doc.text), "other": float("Oslo" not in doc.text)}
    DocBin(docs=docs).to_disk(data)
    training = {"max_steps": 5, "eval_frequency": 5, "optimizer": {"use_averages": True}}
    training["batcher"] = {"size": {"start": 12, "stop": 40, "compound": 1.2}}
    paths = {"train": str(data), "dev": str(data)}
    nlp.config.merge(Config({"training": training, "paths": paths})).to_disk(tmp_path / "mine.cfg")
    return lambda name, *more: bertentity(
        "train", tmp_path / "mine.cfg", "-o", tmp_path / name, *more
    )


def stop_at(step, train, monkeypatch):
    update = Trainer._update

    def interrupted(self, *arguments):
        if self.progress.steps == step:
            raise OSError("stopped")
        update(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_update", interrupted)
        assert "stopped" in train("run", "--checkpoint-minutes", 0)


def test_any_config_resumes_with_spacys_own_components(plain, tmp_path, monkeypatch, capsys):
    plain("whole")
    stop_at(4, plain, monkeypatch)
    assert plain("run") == 0
    assert "Going on from step 4" in capsys.readouterr().out
    for name in ("textcat/model", f"{LINKER}/table.safetensors"):
        whole, resumed = (tmp_path / run / "model-last" / name for run in ("whole", "run"))
        assert whole.read_bytes() == resumed.read_bytes()


def test_another_run_is_moved_aside_and_deleted_only_when_told(
    plain, tmp_path, monkeypatch, capsys
):
    stop_at(2, plain, monkeypatch)
    (tmp_path / "data.spacy").touch()
    assert plain("run") == 0
    assert "Going on" not in capsys.readouterr().out
    assert plain("run", "--training.max_steps", 1) == 0
    assert plain("run", "--training.max_steps", 2, "--overwrite") == 0
    kept = sorted((tmp_path / "run").glob("earlier-*"))
    assert [(folder / "finished.json").exists() for folder in kept] == [False, True]
    assert spacy.load(kept[1] / "model-best").config["training"]["max_steps"] == 5


def test_a_damaged_or_newer_checkpoint_is_named(plain, tmp_path, monkeypatch):
    stop_at(1, plain, monkeypatch)
    checkpoint = tmp_path / "run/model-last/checkpoint"
    (checkpoint / "optimizers.safetensors").write_bytes(b"half")
    assert f"{checkpoint} is damaged" in plain("run")
    srsly.write_json(checkpoint / "progress.json", {"format": 99})
    assert "format version 99" in plain("run")


def test_finetuning_keeps_the_pipeline_that_it_replaces(bertentity, gated, tmp_path):
    gated.to_disk(tmp_path / "nlp")
    before, spans = contents(tmp_path / "nlp"), [{"start": 0, "end": 4, "kb_id": "Oslo"}]
    gold = write_jsonl(tmp_path / "gold.jsonl", [{"text": "Oslo is wet.", "spans": spans}])
    options = "--annotations", gold, "--max-steps", 1, "-o", tmp_path / "nlp"
    assert bertentity("finetune", tmp_path / "nlp", *options) == 0
    assert contents(tmp_path / "nlp.earlier-1") == before != contents(tmp_path / "nlp")
