import pytest

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import read_entries

RF2 = "id\teffectiveTime\tactive\tconceptId\tterm\n11\t20200131\t1\t22\tKnot\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", '<?xml version="1.0"?>\n<!DOCTYPE ClaML SYSTEM "a.dtd">\n<ClaML>', "ClaML"),
        ("a.tbx", '<!-- <a> -->\n<martif type="TBX">', "TBX"),
        ("a.xml", '<m:collection xmlns:m="http://www.loc.gov/MARC21/slim">', "MARCXML"),
        ("a.mrc", "00200nz  a2200085n  4500001", "MARC,"),
        ("d2024.bin", "*NEWRECORD\nRECTYPE = D\n", "MeSH's ASCII"),
        ("sct2_Description.txt", RF2, "SNOMED CT's RF2"),
        ("a.db", b"SQLite format 3\0", "SQLite"),
        ("a.hdt", b"$HDT\x01", "HDT"),
        ("a.pkl", b"\x80\x04", "Python's pickle"),
    ],
)
def test_a_known_format_is_named(read, name, content, message):
    with pytest.raises(InputError, match=rf"is in {message}.* not read\. \w+"):
        read(name, content)


def test_rf2_is_a_table_once_its_columns_are_mapped(write):
    (entry,) = read_entries(write("sct2.txt", RF2), {"id": "conceptId", "name": "term"})
    assert (entry.entity.id, entry.entity.name) == ("22", "Knot")


def test_a_title_is_not_taken_for_owl(read):
    assert [*read("a.csv", "Ontology: knots\nid,name\n1,Bowline")] == ["1"]
