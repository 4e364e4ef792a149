import gzip
import json
import re
import shutil

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.corpora.annotations import files_read, read_examples
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import gold_mentions
from spacy_bertentity.readers.annotations.annotated import StandoffMention
from spacy_bertentity.readers.annotations.offsets import refuse_miscounted

NLP = spacy.blank("en")
PUBTATOR = """
71|t|Gout | and "flu" in Malmö.
71|a|Ear and eye pain, R12W or a chill.
71\t0\t4\tGout\tDisease\t MESH:D1
71\t11\t16\t flu \tDisease\t-1
71\t27\t43\tEar and eye pain\tDisease\tD2|D3\tEar pain|eye pain
71\t45\t49\tR12W\tProteinMutation\tp|SUB|R|12|W
71\t55\t60\tchill\tDisease
71\tCID\tD1\tD2
72|t|Nothing.
"""
TEXT = "Orlo met Vann\nHolt, and left or right bank.\n"
STANDOFF = """N1\tReference T1 Wikidata:Q1\tOrlo
T1\tCity 0 4\tOrlo
T2\tPerson 9 13;14 18\tVann Holt
T3\tMeet 5 8\tmet
T4\tPlace 24 28;38 42\tleft bank
T5\tPlace 32 42\tright bank
E1\tMeet:T3 Who:T1
N2\tReference T2 HP:007\t
N3\tReference T2 Wikidata:Q2\tVann Holt
R1\tNear Arg1:T1 Arg2:T5\t
A1\tNegation E1
*\tEquiv T4 T5
#1\tAnnotatorNotes T1\tsure
"""
IN_STANDOFF = [("Orlo", "Q1"), ("Vann Holt", "HP:007"), ("right bank", "")]


def read(path, content=None, known=()):
    if content is not None:
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return [
        [(" ".join(span.text.split()), span.kb_id_) for span in gold_mentions(example.reference)]
        for example in read_examples(path, NLP, known=known)
    ]


def quoted_edges(text, start, end, quoted):
    return StandoffMention("", [(start, end)], quoted, "Q").find(text)[:2]


def unannotated(path):
    return [token.text for token in read_examples(path, NLP)[0].reference if not token.ent_iob]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.pubtator", str.encode),
        ("a.txt", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.tsv", lambda text: text.encode("utf-16")),
        ("A.TXT.GZ", lambda text: gzip.compress(text.encode())),
    ],
)
def test_pubtator(tmp_path, name, save):
    mentions = [("Gout", "MESH:D1"), ('"flu"', "NIL"), ("Ear and eye pain", "D2")]
    mentions += [("R12W", "p|SUB|R|12|W"), ("chill", "")]
    assert read(tmp_path / name, save(PUBTATOR)) == [mentions, []]
    assert read(tmp_path / name, known={"D1"})[0][0] == ("Gout", "D1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("71\t1\t3\tGout\tDisease\tD1", "1:3 is 'ou', not 'Gout'"),
        ("71\t5\t9\tGout\tDisease\tD1", "5:9 marks nothing"),
        ("72\t0\t4\tGout\tDisease\tD1", "the document's id, 71"),
        ("71 0 4 Gout Disease D1", "a tab"),
        ("71\tO\t4\tGout\tDisease\tD1", "whole numbers"),
        ("71\t0\t4", "start, end"),
        ("71|a|Malm\udcf6", "not UTF-8"),
    ],
)
def test_pubtators_faults_are_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"a.txt, line 2: .*{cause}"):
        read(tmp_path / "a.txt", f"71|t|Gout\n{line}".encode(errors="surrogateescape"))


@pytest.mark.parametrize("start", ["9", "12", "9.0"])
def test_pubtators_offsets_may_count_the_spaces_after_a_title_or_not(tmp_path, start):
    mention = f"71\t{start}\t{float(start) + 3:g}\tflu\tDisease\tD2"
    content = f"71|t|Gout.   \n71|a|No flu.\n{mention}\n71\tCID\tD2\n"
    assert read(tmp_path / "a.txt", content) == [[("flu", "D2")]]


def test_a_flawed_line_of_pubtators_costs_a_warning_and_only_its_texts_silence(tmp_path, caplog):
    mentions = "71\t0\t4\tGout\tDisease\tD1\n71\t8\t11\tcold\tDisease\tD2"
    content = f"71|t|Gout or flu\n{mentions}\n72|t|Nothing"
    assert read(tmp_path / "a.txt", content) == [[("Gout", "D1")], []]
    assert "line 3: 8:11 is 'flu', not 'cold'" in caplog.text
    assert unannotated(tmp_path / "a.txt") == ["or", "flu"]
    assert read_examples(tmp_path / "a.txt", NLP)[1].reference[0].ent_iob_ == "O"


@pytest.fixture
def collection(tmp_path):
    (folder := tmp_path / "brat/part").mkdir(parents=True)
    files = {"v1.2.txt": TEXT, "v1.2.ann": STANDOFF, "new.txt": "Orlo", "new.ann": ""}
    for name, content in (files | {"README.txt": "Hello", "._v1.2.ann": "\0"}).items():
        (folder / name).write_text(content)
    return folder


def test_brat_is_read_from_a_folder_a_document_or_an_archive(collection, tmp_path, caplog):
    archives = [shutil.make_archive(tmp_path / "a", kind, collection) for kind in ("gztar", "zip")]
    for path in (collection.parent, collection / "v1.2.ann", *archives):
        assert read(tmp_path / path) == [IN_STANDOFF]
    assert unannotated(collection) == ["left", "or"]
    assert "1 discontinuous" in caplog.text
    assert "1 text(s) with an empty .ann" in caplog.text
    assert collection / "v1.2.txt" in files_read(collection / "v1.2.ann")
    assert collection / "README.txt" not in files_read(collection)


@pytest.mark.parametrize("kb_id", ["007", "Q2"])
def test_of_brats_ids_the_kbs_is_taken(collection, kb_id):
    assert read(collection, known={kb_id})[0][1] == ("Vann Holt", kb_id)


def test_brats_text_may_be_compressed_and_have_gained_windows_line_ends(collection):
    (collection / "v1.2.txt").unlink()
    (collection / "v1.2.txt.gz").write_bytes(gzip.compress(TEXT.replace("\n", "\r\n").encode()))
    assert read(collection) == [IN_STANDOFF]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T9\tCity 5 8\tOrlo", "5:8 is 'met', not 'Orlo'"),
        ("N9\tReference T9 W:Q\tOrlo", "no mention T9"),
        ("T9\tCity 0\tOrlo", "expected a line of brat's"),
    ],
)
def test_a_flawed_line_of_brats_costs_a_warning(collection, line, cause, caplog):
    assert read(collection / "v1.2.ann", STANDOFF + line) == [IN_STANDOFF]
    assert re.search(f"v1.2.ann, line 14: .*{cause}", caplog.text)
    assert "met" in unannotated(collection)


def test_a_name_that_brat_defines_twice_is_refused(collection):
    with pytest.raises(InputError, match="line 14: T1 is defined twice"):
        read(collection / "v1.2.ann", STANDOFF + "T1\tCity 0 4\tOrlo")


@pytest.mark.parametrize("known", [(), {"Q2"}])
def test_brats_null_is_nil_unless_the_mention_has_an_id_too(collection, known):
    standoff = STANDOFF.replace("Wikidata:Q1", "Wikidata:NULL").replace("HP:007", "HP:NULL")
    [mentions] = read(collection / "v1.2.ann", standoff, known)
    assert mentions[:2] == [("Orlo", "NIL"), ("Vann Holt", "Q2")]


def test_a_standoff_needs_its_text(tmp_path):
    with pytest.raises(InputError, match=r"a\.txt is not beside it"):
        read(tmp_path / "a.ann", STANDOFF)


def result(control, start=8, end=12, meta=None, **value):
    value |= {"start": start, "end": end}
    return {"from_name": control, "to_name": "text", "value": value, "meta": meta}


def task(*results, body="We left Orlo", **annotation):
    annotations = [{"result": results, **annotation}]
    return {"annotations": annotations, "data": {"source": "The Orlo Post", "body": body}}


CITY = result("label", text="Orlo", labels=["CITY"])


@pytest.mark.parametrize(
    "answers",
    [
        [result("answer", text=["Q1 "])],
        [result("answer", text="Orlo", choices=["Q1"])],
        [result("answer", taxonomy=[["Places", "Q1"]])],
        [CITY | {"meta": {"text": ["Q1"]}}],
        [result("mood", choices=["sad"]), result("entity_id", text=["Q1"])],
    ],
)
def test_label_studios_ids_come_from_any_control(tmp_path, answers):
    others = [{"type": "relation"}, {"from_name": "topic", "value": {"choices": ["travel"]}}]
    tasks = [task(*answers, CITY, *others), task(CITY), task()]
    assert read(tmp_path / "a.json", tasks) == [[("Orlo", "Q1")], [("Orlo", "")], []]
    assert read_examples(tmp_path / "a.json", NLP)[0].reference.ents[0].label_ == "CITY"


def test_of_label_studios_annotations_the_truth_or_the_newest_is_read(tmp_path, caplog):
    def several(*settings):
        tasks = [task(CITY, result("id", text=[f"Q{n}"]), **s) for n, s in enumerate(settings)]
        return task() | {"annotations": [one["annotations"][0] for one in tasks]}

    old, new, skipped = {"updated_at": "2020"}, {"updated_at": "2021"}, {"was_cancelled": True}
    guessed = several() | {"predictions": several(new)["annotations"]}
    tasks = [guessed, several(new, old), several(new, old | {"ground_truth": True})]
    tasks += [several(new | skipped, old), several(skipped)]
    assert read(tmp_path / "a.json", tasks) == [[("Orlo", kb_id)] for kb_id in ("Q0", "Q1", "Q1")]
    assert "2 task(s) that nobody annotated" in caplog.text


def test_label_studios_own_words_settle_its_offsets(tmp_path):
    results = result("label", 5, 13, text="New\\nOrlo"), result("id", 5, 13, text=["Q1"])
    assert read(tmp_path / "a.json", [task(*results, body="🙂🙂 New\nOrlo")]) == [
        [("New Orlo", "Q1")]
    ]


def test_an_exact_quote_goes_before_a_like_one():
    assert quoted_edges("🙂 #Orlo x", 3, 8, "#Orlo") == (2, 7)
    assert quoted_edges("Malmo\u0308 x", 0, 5, "Malm\xf6") == (0, 6)
    assert quoted_edges("New\nOrlo.", 0, 9, "New Orlo") == (0, 8)


def test_a_lone_control_is_named_and_must_have_an_id_of_the_kb(tmp_path, caplog):
    read(tmp_path / "a.json", [task(CITY, result("mood", choices=["sad"]))])
    assert 'from the control "mood"' in caplog.text
    with pytest.raises(InputError, match=r'no answer is an id of the KB.*"sad" in "mood"'):
        read(tmp_path / "a.json", known={"Q1"})


def test_the_kb_tells_which_control_has_the_ids(tmp_path):
    tasks = [task(CITY, result("a", choices=["sad"]), result("b", text=["Q1"]))]
    with pytest.raises(InputError, match='any of "a", "b" may hold the ids'):
        read(tmp_path / "a.json", tasks)
    assert read(tmp_path / "a.json", known={"Q1"}) == [[("Orlo", "Q1")]]
    assert read(tmp_path / "a.json", known={"CITY"}) == [[("Orlo", "CITY")]]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "Orlo", "label": [], "annotation_id": 1}, "record 1: .*JSON-MIN"),
        (task(result("label", "/p[1]", "/p[1]")), "record 1: .*Only regions of a <Text>"),
        (task(result("label", "0", "1", startOffset=2)), "Only regions of a <Text>"),
        (task(CITY), "no links.*perRegion"),
        (task(result("id", text=["Q1"])) | {"data": {"text": "/data/upload/1.txt"}}, "address"),
    ],
)
def test_label_studios_faults_are_named(tmp_path, record, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.json", [record])


@pytest.mark.parametrize("answer", [{}, {"answer": "accept"}])
def test_prodigys_declined_spans_are_no_gold(tmp_path, answer):
    spans = [
        {"start": start, "end": start + 3, "kb_id": "Q", "answer": answer}
        for start, answer in ((0, "reject"), (8, "accept"), (12, "ignore"))
    ]
    record = {"text": "Roy met Rod Ray", "spans": spans} | answer
    assert read(tmp_path / "a.jsonl", json.dumps(record)) == [[("Rod", "Q")]]
    assert unannotated(tmp_path / "a.jsonl") == ["Roy", "Ray"]


@pytest.mark.parametrize("more", ["", " yesterday"])
@pytest.mark.parametrize("quoted", [{}, {"text": "Orlo"}])
def test_utf16_offsets_are_refused_with_their_cause(tmp_path, more, quoted):
    span = {"start": 13, "end": 17, "kb_id": "Q"} | quoted
    with pytest.raises(InputError, match=r"record 1: 13:17 is .*'Orlo'.*UTF-16"):
        read(tmp_path / "a.json", [{"text": f"🙂🙂 We left Orlo{more}", "spans": [span]}])


@pytest.mark.parametrize("text", ["🙂🙂 Oslo(Norway)", "🙂 antiOslo", "🙂 Oslos", "🙂我在Oslo住"])
def test_honest_cuts_are_allowed(tmp_path, text):
    span = {"start": text.index("Oslo"), "end": text.index("Oslo") + 4, "kb_id": "Q"}
    assert read(tmp_path / "a.json", [{"text": text, "spans": [span]}]) == [[("Oslo", "Q")]]


@given(st.text("a é🙂\n", max_size=20), st.sampled_from(["utf-8", "utf-16-le", "utf-32-le"]))
def test_a_quoted_word_is_found_whatever_its_offsets_count(before, encoding):
    text, start = f"{before} Orlo x", len(before) + 1
    counted = len(text[:start].encode(encoding)) // len("a".encode(encoding))
    assert quoted_edges(text, counted, counted + 4, "Orlo") == (start, start + 4)
    refuse_miscounted(text, [(start, start + 4)])


@pytest.mark.parametrize("edges", [(8.0, 12.0), ("8", "12"), (" 8", "12.0")])
def test_offsets_may_be_written_as_floats_or_strings(tmp_path, edges):
    text, span = "We left Orlo", dict(zip(("start", "end"), edges, strict=True))
    for record in (
        {"text": text, "spans": [span | {"kb_id": "Q1", "text": "Orlo"}]},
        {"text": text, "labels": [{"span": edges, "entity_id": "Q1"}]},
        {"text": text, "label": [[*edges, "Q1"]]},
        task(result("id", *edges, text=["Q1"])) | {"data": {"text": text}},
    ):
        assert read(tmp_path / "a.json", [record]) == [[("Orlo", "Q1")]]


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.tsv", "#FORMAT=WebAnno TSV 3.3\n\n#Text=Orlo\n1-1\t0-4\tOrlo\t_", "WebAnno TSV"),
        ("a.xmi", '<?xml version="1.0"?>\n<xmi:XMI xmi:version="2.0">', "UIMA XMI"),
        ("a.json", '{\n "%TYPES": {}}', "UIMA JSON"),
        ("a.ttl", "@prefix nif: <http://example.org/ontologies/nif-core#> .", "NIF"),
        ("a.conll", "# text = Orlo\r\n1\tOrlo" + "\t_" * 8 + "\r\n", "CoNLL-U"),
        ("a.txt", "-DOCSTART- -X- -X- O\n\nOrlo NNP B-NP B-LOC", "CoNLL-2003"),
        ("a.xml", '<GateDocument version="3">', "GATE XML"),
        ("a.xml", '<?xml version="1.0"?>\n<annotations textSource="a.txt">', "Knowtator XML"),
        ("a.xml", "<TEI><text/></TEI>", "TEI"),
        ("a.json", '{"text": "Orlo", "denotations": []}', "PubAnnotation JSON"),
        ("a.xml", "<notes/>", "XML, but not BioC"),
    ],
)
def test_other_formats_are_named(tmp_path, name, content, named):
    with pytest.raises(InputError, match=f"{name} is {named}.* write a line of JSON"):
        read(tmp_path / name, content)
