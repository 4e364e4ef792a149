from dataclasses import replace

import pytest
import spacy
from spacy.training import Example

from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.evaluation.baseline import score_dictionary
from spacy_bertentity.evaluation.counts import Counts, Link, Truth
from spacy_bertentity.evaluation.scorer import score_links
from spacy_bertentity.evaluation.thresholds import choose_thresholds
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.mentions import Mention, Thresholds
from tests.helpers import annotate

NLP = spacy.blank("en")
TRUTH = Truth([Link(0, 10, "A"), Link(20, 30, "NIL"), Link(40, 50, "Rare")], missing=[(10, 15)])


@pytest.mark.parametrize(
    ("predicted", "strong", "weak"),
    [
        ([], (0, 0, 1), (0, 0, 1)),
        ([(0, 10, "A")], (1, 0, 0), (1, 0, 0)),
        ([(0, 10, "B")], (0, 1, 1), (0, 1, 1)),
        ([(0, 10, "NIL"), (20, 30, "NIL"), (60, 70, "")], (0, 0, 1), (0, 0, 1)),
        ([(5, 12, "A")], (0, 1, 1), (1, 0, 0)),  # on gold and on missing text
        ([(0, 4, "A"), (5, 10, "A")], (0, 2, 1), (1, 1, 0)),
        ([(20, 30, "A")], (0, 1, 1), (0, 1, 1)),  # on a gold NIL
        ([(40, 50, "A")], (0, 1, 1), (0, 1, 1)),  # on gold outside the vocabulary
        ([(10, 15, "A")], (0, 0, 1), (0, 0, 1)),  # on missing text alone
        ([(15, 18, "A")], (0, 1, 1), (0, 1, 1)),
    ],
)
def test_counts(predicted, strong, weak):
    predicted = [Link(*link) for link in predicted]
    assert TRUTH.strong(predicted, {"A", "B"}) == Counts(*strong)
    assert TRUTH.weak(predicted, {"A", "B"}) == Counts(*weak)
    assert TRUTH.strong(predicted) == Counts(*strong) + Counts(false_negatives=1)


def given(*candidates):
    return [Mention(0, 1, "X", True, [candidate]) for candidate in candidates]


def test_scores_over_the_vocabulary_and_over_all_gold():
    text = "Ann met Bob and Cy near Dee"
    reference = annotate(NLP, text, {"Ann": "A", "Bob": "B", "Cy": "Rare"})
    predicted = annotate(NLP, text, {"Ann": "A", "Bob and": "B", "near": "A", "Dee": "A"})
    reference.set_ents([], missing=[reference[6:]], default="unmodified")
    scores = score_links(
        [Example(predicted, reference)],
        vocabulary={"A", "B"},
        given=[given(("A", 0.9), ("B", 0.1), ("A", 0.9))],
        thresholds=Thresholds(given=0.2),
    )
    expected = {"p": 1 / 3, "r": 1 / 2, "f": 0.4, "weak_f": 0.8, "accuracy": 0.5, "top1": 1}
    expected |= {"all_p": 1 / 3, "all_r": 1 / 3, "all_accuracy": 1 / 3, "gold": 2, "all_gold": 3}
    assert {key: scores[f"link_{key}"] for key in expected} == pytest.approx(expected)


def test_thresholds_separate_right_from_wrong_and_spare_given_mentions():
    example = Example(NLP("Ann Bob Cy"), annotate(NLP, "Ann Bob Cy", {"Ann": "A", "Bob": "B"}))
    found = [("A", 0.9), ("B", 0.7), ("A", 0.61)]
    mentions = [Mention(i, i + 1, "X", False, [best]) for i, best in enumerate(found)]
    write_mentions(example.predicted, mentions, Thresholds())
    chosen = choose_thresholds([example], [given(("A", 0.15), ("A", 0.1))], {"A", "B"})
    assert chosen == Thresholds(detected=0.62, given=0.15)


def test_the_dictionary_takes_the_longest_alias_and_its_most_linked_entity():
    pairs = [("Paris", "City")] * 3 + [("Paris", "Hilton"), ("Paris Hilton", "Hilton")]
    text = "Paris Hilton is not Paris, nor PARIS"
    reference = NLP(text)
    edges = [(0, 12, "Hilton"), (20, 25, "Hilton"), (31, 36, "City")]
    reference.ents = [reference.char_span(start, end, "X", id_) for start, end, id_ in edges]
    scores = score_dictionary([Example(NLP(text), reference)], KnowledgeBase.from_links(pairs))
    assert (scores["link_p"], scores["link_r"], scores["link_accuracy"]) == (1, 1 / 3, 2 / 3)


def test_the_dictionary_does_not_detect_a_wikis_common_nouns():
    kb = KnowledgeBase.from_links([("Oslo", "Oslo"), ("Oslo", "Oslo"), ("city", "City")])
    example = Example(NLP("Oslo is a city"), annotate(NLP, "Oslo is a city", {"Oslo": "Oslo"}))
    score_dictionary([example], replace(kb, n_linkable=1, n_named=1))
    assert [span.text for span in example.predicted.spans["links"]] == ["Oslo"]
