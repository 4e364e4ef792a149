"""The kinds of table, their cells, their other columns, and rows that are synonyms."""

import csv
import gzip
import io
import json
import sys
from datetime import date, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.kb.changes import Entry, added_entries, with_entries, without
from spacy_bertentity.readers import json_arrays, lines
from spacy_bertentity.readers.entities import read_entries, workbook
from spacy_bertentity.readers.entities.cells import split_aliases

RECORDS = [
    {"SKU": "007", "Title": "Kettle", "Definition": "Hot", "Synonyms": "K2|Kæ", "count": 1.234},
    {"SKU": "NA", "Title": "Null", "Definition": "N/A", "Synonyms": "NULL", "count": None},
]
RECORDS = [record | {"Colour": colour} for record, colour in zip(RECORDS, ["red", ""], strict=True)]
ROWS = [[*RECORDS[0]], *([*record.values()] for record in RECORDS)]
EXPECTED = [
    Entry(Entity("007", "Kettle", "Hot", count=1.234, meta={"Colour": "red"}), {"K2": 0, "Kæ": 0}),
    Entry(Entity("NA", "Null")),
]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def as_workbook(**sheets):
    book, saved = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if title == "padded":
            sheet["A2"].number_format = "000"
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
    book.save(saved)
    return saved.getvalue()


def as_zip(files):
    saved = io.BytesIO()
    with ZipFile(saved, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="kb.csv", columns=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_entries(tmp_path / name, columns)

    return read


FILES = {
    "csv": lambda: as_csv(ROWS),
    "jsonl": lambda: "\n".join(map(json.dumps, RECORDS)).encode(),
    "json": lambda: json.dumps(RECORDS, indent=2).encode("utf-8-sig"),
    "xlsx": lambda: as_workbook(goods=[["Our goods"], [], *([None, *row] for row in ROWS)]),
    "parquet": lambda: pd.DataFrame(RECORDS, index=["a", "b"]).to_parquet(),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_file_reads_alike_packed_or_not(read, kind):
    content = FILES[kind]()
    zipped = as_zip({"a/": "", f"a/goods.{kind}": content, f"__MACOSX/a/._goods.{kind}": "x"})
    assert read(content, f"kb.{kind}") == EXPECTED
    assert read(gzip.compress(content), f"kb.{kind}.gz") == read(zipped, "kb.zip") == EXPECTED
    assert read(content, f"kb.{kind}", {"id": "title", "name": "sku"})[0].entity.name == "007"
    with pytest.raises(InputError, match=r'no \w+ "Size". The \w+ are "SKU", "Title", '):
        read(content, f"kb.{kind}", {"type": "Size"})


def test_data_frames_read_as_files_do():
    frame = pd.DataFrame(RECORDS)
    for source in frame, frame.convert_dtypes(), frame.set_index("SKU"), pa.table(frame):
        assert read_entries(source) == EXPECTED


def test_a_data_frames_own_kinds_of_value_are_understood():
    aliases, added = [np.array(["B", "C"]), None], pd.to_datetime(["2020-01-02", None])
    columns = {"id": [1, None], "name": ["A", None], "aliases": aliases, "added": added}
    assert read_entries(pd.DataFrame(columns)) == [
        Entry(Entity("1", "A", meta={"added": "2020-01-02T00:00:00"}), {"B": 0, "C": 0})
    ]


def test_scispacys_keys_are_usual_headings():
    record = {"concept_id": "C1", "canonical_name": "Flu", "aliases": ["Grippe"]}
    assert read_entries([record | {"types": ["T047", "T1"], "definition": "A fever."}]) == [
        Entry(
            Entity("C1", "Flu", "A fever.", "T047", meta={"types": ["T047", "T1"]}), {"Grippe": 0}
        )
    ]


def test_a_workbooks_cells_are_read_as_they_are_shown(read):
    rows = [["id", "name", "Added"], [7, True, datetime(2020, 1, 2)], [8.0, 3.5, None, "a note"]]
    content = as_workbook(cover=[["Read me"]], hidden=ROWS, padded=rows)
    assert [entry.entity for entry in read(content, "kb.xlsx")] == [
        Entity("007", "TRUE", meta={"Added": "2020-01-02"}),
        Entity("8", "3.5", meta={"column 4": "a note"}),
    ]


def test_a_workbook_with_several_tables_is_not_guessed_at(read):
    makers = [["id", "name"], [1, "Kestrel"]]
    with pytest.raises(InputError, match='on the sheets "goods", "makers"'):
        read(content := as_workbook(goods=ROWS, makers=makers), "kb.xlsx")
    assert read(content, "kb.xlsx", {"id": "SKU"}) == EXPECTED
    with pytest.raises(InputError, match='sheet "shares", row 1: the header has no "id" or'):
        read(as_workbook(shares=[["Symbol", "Firm"], ["K", "Kestrel"]], makers=makers), "kb.xlsx")


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"spacy-bertentity\[xlsx\]"):
        read(b"", "kb.xlsx")


def test_an_archive_of_several_files_is_refused(read):
    with pytest.raises(InputError, match=r'must hold one file, but holds "a\.csv", "b\.csv"'):
        read(as_zip({"a.csv": "1,A", "b.csv": "2,B"}), "kb.zip")


def test_input_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 100)
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 100)
    for content, name, message in [
        (FILES["xlsx"](), "kb.xlsx", "unpacks to more than 100 bytes"),
        ("1,A\n2," + "B" * 200, "kb.csv", "line 2: the line is longer than 100"),
        ('[{"id": "' + "B" * 200, "kb.json", "item 1: .* longer than 100"),
    ]:
        with pytest.raises(InputError, match=message):
            read(content, name)


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_chunks_may_end_anywhere(read, monkeypatch, size):
    monkeypatch.setattr(json_arrays, "_BLOCK_CHARACTERS", size)
    assert read(FILES["csv"]()) == read(FILES["json"](), "kb.json") == EXPECTED
    with pytest.raises(InputError, match="line 4: the text is not UTF-8"):
        read(FILES["csv"]() + b"9,Malm\xf6\r\n")


def test_long_cells_and_quotes_inside_a_tsvs_cells_are_text(read):
    assert len(read(f'1,A,"{"x" * 200_000}"')[0].entity.description) == 200_000
    entries = read('id\tname\tdesc\n1\tLow\t"Low", an album\n2\t"Heroes\t5.25"\n', "kb.tsv")
    texts = [(entry.entity.name, entry.entity.description) for entry in entries]
    assert texts == [("Low", '"Low", an album'), ('"Heroes', '5.25"')]


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.text("ab ,|'\"\\]é\n", min_size=1), max_size=20))
def test_a_printed_list_is_read_back(names):
    array = np.array(names)
    for cell in json.dumps(names), str(names), str(tuple(names)), str(array), str([*array]):
        assert split_aliases(cell) == names


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["N/A", "NULL", "nan", "\\N", "-", "[]"], []),
        (["NA", "Null", "Na"], ["NA", "Null", "Na"]),
        (["NA", "B", "NA"], ["B"]),
        (['c("B", "C")', "[18F]FDG", "(R)-D", "'Til"], ["B", "C", "[18F]FDG", "(R)-D", "'Til"]),
    ],
)
def test_a_cell_without_a_value_is_no_alias(read, cells, expected):
    rows = [("id", "name", "aliases"), *((n, "A", cell) for n, cell in enumerate(cells))]
    assert [alias for entry in read(as_csv(rows)) for alias in entry.aliases] == expected


@pytest.mark.parametrize(
    ("content", "meta"),
    [
        ("id,name\n1,Flu\n2,Gout\n1,Grippe\n1,Flu\n1,Influenza", {}),
        (",id,name,lang\n0,1,Flu,en\n1,1,Grippe,de\n2,1,Influenza,en", {"lang": ["en", "de"]}),
        ("id,name,synonym,by\n1,Flu,Grippe,a\n1,Flu,Influenza,b", {"by": ["a", "b"]}),
        ("cui,name,name_status\n1,Grippe,A\n1,Flu,P\n1,Influenza,A", {"name_status": ["P", "A"]}),
        (
            "CUI,SAB,CODE,STR\n1,M,a,Flu\n1,M,b,Grippe\n1,M,b,Influenza",
            {"SAB": "M", "CODE": ["a", "b"]},
        ),
    ],
)
def test_a_row_for_each_synonym_gives_one_entity(read, content, meta):
    assert read(content)[0] == Entry(Entity("1", "Flu", meta=meta), {"Grippe": 0, "Influenza": 0})


@pytest.mark.parametrize("heading", ["description", "type", "url", "count", "Price"])
def test_two_entities_with_one_id_are_refused_unless_mapped_as_synonyms(read, heading):
    content = f"id,name,{heading}\n1,Kettle,\n1,Pot,5\n1,Tent,9"
    with pytest.raises(InputError, match=f"line 4: .* of line 2's, with another \"?{heading}"):
        read(content)
    (entry,) = read(content, columns={"name": "name", "aliases": "name"})
    assert [*entry.names] == ["Kettle", "Pot", "Tent"]


@pytest.mark.parametrize("n_others", [1, 3, 200])
def test_a_second_name_among_unique_ids_is_refused_with_both_lines(read, n_others):
    others = "".join(f"x{n},Firm {n}\n" for n in range(n_others))
    content = f"id,name\n1,Acme\n{others}1,Bolt"
    with pytest.raises(InputError, match=f'line {n_others + 3}: .*line 2.*"Acme" and "Bolt"'):
        read(content)
    assert [*read(content, columns={"name": "name", "aliases": "name"})[0].names] == [
        "Acme",
        "Bolt",
    ]


def test_a_few_such_objects_are_refused_too():
    objects = [{"id": n % 40, "name": f"Firm {n}"} for n in range(43)]
    with pytest.raises(InputError, match=r"item 41: .*item 1's.* 2 more"):
        read_entries(objects)


@pytest.mark.parametrize(
    "content",
    [
        "id,name\n1,Acme\n1,ACME",
        "id,name,description\n1,Acme,makes anvils\n1,Bolt,makes anvils",
        "id,name,lang\n1,Acme,en\n1,Akme,de",
        "id,name,aliases\n1,Acme,Bolt\n1,Bolt,",
        "id,name,name_status\n1,Acme,P\n1,Bolt,A",
    ],
)
def test_a_lone_synonym_is_merged_if_more_than_its_id_says_so(read, content):
    assert [entry.entity.name for entry in read(f"{content}\n2,Cog")] == ["Acme", "Cog"]


@pytest.mark.parametrize(("heading", "cell"), [("description", "A firm"), ("url", "https://a.org")])
def test_a_text_that_other_ids_have_too_makes_no_synonym(read, heading, cell):
    with pytest.raises(InputError, match=r'line 3: .*line 2.*"Acme" and "Bolt"'):
        read(f"id,name,{heading}\n1,Acme,{cell}\n1,Bolt,{cell}\n2,Cog,{cell}")


def test_rows_without_an_id_are_not_synonyms(read):
    with pytest.raises(InputError, match=r"line 3: .* seems to stand for no id"):
        read("id,name\nnan,Kettle\nnan,Tent")


def test_meta_is_stored_merged_and_costs_other_kbs_nothing(tmp_path):
    plain = KnowledgeBase.from_entities([Entity("w", "Wiki")])
    values = {"Tags": ("a", "b"), "Since": date(2020, 1, 2), "Size": np.int64(3), "Gap": None}
    entries = read_entries({"id": 1, "name": "A", "meta": {"Cut": "\ud83d"}, **values})
    meta = {"Cut": "\ud83d", "Tags": ["a", "b"], "Since": "2020-01-02", "Size": 3}
    with_entries(plain, entries).kb.to_disk(tmp_path)
    kb = KnowledgeBase.from_disk(tmp_path)
    assert {*kb.entities} == {Entity("w", "Wiki"), Entity("1", "A", meta=meta)}
    assert added_entries(kb)[0].entity == entries[0].entity != Entity("1", "A")
    assert kb.vocabulary(also=[1]).entities[1].meta == kb.only([1]).entities[0].meta == meta
    later = read_entries({"id": 1, "name": "A", "Size": 4})
    assert with_entries(kb, later).kb.entities[1].meta == {"Size": 4}
    assert with_entries(kb, later, merge=True).kb.entities[1].meta == meta | {"Size": 4}
    for stored in plain, without(kb, ["1"]).kb:
        assert "meta" not in stored.entities.table.column_names


def workbook_with_id(value, number_format="General"):
    book = Workbook()
    book.active.append(["id", "name"])
    book.active.append([value, "Orlo"])
    book.active["A2"].number_format = number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [(1.1, "0.00", "1.10"), (12, '"P-"0000', "P-0012"), (12345, r"00\-00_);[Red]0", "123-45")],
)
def test_a_workbooks_id_is_read_as_it_is_shown(read, value, number_format, shown):
    assert read(workbook_with_id(value, number_format), "kb.xlsx")[0].entity.id == shown


@pytest.mark.parametrize(
    ("cell", "cause"),
    [((1.25, "0.0"), "shown as"), ((1, "0%"), "shown as"), (("=1+1",), "A2 has no saved result")],
)
def test_a_workbooks_doubtful_id_is_refused(read, cell, cause):
    with pytest.raises(InputError, match=f"row 2: .*{cause}"):
        read(workbook_with_id(*cell), "kb.xlsx")


@pytest.mark.parametrize(
    ("aliases", "expected"),
    [
        ('{ACM,"Acme, Co",NULL}', ["ACM", "Acme, Co"]),
        ("[ACM, Acme Co]", ["ACM", "Acme Co"]),
        ("[1,1'-biphenyl]-4-ol", ["[1,1'-biphenyl]-4-ol"]),
        ("character(0)", []),
        (["N/A", "NULL", "NA"], ["NA"]),
    ],
)
def test_printed_lists_give_no_junk_aliases(aliases, expected):
    assert [*read_entries([{"id": 1, "name": "A", "aliases": aliases}])[0].aliases] == expected


def test_a_folder_stands_for_its_only_entity_file(tmp_path):
    (tmp_path / "README.md").touch()
    (tmp_path / "a.json").write_text('[{"id": 2.0, "name": "A", "desc": NaN}]')
    assert read_entries(tmp_path)[0].entity.id == "2"
    (tmp_path / "b.csv.gz").touch()
    with pytest.raises(InputError, match=r'"a.json", "b.csv.gz". Name one'):
        read_entries(tmp_path)
