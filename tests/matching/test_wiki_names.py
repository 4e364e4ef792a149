"""A wiki's trained components, held to their entities' names."""

import numpy as np
import pytest
import spacy

from spacy_bertentity.arrays import Table
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.linker.decoding import whole_names
from spacy_bertentity.matching.support import discount_lookalikes
from spacy_bertentity.mentions import Mention
from spacy_bertentity.search.passage import TokenPassages
from tests.helpers import SENTENCES, links, make_examples, make_nlp, overfit
from tests.reranker.helpers import RERANKER, make_reranker

KB = KnowledgeBase.from_entities(
    [
        Entity("pippen", "Scottie Pippen"),
        Entity("lennon", "John Lennon"),
        Entity("hancock", "John Hancock", "He signed the Declaration of Independence."),
    ]
)


@pytest.mark.parametrize(
    ("text", "start", "is_doubted"),
    [
        ("Marta Pippen", 0, True),
        ("Marta Pippen", 1, True),
        ("Pippen", 0, False),
        ("Scott Pippen", 0, False),
        ("S. Pippen", 0, False),
        ("NBA Pippen", 0, False),
        ("Mr Pippen", 1, False),
        ("Coach Pippen", 1, False),
        ("Yesterday Pippen", 1, False),
    ],
)
def test_another_first_name_is_another_person(text, start, is_doubted):
    doc = spacy.blank("en")(text)
    mention = Mention(start, len(doc), "ENTITY", False, [("pippen", 0.99)])
    assert (discount_lookalikes(doc, mention, KB, is_searched=False).score < 0.05) == is_doubted


def test_a_trained_linker_leaves_a_lookalike_alone(encoder, monkeypatch):
    ids = {"Scottie Pippen": "pippen"}
    taught = [(f"{name} left the Bulls.", {name: "pippen"}) for name in (*ids, *ids, "Pippen")]
    overfit(nlp := make_nlp(encoder), make_examples(nlp, [*SENTENCES, *taught]))
    text = "Marta Pippen left the Bulls."
    assert not [name for name in links(nlp(text)) if "Pippen" in name]
    assert links(nlp("Pippen left the Bulls."))["Pippen"] == "pippen"
    monkeypatch.setattr(
        "spacy_bertentity.linker.inference.discount_lookalikes", lambda _, x, *__, **___: x
    )
    assert [name for name in links(nlp(text)) if "Pippen" in name]


def test_a_page_that_only_uses_a_detected_word_is_not_its_entity(encoder):
    nlp = make_reranker(encoder, None, use_relevance=False)
    (reranker := nlp.get_pipe(RERANKER)).set_kb(KB)
    doc = nlp.make_doc("Hancock signed the Declaration")

    def scores(is_given):
        mentions = [Mention(at, at + 1, "ENTITY", is_given, []) for at in (0, 3)]
        return [
            dict(mention.candidates)["hancock"] for mention in reranker.rerank([doc], [mentions])[0]
        ]

    (name, word), (given_name, given_word) = scores(False), scores(True)
    assert (name, word) == pytest.approx((given_name, given_word / 50))


@pytest.mark.parametrize("found", [[(1, 2), (2, 3)], [(2, 3)], [(1, 3)]])
def test_a_name_in_lower_case_is_one_span(found):
    passages = TokenPassages([spacy.blank("en")("then john lennon played")], KB)
    start, end = np.array(found).T
    spans = whole_names(passages, Table(start=start, end=end, confidence=np.ones(len(found))))
    assert (spans.start.tolist(), spans.end.tolist()) == ([1], [3])
