import json

import pytest

from spacy_bertentity.readers.entities import read_entries

FORMULA = "C" * 1001
CONCEPTS = [
    {"concept_id": "C1", "aliases": ["Grippe", FORMULA], "canonical_name": "Flu", "types": ["T1"]},
    {"concept_id": "C2", "aliases": ["Orlin"], "canonical_name": FORMULA, "definition": "A salt."},
    {"concept_id": "C3", "aliases": [], "canonical_name": FORMULA, "definition": None},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [("kb.json", json.dumps(CONCEPTS)), ("kb.jsonl", "\n".join(map(json.dumps, CONCEPTS)))],
    ids=["array", "lines"],
)
def test_names_that_are_too_long_do_not_spoil_the_kb(read, write, name, text):
    assert read(name, text) == {"C1": ("Flu", "", ["Grippe"]), "C2": ("Orlin", "A salt.", [])}
    assert read_entries(write(name, text))[0].entity.meta == {"types": ["T1"]}
