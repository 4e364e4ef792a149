import pytest
import spacy

from spacy_bertentity.corpora.annotations import convert_annotations, read_examples
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import gold_mentions
from tests.helpers import write_jsonl

NLP = spacy.blank("en")
AIDA = """-DOCSTART- (1 EU)
"
New\tB\tNew York\tNew_York_City\thttp://en.wikipedia.org/wiki/New_York_City\t645042\t/m/02_286
York\tI\tNew York\tNew_York_City\thttp://en.wikipedia.org/wiki/New_York_City\t645042\t/m/02_286
Joe\tB\tJoe\t--NME--

won
-DOCSTART- (947testa CRICKET)
Malmo\tB\tMalmo\tMalm\\u00f6
"""


def read(path, split=""):
    """Each text's mentions and its unannotated words, the same before and after conversion."""
    convert_annotations(path, path.with_name("out.spacy"), "en", split)
    before, after = (
        [
            (
                [(span.text, span.kb_id_) for span in gold_mentions(example.reference)],
                [token.text for token in example.reference if not token.ent_iob],
            )
            for example in examples
        ]
        for examples in (
            read_examples(path, NLP, split),
            read_examples(path.with_name("out.spacy"), NLP),
        )
    )
    assert before == after
    return before


def test_prodigys_choices_are_about_one_span(tmp_path, caplog):
    task = {"text": "Roy met Rod", "spans": [{"start": 0, "end": 3}], "answer": "accept"}
    choices = [["Q1"], ["NIL_otherLink"], ["NIL_ambiguous"], []]
    records = [task | {"accept": ids} for ids in choices] + [
        task | {"answer": "reject", "accept": ["Q2"]},
        task | {"spans": [{"start": 8, "end": 11, "kb_id": "Q3"}], "_view_id": "ner_manual"},
    ]
    expected = [([("Roy", kb_id)], ["met", "Rod"]) for kb_id in ("Q1", "NIL", "", "")]
    assert read(write_jsonl(tmp_path / "a.jsonl", records)) == [*expected, ([("Rod", "Q3")], [])]
    assert "left out 1" in caplog.text


@pytest.mark.parametrize(
    ("written", "known", "expected"),
    [("nil", {"Q1"}, "NIL"), ("Nil", {"Q1"}, "NIL"), ("Nil", {"Nil"}, "Nil"), ("Nil", (), "Nil")],
)
def test_nil_has_any_letter_case_unless_it_may_be_an_id(tmp_path, written, known, expected):
    record = {"text": "Roy left", "spans": [{"start": 0, "end": 3, "kb_id": written}]}
    pubtator = tmp_path / "a.pubtator"
    pubtator.write_text(f"1|t|Roy left\n1|a|\n1\t0\t3\tRoy\tPerson\t{written}\n")
    for path in write_jsonl(tmp_path / "a.jsonl", [record]), pubtator:
        [example] = read_examples(path, NLP, known=known)
        assert [span.kb_id_ for span in gold_mentions(example.reference)] == [expected]


def test_elevant_is_read_within_its_evaluation_span(tmp_path):
    labels = [
        {"span": [0, 4], "entity_id": "Q1"},
        {"span": [5, 13], "entity_id": "Q60"},
        {"span": [9, 13], "entity_id": "Q2", "parent": 1},
        {"span": [18, 21], "entity_id": "Unknown1"},
        {"span": [22, 26], "entity_id": "DATETIME", "type": "DATETIME"},
    ]
    record = {
        "text": "Oslo New York and Joe 1998 too",
        "evaluation_span": [5, 26],
        "labels": labels,
    }
    expected = [("New York", "Q60"), ("Joe", "NIL")], ["Oslo", "1998", "too"]
    assert read(write_jsonl(tmp_path / "a.jsonl", [record])) == [expected]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_aida_is_read_whole_or_by_split(tmp_path, newline):
    (path := tmp_path / "aida.tsv").write_text(AIDA, newline=newline)
    train, testa = ([("New York", "New_York_City"), ("Joe", "NIL")], []), ([("Malmo", "Malmö")], [])
    assert (read(path), read(path, "train"), read(path, "testa")) == (
        [train, testa],
        [train],
        [testa],
    )
    assert read_examples(path, NLP)[0].text == '" New York Joe\nwon'
    with pytest.raises(InputError, match="no links in its testb part"):
        read(path, "testb")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", "-DOCSTART- (1 EU)\n0\t--NME--", "the file that has the text"),
        ("a.tsv", "-DOCSTART- (1 EU)\nYork\tI\tYork\tYork", "follows no mention"),
        ("a.tsv", "\nid\tname", "expected -DOCSTART-"),
        ("a.jsonl", '\n{"text": "a", "labels": [{"span": [0, 2], "entity_id": "Q"}]}', "0:2 marks"),
        ("a.jsonl", '\n{"text": "a", "answer": "accept", "accept": ["Q1"]}', "one span"),
        (
            "a.jsonl",
            '\n{"text": "ab", "spans": [{"start": 0, "end": 1, "kb_id": "Q", "text": "b"}]}',
            "0:1 is 'a', not 'b'",
        ),
    ],
)
def test_faults_are_named_and_nothing_is_written(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}, line 2: .*{cause}"):
        read(tmp_path / name)
    assert not (tmp_path / "out.spacy").exists()
