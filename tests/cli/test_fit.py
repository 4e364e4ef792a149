import shutil
from itertools import product

import pytest
import spacy
import torch
from typer.testing import CliRunner

from spacy_bertentity import add_entities
from spacy_bertentity.cli import app
from spacy_bertentity.errors import InputError
from tests.helpers import LINKER, ROOT, links, python, results, write_jsonl
from tests.reranker.helpers import RERANKER, given

PARTS = {"kidney": "renal", "liver": "hepatic", "skin": "dermal", "heart": "cardiac"}
FAULTS = "cyst ulcer polyp lesion tumor fibrosis edema atrophy abscess hernia fistula necrosis"


@pytest.fixture
def kb(tmp_path):
    """Every fault but "hernia" has a synonym with its part's adjective."""
    entities = [
        {
            "id": f"{part} {fault}",
            "name": f"{part} {fault}",
            "aliases": [] if fault == "hernia" else [f"{PARTS[part]} {fault}"],
            "description": f"A {fault} that is found in the {part}.",
        }
        for part, fault in product(PARTS, FAULTS.split())
    ]
    return write_jsonl(tmp_path / "kb.jsonl", entities)


@pytest.fixture
def fit(encoder, tmp_path):
    def run(*arguments):
        models = ["--encoder", encoder, "--reranker-encoder", encoder]
        command = ["fit", *map(str, arguments), "-o", str(tmp_path / "out"), *models]
        output = CliRunner().invoke(app, command, catch_exceptions=False).output
        return spacy.load(tmp_path / "out"), output

    return run


def annotated(text, name, kb_id):
    start = text.index(name)
    return {"text": text, "spans": [{"start": start, "end": start + len(name), "kb_id": kb_id}]}


def test_only_annotations_train_the_reader(fit, kb, tmp_path):
    def is_trained(nlp):
        return torch.any(nlp.get_pipe(RERANKER).model.shims[2].network.reader.output.weight)

    assert not is_trained(fit(kb)[0])
    records = [annotated(f"A hernia {n}.", "hernia", f"{x} hernia") for n, x in enumerate(PARTS)]
    assert is_trained(fit(kb, "--annotations", write_jsonl(tmp_path / "gold.jsonl", records))[0])


def test_texts_teach_abbreviations_and_their_spans_are_unread(fit, kb, tmp_path):
    record = annotated("A hepatic fibrosis (HF) was seen.", "seen", "skin cyst")
    nlp, _ = fit(kb, "--texts", write_jsonl(tmp_path / "texts.jsonl", [record]))
    assert links(nlp("The HF was seen.")) == {"HF": "liver fibrosis"}
    assert links(nlp(given(nlp, "It was seen", "seen"))) != {"seen": "skin cyst"}


def test_annotations_teach_names_and_outlast_edits(fit, kb, tmp_path):
    records = [annotated(f"Day {n}: a zorp was seen.", "zorp", "skin cyst") for n in range(40)]
    nlp, output = fit(kb, "--annotations", write_jsonl(tmp_path / "gold.jsonl", records))
    (line,) = (line for line in output.splitlines() if "strong F1" in line)
    assert line.split()[-2:] == ["0.0%", "100.0%"]
    fitted_state = nlp.get_pipe(LINKER).matcher.fitted_state
    add_entities(nlp, [{"id": "new", "name": "lung cyst"}])
    assert links(nlp("A zorp and a lung cyst")) == {"zorp": "skin cyst", "lung cyst": "new"}
    assert nlp.get_pipe(LINKER).matcher.fitted_state == fitted_state


def test_held_out_annotations_are_learnt_from_in_the_end(fit, kb, tmp_path):
    names = [f"{part} {fault}" for part, fault in product(PARTS, FAULTS.split())]
    records = [annotated(f"We saw a {name} today.", name, name) for name in names]
    nlp, output = fit(kb, "--annotations", write_jsonl(tmp_path / "gold.jsonl", records))
    assert "strong F1" in output
    for pipe in LINKER, RERANKER:
        weights = nlp.get_pipe(pipe).matcher.fitted_state.word_weights
        assert {f"entity:{name}" for name in names} <= weights.keys()


def test_finetune_goes_on_from_a_fitted_pipeline_without_a_head(fit, kb, tmp_path):
    fit(kb)
    gold = write_jsonl(tmp_path / "gold.jsonl", [annotated("A zorp.", "zorp", "skin cyst")])
    command = ["finetune", tmp_path / "out", "--annotations", gold, "-o", tmp_path / "more"]
    CliRunner().invoke(app, [*map(str, command), "--max-steps=1"], catch_exceptions=False)
    nlp = spacy.load(tmp_path / "more")
    assert links(nlp("We saw a zorp.")) == {"zorp": "skin cyst"}
    assert not nlp.get_pipe(LINKER).is_trained


def test_a_seed_gives_the_same_pipeline(fit, kb):
    first, second = (fit(kb)[0] for _ in range(2))
    docs = (nlp(given(nlp, "a renal hernia", "renal hernia")) for nlp in (first, second))
    assert results(next(docs)) == results(next(docs))


def test_wrong_input_is_refused_before_any_training(fit, kb, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", [annotated("A zorp.", "zorp", "Q1")])
    mistyped = write_jsonl(tmp_path / "ids.jsonl", [annotated("A zorp.", "zorp", "Skin Cyst")])
    texts = write_jsonl(tmp_path / "texts.jsonl", [{"text": "Fine."}, {"body": "A cyst."}])
    for options, message in (
        (["--annotations", mistyped], "'Skin Cyst' is not in the KB, but 'skin cyst' is"),
        (["--annotations", gold], "none of the annotated ids, such as 'Q1'"),
        (["--texts", texts], "line 2"),
        (["--texts", tmp_path / "none"], "is not a file"),
        (["--lang", "klingon"], "no language 'klingon'"),
    ):
        with pytest.raises(InputError, match=message):
            fit(kb, *options)
    assert not (tmp_path / "out").exists()


def test_the_project_trains_on_the_bundled_catalogue(encoder, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    variables = {"kb": ROOT / "assets/demo-entities.csv", "encoder": encoder, "name": "shop"}
    options = [f"--vars.{name}={value}" for name, value in variables.items()]
    run = ["-m", "spacy", "project", "run", "train-kb", tmp_path]
    python(*run, *options, f"--vars.reranker_encoder={encoder}")
    nlp = spacy.load(tmp_path / "training/shop/pipeline")
    assert links(nlp("I bought a Kestrel K2.")) == {"Kestrel K2": "007"}


def test_fit_on_cuda(cuda, fit, kb):
    nlp, _ = fit(kb, "--gpu-id", 0)
    assert links(nlp("A renal cyst")) == {"renal cyst": "kidney cyst"}
