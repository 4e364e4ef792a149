"""The matcher in a pipe: settings, languages, tokens, edits and saving."""

from math import log
from random import Random

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_bertentity import add_entities, remove_entities
from spacy_bertentity.features import LINK_TABLES, MENTION_TABLES, SPAN_FEATURES
from spacy_bertentity.model.scorer import Evidence, Feature, priors
from spacy_bertentity.text.abbreviations import long_form_length
from spacy_bertentity.text.words import analyzer_for
from spacy_bertentity.training.matcher.weights import Choices, fit_weights
from tests.helpers import LINKER, catalogue, copy_of, links, make_nlp, results
from tests.reranker.helpers import RERANKER, make_reranker
from tests.reranker.helpers import given as with_given

NAMES = {"T": "Tesla", "Y": "Yahoo!", "C": "C++", "M": "McDonald's", "H": "hearing impairment"}


@pytest.fixture(scope="module")
def shop(encoder):
    return catalogue(encoder, NAMES)


def test_a_names_own_marks_belong_to_its_span(shop):
    text = "We use C++, not C, at Yahoo! and McDonald's."
    assert links(shop(text)) == {"C++": "C", "Yahoo!": "Y", "McDonald's": "M"}


def test_splitting_a_token_keeps_the_docs_other_annotations(shop):
    words = ["See", "@Tesla(TSLA)", "in", "May"]
    doc = Doc(shop.vocab, words, heads=[0, 0, 0, 2], deps=["ROOT", "obj", "prep", "pobj"])
    for token, pos in zip(doc, ["VERB", "PROPN", "ADP", "NOUN"], strict=True):
        token.pos_ = pos
    doc.ents, doc.spans["mine"] = [doc.char_span(20, 23, "DATE")], [doc[2:4]]
    doc = shop(doc)
    assert [token.text for token in doc] == ["See", "@", "Tesla", "(TSLA)", "in", "May"]
    assert links(doc) == {"Tesla": "T", "May": ""}
    assert (doc[2].pos_, doc[2].dep_, doc[2].head.text, doc[4].pos_) == (
        "PROPN",
        "obj",
        "See",
        "ADP",
    )
    assert ([span.text for span in doc.spans["mine"]], len([*doc.sents])) == (["in May"], 1)
    assert results(shop(doc.copy())) == results(doc)


def test_a_lone_reranker_detects_only_where_nothing_has_looked(encoder):
    add_entities(nlp := make_reranker(encoder, None), [{"id": "T", "name": "Tesla"}])
    assert links(nlp("Ask Tesla")) == {"Tesla": "T"}
    assert links(nlp(with_given(nlp, "Ask Tesla", "Ask"))) == {"Ask": "NIL"}
    nlp.get_pipe(RERANKER).detect = False
    assert not nlp("Ask Tesla").ents


def test_a_catalogue_is_searched_by_its_descriptions_only_if_they_are_articles(encoder):
    for repeats, is_searched in (1, False), (40, True):
        nlp = make_reranker(encoder, None, use_relevance=False)
        senses = {"Oslo": "a cold capital " * repeats, "Bergen": "a wet city " * repeats}
        add_entities(nlp, [{"id": n, "name": n, "description": d} for n, d in senses.items()])
        assert (nlp.get_pipe(RERANKER).search.built_index is not None) == is_searched
    ent = nlp(with_given(nlp, "a wet city", "wet city")).ents[0]
    assert ent._.link_candidates[0][0] == "Bergen"


@pytest.mark.parametrize(
    ("lang", "name", "text", "mention"),
    [
        ("de", "Bäcker/Bäckerin", "Wir suchen eine Baeckerin.", "Baeckerin"),
        ("fr", "Société Générale", "La SOCIETE GENERALE a perdu.", "SOCIETE GENERALE"),
        ("ru", "Москва", "Мы живём в Москве.", "Москве"),
        ("uk", "Нафтогаз", "Це (нафтогаз).", "нафтогаз"),
        ("zh", "北京大学", "他在北京大学学习，不在大学北京。", "北京大学"),
        ("xx", "Orlo Mills", "we saw Orlo-Mills today", "Orlo-Mills"),
    ],
)
def test_other_languages_work_with_or_without_rules(encoder, lang, name, text, mention):
    nlp = spacy.blank(lang)
    nlp.add_pipe(LINKER, config={"model": {"encoder": {"name": encoder}}})
    add_entities(nlp, [{"id": "X", "name": name}])
    assert links(nlp(text)) == {mention: "X"}


def test_names_without_words_do_no_harm(encoder):
    nlp = catalogue(encoder, {"A": "!!!"})
    assert links(nlp(with_given(nlp, "We saw !!! and Orlo", "!!!", "Orlo"))) == {
        "!!!": "A",
        "Orlo": "NIL",
    }


@pytest.mark.parametrize(
    ("before", "short", "long_form"),
    [
        ("He has an atrial septal defect", "ASD", "atrial septal defect"),
        ("with myotonic dystrophy", "DM", "myotonic dystrophy"),
        ("of adrenoleukodystrophy", "ALD", "adrenoleukodystrophy"),
        ("the Bank of England", "BoE", "Bank of England"),
        ("many basal cell carcinomas", "BCCs", "basal cell carcinomas"),
        ("shares of Tesla", "TSLA", ""),
        ("a small town", "USA", ""),
    ],
)
def test_long_forms(before, short, long_form):
    words = before.split()
    length = long_form_length(short, [*map(analyzer_for("en").normal, words)])
    assert " ".join(words[len(words) - length :]) == long_form


PARTS = [
    *NAMES.values(),
    *[
        "(",
        ")",
        ".",
        ",",
        "/",
        "-",
        "'",
        "@",
        "<b>",
        "&amp;",
        "of",
        "the",
        "Inc",
        "U.S.",
        "HI",
        "1.5",
        "ü",
        "北",
        "🙂",
    ],
]
PARTS += [" ", " ", " ", "\n", "\u200b", "\u0301", "ß", "İ"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.data())
def test_any_text_keeps_its_characters_and_gets_sound_spans(shop, text, data):
    doc = shop.make_doc(text)
    if len(doc) and data.draw(st.booleans()):
        start = data.draw(st.integers(0, len(doc) - 1))
        doc.spans["links"] = [doc[start : data.draw(st.integers(start + 1, len(doc)))]]
    doc = shop(doc)
    assert doc.text == text
    for span in doc.spans["links"]:
        assert span.text == text[span.start_char : span.end_char]
        assert 0 <= span._.link_score <= 1
        assert span._.link_given or span.text == span.text.strip()


def made_up_entities(count):
    random, words = Random(0), ["oslo", "bergen", "cold", "wet", "york", "capital", "amman", "left"]
    names = [[" ".join(random.sample(words, 3)) for _ in range(3)] for _ in range(count)]
    return [
        {"id": f"e{n}", "name": listed[0], "aliases": listed[1:]} for n, listed in enumerate(names)
    ]


def test_the_answers_do_not_depend_on_how_the_entities_came(encoder, tmp_path):
    *entities, extra = made_up_entities(12)
    bulk, edited = make_nlp(encoder), make_nlp(encoder)
    add_entities(bulk, entities)
    add_entities(edited, [extra, *entities[:5]])
    edited.to_disk(tmp_path)
    edited = spacy.load(tmp_path)
    for entity in reversed(entities[4:]):
        add_entities(edited, [entity])
        edited("wet oslo")
    remove_entities(edited, [extra["id"]])
    expected, *others = (
        dict(nlp(with_given(nlp, "cold wet", "cold wet")).ents[0]._.link_candidates)
        for nlp in (bulk, edited, copy_of(edited))
    )
    assert expected
    assert others == [pytest.approx(expected, abs=1e-3)] * 2


def test_a_new_feature_counts_by_its_priors_until_it_is_fitted(encoder, shop, monkeypatch):
    text = "Sadly, Tesla cannot treat hearing impairment."
    assert links(shop(text)) == {"Tesla": "T", "hearing impairment": "H"}
    feature = Feature("it follows a comma", -30.0, -30.0, lambda x: x.first.after_comma)
    monkeypatch.setitem(SPAN_FEATURES["neighbours"], "new_feature", feature)
    assert links(catalogue(encoder, NAMES)(text)) == {"hearing impairment": "H"}


def test_no_two_features_share_a_name():
    tables = *LINK_TABLES, *MENTION_TABLES
    assert sum(len(group) for table in tables for group in table.values()) == len(priors(*tables))


def test_fitted_weights_match_the_frequencies_unless_their_signs_are_bound():
    evidence = Evidence(["a"], np.ones((1, 4)), np.array([0, 0, 1, 1]))
    is_right, counts = np.array([True, False] * 2), np.array([3, 1, 1, 3])
    choices = [Choices(evidence, np.arange(4), is_right, counts, np.ones(4, bool))]
    assert fit_weights(choices, {}, 100)["a"] == pytest.approx([log(3), -log(3)], abs=0.01)
    bound = fit_weights(choices, {"a": (1, 1)}, 100, signed={"a"})
    assert bound["a"] == pytest.approx([log(3), 0], abs=0.01)
