import pytest

from spacy_bertentity.kb import Entity
from spacy_bertentity.search.usage import MentionUsage, usage_of
from tests.reranker.helpers import given, make_reranker
from tests.reranker.test_search import features

PLAIN = {"last_word", "together", "as_written", "whole", "n_whole"}


def ways(mention, text):
    usage = usage_of(mention, [text])
    return {name for name in MentionUsage._fields if getattr(usage, name)[0]}


@pytest.mark.parametrize(
    ("mention", "text", "expected"),
    [
        ("Red Fox", "The Red Fox sails.", PLAIN),
        ("Red Fox's", "The Red Fox sails.", PLAIN),
        ("Red Fox ' s", "The Red Fox sails.", PLAIN),
        ("red foxs", "The Red-Fox sails.", PLAIN - {"as_written"}),
        ("Red Fox", "A Red Fox Pirate.", PLAIN - {"whole", "n_whole"}),
        ("Red Fox", "Red Fox's ship.", PLAIN - {"whole", "n_whole"} | {"as_owner"}),
        ("Red Fox", "A son of the Red Fox who sails.", PLAIN | {"as_owner"}),
        ("Red Fox", 'Known as "Red Fox".', PLAIN | {"before_punctuation", "enclosed", "as_name"}),
        ("Red Fox", "A grey fox.", {"last_word"}),
        ("Fox", "A foxglove and a firefox.", set()),
        ("Ankara", "İzmir İli and Ankara lie apart.", PLAIN),
        ("東京", "日本の東京にある", PLAIN),
        ("(+)", "A sign (+).", set()),
        ("Fox", "", set()),
    ],
)
def test_the_ways_in_which_a_description_uses_a_mention(mention, text, expected):
    assert ways(mention, text) == expected


def test_an_earlier_use_counts_for_more():
    early, late = usage_of("Fox", ["A fox.", "It is said to have met a fox."]).together
    assert 1 > early > late > 0


@pytest.fixture(scope="module")
def crew(encoder):
    entities = [
        Entity("ada", "Ada Voss (pilot)", "Ada Voss (pilot) flies a glider over the marsh."),
        Entity("ben", "Ben Voss", "Ben Voss bakes bread for Ada."),
        Entity("cook", "Cook", "Cook is known as Voss, and feeds Ada."),
        Entity("sign", "?!", "A sign."),
    ]
    nlp = make_reranker(encoder, entities)
    return lambda text, name: features(nlp, given(nlp, text, name).ents[0])


def test_the_rest_of_a_title_counts_near_the_mention_and_far_from_it(crew):
    near, far = (crew(f"Ada came. {'So it went. ' * n}Then Voss left.", "Voss") for n in (0, 20))
    assert near["ada"]["title_in_context"] == far["ada"]["title_in_document"] == pytest.approx(1)
    assert far["ada"]["title_in_context"] == near["ben"]["title_in_document"] == 0
    assert far["ada"]["key_word_in_document"] > far["ben"]["key_word_in_document"] == 0


def test_a_mention_is_no_evidence_of_itself(crew):
    found = crew("Then Ada left.", "Ada")["ada"]
    assert found["key_word_in_mention"] == found["common_start"] == 1
    assert found["key_word_in_document"] == found["neighbours"] == 0
    assert found["used"] == 0  # the name that leads a description is no use of it


def test_descriptions_are_compared_with_the_mention_and_its_document(crew):
    found = crew("Voss landed the glider.", "Voss")
    assert found["cook"]["used_as_name"] > found["ada"]["used_as_name"] == 0
    assert found["ada"]["neighbours_of_best"] == found["ada"]["topic_of_best"] == 1
    assert found["ada"]["key_word_citations"] > found["ben"]["key_word_citations"]


def test_a_text_and_a_title_without_words_have_finite_features(crew):
    found = crew("?!", "?!")
    assert all(abs(value) < 10 for value in found["sign"].values())
