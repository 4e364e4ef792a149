"""The examples in the docstrings of the package's functions do what they show."""

import doctest

import pytest
import spacy

import spacy_bertentity
from tests.helpers import catalogue

FUNCTIONS = {name: getattr(spacy_bertentity, name) for name in spacy_bertentity.__all__}


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"read_wikidata"}))  # it needs a dump
def test_a_functions_example_holds(name, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp = catalogue(encoder, {"XOM": "Exxon Mobil", "CVX": "Chevron"}, reranker=False)
    names = {"spacy": spacy, "nlp": nlp, **FUNCTIONS}
    example = doctest.DocTestParser().get_doctest(FUNCTIONS[name].__doc__, names, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed
