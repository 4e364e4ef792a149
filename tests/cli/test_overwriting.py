"""No command destroys what it reads, and none refuses what is harmless."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import spacy
from transformers import AutoModel

from spacy_bertentity import add_entities, get_kb, save_pipeline
from spacy_bertentity.corpora.shards import HELD_OUT, MANIFEST, SPLITS
from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.guards import CORPUS_ENTRIES, refuse_overwriting, saved_entries
from tests.helpers import DEMO_WIKI, LINKER, ROOT, write_jsonl

GOLD = {"text": "Oslo is cold.", "spans": [{"start": 0, "end": 4, "kb_id": "Oslo"}]}


@pytest.fixture(autouse=True)
def folder(saved, tmp_path, monkeypatch):
    """The working folder, with a pipeline `nlp` and the annotations `gold.jsonl`."""
    shutil.copytree(saved, tmp_path / "nlp")
    write_jsonl(tmp_path / "gold.jsonl", [GOLD])
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def refused(bertentity, tmp_path, monkeypatch):
    """Checks that a command is refused before it loads a pipeline or changes a file."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(*arguments, message="would overwrite"):
        before = contents()
        with monkeypatch.context() as patch:
            patch.setattr(spacy, "load", None)
            assert message in str(bertentity(*arguments))
        assert contents() == before

    return run


def spellings(name):
    Path("soft").symlink_to(name)
    Path("hard").hardlink_to(name)
    Path("here").symlink_to(".")
    return [name, Path(name).absolute(), f"new/../{name}", f"here/{name}", "soft", "hard"]


@pytest.mark.parametrize("name", ["gold.jsonl", "nlp/meta.json", f"nlp/{LINKER}/table.safetensors"])
def test_no_result_replaces_an_input_under_any_name(refused, name):
    write_jsonl(Path("other.jsonl"), [GOLD])
    for output in spellings(name):
        for option in ("-o", "--report"):
            refused("evaluate", "nlp", "gold.jsonl", option, output)
        for kind in ("table", "html") if name == "gold.jsonl" else ("table", "jsonl"):
            refused("link", "nlp", "other.jsonl", "gold.jsonl", "-o", output, "-f", kind)


def test_the_report_does_not_replace_the_scores(refused):
    refused("evaluate", "nlp", "gold.jsonl", "-o", "out", "--report", "new/../out")
    Path("out").touch()
    for report in spellings("out"):
        refused("evaluate", "nlp", "gold.jsonl", "-o", "out", "--report", report)


def test_results_may_lie_beside_the_files_that_are_read(bertentity, refused):
    for _ in range(2):
        assert bertentity("convert", "annotations", "gold.jsonl", "-o", "data/a.spacy") == 0
        outputs = "-o", "nlp/scores.json", "--report", "data/report.html"
        assert bertentity("evaluate", "nlp", "data", *outputs) == 0
    assert bertentity("evaluate", "nlp", "data", "-o", os.devnull, "--report", os.devnull) == 0
    refused("evaluate", "nlp", "data", "-o", "data/a.spacy")
    for source in ("data", "data/a.spacy"):
        refused("convert", "annotations", source, "-o", "data/a.spacy")


def test_redirected_streams_count_as_their_files(bertentity, refused, monkeypatch):
    with Path("gold.jsonl").open("a") as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        refused("link", "nlp", "gold.jsonl", message="Stdout goes to the input")
    with Path("gold.jsonl").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        refused("link", "nlp", "-o", "gold.jsonl", "-f", "table")
        with monkeypatch.context() as patch:
            patch.setattr("spacy_bertentity.readers.texts.MAX_RECORD_BYTES", 10)
            assert "longer than 10 characters" in bertentity("link", "nlp", "-o", "gold.jsonl")
        stdin.seek(0)
        assert bertentity("link", "nlp", "-o", "gold.jsonl") == 0
    assert json.loads(Path("gold.jsonl").read_text()).keys() == {*GOLD, "ents"}


def test_a_corpus_may_share_a_folder_with_its_source_but_not_replace_it(bertentity, refused):
    Path("wiki").mkdir()
    shutil.copy(DEMO_WIKI, "wiki/dump.xml")
    for source in ("wiki", "wiki/dump.xml"):
        assert bertentity("convert", "wiki", source, "-o", "wiki") == 0
    shutil.copy(DEMO_WIKI, "wiki/train/dump.xml")
    refused("convert", "wiki", "wiki/train/dump.xml", "-o", "wiki")
    shutil.copytree(ROOT / "assets/demo-zeshel", "wiki/test/zeshel")
    refused("convert", "zeshel", "wiki/test/zeshel", "-o", "wiki")
    refused("evaluate", "nlp", "wiki/dev", "-o", "wiki/corpus.json")
    refused("study", "compare", "cpu", "--corpus", "wiki", "-o", "wiki", "--name", "corpus")
    assert set(CORPUS_ENTRIES) == {MANIFEST, "kb", *SPLITS, *HELD_OUT}


def test_no_encoder_is_written_over_its_source(bertentity, refused, encoder, demo_corpus):
    shutil.copytree(encoder, "encoder")
    pretrain = "pretrain", demo_corpus, "--encoder", "encoder", "--steps", 1, "--length", 16
    refused(*pretrain, "-o", "encoder")
    for output in ("nlp", f"nlp/{LINKER}"):
        refused("export", "nlp", "-o", output, message="has other files")
    for _ in range(2):
        assert bertentity(*pretrain, "-o", "encoder/adapted") == 0
        assert bertentity("export", "nlp", "-o", "nlp/exported") == 0


def test_a_command_replaces_only_a_model_that_it_wrote(bertentity, refused, encoder, demo_corpus):
    shutil.copytree(encoder, "mine")
    assert bertentity("export", "nlp", "-o", "exported") == 0
    pretrain = "pretrain", demo_corpus, "--steps", 1, "--length", 16
    assert bertentity(*pretrain, "--encoder", "exported", "-o", "adapted") == 0
    AutoModel.from_pretrained("adapted").save_pretrained("derived")
    for output in ("mine", "new/../mine", "derived", "exported"):
        refused(*pretrain, "--encoder", encoder, "-o", output, message="no part of an earlier save")
    for output in ("mine", "derived", "adapted"):
        refused("export", "nlp", "-o", output, message="has other files")


def test_training_does_not_delete_what_it_starts_from(refused):
    shutil.copytree("nlp", "run/model-last")
    options = "-o", "run", "--overwrite"
    refused("train", "run/model-last/config.cfg", *options)
    refused("train", ROOT / "configs/aida/setting-1.cfg", *options, "--paths.start=run/model-last")
    refused("train", ROOT / "configs/cpu.cfg", *options, "--encoder", f"run/model-last/{LINKER}")


def test_a_folder_is_replaced_whole_unless_its_entries_are_named():
    Path("nlp/circle").symlink_to(".")
    shutil.copy("gold.jsonl", "nlp")
    refuse_overwriting(Path("nlp"), None, "", "blank:en", "org/model", "x" * 5000, "gold.jsonl")
    refuse_overwriting(Path("nlp"), "nlp/gold.jsonl", entries=saved_entries(Path("nlp")))
    for output, given in [("nlp", "nlp"), (".", "nlp"), ("nlp/vocab", "nlp"), (".", "gold.jsonl")]:
        with pytest.raises(InputError, match=f"the input {given}"):
            refuse_overwriting(Path(output), given)


def test_assemble_and_finetune_spare_their_other_inputs(refused):
    refused("assemble", "linker", "--reranker", "nlp", "-o", "nlp")
    shutil.copy("gold.jsonl", "nlp/vocab")
    refused("finetune", "nlp", "--annotations", "nlp/vocab/gold.jsonl", "-o", "nlp")


def test_a_folder_of_other_files_is_refused_before_any_work(refused, demo_corpus):
    Path("mine/tokenizer").mkdir(parents=True)
    for name in ("config.cfg", "config.json", "tokenizer/rules.py"):
        Path("mine", name).write_text("mine")
    for command in (
        ["fit", "missing.csv"],
        ["tune", "nlp", "gold.jsonl"],
        ["finetune", "nlp", "--annotations", "gold.jsonl"],
        ["assemble", "nlp"],
        ["pretrain", demo_corpus, "--encoder", "missing"],
    ):
        refused(*command, "-o", "mine", message="no part of an earlier save")


def test_assembling_again_keeps_a_pipeline_that_was_edited(bertentity):
    for _ in range(2):
        assert bertentity("assemble", "nlp", "-o", "joined") == 0
    assert not [*Path().glob("joined.*")]
    add_entities(nlp := spacy.load("joined"), [{"id": "mine", "name": "Zephyr"}])
    save_pipeline(nlp, "joined")
    assert bertentity("assemble", "nlp", "-o", "joined") == 0
    assert "mine" in get_kb(spacy.load("joined.earlier-1"))
    assert "mine" not in get_kb(spacy.load("joined"))


def test_training_again_deletes_only_the_earlier_run(bertentity, encoder, demo_corpus):
    options = "--paths.corpus", demo_corpus, "--encoder", encoder, "--corpora.dev.limit", 2
    shutil.copytree("nlp", "run/model-last")
    Path("run/model-best").mkdir()
    mine = ["model-best/config.cfg", "model-last/vocab/notes.txt"]
    for name in mine:
        Path("run", name).write_text("mine")
    command = "train", ROOT / "configs/cpu.cfg", *options, "--max-steps", 1, "--overwrite"
    assert bertentity(*command, "-o", "run") == 0
    kept = sorted(filter(Path.is_file, Path("run/earlier-1").rglob("*")))
    assert kept == [Path("run/earlier-1", name) for name in mine]
