"""Half of a surrogate pair, which JSON can spell and UTF-8 cannot."""

import json

import pytest

from tests.helpers import write_jsonl


def marked(text, start, end, **more):
    span = {"start": start, "end": end, "text": text[start:end], "kb_id": "Oslo"}
    return {"text": text, "spans": [span | more]}


RECORDS = [
    marked("Oslo is cold.", 0, 4),
    marked("\ude00 Oslo is cold. \ud83d", 2, 6),
    marked("Oslo\ud83d is cold.", 0, 4),
]
WITHIN_MENTIONS = [marked("Oslo\ud83d", 0, 5, label="GPE\ud83d"), marked("\ud83d", 0, 1)]


@pytest.mark.parametrize("options", [[], ["--given"]], ids=["detected", "given"])
def test_such_records_are_linked_in_every_format(bertentity, saved, tmp_path, options):
    records = RECORDS + WITHIN_MENTIONS
    texts, output = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "out"
    for kind in ("table", "html", "jsonl"):
        assert bertentity("link", saved, texts, "-o", output, "-f", kind, *options) == 0
        assert output.read_text("utf-8").count("Oslo") >= len(RECORDS)
    written = [*map(json.loads, output.read_text("utf-8").splitlines())]
    found = [[(e["start"], e["end"], e["kb_id"]) for e in record.pop("ents")] for record in written]
    assert written == records
    for record, ents in zip(RECORDS, found, strict=False):
        (span,) = record["spans"]
        assert (span["start"], span["end"], "Oslo") in ents


def test_such_annotations_are_scored_converted_and_learnt(bertentity, saved, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", RECORDS + WITHIN_MENTIONS)
    assert bertentity("evaluate", saved, gold, "--report", tmp_path / "report.html") == 0
    assert bertentity("convert", "annotations", gold, "-o", tmp_path / "gold.spacy") == 0
    options = "--annotations", gold, "--max-steps", 1
    assert bertentity("finetune", saved, *options, "-o", tmp_path / "nlp") == 0


def test_in_an_id_it_is_named_with_its_line(bertentity, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", [RECORDS[0], marked("Oslo", 0, 4, kb_id="\ud83d")])
    message = bertentity("convert", "annotations", gold, "-o", tmp_path / "gold.spacy")
    assert f"{gold}, line 2: '\\ud83d' is half of a surrogate pair" in message
