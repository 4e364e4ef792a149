import json
import shutil

import pytest
import spacy
import srsly
import torch
from spacy.cli.train import train as spacy_train
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from spacy_bertentity.corpora.zeshel.convert import convert_zeshel
from spacy_bertentity.kb import KnowledgeBase
from tests.helpers import LINKER, ROOT, links, python, read_docs
from tests.reranker.helpers import RERANKER, add_reranker, given, make_reranker, write_zeshel


@pytest.fixture(scope="module")
def zeshel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zeshel")
    convert_zeshel(write_zeshel(folder / "source"), folder / "corpus")
    return folder / "corpus"


def test_the_project_trains_on_zeshel_once_and_leaves_the_dump_alone(project, encoder):
    write_zeshel(project / "my zeshel")
    variables = [f"--vars.{name}={encoder}" for name in ("encoder", "reranker_encoder")]
    variables += ["--vars.max_steps=2", "--vars.name=mine", "--vars.zeshel=my zeshel"]
    python("-m", "spacy", "project", "run", "train-reranker", ".", *variables, cwd=project)
    assert [path.name for path in (project / "corpus/mine").iterdir()] == ["zeshel"]
    nlp = spacy.load(project / "training/mine/reranker/model-best")
    assert links(nlp(given(nlp, "To Oslo", "Oslo", world="south"))) == {"Oslo": "S1"}
    again = python("-m", "spacy", "project", "run", "fit-reranker", ".", *variables, cwd=project)
    assert "has this very run already" in again


def test_a_finished_run_is_skipped_only_while_its_settings_hold(
    bertentity, encoder, zeshel, tmp_path
):
    encoder = shutil.copytree(encoder, tmp_path / "encoder")

    def train(*settings):
        models = "--encoder", encoder, "--search-encoder", encoder, "--paths.corpus", zeshel
        options = "-o", tmp_path, "--max-steps", 1, "--skip-finished", *models, *settings
        assert bertentity("train", ROOT / "configs/reranker/cpu.cfg", *options) == 0
        return (tmp_path / "model-last/meta.json").stat().st_mtime_ns

    first = train()
    assert train() == first
    (encoder / "model.safetensors").touch()
    assert first != train() != train("--vars.reader", "uni")


@pytest.mark.parametrize("preset", ["cpu", "gpu"])
def test_the_presets_run_under_plain_spacy(encoder, demo_corpus, tmp_path, preset):
    overrides = {"vars.encoder": encoder, "vars.search_encoder": encoder, "corpora.dev.limit": 8}
    overrides |= {"paths.corpus": str(demo_corpus), "training.max_steps": 1}
    spacy_train(ROOT / f"configs/reranker/{preset}.cfg", tmp_path, overrides=overrides)
    assert spacy.load(tmp_path / "model-best").meta["performance"]["rerank_recall_64"] == 1


def test_a_reranker_from_zeshel_serves_the_wikis_kb(
    bertentity, gated, encoder, zeshel, demo_corpus, tmp_path
):
    gated.to_disk(tmp_path / "linker")
    reranker = make_reranker(encoder, entities=None)
    reranker.get_pipe(RERANKER).initialize(list, kb=str(zeshel / "kb"))
    reranker.to_disk(tmp_path / "reranker")
    options = "--reranker", tmp_path / "reranker", "--corpus", demo_corpus, "-o", tmp_path / "both"
    assert bertentity("assemble", tmp_path / "linker", *options) == 0
    nlp = spacy.load(tmp_path / "both")
    assert nlp.pipe_names == [LINKER, RERANKER]
    thresholds = nlp.get_pipe(RERANKER).thresholds
    assert thresholds.given <= 0.1 < 0.5 <= thresholds.detected
    assert nlp.get_pipe(RERANKER).detected_margin is None  # as the dev pages are so few
    assert "already" in bertentity("assemble", tmp_path / "both", *options)
    assert links(nlp(given(nlp, "John Hancock", "John Hancock"))) == {
        "John Hancock": "John_Hancock"
    }


def test_no_training_text_names_the_demos_unseen_entities(demo_corpus):
    texts = " ".join(doc.text for doc in read_docs(demo_corpus / "train"))
    kb = KnowledgeBase.from_disk(demo_corpus / "kb")
    for kb_id in ("John_Hancock", "Derrick_Rose"):
        assert kb_id in kb.entities
        assert kb_id.split("_")[1] not in texts


def test_evaluate_reports_zeshels_measures(bertentity, encoder, zeshel, tmp_path, capsys):
    nlp = make_reranker(encoder, entities=None)
    nlp.get_pipe(RERANKER).initialize(list, kb=str(zeshel / "kb"))
    nlp.to_disk(tmp_path)

    def ranks(*options):
        output = tmp_path / "scores.json"
        assert bertentity("evaluate", tmp_path, zeshel / "test", "-o", output, *options) == 0
        return json.loads(output.read_text())["ranks"]

    listed = ranks()
    assert (listed["mentions"], listed["recall_64"]) == (5, 4 / 5)
    assert listed["per_world"]["south"] == {"mentions": 2, "normalized": 1, "unnormalized": 1}
    assert listed["per_category"]["LOW_OVERLAP"]["mentions"] == 2
    assert ["south", "2", "100.0", "100.0"] in map(str.split, capsys.readouterr().out.splitlines())
    assert ranks("--candidates", "search")["recall_64"] == 1
    assert ranks("--sample", 3)["mentions"] == 3


def test_evaluate_sets_the_pipeline_beside_its_linker(bertentity, gated, encoder, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(LINKER, source=gated)
    add_reranker(nlp, encoder, pipe={"margin": 1.0}).to_disk(tmp_path / "both")
    spans = [{"start": 0, "end": 4, "kb_id": "Oslo"}, {"start": 14, "end": 20, "kb_id": "Tromsø"}]
    srsly.write_jsonl(tmp_path / "gold.jsonl", [{"text": "Oslo is cold. Tromsø", "spans": spans}])
    output = tmp_path / "scores.json"
    assert bertentity("evaluate", tmp_path / "both", tmp_path / "gold.jsonl", "-o", output) == 0
    scores = json.loads(output.read_text())
    assert [scores[side]["link_accuracy"] for side in ("model", "linker")] == [1, 0.5]
    assert scores["unseen"] == {"gold": 1, "model": 1, "titles": 1}


@pytest.mark.parametrize("masking", ["entity", "vanilla"])
def test_pretraining_lowers_the_loss_and_keeps_the_ranking_head(
    bertentity, encoder, zeshel, tmp_path, capsys, masking
):
    ranker = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=1)
    for part in (ranker, AutoTokenizer.from_pretrained(encoder)):
        part.save_pretrained(tmp_path / "before")
    options = "--encoder", tmp_path / "before", "-o", tmp_path / "after", "--masking", masking
    options += "--steps", 60, "--rate", 3e-3, "--world", "south"
    assert bertentity("pretrain", zeshel, *options) == 0
    stages = [line.split() for line in capsys.readouterr().out.splitlines() if "Stage" in line]
    assert [float(stage[-1]) < float(stage[-3]) for stage in stages] == [True, True]

    adapted = make_reranker(str(tmp_path / "after")).get_pipe(RERANKER).model.shims[0].transformer
    assert torch.equal(adapted.classifier.weight, ranker.classifier.weight)
    before, after = (model.bert.encoder.layer[0].output.dense for model in (ranker, adapted))
    assert not torch.equal(before.weight, after.weight)


def test_a_wiki_pretrains_an_encoder_for_the_linker(bertentity, encoder, demo_corpus, tmp_path):
    options = "--encoder", encoder, "-o", tmp_path / "adapted", "--steps", 2
    assert "no world 'north'" in bertentity("pretrain", demo_corpus, *options, "--world", "north")
    assert bertentity("pretrain", demo_corpus, *options) == 0
    options = "--encoder", tmp_path / "adapted", "--paths.corpus", demo_corpus, "--max-steps", 1
    assert bertentity("train", ROOT / "configs/cpu.cfg", "-o", tmp_path / "linker", *options) == 0


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_warm_pipeline_gives_the_same_links_in_two_processes(gated, encoder, tmp_path, method):
    nlp = spacy.blank("en")
    nlp.add_pipe(LINKER, source=gated)
    add_reranker(nlp, encoder, pipe={"margin": 1.0}).to_disk(tmp_path)
    program = f"""
import faulthandler, multiprocessing, spacy, torch
faulthandler.dump_traceback_later(200, exit=True)
multiprocessing.set_start_method("{method}")
torch.set_num_threads(2)
nlp, texts = spacy.load("."), ["We flew from New York to Oslo. " * 40, "Bergen is wet."] * 2
for n_process in (1, 2):
    print([[e.kb_id_ for e in d.ents] for d in nlp.pipe(texts, n_process=n_process, batch_size=1)])
"""
    serial, parallel = python("-c", program, cwd=tmp_path).splitlines()
    assert "Bergen" in serial == parallel
