"""scispaCy's KBs: plain objects, but with chemical names that are too long to be aliases."""

from spacy_bertentity.readers.entities import objects
from spacy_bertentity.readers.entities.records import MAX_NAME_LENGTH
from spacy_bertentity.readers.entities.source_file import (
    EntityFormat,
    Records,
    SourceFile,
    first_key_paths,
)
from spacy_bertentity.readers.files import HEAD_BYTES, without_bom


def _read(file: SourceFile) -> Records:
    is_array = objects.is_json_array(file.content.read(HEAD_BYTES))
    without_bom(file.content)
    for number, record in (objects.read_json_array if is_array else objects.read_json_lines)(file):
        names = [record["name"], *record["aliases"]]
        if names := [name for name in names if len(str(name)) <= MAX_NAME_LENGTH]:
            yield number, record | {"name": names[0], "aliases": names[1:]}


def _recognises(head: bytes) -> bool:
    return {"concept_id", "canonical_name"} <= first_key_paths(head)


SCISPACY = EntityFormat((".json", ".jsonl"), _read, _recognises, unit="concept")
