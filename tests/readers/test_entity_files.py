"""Counts, mapped columns and compression."""

import bz2
import gzip
import json
import lzma
from decimal import Decimal

import numpy as np
import pytest
from typer.testing import CliRunner

from spacy_bertentity.cli import app
from spacy_bertentity.cli.options import read_columns
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.changes import with_entries
from spacy_bertentity.kb.columns import write_table
from spacy_bertentity.readers.entities import read_entries

SHARES = [
    {"Symbol": "MMM", "Security": "3M", "Sub-Industry": "Tape", "Brands": "Scotch|Post-it"},
    {"Symbol": "AOS", "Security": "A. O. Smith", "Sub-Industry": "Boilers", "Brands": ""},
]
COLUMNS = {"id": "symbol", "name": " SECURITY", "description": "Sub Industry"}
PACKERS = {"gz": gzip.compress, "BZ2": bz2.compress, "xz": lzma.compress}


def read(folder, content, name="kb.csv", columns=None):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_entries(folder / name, columns)


def counts(entries):
    return [entry.entity.count for entry in entries]


@pytest.fixture(params=["dicts", "jsonl", "csv"])
def shares(request, tmp_path):
    if request.param == "dicts":
        return SHARES
    rows = [["Our shares"], SHARES[0], *(share.values() for share in SHARES)]
    lines = map(json.dumps, SHARES) if request.param == "jsonl" else map(";".join, rows)
    path = tmp_path / f"kb.{request.param}"
    path.write_text("\n".join(lines), "utf-8")
    return path


@pytest.mark.parametrize("heading", ["count", " Population", "FREQUENCY"])
@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (",", ["12", "", "0.5", "1.2E+06", "N/A", "50%"], [12, 0, 0.5, 1.2e6, 0, 0.5]),
        (",", ["1,234", "12,34,567", "1,234.5"], [1234, 1234567, 1234.5]),
        (",", ["1.234", "7"], [1.234, 7]),
        (";", ["1.234", "7"], [1234, 7]),
        (";", ["1,234", "7"], [1234, 7]),
        (";", ["1,234", "0,125"], [1.234, 0.125]),
        (";", ["1.234", "0.5"], [1.234, 0.5]),
        ("\t", ["1.234", "1.234.567"], [1234, 1234567]),
        ("\t", ["1\u202f234,5", "1'234", " 12 000 "], [1234.5, 1234, 12000]),
    ],
)
def test_a_columns_numbers_are_read_as_they_were_meant(
    tmp_path, heading, separator, cells, expected
):
    rows = [("id", "name", heading), *((str(n), "A", f'"{x}"') for n, x in enumerate(cells))]
    assert counts(read(tmp_path, "\n".join(map(separator.join, rows)))) == expected


def test_any_kind_of_number_is_a_count():
    values = [3, np.float32(0.5), np.int64(2), Decimal("1.5"), "1,000", None, float("nan")]
    records = [{"id": n, "name": "A", "count": value} for n, value in enumerate(values)]
    assert counts(read_entries(records)) == [3, 0.5, 2, 1.5, 1000, 0, 0]


@pytest.mark.parametrize("value", [-1, float("inf"), "1e999", 10**400, "many", "1,2,3", True, [1]])
def test_a_bad_count_is_refused_but_other_headings_may_hold_anything(tmp_path, value):
    def files(heading):
        yield f'id,name,{heading}\n1,A,"{value}"', "kb.csv"
        yield "\n" + json.dumps({"id": 1, "name": "A", heading: value}), "kb.jsonl"

    for content, name in files("count"):
        with pytest.raises(InputError, match=f'{name}, line 2: "count" must be a finite number'):
            read(tmp_path, content, name)
    for content, name in files("Frequency"):
        assert counts(read(tmp_path, content, name)) == [0]
        with pytest.raises(InputError, match='line 2: "count" must be'):
            read(tmp_path, content, name, {"count": "frequency"})


def test_other_numbers_are_not_counts(tmp_path):
    assert counts(read(tmp_path, "id,name,Page count\n1,A,7")) == [0]


def test_counts_are_merged_and_saved_and_are_zero_in_earlier_versions(tmp_path):
    def edited(kb, count, merge):
        entries = read_entries({"id": "1", "name": "A", "count": count})
        return with_entries(kb, entries, merge=merge).kb

    kb = edited(KnowledgeBase.from_entities([]), 5, False)
    edits = [(None, True), (2, True), (None, False)]
    assert [edited(kb, *edit).entities[0].count for edit in edits] == [5, 2, 0]
    kb.to_disk(tmp_path)
    assert KnowledgeBase.from_disk(tmp_path).entities.counts.tolist() == [5]
    for lacked in ["count"], ["url", "count"]:
        write_table(kb.entities.table.drop_columns(lacked), tmp_path / "entities.arrow")
        assert (
            KnowledgeBase.from_disk(tmp_path).entities.table == edited(kb, 0, False).entities.table
        )


def test_columns_map_fields_to_headings(shares):
    entries = read_entries(shares, COLUMNS | {"aliases": ["Symbol", "Brands"]})
    assert [(e.entity.id, e.entity.name, e.entity.description, *e.aliases) for e in entries] == [
        ("MMM", "3M", "Tape", "MMM", "Scotch", "Post-it"),
        ("AOS", "A. O. Smith", "Boilers", "AOS"),
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (COLUMNS | {"type": "Sector"}, r'no \w+ "Sector"\. The \w+ are "Symbol", "Security", '),
        ({"id": "Ticker", "name": "Firm"}, r'"Ticker" or "Firm"\. The \w+ are "Symbol", '),
        ({"id": "Symbol"}, r'is mapped to "name"\. The \w+ are "Symbol", '),
        ({"Symbol": "id"}, 'no field "Symbol" .* "id", "name", .* "count"'),
        ({"id": ["Symbol", "Security"]}, '"id" takes one heading'),
        ({"id": 0}, "must be text"),
        (["Symbol"], "maps fields to headings"),
    ],
)
def test_wrong_columns_are_told_what_there_is(shares, columns, message):
    with pytest.raises(InputError, match=message):
        read_entries(shares, columns)


def test_other_fields_keep_their_usual_headings_unless_those_are_taken(tmp_path):
    record = {"id": "1", "Ticker": "T", "title": "A", "type": "B", "synonyms": "C", "freq": "4"}
    columns = {"id": "Ticker", "description": "type"}
    sheet = f"{','.join(record)}\n{','.join(record.values())}"
    for (entry,) in read_entries([record], columns), read(tmp_path, sheet, columns=columns):
        entity = entry.entity
        assert (entity.id, entity.name, entity.description, entity.type) == ("T", "A", "B", "")
        assert (list(entry.aliases), entity.count) == (["C"], 4)


def test_some_objects_may_lack_a_mapped_key():
    records = [{"id": 1, "name": "A"}, {"id": 2, "name": "B", "Size": 3}]
    assert counts(read_entries(records, {"count": "size"})) == [0, 3]


def test_the_column_option_is_repeated(tmp_path):
    values = ["id=Symbol", "Aliases = a=b", "aliases=c"]
    assert read_columns(values) == {"id": "Symbol", "aliases": ["a=b", "c"]}
    with pytest.raises(InputError, match="takes FIELD=HEADING"):
        read_columns(["Symbol"])
    (tmp_path / "kb.csv").write_text("id,name\n1,A", "utf-8")
    options = ["--kb", tmp_path / "kb.csv", "-o", tmp_path / "out", "--column", "id=Symbol"]
    result = CliRunner().invoke(app, ["finetune", "blank:en", *map(str, options)])
    assert 'no column "Symbol"' in f"{result.exception} {result.output}"


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_compressed_files_are_read_whole_or_not_at_all(tmp_path, suffix, kind):
    line = "{0},A{0}\n" if kind == "csv" else '{{"id": {0}, "name": "A{0}"}}\n'
    content, name = "".join(map(line.format, range(500))).encode(), f"kb.{kind}.{suffix}"
    packed = PACKERS[suffix](content)
    assert read(tmp_path, packed, name) == read(tmp_path, content, f"kb.{kind}")
    with pytest.raises(InputError, match=f"{name} is truncated"):
        read(tmp_path, packed[:-20], name)
    for damaged in content, packed[:200] + bytes(8) + packed[208:]:
        with pytest.raises(InputError, match=f"{name} is (damaged|truncated)"):
            read(tmp_path, damaged, name)
    with pytest.raises(InputError, match=f"{name}, line 501"):
        read(tmp_path, PACKERS[suffix](content + line.format(7).replace("A7", "B").encode()), name)
