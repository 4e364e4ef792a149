import pytest
import spacy
import torch

from spacy_bertentity.reranker.model import RerankerModules
from tests.helpers import LINKER, SENTENCES, links, write_jsonl
from tests.reranker.helpers import RERANKER

NAMESAKES = {"Zeta is cold.": "1", "We flew from Zeta to Oslo.": "2"}


def encoders(nlp):
    linker = nlp.get_pipe(LINKER).model.get_ref("encoder").shims[0].transformer
    reader = RerankerModules.of(nlp.get_pipe(RERANKER).model).encoder.transformer.base_model
    return [model.encoder.layer[-1].output.dense.weight for model in (linker, reader)]


@pytest.mark.parametrize("style", ["whole", "choice"])
def test_new_entities_are_learnt_and_old_ones_kept(bertentity, saved, tmp_path, style):
    (tmp_path / "kb.csv").write_text("1,Zeta One,a cold place\n2,Zeta Two,where we flew from\n")
    records = []
    for text, kb_id in NAMESAKES.items():
        span = {"start": text.index("Zeta"), "end": text.index("Zeta") + 4}
        choice = {"spans": [span], "accept": [kb_id], "answer": "accept"}
        whole = {"spans": [span | {"kb_id": kb_id}]}
        records.append({"text": text, **(choice if style == "choice" else whole)})
    files = "--kb", tmp_path / "kb.csv", "--annotations", write_jsonl(tmp_path / "a.jsonl", records)
    assert bertentity("finetune", saved, *files, "-o", tmp_path / "out") == 0
    nlp = spacy.load(tmp_path / "out")
    assert [links(doc) for doc in nlp.pipe(NAMESAKES)] == [
        {"Zeta": "1"},
        {"Zeta": "2", "Oslo": "Oslo"},
    ]
    assert [links(nlp(text)) for text, _ in SENTENCES[:5]] == [ids for _, ids in SENTENCES[:5]]
    assert all(map(torch.equal, encoders(nlp), encoders(spacy.load(saved))))


def test_encoders_learn_if_asked_and_unknown_ids_become_entities(
    bertentity, saved, tmp_path, caplog
):
    record = {"text": "Zeta is cold.", "spans": [{"start": 0, "end": 4, "kb_id": "new"}]}
    options = "--annotations", write_jsonl(tmp_path / "a.jsonl", [record]), "--train-encoders"
    assert bertentity("finetune", saved, *options, "--max-steps", 3, "-o", tmp_path / "out") == 0
    nlp = spacy.load(tmp_path / "out")
    assert all(pipe.kb.entities.rows(["new"]) != [-1] for _, pipe in nlp.pipeline)
    assert "['new']" in caplog.text
    assert not any(map(torch.equal, encoders(nlp), encoders(spacy.load(saved))))


@pytest.mark.parametrize(("typed", "meant"), [("7", "007"), ("OSLO", "Oslo"), ("MESH:D01", "D01")])
def test_a_mistyped_id_is_refused(bertentity, saved, tmp_path, typed, meant):
    kb = write_jsonl(tmp_path / "kb.jsonl", [{"id": "D01", "name": "Zeta"}])
    record = {"text": "Zeta is cold.", "spans": [{"start": 0, "end": 4, "kb_id": typed}]}
    files = "--kb", kb, "--annotations", write_jsonl(tmp_path / "a.jsonl", [record])
    message = bertentity("finetune", saved, *files, "-o", tmp_path / "out")
    assert f"{typed!r} is not in the KB, but {meant!r} is" in message
    assert not (tmp_path / "out").exists()
