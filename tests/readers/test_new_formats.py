"""The recipes in the docstrings of the two lists of formats work as they are written."""

import gzip
import re
import textwrap

import pytest
import spacy

from spacy_bertentity.corpora import annotations
from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import formats, read_entries


def follow_recipe(module, name, place, monkeypatch):
    code = re.search(r"(?m)^(    .*\n\n*)+", module.__doc__)[0]
    exec(textwrap.dedent(code), names := dict(vars(module)))
    listed = (*module.FORMATS[:place], names[name], *module.FORMATS[place:])
    monkeypatch.setattr(module, "FORMATS", listed)


def test_an_entity_format_is_added_in_one_file(tmp_path, monkeypatch):
    follow_recipe(formats, "GLOSSARY", 0, monkeypatch)
    path = tmp_path / "towns.glossary.gz"
    path.write_bytes(gzip.compress(b"Q585 = Oslo / Christiania\nQ26793 = Bergen\n"))
    assert [(e.entity.id, e.entity.name, [*e.aliases]) for e in read_entries(path)] == [
        ("Q585", "Oslo", ["Christiania"]),
        ("Q26793", "Bergen", []),
    ]


def test_an_annotation_format_is_added_in_one_file(tmp_path, monkeypatch):
    follow_recipe(annotations, "BARS", 1, monkeypatch)
    path = tmp_path / "gold.bars"
    path.write_text("Oslo is cold.|0|4|Q585\n")
    (example,) = annotations.read_examples(path, spacy.blank("en"))
    assert [(ent.text, ent.kb_id_) for ent in example.reference.ents] == [("Oslo", "Q585")]

    path.write_text("Oslo is cold.|0|40|Q585\n")
    with pytest.raises(InputError, match="line 1: 0:40 marks nothing"):
        annotations.read_examples(path, spacy.blank("en"))
