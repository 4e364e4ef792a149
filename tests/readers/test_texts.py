import bz2
import csv
import datetime
import decimal
import io
import json
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.texts import TextFormat

RECORDS = [{"id": "007", "text": 'Malmö, "of; course"\r\nyes'}, {"id": "8", "text": ""}]


def table(records, separator=","):
    writer = csv.DictWriter(out := io.StringIO(), list(records[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    return out.getvalue()


def read(name, content, **settings):
    data = content.encode() if isinstance(content, str) else content
    return [origin.record for origin in TextFormat(**settings).records(io.BytesIO(data), name)]


def parquet(columns):
    pq.write_table(pa.table(columns), out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table(RECORDS)),
        ("A.CSV", "\ufeffsep=;\nMy texts;\n;\n" + table(RECORDS, ";").replace(";text", "; Text ")),
        ("a.tsv", table(RECORDS, "\t").encode("utf-16")),
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("stdin", json.dumps(RECORDS)),
        ("stdin", table(RECORDS)),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.parquet.gzip", parquet({"id": ["007", "8"], "Text": [RECORDS[0]["text"], None]})),
    ],
    ids=lambda value: str(value)[:14],
)
def test_every_format_gives_the_same_records(name, content):
    assert read(name, content) == RECORDS


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        (
            "a.csv",
            'text\nOslo, or not\n"a, b"\n"Low", an album',
            ["Oslo, or not", "a, b", '"Low", an album'],
        ),
        ("a.tsv", 'id\ttext\n1\t"Low", an album\n2\tOslo', ['"Low", an album', "Oslo"]),
        ("a.csv", f"id,text\n1,{'a' * 200_000}", ["a" * 200_000]),
        ("a.csv", "", []),
        ("a.json", " [ ] ", []),
        ("a.txt", "Hi, text, me\nOslo", ["Hi, text, me", "Oslo"]),
        ("stdin", '["Oslo", "\\ud83d"]', ["Oslo", "\ud83d"]),
        ("a.txt", '[1] Oslo\n["a"]', ["[1] Oslo", '["a"]']),
    ],
    ids=lambda value: str(value)[:14],
)
def test_the_texts_are_read_as_they_were_meant(name, content, texts):
    assert [record["text"] for record in read(name, content)] == texts


def test_no_column_is_lost():
    expected = {"column 1": "0", "a": "1", "a 3": "2", "body": "Oslo"}
    assert read("a.txt", ",a,a,body,\n0,1,2,Oslo,", kind="csv", field="body") == [expected]


def test_parquets_values_become_jsons():
    columns = {
        "text": [b"Oslo"],
        "at": pa.array([1], pa.timestamp("ns")),
        "more": [{"day": datetime.date(2020, 1, 2), "price": decimal.Decimal("1.50")}],
        "scores": [[float("nan"), 0.5, -float("inf")]],
    }
    assert read("a.parquet", parquet(columns)) == [
        {
            "text": "Oslo",
            "at": "1970-01-01 00:00:00.000000001",
            "more": {"day": "2020-01-02", "price": "1.50"},
            "scores": [None, 0.5, "-inf"],
        }
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id;body\n1;Oslo", 'line 1: .*no column "text".*"id", "body".*--field'),
        ("a.csv", "id,kind\n1,text\n2,Oslo", 'line 1: .*"id", "kind"'),
        ("a.csv", "id,text\n1,Oslo\nis cold", "line 3: the row ends before"),
        ("a.csv", "id,text\n1,Oslo, Norway", "line 2: 3 cells"),
        ("a.csv", 'id,text\n1,"Oslo\n2,Orlo\n', "line 2: a quoted cell"),
        ("a.tsv", 'id\ttext\n1\t"Oslo\n2\tOrlo"\n', "line 2: a quote here runs on"),
        ("a.csv", b"id,text\n1,\xc3\xa9\n2,Malm\xf6", "line 3: .*not UTF-8"),
        ("a.json", b'["a", "Malm\xf6"]', "record 2: .*not UTF-8"),
        ("a.json", '["a", "b', "record 2: .*cut short"),
        ("a.json", '["a"', "record 2: .*cut short"),
        ("a.json", '["a"] ["b"]', "goes on after"),
        ("a.json", '["a", {"body": "b"}]', "record 2: .*--field"),
        ("a.parquet", parquet({"body": ["Oslo"]}), 'no column "text".*"body"'),
        ("a.parquet", parquet({"text": ["Oslo"]})[:-9], "damaged"),
        ("a.xlsx", b"PK\x03\x04", "CSV UTF-8"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_faults_are_named(name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(name, content)


def test_an_item_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("spacy_bertentity.readers.texts.MAX_RECORD_BYTES", 1000)
    with pytest.raises(InputError, match=r"record 2: .*longer than 1,000"):
        read("a.json", json.dumps(["a", "b" * 200_000]))


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_only_the_start_is_read_for_the_first_record(name):
    many = RECORDS * 60_000
    content = io.BytesIO((table(many) if name == "a.csv" else json.dumps(many)).encode())
    assert next(TextFormat().records(content, name)).record == RECORDS[0]
    assert content.tell() < 1_200_000 < len(content.getvalue())


def test_a_file_may_be_compressed_and_lines_may_be_a_list(tmp_path):
    (path := tmp_path / "a.csv.bz2").write_bytes(bz2.compress(table(RECORDS).encode()))
    assert [(origin.line, origin.record) for origin in TextFormat().read_file(path)] == [
        (2, RECORDS[0]),
        (4, RECORDS[1]),
    ]
    lines = [b"\n", b'{"text": "a"}', b'{"text": "b"}\n']
    assert [origin.record["text"] for origin in TextFormat().records(lines, "a")] == ["a", "b"]


@given(st.lists(st.text('a,;\t"\\]\né🙂', max_size=9), min_size=1, max_size=5), st.integers(1, 9))
def test_any_texts_come_back_wherever_a_block_ends(texts, block):
    records = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    assert read("a.csv", table(records)) == records
    with patch("spacy_bertentity.readers.json_arrays._BLOCK_CHARACTERS", block):
        assert read("a.json", json.dumps(records, ensure_ascii=False)) == records
