"""What people write, against small catalogues and with real encoders."""

import unicodedata

import pytest
from spacy.tokens import Span

from spacy_bertentity import add_entities
from spacy_bertentity.readers.annotations.annotated import Mark, marked_doc
from tests.helpers import LINKER, ROOT, links
from tests.matching.cases import CASES, parse
from tests.reranker.helpers import RERANKER, given

PIPES = {"linker": [LINKER], "reranker": [RERANKER], "both": [LINKER, RERANKER]}


def found(doc):
    return [(ent.start_char, ent.end_char, ent.kb_id_) for ent in doc.ents if ent.kb_id_ != "NIL"]


def with_given(nlp, text, spans):
    marks = [Mark(start, end, "", label or "ENTITY") for start, end, _, label, _ in spans]
    doc = marked_doc(text, marks, nlp)
    doc.ents = doc.spans.pop("links")
    return doc


@pytest.mark.parametrize("pipes", PIPES)
@pytest.mark.parametrize("case", CASES)
def test_mentions_are_found_and_linked(pretrained, case, pipes):
    nlp = pretrained()
    add_entities(nlp, CASES[case].entities, replace=True)
    with nlp.select_pipes(enable=PIPES[pipes]):
        for text, spans in map(parse, CASES[case].texts):
            wanted = [span[:3] for span in spans if span[2] != "NIL"]
            assert found(nlp(with_given(nlp, text, spans))) == wanted, text
            if not any(only_given for *_, only_given in spans):
                assert found(nlp(text)) == wanted, text


@pytest.mark.parametrize(
    "encoder", ["sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-cased"]
)
@pytest.mark.parametrize("pipes", PIPES)
def test_strangers_are_nil_whatever_the_encoder(pretrained, encoder, pipes):
    nlp = pretrained(encoder)
    add_entities(nlp, ROOT / "assets/demo-entities.csv", replace=True)
    expected = dict.fromkeys(["Paris", "1998", "Angela Merkel"], "NIL")
    expected |= {"Kestrel electric kettle": "007", "Fernwik Goods": "031"}
    with nlp.select_pipes(enable=PIPES[pipes]):
        assert links(nlp(given(nlp, " and ".join(expected), *expected))) == expected


def test_a_label_is_evidence_against_a_type(pretrained):
    nlp, scores = pretrained(), []
    namesakes = [{"id": kind, "name": "Orlo", "type": kind} for kind in ("ORG", "CITY")]
    add_entities(nlp, namesakes, replace=True)
    for label in ("ORG", "GPE"):
        doc = nlp.make_doc("We like Orlo")
        doc.ents = [Span(doc, 2, 3, label)]
        scores.append(dict(nlp(doc).ents[0]._.link_candidates))
    assert scores[0]["ORG"] > 0.8 > 0.2 > scores[1]["ORG"]


def test_the_texts_other_entities_settle_namesakes(pretrained):
    towns = [("Orlo", "Norland"), ("Orlo", "Sudland"), ("Brenn", "Norland"), ("Tavik", "Sudland")]
    entities = [
        {"id": f"{name}, {land}", "name": name, "description": f"A town in {land}.", "type": "GPE"}
        for name, land in towns
    ]
    add_entities(nlp := pretrained(), entities, replace=True)
    assert links(nlp("We drove from Brenn to Orlo."))["Orlo"] == "Orlo, Norland"
    assert links(nlp("We drove from Tavik to Orlo."))["Orlo"] == "Orlo, Sudland"


def test_everyday_terms_are_found_in_lower_case(pretrained):
    names = ["Fever", "Cough", "Headache", "Nausea", "Back pain"]
    add_entities(nlp := pretrained(), [{"id": n, "name": n} for n in names], replace=True)
    assert links(nlp("She has a fever, a dry cough and some pain in the back.")) == {
        "fever": "Fever",
        "cough": "Cough",
        "pain in the back": "Back pain",
    }


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_marks_that_combine_do_not_move_a_spans_edges(pretrained, form):
    names = ["Nestlé", "Citroën", "Tesla"]
    add_entities(nlp := pretrained(), [{"id": n, "name": n} for n in names], replace=True)
    text = unicodedata.normalize(form, "We like Nestlé. I ❤️Tesla, and ☀️Citroën.")
    expected = {unicodedata.normalize(form, name): name for name in names}
    assert links(nlp(text)) == expected


def test_a_texts_scores_do_not_depend_on_the_texts_before_it(pretrained):
    nlp, organs = pretrained(), ["kidney", "liver", "lung", "skin", "colon", "thyroid", "breast"]
    names = [f"{organ} {kind}" for organ in organs for kind in ("neoplasm", "cyst", "atrophy")]
    add_entities(nlp, [{"id": name, "name": name} for name in names], replace=True)
    text = "A thyroid gland neoplasm (TGN) and a liver lobe cyst grew. The TGN is no skin cyst."

    def scores():
        with nlp.select_pipes(enable=[LINKER]):
            doc = nlp(text)
        return [span._.link_candidates for span in doc.spans["links"]]

    before = scores()
    for phrase in ("thyroid gland neoplasm", "liver lobe cyst", "TGN"):
        nlp(given(nlp, text, phrase))
    assert before
    assert scores() == before
