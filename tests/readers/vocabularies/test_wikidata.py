import gzip
import json

import pytest
from typer import Typer
from typer.testing import CliRunner

from spacy_bertentity import read_wikidata
from spacy_bertentity.cli.convert import wikidata as command
from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import read_entries
from spacy_bertentity.readers.entities.vocabularies import wikidata


def statement(number, rank="normal"):
    value = {"value": {"entity-type": "item", "numeric-id": number, "id": f"Q{number}"}}
    snak = {"snaktype": "value", "datavalue": value} if number else {"snaktype": "somevalue"}
    return {"mainsnak": snak, "rank": rank}


def terms(**texts):
    return {tag: {"language": tag, "value": text} for tag, text in texts.items()}


def item(number, labels, sitelinks=0, **claims):
    return {
        "type": "item",
        "id": f"Q{number}",
        "labels": labels,
        "descriptions": [],
        "aliases": [],
        "claims": claims or [],
        "sitelinks": {f"wiki{i}": {"title": "a"} for i in range(sitelinks)} or [],
    }


def dump_of(items):
    return "[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n"


ORLO = item(1, terms(de="Orlau", mul="Orlo", en="Orlo City"), 3, P31=[statement(12)]) | {
    "descriptions": terms(en="a port", de="ein Hafen"),
    "aliases": {tag: [term] for tag, term in terms(en="the Port", mul="ORL", fr="Orle").items()},
}
ITEMS = [
    ORLO,
    item(2, terms(mul="Brin"), 1, P31=[statement(None), statement(10)]),
    item(3, terms(mul="Crag"), 5, P31=[statement(10, "deprecated")]),
    item(4, terms(mul="Orlo"), 9, P31=[statement(4167410)]),
    item(12, terms(mul="port city"), P279=[statement(11)]),
    item(11, terms(mul="city"), P279=[statement(10), statement(12)]),
    {"type": "property", "id": "P31", "labels": terms(en="instance of")},
]
EXPECTED = {
    "Q1": ("Orlo City", "a port", ["Orlo", "the Port", "ORL"]),
    **{"Q2": ("Brin", "", []), "Q3": ("Crag", "", [])},
    **{"Q12": ("port city", "", []), "Q11": ("city", "", [])},
}


@pytest.fixture
def dump(write):
    return write("dump.json.gz", gzip.compress(dump_of(ITEMS).encode()))


def convert(*arguments):
    app = Typer()
    app.command()(command)
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    "text",
    [
        dump_of(ITEMS),
        "\ufeff" + dump_of(ITEMS).replace("\n", "\r\n\r\n"),
        "\n".join(json.dumps(item, sort_keys=True) for item in ITEMS),
        "".join(json.dumps(item) + ",\n" for item in ITEMS),
        json.dumps(ITEMS),
        json.dumps(ITEMS, indent=2),
        "\n".join(json.dumps(item, indent="\t") for item in ITEMS),
        json.dumps({"entities": {item["id"]: item for item in ITEMS}}),
    ],
    ids=["dump", "windows", "lines", "grep", "array", "indented", "jq", "api"],
)
def test_a_dump_and_extracts_of_it_give_the_same_entities(read, text):
    assert read("a.json", text) == EXPECTED


def test_sitelinks_are_the_count_and_the_language_is_chosen(dump):
    assert next(read_wikidata(dump, lang="de")) == {
        "id": "Q1",
        "name": "Orlau",
        "description": "ein Hafen",
        "aliases": ["Orlo", "ORL"],
        "url": "https://www.wikidata.org/wiki/Q1",
        "count": 3,
        "meta": {"instance_of": ["Q12"]},
    }
    assert read_entries(read_wikidata(dump)) == read_entries(dump)


@pytest.mark.parametrize(
    ("settings", "ids"),
    [
        ({"classes": "Q10"}, ["Q1", "Q2"]),
        ({"classes": ["q11"]}, ["Q1"]),
        ({"classes": "Q10", "subclasses": False}, ["Q2"]),
        ({"classes": "wd:Q12, http://www.wikidata.org/entity/Q4167410"}, ["Q1", "Q4"]),
        ({"min_sitelinks": 3}, ["Q1", "Q3"]),
        ({"classes": "Q10", "min_sitelinks": 2}, ["Q1"]),
    ],
)
def test_items_are_chosen_by_class_and_sitelinks(dump, settings, ids):
    assert [entity["id"] for entity in read_wikidata(dump, **settings)] == ids


def test_entities_come_before_the_rest_is_read(write):
    entities = read_wikidata(write("a.json", dump_of(ITEMS)[:-40]))
    assert next(entities)["id"] == "Q1"
    with pytest.raises(InputError, match="line 8: not one JSON object"):
        list(entities)


def test_many_faults_stop_the_reading_at_once(write):
    text = dump_of([ORLO, *[3] * 30]) + "\n" * 5_000_000
    damaged_at_its_end = write("a.json.gz", gzip.compress(text.encode())[:-20])
    with pytest.raises(InputError, match="line 3: this is not an item"):
        list(read_wikidata(damaged_at_its_end))


def test_what_is_missing_from_the_result_is_reported(read):
    with pytest.warns(UserWarning, match="only part of a dump"):
        assert read("a.json", dump_of(ITEMS).removesuffix("]\n")) == EXPECTED
    with pytest.warns(UserWarning, match="1 of 6 terms are left out"):
        assert read("a.json", dump_of([*ITEMS, item(5, terms(fr="Dune"))])) == EXPECTED


def test_bad_input_is_refused_with_the_cause(read, dump, monkeypatch):
    with pytest.raises(InputError, match="such as Q5 for humans; not 'human'"):
        read_wikidata(dump, classes="human")
    with pytest.raises(InputError, match="does not exist"):
        read_wikidata(dump.with_name("absent.json"))
    for bad in (3, {"name": "a"}, item(5, {"en": "a"}), item(5, terms(en=4))):
        with pytest.raises(InputError, match="line 3: this is not an item"):
            read("a.json", dump_of([ORLO, bad]))
    monkeypatch.setattr(wikidata, "MAX_UNFILTERED_BYTES", 10)
    with pytest.raises(InputError, match="Filter it with `bertentity convert wikidata`"):
        read_entries(dump)


def test_the_command_writes_an_entity_file(dump, tmp_path):
    output = tmp_path / "new/entities.jsonl"
    result = convert(dump, "-o", output, "--class", "Q10", "--min-sitelinks", 2, "--lang", "de")
    assert result.output.endswith(": 1\n")
    assert [(entry.entity.name, entry.entity.count) for entry in read_entries(output)] == [
        ("Orlau", 3)
    ]


def test_a_failed_command_loses_nothing(write, dump, tmp_path):
    output, cut = write("entities.jsonl", "earlier"), write("cut.json", dump_of(ITEMS)[:-40])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for message, arguments in {
        "would overwrite the input": [cut, "-o", cut],
        "line 8": [cut, "-o", output],
        "No item": [dump, "-o", output, "--class", "Q999"],
        "must end in .jsonl": [dump, "-o", tmp_path / "entities.csv"],
    }.items():
        with pytest.raises(InputError, match=message):
            convert(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "bad", ["3", '{"id": "Q7", "claims": {"P279"', '{"id": "Q7", "claims": {"P279": [3]}}']
)
def test_a_flawed_item_costs_one_warning(write, caplog, bad):
    lines = dump_of(ITEMS).splitlines()
    path = write("a.json", "\n".join([*lines[:2], f"{bad},", *lines[2:]]))
    assert [entity["id"] for entity in read_wikidata(path, classes="Q10")] == ["Q1", "Q2"]
    [warning] = caplog.messages
    assert "a.json, line 3: " in warning
