"""The formats of entity files. The first that has a file's suffix and recognises it reads it.

To add a format, edit only this file. Above `FORMATS`, write a function that yields each entity with
the number of its line:

    from spacy_bertentity.readers.lines import numbered_lines

    def _read_glossary(file):
        # Lines such as "Q585 = Oslo / Christiania".
        for number, line in numbered_lines(file.content, file.path):
            if not line.strip():
                continue
            kb_id, _, names = line.partition("=")
            name, *aliases = names.split("/")
            yield number, {"id": kb_id, "name": name, "aliases": aliases}

    GLOSSARY = EntityFormat((".glossary",), _read_glossary, has_columns=False)

Then list `GLOSSARY` first in `FORMATS`. A record may also have a "description", "type", "url",
"count" and a dict "meta". The values are stripped and checked for you, and compressed files work
too. If other formats have the same suffix, pass `recognises`. If `_REFUSED` has the format, delete
its row. The readers in `vocabularies` are longer examples.
"""

import re
from codecs import BOM_UTF8
from pathlib import Path

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.frames import read_parquet
from spacy_bertentity.readers.entities.layout import Mapped
from spacy_bertentity.readers.entities.objects import (
    is_json_array,
    is_numbered_object,
    read_json_array,
    read_json_lines,
    read_numbered_object,
)
from spacy_bertentity.readers.entities.source_file import EntityFormat
from spacy_bertentity.readers.entities.table import read_delimited
from spacy_bertentity.readers.entities.umls import UMLS
from spacy_bertentity.readers.entities.vocabularies import (
    geonames,
    mesh,
    obo,
    patterns,
    rdf,
    scispacy,
    wikidata,
)
from spacy_bertentity.readers.entities.workbook import read_workbook
from spacy_bertentity.readers.files import (
    COMPRESSIONS,
    HEAD_BYTES,
    content_suffix,
    open_content,
    refuse_unreadable,
)

FORMATS = (
    geonames.GEONAMES,
    EntityFormat((".csv", ".tsv", ".tab", ".txt"), read_delimited),
    EntityFormat((".xlsx", ".xlsm"), read_workbook, unit="row"),
    EntityFormat((".parquet",), read_parquet, unit="row"),
    UMLS,
    EntityFormat((".json",), read_numbered_object, is_numbered_object, unit="item"),
    obo.OBO,
    obo.OBO_GRAPH,
    mesh.MESH,
    patterns.PATTERNS,
    rdf.RDF,
    rdf.JSON_LD,
    scispacy.SCISPACY,
    wikidata.WIKIDATA,
    # These two take any JSON, so they come last.
    EntityFormat((".json", ".jsonl", ".ndjson"), read_json_array, is_json_array, unit="item"),
    EntityFormat((".json", ".jsonl", ".ndjson"), read_json_lines),
)

_XML = rb"(?s:<!--.*?-->|<[?!][^>]*>|\]>|\s)*+<(?:\w+:)?"  # up to the root's name
_OWL = rb"(?:\s|#[^\n]*\n)*+(?:Prefix|Ontology)"
_OWL_XML = _XML + rb"Ontology\s(?![^>]*about=)[^>]*/owl#"
_ROBOT = "Save it as RDF/XML or Turtle, in Protégé or with `robot convert`"
_CSV = "Write a CSV with the columns id and name, from "
_RF2 = "SNOMED CT's RF2"
# Well-known formats that are not read: how each starts, and how to convert it.
_REFUSED = (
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


def format_of(path: Path, mapped: Mapped) -> EntityFormat:
    """Return the format of the entity file at `path`, by its suffix and its first bytes.

    Raises `InputError` if none reads it, with advice on converting a well-known format. SNOMED CT's
    RF2 is read only if the user has `mapped` its columns.
    """
    with open_content(path) as content:
        suffix, head = content_suffix(path), content.read(HEAD_BYTES)
    start = head.removeprefix(BOM_UTF8).lstrip()
    for name, pattern, advice in _REFUSED:
        # RF2 is a table, so it can be read once the user has mapped its columns.
        if re.match(pattern, start) and not (mapped and name == _RF2):
            raise InputError(f"{path} is in {name}, which is not read. {advice}.")
    for file_format in FORMATS:
        if suffix in file_format.suffixes and file_format.recognises(head):
            return file_format
    refuse_unreadable(path, suffix)
    raise InputError(
        f"{path} is not an entity file. Those end in .csv, .tsv, .xlsx, .parquet, .json, .jsonl, "
        f".obo, .owl, .ttl or the like, and may be compressed as {', '.join(COMPRESSIONS)}."
    )
