import json

import pytest
import spacy

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import read_entries

PATTERNS = [
    {"label": "GPE", "pattern": [{"LOWER": "san"}, {"lower": "fran"}], "id": "sf"},
    {"label": "GPE", "pattern": "San Francisco", "id": "sf"},
    {"label": "ORG", "pattern": [{"ORTH": t} for t in ("Bo", "-", "Ek", "'s")], "id": "bo"},
]
EXPECTED = {"sf": ("San Francisco", "GPE", ["san fran"]), "bo": ("Bo-Ek's", "ORG", [])}


def entities(source):
    return {e.entity.id: (e.entity.name, e.entity.type, [*e.aliases]) for e in read_entries(source)}


def test_a_rulers_patterns_are_read_however_they_are_kept(write, tmp_path):
    ruler = spacy.blank("en").add_pipe("entity_ruler")
    ruler.add_patterns(PATTERNS)
    ruler.to_disk(tmp_path / "ruler")
    array = write("patterns.json", json.dumps(PATTERNS, indent=1))
    for source in (ruler.patterns, iter(PATTERNS), tmp_path / "ruler", array):
        assert entities(source) == EXPECTED


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pattern": [{"LOWER": "sf", "OP": "?"}]}, "does not spell one phrase"),
        ({"pattern": [{"TEXT": {"REGEX": "S.*"}}]}, "does not spell one phrase"),
        ({"pattern": [{"LOWER": "san"}, {"POS": "PROPN"}]}, "does not spell one phrase"),
        ({"id": None}, 'without an "id"'),
        ({"label": "LOC"}, "another label"),
    ],
)
def test_any_other_pattern_is_reported_with_its_line(write, change, message):
    lines = "\n".join(map(json.dumps, [*PATTERNS, PATTERNS[1] | change]))
    with pytest.warns(UserWarning, match=f"line 4: .*{message}"):
        assert entities(write("patterns.jsonl", lines)) == EXPECTED


def test_ids_are_not_made_up():
    with pytest.raises(InputError, match='no pattern has an "id"'), pytest.warns(UserWarning):
        entities([{"label": "ORG", "pattern": "Acme"}])
