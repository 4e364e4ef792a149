"""The papers' workflows, on the bundled data. Their commands run in this process, to save time."""

import json
import re
import shlex
from xml.etree import ElementTree

import pytest
import spacy
from safetensors.torch import load_file
from spacy.util import load_config
from transformers import AutoModel, AutoTokenizer
from weasel.cli.run import project_run

from spacy_bertentity.cli.project import init
from tests.helpers import LINKER


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One project for all, so that what a workflow has converted or trained is not made again."""
    project = tmp_path_factory.mktemp("papers") / "my project"
    init(project)
    return project


@pytest.fixture(scope="module")
def encoder(encoder, tmp_path_factory):
    """With a third layer, as the fine-tuning on AIDA freezes two."""
    deeper = tmp_path_factory.mktemp("deeper")
    AutoModel.from_pretrained(encoder, num_hidden_layers=3).save_pretrained(deeper)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(deeper)
    return str(deeper)


@pytest.fixture
def workflow(folder, encoder, bertentity, monkeypatch):
    """Runs one, and returns the folder of its results."""

    def run_commands(commands, **_):
        for command in commands:
            python, flag, package, *arguments = shlex.split(command)
            assert (python, flag, package) == ("python", "-m", "spacy_bertentity")
            assert bertentity(*arguments) == 0

    def run(name, /, **variables):
        variables = {"encoder": encoder, "reranker_encoder": encoder, "max_steps": 2} | variables
        project_run(folder, name, overrides={f"vars.{key}": x for key, x in variables.items()})
        return folder / "training/demo/papers"

    monkeypatch.setattr("weasel.cli.run.run_commands", run_commands)
    return run


def tables(path):
    saved = json.loads(path.read_text())
    assert (saved["format"], saved["options"]["seed"]) == (1, "0")
    return list(saved["tables"].values())


def column(rows, name):
    return [row[name] for row in rows]


def linker_of(run, model="model-best"):
    return spacy.load(run / model).get_pipe(LINKER)


def weights_of(linker):
    return linker.model.get_ref("encoder").shims[0].transformer.state_dict()


def changed(before, after):
    return {name for name in before if not before[name].equal(after[name])}


def test_the_laptops_reranker_reads_with_bi_mpr_unless_told(workflow, folder):
    def reader(**variables):
        workflow("train-reranker", name="readers", max_steps=1, **variables)
        config = load_config(folder / "training/readers/reranker/model-best/config.cfg")
        return config.interpolate()["components"]["mpr_reranker"]["model"]["reader"]

    assert (reader(), reader(reader="baseline")) == ("bi", "baseline")


def test_table_1_has_five_systems_and_shows_added_entities(workflow, bertentity, folder, capsys):
    papers = workflow("paper-bert-entity")
    scores, vocabularies = tables(papers / "bert-entity.json")
    assert column(scores, "System") == [
        "BERT",
        "Setting I, Frozen-BERT+Entity",
        "Setting I, BERT+Entity",
        "Setting II, Frozen-BERT+Entity",
        "Setting II, BERT+Entity",
    ]
    assert [*scores[0]][4:] == ["testb strong F1", "testb weak F1", "testb ED"]
    alone, first, _, _, second = vocabularies
    assert alone["Added from the benchmark"] > 0
    assert first["Added from the benchmark"] == 0
    assert second["Entities"] == first["Entities"] + second["Added from the benchmark"]
    # The wiki lacks Madrid, and has "USA" as a redirect.
    assert (first["testb links"], first["testb InKB"], second["testb InKB"]) == (10, 9, 10)
    assert "Added from the benchmark" in capsys.readouterr().out

    model, report = papers / "aida/setting-2/model-best", papers / "report.html"
    assert bertentity("evaluate", model, folder / "assets/demo-aida.tsv", "--report", report) == 0
    assert "whose entities were added to the vocabulary" in report.read_text()


def test_each_stage_of_table_1_trains_only_what_the_paper_does(workflow, encoder, folder):
    (folder / "assets/demo-aida.tsv").touch()  # which is no reason to train again
    papers, pretrained = workflow("paper-bert-entity"), AutoModel.from_pretrained(encoder)
    assert not [*papers.rglob("earlier-*")]
    frozen, whole = (linker_of(papers / x, "model-last") for x in ("setting-1-frozen", "setting-1"))
    assert not changed(pretrained.state_dict(), weights_of(frozen))
    assert "embeddings.word_embeddings.weight" in changed(
        pretrained.state_dict(), weights_of(whole)
    )

    runs = papers / "setting-1/model-last", papers / "aida/setting-1/model-last"
    before, after = (weights_of(spacy.load(run).get_pipe(LINKER)) for run in runs)
    assert {name.rsplit(".", name.count(".") - 2)[0] for name in changed(before, after)} == {
        "encoder.layer.2"
    }
    before, after = (load_file(run / LINKER / "table.safetensors") for run in runs)
    assert not changed(before, after)


def test_table_3_compares_the_exported_encoder_with_the_plain_one(workflow, encoder, capsys):
    papers = workflow("paper-downstream")
    (rows,) = tables(papers / "downstream.json")
    assert column(rows, "Task") == ["sst2", "rte", "squad_v2", "squad_v2", "swag", "wmt14"]
    exported = AutoModel.from_pretrained(papers / "exported").state_dict()
    assert not changed(exported, weights_of(linker_of(papers / "setting-1", "model-last")))
    assert changed(exported, AutoModel.from_pretrained(encoder).state_dict())
    results = (papers / f"downstream/rte-{system}/downstream.json" for system in ("bert", "entity"))
    twice, mixed = (json.loads(path.read_text())["recipe"]["encoders"] for path in results)
    assert twice[0] == twice[1] == mixed[0] != mixed[1]
    vocabulary = AutoTokenizer.from_pretrained(encoder).get_vocab()
    assert AutoTokenizer.from_pretrained(papers / "exported").get_vocab() == vocabulary

    written = {path: path.stat().st_mtime_ns for path in papers.glob("downstream/*/*.json")}
    workflow("paper-downstream")
    assert written == {path: path.stat().st_mtime_ns for path in papers.glob("downstream/*/*.json")}


def test_bi_mprs_tables_and_plot(workflow):
    papers = workflow("paper-bi-mpr", max_steps=1)
    documents, dev, test, categories, lengths = tables(papers / "bi-mpr.json")
    assert column(documents, "World") == ["forest", "harbour", "orbit"]
    assert all(0 < row["Entities"] < row["Their pieces"] < row["Length"] for row in documents)
    assert [[*dev[0]], [*test[0]]] == [["System", x, "Macro", "Micro"] for x in ("orbit", "forest")]
    assert len(set(column(dev, "System"))) == 6
    assert all(None not in row.values() for row in categories)
    assert column(lengths, "l_p") == [2, 4, 2, 2, 4, 2]
    assert lengths[5]["Accuracy"] == dev[5]["Micro"]
    # Two maskings on all of the text, and each again on both target worlds.
    assert len([*papers.glob("reranker/encoders/*/config.json")]) == 6
    assert not [*papers.glob("reranker/length-[36]*")]  # Table 2 has those models
    plot = ElementTree.parse(papers / "bi-mpr.svg")
    assert len(plot.findall(".//{*}circle")) == 6


@pytest.mark.parametrize(("component", "count"), [("linker", 6), ("reranker", 4)])
def test_an_ablation_gives_each_change_an_interval(workflow, component, count):
    papers = workflow(f"ablate-{component}", max_steps=1)
    for first, *others in tables(papers / f"{component}s.json"):
        assert len(others) == count - 1
        assert first["Accuracy, change"] is None
        for row in others:
            change = row["Accuracy, change"]
            assert change["low"] <= change["value"] <= change["high"]
            difference = row["Accuracy"]["value"] - first["Accuracy"]["value"]
            assert change["value"] == pytest.approx(difference)


def test_fine_tuning_stops_when_the_strong_f1_does_not_rise(
    workflow, bertentity, folder, encoder, capsys
):
    start = workflow("paper-bert-entity") / "setting-1/model-last"
    settings = "--paths.start", start, "--paths.benchmark", folder / "assets/demo-aida.tsv"
    settings += "--paths.corpus", folder / "corpus/demo/wiki-all", "--encoder", encoder
    settings += "--training.max_steps", 30, "--training.optimizer.learn_rate.rate", 0
    capsys.readouterr()
    config = folder / "configs/aida/setting-1.cfg"
    assert bertentity("train", config, "-o", folder / "stopped", *settings) == 0
    scored = re.findall(r"^ *\d+ +(\d+) ", capsys.readouterr().out, re.M)
    assert scored == [*"012345"]


def test_a_papers_preset_works_in_the_ordinary_workflow(workflow, folder):
    workflow("train", preset="setting-1", name="ordinary", max_steps=1)
    nlp = spacy.load(folder / "training/ordinary/pipeline")
    assert not nlp.get_pipe(LINKER).shim.settings.gate
    assert nlp.config["components"]["mpr_reranker"]["n_read"] == 32  # the `gpu` preset's
