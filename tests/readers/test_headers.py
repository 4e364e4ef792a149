"""Which columns are taken, and which headers are refused."""

import json
import logging
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from spacy_bertentity.cli import app
from spacy_bertentity.cli.options import read_columns
from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import read_entries


def read(folder, content, columns=None):
    (folder / "kb.csv").write_text(content, "utf-8")
    return [entry.entity for entry in read_entries(folder / "kb.csv", columns)]


@pytest.mark.parametrize(
    ("header", "id_", "name"),
    [
        ("Product Code,Product Name,Price,Colour", "Product Code", "Product Name"),
        ("Product Name,Product ID,Category ID", "Product ID", "Product Name"),
        ("Part No,Part Name,Supplier ID", "Part No", "Part Name"),
        ("Supplier ID,Part #,Part Name", "Part #", "Part Name"),
        ("Employee ID,Employee Name,Title", "Employee ID", "Employee Name"),
        ("Code,Title,Category ID,Category Name", "Code", "Title"),
        ("Customer ID,Name,Postal Code", "Customer ID", "Name"),
        ("SKU,Price,Product Name,Brand Name", "SKU", "Product Name"),
        ("id,Company Name,Sector", "id", "Company Name"),
        ("id,Title,Author Name", "id", "Title"),
        ("concept_id,concept_name,domain_id", "concept_id", "concept_name"),
    ],
)
def test_an_id_and_a_name_are_told_from_those_of_other_things(tmp_path, header, id_, name):
    record = {heading: f"the {heading}" for heading in header.split(",")}
    (entity,) = read(tmp_path, f"{header}\n{','.join(record.values())}")
    assert (entity.id, entity.name) == (record[id_], record[name])
    assert entity.meta == {key: value for key, value in record.items() if key not in (id_, name)}
    assert read_entries([record])[0].entity == entity


@pytest.mark.parametrize("above", ["", "Our list\n\n", "Exported,today\n"])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Symbol,Security,GICS Sector\nKES,Kestrel,Goods", ("KES", "Kestrel")),
        ("Artikelnummer;Bezeichnung;Preis\nK-2;Kessel;9,99", ("K-2", "Kessel")),
        ("item,itemLabel,itemDescription\nhttp://x.org/Q1,Orlo,town", ("http://x.org/Q1", "Orlo")),
        ("town,townLabel,townDescription\na,Orlo,wet", ("a", "Orlo")),
        ("SKU,Product,Brand Name\nk,Kettle,Kestrel", ("k", "Kettle")),
        ("SKU,Product,Maker's Name\nk,Kettle,Kestrel", ("k", "Kettle")),
        ("Tunnus,Nimi,Hinta\nk,Kattila,9.99", ("k", "Kattila")),
        ("Tunnus,Nimi,Väri\nK1,Kattila,musta\nT2,Teltta,sininen", ("K1", "Kattila")),
        ("Lyhenne,Yhtiö,Ala\nKES,Kestrel,koti\nBLT,Bolt,auto", ("KES", "Kestrel")),
        (",Security,Symbol,Area\n0,Kestrel,KES,7", ("KES", "Kestrel")),
        ("ISO2,Land,Area\nNA,Namibia,825615", ("NA", "Namibia")),
        ("ICD10,Disease,Chapter\nA00,Cholera,I", ("A00", "Cholera")),
        ("ISO3,Country,Capital\nFRA,France,Paris", ("FRA", "France")),
        ("Drug,Brand,Indication\nAspirin,Orlin,Pain", ("Aspirin", "Orlin")),
        ("Firma;Ort;Branche\nKestrel;Ulm;Bau", ("Kestrel", "Ulm")),
        ("V1,V2,V3\nk,Kettle,Hot", ("k", "Kettle")),
        ("0,1,2\nk,Kettle,Hot", ("k", "Kettle")),
    ],
)
def test_another_header_is_refused_with_a_mapping_that_mends_it(tmp_path, above, content, expected):
    header = re.split("[,;]", content.splitlines()[0])
    with pytest.raises(InputError, match=f"line {above.count(chr(10)) + 1}: ") as refusal:
        read(tmp_path, above + content)
    message = str(refusal.value)
    assert ", ".join(f'"{heading}"' for heading in header if heading) in message
    columns, options = re.search(r"columns=(.*}) or (.*?)\. If", message).groups()
    assert read_columns(shlex.split(options)[1::2]) == json.loads(columns)
    entity = read(tmp_path, above + content, json.loads(columns))[0]
    assert (entity.id, entity.name) == expected


@pytest.mark.parametrize(
    "header",
    [
        "Customer ID,Customer Name,Product ID,Product Name",
        "Symbol,Security,Sector Code,Sector Name",
        "Order ID,Drug Name",
        "Name,Supplier ID",
        "Sector,Firm,Ticker",
        "Name,Country Code,Population",
        "id,First Name,Last Name",
        "id,First Name,Last Name,Title",
        "id,Label,Surname",
        "id,Employee Name,Title",
        "Employee ID,Employee,Title",
    ],
)
def test_headings_that_leave_doubt_are_refused_in_a_file_and_in_dicts(tmp_path, header):
    record = dict.fromkeys(header.split(","), "x")
    with pytest.raises(InputError, match=r"The columns are .* columns="):
        read(tmp_path, f"{header}\n{','.join(record.values())}")
    with pytest.raises(InputError, match=r"The keys are .* columns="):
        read_entries([record])


@pytest.mark.parametrize(
    "content",
    [
        "Q1,Name,A word for a thing\nQ2,Title,Another",
        "MMM,3M,Tape\nAOS,A. O. Smith,Boilers",
        "acme,Acme,A company,,PRODUCT\nbolt,Bolt,A product,,PRODUCT",
        "Morse_code,Morse code\n1984,1984\nR2-D2,R2-D2",
        "ford,Ford Motor Company\n3m,3M",
        "1,Orlo\n2,1984",
        "Q1,K2",
        "kettle,Kettle",
    ],
)
def test_a_first_entity_is_not_taken_for_a_header(tmp_path, content):
    rows = [line.split(",")[:2] for line in content.splitlines()]
    assert [[entity.id, entity.name] for entity in read(tmp_path, content)] == rows


@settings(max_examples=30, derandomize=True)
@given(st.lists(st.sampled_from(["id", "Name", "Code", "7", "A b", "Price"]), min_size=1))
def test_no_numbered_entity_is_lost_whatever_its_name(tmp_path_factory, names):
    content = "\n".join(f"E{number},{name}" for number, name in enumerate(names))
    assert [entity.name for entity in read(tmp_path_factory.mktemp("kb"), content)] == names


def test_only_the_entitys_own_type_and_url_are_taken(tmp_path):
    content = "Dog ID,Dog Name,Blood Type,Image URL,Long Description\n1,Rex,B,r.png,Big"
    (entity,) = read(tmp_path, content)
    assert (entity.type, entity.url, entity.description) == ("", "", "Big")
    assert read(tmp_path, content.replace("Blood", "Dog"))[0].type == "B"
    (entity,) = read(tmp_path, content, read_columns(["description="]))
    assert (entity.description, entity.meta["Long Description"]) == ("", "Big")


def test_a_first_entity_that_could_be_a_header_is_warned_of(tmp_path, caplog):
    read(tmp_path, "Q1,Orlo")
    assert not caplog.messages
    read(tmp_path, "Laji,Suku\nSusi,Canis")
    assert 'line 1: "Laji", "Suku" is read as an entity' in caplog.text


def test_a_code_systems_name_is_no_id(tmp_path):
    with pytest.raises(InputError, match="--column id=ICD10 --column name=Description"):
        read(tmp_path, "ICD10,Description\nA00,Cholera")


def test_a_repeated_header_is_no_entity(tmp_path):
    assert [entity.id for entity in read(tmp_path, "id,name\n1,A\nid,name\n2,B")] == ["1", "2"]


def test_no_other_key_stands_in_for_a_later_objects_name():
    with pytest.raises(InputError, match='item 2: there is no key "name"'):
        read_entries([{"id": 1, "name": "Ida", "title": "Dr"}, {"id": 2, "title": "Dr"}])


def test_the_columns_that_were_taken_are_logged(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "spacy_bertentity"):
        read(tmp_path, "SKU,Title,Price,Alias 1,Alias 2\n1,A,2,B,C")
        read(tmp_path, "1,A,B")
        read_entries([{"id": 1, "name": "A"}, {"id": 2, "name": "B", "desc": "C"}])
    assert [message.rpartition("kb.csv")[2] for message in caplog.messages] == [
        ': id from "SKU"; name from "Title"; aliases from "Alias 1", "Alias 2"; meta from "Price".',
        " has no header, so its columns are id, name, description.",
        'The entities: id from "id"; name from "name"; description from "desc".',
    ]


def test_a_command_prints_the_columns_before_it_reads_on(tmp_path):
    (tmp_path / "kb.csv").write_text("SKU,Title\n1,", "utf-8")
    options = ["--kb", str(tmp_path / "kb.csv"), "-o", str(tmp_path / "out")]
    result = CliRunner().invoke(app, ["finetune", "blank:en", *options])
    assert 'id from "SKU"; name from "Title"' in result.output


def test_a_rulers_keys_are_patterns_in_dicts_and_leave_doubt_in_a_table(tmp_path):
    [entry] = read_entries([{"label": "ORG", "pattern": "Orlo Bank", "id": "b"}])
    assert (entry.entity.id, entry.entity.name, entry.entity.type) == ("b", "Orlo Bank", "ORG")
    with pytest.raises(InputError, match=r"The columns are .* columns="):
        read(tmp_path, "label,pattern,id\nx,x,x")
