"""Tables in the shapes that their publishers give them, and UMLS."""

import gzip
import json

import pytest
from typer.testing import CliRunner

from spacy_bertentity.cli import app
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import Entity
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.readers import delimited
from spacy_bertentity.readers.entities import read_entries


@pytest.fixture
def read(tmp_path):
    def read(content, name="kb.csv"):
        (tmp_path / name).write_text(content, "utf-8")
        return read_entries(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "row", ["1,Orlo,Orlo,Orl,42.5,1.5,P,PPL", "1,Orlo,1200", "Orlo,7", "1,Orlo,,,P,AD", "1,A,,,,,x"]
)
def test_columns_that_are_not_the_fields_need_a_header(read, row):
    with pytest.raises(InputError, match=r"line 1: the table has no header, and .* Put a header"):
        read(row)


def test_more_than_three_columns_without_a_header_are_warned_of(read, caplog):
    assert read("1,Orlo,a town")[0].entity == Entity("1", "Orlo", "a town")
    assert not caplog.messages
    assert read("1,Orlo,a town,Orl")[0].aliases == {"Orl": 0}
    assert "its columns are id, name, description, aliases" in caplog.text


def test_bioportals_table_gives_its_current_classes(read):
    header = "Class ID,Preferred Label,Synonyms,Definitions,Obsolete,CUI"
    entries = read(f"{header}\nx:1,Old,,,TRUE,\nx:2,Flu,Grippe,A fever.,FALSE,C1")
    assert entries == [Entry(Entity("x:2", "Flu", "A fever.", meta={"CUI": "C1"}), {"Grippe": 0})]


@pytest.mark.parametrize(
    "content",
    [
        "conceptType,conceptUri,preferredLabel,code\nJob,a,cook,51\nJob,b,baker,75",
        "O*NET-SOC Code,Title,Description\na,Cooks,Cook.\nb,Bakers,Bake.",
        "hgnc_id,symbol,name,entrez_id\na,A1,alpha,1\nb,B1,beta,2",
        "cui,term_id,name,group_id\n,a,alpha,1\n,b,beta,2",
    ],
)
def test_the_filled_and_unique_column_named_like_an_id_is_the_id(read, content):
    assert [entry.entity.id for entry in read(content)] == ["a", "b"]


def test_an_id_that_only_began_as_unique_is_refused(read):
    rows = "".join(f"{n % 60},Town {n}\n" for n in range(120))
    with pytest.raises(InputError, match=r"line 62: .* duplicate of line 2's"):
        read(f"Area Code,Name\n{rows}")


@pytest.mark.parametrize(
    ("rows", "aliases", "is_warned"),
    [
        ('International Business Machines,"IBM, Big Blue"', ["IBM", "Big Blue"], False),
        (
            'IBM,"IBM, Big Blue"\n2,Acme,"Acme, Inc., Anvils"',
            ["IBM", "Big Blue", "Acme, Inc.", "Anvils"],
            False,
        ),
        ('John Smith,"Smith, John"\n2,Glycol,"1,2-diol"', ["Smith, John", "1,2-diol"], False),
        ('IBM,"IBM, Big Blue"\n2,Acme,A|B', ["IBM, Big Blue", "A", "B"], False),
        ('Paris,"Paris, Texas"', ["Paris, Texas"], True),
    ],
)
def test_commas_part_aliases_where_the_column_shows_it(read, caplog, rows, aliases, is_warned):
    assert [x for entry in read(f"id,name,aliases\n1,{rows}") for x in entry.aliases] == aliases
    assert ('line 2: "' in caplog.text) == is_warned


@pytest.mark.parametrize("rest", ["", "||"])
def test_a_closing_time_stamp_costs_a_warning(read, caplog, rest):
    entries = read(f'id|name|desc\n\nA|Acme|"x\ny"\n||\nB|Bolt|\nFile Creation Time: 21:30{rest}\n')
    assert [entry.entity.id for entry in entries] == ["A", "B"]
    assert 'line 7: the "name" is missing' in caplog.text


def test_an_object_of_numbered_records_is_read(read):
    shares = [{"cik_str": 7, "ticker": ticker, "title": "Acme"} for ticker in ("AC", "ACB")]
    entries = read(text := json.dumps(dict(enumerate(shares))), "kb.json")
    assert entries == [Entry(Entity(x, "Acme", meta={"cik_str": 7})) for x in ("AC", "ACB")]
    with pytest.raises(InputError, match="is not one JSON object"):
        read(text[:-5], "kb.json")


@pytest.mark.parametrize("size", [20, 23, 31])
def test_a_block_may_end_within_a_cell(read, monkeypatch, size):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", size)
    entries = read("id,name,desc\r\n" + "".join(f'{n},A,"b\n""c"",d"\r\n' for n in range(9)))
    assert entries == [Entry(Entity(str(n), "A", 'b\n"c",d')) for n in range(9)]
    assert entries[-2:] == [entries[7], entries[-1]]


@pytest.fixture
def umls(tmp_path):
    atoms = [
        ("C1", "ENG", "S", "NCI", '"Grippe', "N"),
        ("C1", "ENG", "P", "MSH", "Flu", "N"),
        ("C1", "ENG", "S", "NCI", "Flu", "N"),
        ("C1", "ENG", "S", "MSH", "Flu NOS", "O"),
        ("C1", "SPA", "P", "MSHSPA", "Gripe", "N"),
        ("C2", "ENG", "P", "NCI", "Gout", "N"),
        ("C3", "ENG", "P", "MSH", "Ague", "Y"),
    ]
    line = "{}|{}|{}|L1|PF|S1|Y|A1||||{}|PT|D1|{}|0|{}||\n"
    (tmp_path / "MRCONSO.RRF").write_text("".join(line.format(*x) for x in atoms) + "C4|ENG\n")
    definitions = b"C1|A1|AT1||MSHSPA|Fiebre.|N||\nC1|A1|AT2||MSH|A fever.|N||\n"
    (tmp_path / "MRDEF.RRF.gz").write_bytes(gzip.compress(definitions))
    (tmp_path / "MRSTY.RRF").write_text("C1|T047|B|D|AT||\nC1|T033|A|F|AT||\nC3|T047|B|D|AT||\n")
    return tmp_path


def test_umls_gives_concepts_with_definitions_and_types(umls, caplog):
    flu = Entity("C1", "Flu", "A fever.", "T047", meta={"types": ["T047", "T033"]})
    assert read_entries(umls) == [Entry(flu, {'"Grippe': 0}), Entry(Entity("C2", "Gout"))]
    assert "row 8 has too few" in caplog.text
    assert read_entries(umls, sources=["msh"]) == [Entry(flu)]
    assert [x.entity.text for x in read_entries(umls, lang="es")] == ["Gripe Fiebre."]


def test_umls_says_which_languages_and_sources_it_has(umls):
    with pytest.raises(InputError, match='languages are "ENG", "SPA"'):
        read_entries(umls, lang="de")
    with pytest.raises(InputError, match=r"this is not MRCONSO\.RRF"):
        read_entries(umls / "MRSTY.RRF")
    with pytest.raises(InputError, match="Only UMLS"):
        read_entries([{"id": 1, "name": "A"}], sources="MSH")
    options = ["--kb", str(umls), "-o", str(umls.with_name("out")), "--source", "MESH"]
    result = CliRunner().invoke(app, ["finetune", "blank:en", *options])
    assert 'Its sources are "MSH", "NCI"' in f"{result.exception} {result.output}"
