import csv
import io
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from spacy.kb import InMemoryLookupKB
from spacy.vocab import Vocab

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import read_entries

EXPECTED = [("007", "Malmö, Sweden", "A port; wet.", ["Malmo", "MMX"]), ("7", "Oslo", "", [])]
ROWS = [["007", "Malmö, Sweden", "A port; wet.", "Malmo|MMX"], ["7", "Oslo", "", ""]]
HEADER = ["id", "name", "description", "aliases"]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def summary(entries):
    return [(e.entity.id, e.entity.name, e.entity.description, list(e.aliases)) for e in entries]


def read(folder, content, name="kb.csv", encoding="utf-8"):
    (folder / name).write_bytes(content.encode(encoding))
    return summary(read_entries(folder / name))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    "above", [[], [HEADER], [["Our ports"], ["", ""], [" KB_ID", "Name ", "DESC", "Synonyms"], []]]
)
def test_a_spreadsheet_reads_alike_however_it_was_saved(
    tmp_path, delimiter, encoding, quoting, above
):
    content = table([*above, *ROWS, ["", "", "", ""]], delimiter=delimiter, quoting=quoting)
    assert read(tmp_path, content, encoding=encoding) == EXPECTED


def test_columns_may_come_in_any_order_among_others(tmp_path):
    content = 'sep=;\nprice;Title;Aliases;ID\n3,50;Oslo;"Kristiania; OSL";01\n'
    assert read(tmp_path, content) == [("01", "Oslo", "", ["Kristiania", "OSL"])]


@pytest.mark.parametrize(
    "content",
    [
        "Product ID,Notes,productName,Alias 1,Alias 2\n1,x,Oslo,A,B",
        "id,name,aliases\n1,Oslo,\"['A', 'B']\"",
        '1\tOslo\t\tA|B\n2\t"Weird Al" Yankovic\t\t',
    ],
)
def test_other_programs_exports_are_read(tmp_path, content):
    assert read(tmp_path, content)[0] == ("1", "Oslo", "", ["A", "B"])


cells = st.text('ab ,;"\n\t|', min_size=1).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(cells.filter(lambda name: "\n" not in name), cells), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_cells_come_back_as_they_were_written(tmp_path_factory, rows, delimiter):
    # Such a TSV cannot be told from one with two stray quotes, and is refused.
    assume(delimiter != "\t" or not any("\n" in text and "\t" in text for _, text in rows))
    rows = [(f"{number:03}", *row) for number, row in enumerate(rows)]
    content = table([HEADER[:3], *rows], delimiter=delimiter)
    assert [entry[:3] for entry in read(tmp_path_factory.mktemp("kb"), content)] == rows


def test_json_lines_and_dicts_read_alike(tmp_path):
    records = [
        {"id": "007", "name": ROWS[0][1], "description": ROWS[0][2], "aliases": ["Malmo", "MMX"]},
        {"ID": 7, "Name": "Oslo", "description": None, "price": 3},
    ]
    assert summary(read_entries(iter(records))) == EXPECTED
    assert read(tmp_path, "\r\n\r\n".join(map(json.dumps, records)), "kb.JSONL") == EXPECTED


def test_a_spacy_kb_brings_its_priors(tmp_path):
    kb = InMemoryLookupKB(Vocab(), entity_vector_length=3)
    kb.set_entities(["Q1", "Q2", "Q3"], [12, 300, 1], [[0, 0, 0]] * 3)
    kb.add_alias("Emerson", ["Q1", "Q2"], [0.2, 0.7])
    kb.add_alias("Roy Emerson", ["Q1"], [1.0])
    kb.to_disk(tmp_path)
    for source in (kb, tmp_path):
        assert [(e.entity.name, e.entity.links, e.aliases) for e in read_entries(source)] == [
            ("Roy Emerson", 12, {"Emerson": 20, "Roy Emerson": 100}),
            ("Emerson", 300, {"Emerson": 70}),
            ("Q3", 0, {}),
        ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("kb.csv", '1,A,"B\nC"\n1,D,E', """line 3: the id "1" is a duplicate of line 1's"""),
        ("kb.csv", "1,A\n2,\u200b\n3,", 'line 2: the "name" is missing'),
        ("kb.csv", "id,name\n,A", 'line 2: the "id" is missing'),
        ("kb.csv", "id,name\n1,Smith, John", "line 2: 3 cells where the file has 2 columns"),
        ("kb.csv", 'id,name\n1,"A\n2,B', "line 2: a quoted cell is not closed"),
        ("kb.csv", "id,product\n1,A", 'line 1: the header has no "name" column'),
        ("kb.csv", "company_id,company\n1,A", 'line 1: the header has no "name" column'),
        ("kb.csv", "1,A\ncode,Label\n3,C", "line 1: this row is as wide as the header"),
        ("kb.tsv", '1\t"Heroes\n2\t5.25"', "line 1: a quote here runs on"),
        ("kb.jsonl", '{"id": "1", "label": "ORG"}', 'line 1: the "name" is missing'),
        ("kb.csv", "id,name\n", "has no entities"),
        ("kb.csv", "NIL,A", "line 1: .* reserved"),
        ("kb.csv", f"1,{'A' * 1001}", "line 1: .* longer than 1,000"),
        ("kb.jsonl", '{"id": "1", "name": "A"}\n{"id": ', "line 2: not one JSON object"),
        ("kb.jsonl", '{"id": 1.5, "name": "A"}', 'line 1: "id" must be text'),
        ("kb.jsonl", '{"id": "1", "name": "A\\ud800"}', "line 1: .* surrogate"),
        ("kb.json", '[{"id": "1", "name": "A"}, 2]', "item 2: expected one object"),
        ("kb.json", '[{"id": "1", "name": "A"}, {"id"', "item 2: not JSON"),
        ("kb.json", '[{"id": "1", "name": "A"}] []', "goes on after its JSON array"),
        ("kb.json", '[{"id": "1", "name": NaN}]', "item 1: the .name. is missing"),
        ("kb.csv", "1,A\n1,B", "line 2: .* duplicate .* synonyms, put a header"),
        ("kb.csv", "id,name\nNULL,A", 'line 2: the "id" is missing'),
        ("kb.csv", "id,name\n1,#N/A", 'line 2: the "name" is missing'),
        ("kb.csv", "id,name,aliases\n1,A,['B' ... 'C']", "line 2: the list .* is cut short"),
        ("kb.xlsx", "id,name", "is damaged, .* or is no .xlsx file"),
        ("kb.parquet", "id,name", "is damaged, or is no Parquet file"),
        ("kb.zip", "id,name", "is damaged, or is no .zip file"),
        ("kb.xls", "", 'is a .xls .* Save it as "CSV UTF-8"'),
        ("kb.csv.7z", "", "is a .7z .* Unpack it first"),
        ("kb.json", '{"entities": [{"id": 1, "name": "A"}]}', '.* under the key "entities"'),
        ("kb.json", '{\n"v": 1,\n"all": [{"id": 1, "name": "A"}]}', '.* under the key "all"'),
        ("kb.tsv", 'id\tname\tdesc\n2\tA\t"12 inch\n3\tB\t7"', "line 2: a quote here runs on"),
        ("kb.pdf", "", r"is not an entity file. Those end in \.csv, .*\.xlsx, .* \.zip"),
    ],
)
def test_faults_are_named_with_file_and_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name},? {message}"):
        read(tmp_path, content, name)


@pytest.mark.parametrize("n_before", [1, 2000])
def test_windows_1252_is_read_with_one_warning(tmp_path, caplog, n_before):
    rows = "".join(f"Q{number},Oslo\n" for number in range(n_before))
    assert read(tmp_path, f"id,name\n{rows}M,Malmö", encoding="cp1252")[-1] == (
        "M",
        "Malmö",
        "",
        [],
    )
    [warning] = caplog.messages
    assert f"line {n_before + 2}: the file is read as Windows-1252" in warning
