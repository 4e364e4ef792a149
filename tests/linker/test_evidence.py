from dataclasses import replace

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.batch import MentionBatch
from spacy_bertentity.linker.longer_names import longer_names
from spacy_bertentity.linker.model import build_linker
from spacy_bertentity.linker.settings import TableLayout
from spacy_bertentity.linker.token_features import token_features
from spacy_bertentity.search.passage import TokenPassages
from tests.helpers import annotate, make_examples, make_nlp

NLP, SETTINGS = spacy.blank("xx"), build_linker(Model("none", None)).shims[0].settings
KB = KnowledgeBase.from_links(
    [("Acme", "Acme"), ("New York", "NYC"), ("York", "York"), ("The Who", "Band"), ("Who", "Show")]
)


def evidence(text):
    passages = TokenPassages([NLP(text)], KB)
    batch = MentionBatch(
        passages, *passages.edges[:, None], SETTINGS, TableLayout(len(KB.entities))
    )
    return [tensor.tolist() for tensor in batch.inputs(np.arange(1))[1] if tensor is not None]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["New", "York", "The", "Who", "\n", "\u200b", "."]))))
def test_a_words_features_do_not_depend_on_the_other_texts_of_its_batch(texts):
    docs = [NLP(" ".join(words)) for words in [*texts, []]]
    alone = [token_features(TokenPassages([doc], KB)) for doc in docs]
    assert np.array_equal(token_features(TokenPassages(docs, KB)), np.concatenate(alone))


@pytest.mark.parametrize(("text", "usual"), [("Acme, Inc.", "Acme"), ("NEW YORK", "New York")])
def test_a_news_spelling_counts_as_the_usual_one(text, usual):
    assert evidence(text) == evidence(usual)


def test_a_known_name_is_not_trimmed():
    assert evidence("The Who") != evidence("Who")


@pytest.mark.parametrize(
    ("text", "ids"),
    [("Acme Wholesale", ["Acme"]), ("Greater New York", ["NYC"]), ("New York", ["NYC"]), ("X", [])],
)
def test_an_unknown_name_suggests_its_longest_known_ends(text, ids):
    assert KB.entities.values("id", evidence(text)[-1]) == ids


def test_a_surname_is_the_end_of_a_name_with_jr():
    names = longer_names([0, 1], ["Lee", "Lee"], [(1, "Ann Lee Jr.", 7)])
    assert [x.tolist() for x in (names.text, names.entity, names.is_end)] == [[1], [7], [True]]


def test_popularity_raises_the_much_linked_and_lowers_the_rest(encoder):
    def scores(popularity):
        nlp = make_nlp(encoder, popularity=popularity)
        nlp.initialize(lambda: make_examples(nlp))
        return dict(nlp(annotate(nlp, "Oslo", {"Oslo": ""})).ents[0]._.link_candidates)

    plain, adjusted = scores(0), scores(0.5)
    assert adjusted["Oslo"] > plain["Oslo"]
    assert adjusted["Amman"] < plain["Amman"]


def test_a_common_word_whose_unlinked_uses_were_not_counted_is_no_sure_name():
    rare = [("Wednesday", "Wednesday"), ("Zorblatt", "Zorblatt")]
    kb = replace(KnowledgeBase.from_links([("Oslo", "Oslo")] * 500_000 + rare), n_named=3)
    doc = Doc(Vocab(), words=["Wednesday", "Zorblatt"])  # as in a worker
    common, name = TokenPassages([doc], kb, "en").match_probabilities
    assert common < 0.02 < 0.99 < name
