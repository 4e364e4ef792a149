import io
import json
import sys
from html.parser import HTMLParser

import pytest
import spacy
from spacy.training import Example

from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.evaluation.curves import given_curve
from spacy_bertentity.evaluation.mistakes import detected_mistakes, hits_by_frequency
from spacy_bertentity.evaluation.scorer import Answers
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.mentions import Mention, Thresholds
from tests.helpers import annotate, python, write_jsonl

TEXT = "Jordan left the Bulls in 1998."
NASTY = "<script>x</script> Zyx & a Blue Kettle"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.urls, self.text = set(), set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.urls |= {value for name, value in attrs if name in ("href", "src")}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def link(bertentity, saved, monkeypatch, capsys):
    def run(stdin, *options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return bertentity("link", saved, *options) or capsys.readouterr().out

    return run


def ids(output):
    return [[ent["kb_id"] for ent in json.loads(line)["ents"]] for line in output.splitlines()]


def test_lines_files_and_records_are_linked(link, tmp_path):
    assert ids(link(f"{TEXT}\r\n\r\nOslo is cold.")) == [
        ["Michael_Jordan", "Chicago_Bulls"],
        ["Oslo"],
    ]
    assert json.loads(link("Oslo\r\nis cold.", "--input", "whole"))["text"] == "Oslo\r\nis cold."
    record = {"id": "007", "body": "Oslo is cold.", "meta": {"n": [10**20, "\ud800é"]}}
    path = write_jsonl(tmp_path / "in.txt", [record])
    link("", path, path, "--field", "body", "-o", path)
    first, second = map(json.loads, path.read_text("utf-8").splitlines())
    assert first == second
    (ent,) = first.pop("ents")
    assert first == record
    assert (ent["start"], ent["end"], ent["name"]) == (0, 4, "Oslo")
    assert ent["candidates"][0] == ["Oslo", ent["score"]]


def test_given_spans_may_nest_and_nothing_else_is_detected(link, saved, monkeypatch):
    nlp = spacy.load(saved)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "GPE", "pattern": "Oslo"}])
    monkeypatch.setattr(spacy, "load", lambda name: nlp)
    spans = [{"start": 0, "end": 15}, {"start": 4, "end": 15}]
    record = {"text": "the Blue Kettle left Oslo", "spans": spans}
    assert ids(link(json.dumps(record), "--given")) == [["007", "007"]]


@pytest.mark.parametrize(
    ("stdin", "options", "message"),
    [
        ('{"text": "a"}\n{"text": 1}', [], 'stdin, line 2: expected an object with a "text"'),
        ('{"text": "a", "ents": []}', [], "--output-field"),
        ('{"text": "a", "spans": [{"start": 0, "end": 2}]}', ["--given"], "line 1: 0:2 marks"),
        ("plain", ["--given"], "plain text"),
        ("", ["absent.txt"], "absent.txt is not a file"),
    ],
    ids=range(5),
)
def test_a_fault_is_named_and_leaves_the_output_as_it_was(link, tmp_path, stdin, options, message):
    (tmp_path / "out").write_text("earlier")
    assert message in link(stdin, *options, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "earlier"


def test_texts_and_ids_stay_text(link, bertentity, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    table = link(NASTY, "--format", "table")
    assert "[red]" in table
    assert "\x1b" not in table
    link(NASTY, "-o", tmp_path / "links.html")
    spans = [
        {"start": 19, "end": 22, "kb_id": "<img src=x>"},
        {"start": 27, "end": 38, "kb_id": "Oslo"},
    ]
    gold = write_jsonl(tmp_path / "gold.jsonl", [{"text": NASTY, "spans": spans}])
    assert bertentity("evaluate", saved, gold, "--report", tmp_path / "report.html") == 0
    for page in (Page(tmp_path / "links.html"), Page(tmp_path / "report.html")):
        assert not page.tags & {"script", "img", "link"}
        assert page.urls == {'https://example.com/?a="b'}
        assert "<script>x</script>" in page.text
        assert '<script>"{x}[red]' in page.text
    assert "Not in the KB: 1" in page.text
    assert "polyline" in page.tags


def test_each_error_has_its_kind():
    nlp, text = spacy.blank("en"), "right missed spurious two words wrong absent unlisted"
    kb = KnowledgeBase.from_entities([Entity("a", "A", links=2), Entity("b", "B", links=1000)])
    gold = dict.fromkeys(["right", "missed", "two words", "wrong", "unlisted"], "a") | {
        "absent": "z"
    }
    example = Example(nlp.make_doc(text), annotate(nlp, text, gold))
    a, b = [("a", 0.9)], [("b", 0.9)]
    found = {0: a, 2: a, 4: a, 5: [*b, ("a", 0.5)], 6: b, 7: b}
    mentions = [Mention(i, i + 1, "X", False, candidates) for i, candidates in found.items()]
    write_mentions(example.predicted, mentions, Thresholds())
    answers = Answers([example], [mentions], Thresholds(), detects=True)
    kinds = [
        (m.kind, text[slice(*(m.gold or m.found)[:2])]) for m in detected_mistakes(answers, kb)
    ]
    assert kinds == [
        ("Missed", "missed"),
        ("Wrong boundary", "two words"),
        ("Wrong entity", "wrong"),
        ("Not in the KB", "absent"),
        ("Not among the candidates", "unlisted"),
        ("Spurious", "spurious"),
    ]
    assert hits_by_frequency(answers, kb) == {"1 to 2": [True, True, True, False, False]}
    curve = given_curve(answers, kb.entities)
    assert (curve[0.9].precision, curve[0.9].recall, curve[0.92].recall) == (3 / 6, 3 / 5, 0)


def test_help_imports_nothing_heavy():
    program = (
        "import sys, spacy_bertentity.cli; print({'spacy', 'torch', 'numpy'} & set(sys.modules))"
    )
    assert python("-c", program).strip() == "set()"
