"""Every record comes out of `link`, with its other fields as they went in."""

import csv
import json

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.corpora.json_source import member_sources, with_members
from tests.helpers import catalogue

VALUES = ["1700000000.123456789", "1e400", "-1E-400", "-0", "1.50", "9" * 400, '[{"a": 1e400}]']
MEMBERS = [f'"k{n}": {value}' for n, value in enumerate(VALUES)] + ['"text": "Acme"']
TEXTS = ["Acme won", "Acme " * 300, "We like Acme"]
INPUTS = {
    "in.jsonl": "\n".join(json.dumps({"text": text}) for text in TEXTS),
    "in.json": json.dumps([{"text": text} for text in TEXTS], indent=1),
    "in.csv": "\n".join(["text", *TEXTS]),
    "in.txt": "\n".join(TEXTS),
}


@pytest.fixture(scope="module")
def nlp(encoder):
    return catalogue(encoder, {"A": "Acme"}, reranker=False)


@pytest.fixture
def link(bertentity, nlp, tmp_path, monkeypatch):
    monkeypatch.setattr(spacy, "load", lambda name: nlp)
    monkeypatch.setattr("spacy_bertentity.readers.texts.MAX_TEXT_CHARACTERS", 100)
    monkeypatch.setattr("spacy_bertentity.readers.lines.MAX_LINE_BYTES", 200)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nlp").mkdir()
    for name, content in INPUTS.items():
        (tmp_path / name).write_text(content)
    return lambda *arguments: bertentity("link", "nlp", *arguments)


def rows_of(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines, delimiter=separator))


@pytest.mark.parametrize(("frame", "gap"), [("{%s}\r\n", ", "), ("[\n {\n%s\n }\n]", ",\r\n  ")])
def test_numbers_keep_their_digits(link, tmp_path, frame, gap):
    (tmp_path / "a.json").write_text(frame % gap.join(MEMBERS))
    assert link("a.json", "-o", "out.jsonl") == 0
    (line,) = (tmp_path / "out.jsonl").read_text().splitlines()
    assert ", ".join(MEMBERS) in line
    assert json.loads(line)["ents"][0]["kb_id"] == "A"
    keys = [f"k{n}" for n in range(len(VALUES))]
    for name, separator in ("out.csv", ","), ("out.tsv", "\t"):
        assert link("a.json", "-o", name, *(f"--keep={key}" for key in keys)) == 0
        assert [*map(rows_of(tmp_path / name, separator)[0].get, keys)] == VALUES


JSON = st.recursive(
    st.none() | st.integers() | st.text('a{}[],:"\\\n \u2028', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("a}"), inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.text('a{,}" '), JSON, min_size=1), st.sampled_from([None, 0, 2]))
def test_any_object_is_taken_apart_and_added_to(record, indent):
    source = json.dumps(record, indent=indent, ensure_ascii=False)
    assert {key: json.loads(text) for key, text in member_sources(source).items()} == record
    assert "\n" not in (line := with_members(source, {"z": 1}))
    assert json.loads(line) == record | {"z": 1}


@pytest.mark.parametrize("name", INPUTS)
def test_too_long_a_text_is_kept_and_marked_and_fails_the_run(link, tmp_path, name, caplog):
    output = name if name == "in.jsonl" else "out.jsonl"
    assert "1 text(s) are too long" in link(name, "-o", output)
    records = [*map(json.loads, (tmp_path / output).read_text().splitlines())]
    assert [record["text"] for record in records] == TEXTS
    assert [record["ents"] and record["ents"][0]["kb_id"] for record in records] == ["A", None, "A"]
    assert ["ents_error" in record for record in records] == [False, True, False]
    assert f"Not linked: {name}, " in caplog.text


def test_so_is_too_long_a_file(link, tmp_path):
    assert "too long" in link("in.txt", "--input", "whole", "-o", "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert (record["text"], record["ents"]) == (INPUTS["in.txt"], None)


def test_every_format_marks_it(link, tmp_path):
    for kind in ("csv", "table", "html"):
        assert "too long" in link("in.txt", "-f", kind, "-o", kind)
        assert (tmp_path / kind).read_text("utf-8").count("NOT_LINKED") == 1
    found = [(row["line"], row["label"], row["kb_id"]) for row in rows_of(tmp_path / "csv")]
    assert found == [("1", "ENTITY", "A"), ("2", "NOT_LINKED", ""), ("3", "ENTITY", "A")]


@pytest.mark.parametrize("kind", ["jsonl", "lines", "whole"])
def test_a_record_too_large_to_hold_stops_the_run(link, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("spacy_bertentity.readers.texts.MAX_RECORD_BYTES", 1000)
    assert "line 2: the line is longer" in link("in.jsonl", "--input", kind, "-o", "in.jsonl")
    assert (tmp_path / "in.jsonl").read_text() == INPUTS["in.jsonl"]
