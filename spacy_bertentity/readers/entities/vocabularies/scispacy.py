"""scispaCy's KBs: plain objects, but with chemical names that are too long to be aliases."""

from spacy_bertentity.readers.entities.json_head import first_key_paths
from spacy_bertentity.readers.entities.objects import (
    is_json_array,
    read_json_array,
    read_json_lines,
)
from spacy_bertentity.readers.entities.records import MAX_NAME_LENGTH
from spacy_bertentity.readers.entities.source_file import Format, Records, SourceFile
from spacy_bertentity.readers.entities.vocabularies.streams import without_bom

_HEAD_BYTES = 2**10


def _read(file: SourceFile) -> Records:
    is_array = is_json_array(file.content.read(_HEAD_BYTES))
    without_bom(file.content)
    for number, record in (read_json_array if is_array else read_json_lines)(file):
        if isinstance(record, dict):
            record["aliases"] = [own for own in record["aliases"] if not _is_too_long(own)]
            if _is_too_long(record["name"]):
                if not record["aliases"]:
                    continue
                record["name"] = record["aliases"].pop(0)
        yield number, record


def _is_too_long(name: object) -> bool:
    return isinstance(name, str) and len(name) > MAX_NAME_LENGTH


def _recognises(head: bytes) -> bool:
    return {"concept_id", "canonical_name"} <= first_key_paths(head)


SCISPACY = Format((".json", ".jsonl"), _read, _recognises, unit="concept")
