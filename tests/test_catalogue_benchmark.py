"""The plain baselines that the linker is compared with, and the comparison."""

import pytest

from benchmarks.catalogues.plain.abbreviations import long_forms
from benchmarks.catalogues.plain.dictionary import dictionary
from benchmarks.catalogues.plain.gazetteer import gazetteer
from benchmarks.catalogues.plain.nearest import by_trigrams
from benchmarks.catalogues.table import best_plain, leads
from benchmarks.catalogues.tasks import LEFT_OUT, PLAIN, Catalogue, Row, Scores
from spacy_bertentity.readers.entities import read_entries

ENGLISH = Catalogue("test")


def entries(**names):
    return read_entries([{"id": kb_id, "name": name} for kb_id, name in names.items()])


def found(tool, text):
    return [(text[start:end], kb_id) for start, end, kb_id in tool.find(text)]


def test_a_long_form_is_the_shortest_that_has_the_letters():
    text = "Patients with cystic fibrosis (CF) were older (P < 0.05) in the clinic (XY)."
    assert long_forms(text) == {"CF": "cystic fibrosis"}


def test_the_dictionary_finds_plurals_and_short_forms_but_no_common_words():
    listed = entries(stone="Kidney Stone", kidney="Kidney", can="Can", other="KS")
    text = "Kidney stones (KS) can hurt."
    expected = [("Kidney stones", "stone"), ("KS", "stone")]
    assert found(dictionary(listed, ENGLISH, cut_off=1e-4), text) == expected


def test_the_gazetteer_finds_whole_names_with_capitals():
    tool = gazetteer(entries(apple="Apple Inc.", ford="Ford"), ENGLISH)
    text = "Harrison Ford sold an apple to Apple Inc and to Ford."
    assert found(tool, text) == [("Apple Inc", "apple"), ("Ford", "ford")]


def test_the_nearest_name_may_be_that_of_the_long_form():
    tool = by_trigrams(entries(cf="Cystic Fibrosis", cfs="CFS"), ENGLISH)
    assert tool.link("CF", "cystic fibroses (CF)") == "cf"
    assert tool.link("CF", "CF") == "cfs"


def test_the_lead_is_over_each_figures_best_plain_baseline():
    rows = [
        Row("a", f"{PLAIN}finder", Scores(0.5, 0.6, None)),
        Row("a", f"{PLAIN}nearest", Scores(0.7, None, None)),
        Row("a", "peer", Scores(1.0, 1.0, None)),
        Row("a", LEFT_OUT, Scores(0.8, 0.5, None)),
        Row("b", f"{PLAIN}nearest", Scores(0.2, None, None)),
        Row("b", LEFT_OUT, Scores(0.5, None, None)),
    ]
    expected = {"a": (0.1, -0.1), "b": (0.3, None), "mean": (0.2, -0.1)}
    assert leads(rows, best_plain(rows)) == {k: pytest.approx(v) for k, v in expected.items()}
