import gzip

import pytest

from spacy_bertentity.corpora.wiki.convert import WikiSettings, convert_wiki
from spacy_bertentity.corpora.wiki.page_props import read_page_props, read_used_props
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from tests.helpers import write_dump

HEAD = b"-- A dump\nCREATE TABLE `page_props` (\n  `pp_page` int\n);\n"
INSERT = b"INSERT INTO `page_props` VALUES"
ROWS = [
    rb"(1,'defaultsort','O\'Hara);\\',NULL)",
    b"(1,'wikibase_item','Q11',NULL)",
    b"(2,'templatedata','\x1f\x8b\xff\\0',1.5)",
    rb"(2,'displaytitle','(9,\'wikibase_item\',\'Q9\',NULL)',NULL)",
    b"(3,'disambiguation','',NULL)",
]
PROPERTIES = ("wikibase_item", "disambiguation")
SQL = HEAD + INSERT + b" " + b",".join(ROWS) + b";\n"


def read(folder, content):
    path = folder / "page_props.sql.gz"
    path.write_bytes(content)
    return list(read_page_props(path, PROPERTIES))


@pytest.mark.parametrize(
    "sql",
    [
        SQL,
        HEAD + INSERT + b"\n" + b",\n".join(ROWS) + b";\nUNLOCK TABLES;\n",
        b"".join(INSERT + b" " + row + b";\n" for row in ROWS),
    ],
    ids=["one line", "a row a line", "a statement a row"],
)
def test_layouts(tmp_path, sql):
    rows = read(tmp_path, gzip.compress(sql))
    assert rows == [(1, "wikibase_item", "Q11"), (3, "disambiguation", "")]


def test_table_without_rows(tmp_path):
    assert read(tmp_path, gzip.compress(HEAD)) == []


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (gzip.compress(SQL)[:-12], "is truncated"),
        (gzip.compress(SQL[:-12]), "is truncated"),
        (gzip.compress(SQL.replace(b"page_props", b"redirect")), "is not an SQL dump"),
        (SQL, "cannot be read"),
    ],
    ids=["cut archive", "cut statement", "another table", "not gzip"],
)
def test_bad_files_are_named(tmp_path, content, problem):
    with pytest.raises(InputError, match=rf"page_props\.sql\.gz {problem}"):
        read(tmp_path, content)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"gone\.sql\.gz does not exist"):
        list(read_page_props(tmp_path / "gone.sql.gz", PROPERTIES))


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (rb"Ship\'s \"bell\"\n(1,2),\\", 'Ship\'s "bell" (1,2),\\'),
        (rb"(9,\'disambiguation\',\'\',NULL)", "(9,'disambiguation','',NULL)"),
        ("Río 東".encode()[:-1], "Río \ufffd"),
    ],
)
def test_short_descriptions_are_unescaped_and_ids_left_unread(tmp_path, stored, text):
    path = tmp_path / "page_props.titles.sql.gz"
    path.write_bytes(gzip.compress(SQL + INSERT + b" (4,'wikibase-shortdesc','%b',0);" % stored))
    assert [*read_used_props(path)] == [(3, "disambiguation", ""), (4, "wikibase-shortdesc", text)]


@pytest.mark.parametrize(
    ("names", "first_id", "max_pages"),
    [
        (["page_props.titles.sql.gz"], "Orlo", 0),
        (["page_props.titles.sql.gz", "xywiki-20260301-page_props.sql.gz"], "Q11", 1),
    ],
)
def test_marks_and_descriptions_serve_both_kinds_of_id(tmp_path, names, first_id, max_pages):
    pages = {
        "Orlo": "Orlo lies by [[Tessel]], [[Zürn]] and [[Marsh]].",
        "Tessel": "{{Infobox port}}",
        "Marsh": "Marsh is several things.",
        "Zürn": "{{Infobox port}}",
    }
    shorts = {1: b"Town", 2: b"Northern port", 4: b"none"}
    rows = [*ROWS, *(b"(%d,'wikibase-shortdesc','%b',NULL)" % row for row in shorts.items())]
    write_dump(tmp_path / "wiki.xml", pages, "xy")
    for name in names:
        (tmp_path / name).write_bytes(gzip.compress(INSERT + b" " + b",".join(rows) + b";"))
    convert_wiki([tmp_path], tmp_path / "out", WikiSettings(min_links=1, max_pages=max_pages))
    entities = KnowledgeBase.from_disk(tmp_path / "out/kb").entities
    assert {entities[row].id: entities[row].text for row in range(len(entities))} == {
        first_id: "Orlo lies by Tessel, Zürn and Marsh.",
        "Tessel": "Tessel Northern port",
        "Zürn": "Zürn",
    }
