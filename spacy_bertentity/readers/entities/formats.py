"""The formats of entity files. The first that has a file's suffix and recognises it reads it."""

from spacy_bertentity.readers.entities.frames import read_parquet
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
