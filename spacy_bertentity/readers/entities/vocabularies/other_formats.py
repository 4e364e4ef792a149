"""Well-known formats that are not read: how each starts, and how to convert it."""

import re

from spacy_bertentity.errors import InputError

_XML = rb"(?s:<!--.*?-->|<[?!][^>]*>|\]>|\s)*+<(?:\w+:)?"  # up to the root's name
_OWL = rb"(?:\s|#[^\n]*\n)*+(?:Prefix|Ontology)"
_OWL_XML = _XML + rb"Ontology\s(?![^>]*about=)[^>]*/owl#"
_ROBOT = "Save it as RDF/XML or Turtle, in Protégé or with `robot convert`"
_CSV = "Write a CSV with the columns id and name, from "
_RF2 = "SNOMED CT's RF2"
_FORMATS = (
    ("OWL/XML", _OWL_XML, _ROBOT),
    ("OWL's functional syntax", _OWL + rb"\s*\(\s*(<|[\w-]*:\s*=)", _ROBOT),
    ("OWL's Manchester syntax", _OWL + rb":\s+([\w-]*:\s*)?<", _ROBOT),
    ("ClaML", _XML + rb"ClaML\b", _CSV + "each Class's code and its preferred Rubric"),
    ("TBX", _XML + rb"(martif|tbx)\b", _CSV + "each entry's id and its terms"),
    ("MARCXML", _XML + rb"\w+\s[^>]*loc\.gov/MARC21", _CSV + "fields 001 and 1XX, with pymarc"),
    ("MARC", rb"\d{5}[a-z][a-z ].{3}22\d{5}.{3}450", _CSV + "fields 001 and 1XX, with pymarc"),
    ("MeSH's ASCII format", rb"\*NEWRECORD", "Download MeSH as XML, such as desc2025.xml"),
    (_RF2, rb"id\teffectiveTime\tactive\t", _CSV + "the active descriptions' conceptId and term"),
    ("SQLite's format", rb"SQLite format 3\0", _CSV + "a query, with `sqlite3 -header -csv`"),
    ("HDT", rb"\$HDT\x01", "Convert it to N-Triples with `hdt2rdf`"),
    ("Python's pickle format", rb"\x80[\x02-\x05]", _CSV + "the program that saved it"),
)


def refuse_other_format(name: object, head: bytes, *, is_mapped: bool) -> None:
    """Raise `InputError` if a file that starts with `head` is in a known format that is not read.

    RF2 is a table, so it passes if the user has mapped its columns.
    """
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    for form, pattern, advice in _FORMATS:
        if re.match(pattern, start) and not (is_mapped and form == _RF2):
            raise InputError(f"{name} is in {form}, which is not read. {advice}.")
