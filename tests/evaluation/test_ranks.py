import pytest
import spacy

from spacy_bertentity.evaluation.retrieval import score_ranks
from spacy_bertentity.evaluation.thresholds import NO_MARGIN, best_margin, paying_margin
from spacy_bertentity.mentions import Mention, Thresholds
from tests.reranker.helpers import example


def ranked(ids, score=0.9):
    return [(kb_id, score / place) for place, kb_id in enumerate(ids, 1)]


def test_recall_and_accuracy_by_world_and_category():
    nlp = spacy.blank("en")
    cases = [  # world, category, the first stage's order, the last order, the best score
        ("north", "LOW", "ax", "ax", 0.9),
        ("north", "LOW", "uvwxa", "auvwx", 0.01),
        ("north", "HIGH", "xa", "xa", 0.9),
        ("north", "HIGH", "xy", "xy", 0.9),
        ("south", "LOW", "a", "a", 0.9),
        ("south", "LOW", "", "", 0.9),
    ]
    examples = [
        example(nlp, "Oslo", {"Oslo": "a"}, world=world, categories={"0:4": category})
        for world, category, *_ in cases
    ]
    given = [
        [Mention(0, 1, "X", True, ranked(last, best), first_stage=ranked(first))]
        for _, _, first, last, best in cases
    ]
    scores = score_ranks(examples, given, Thresholds())
    assert scores.pop("per_world") == {
        "north": {"mentions": 4, "normalized": 2 / 3, "unnormalized": 2 / 4},
        "south": {"mentions": 2, "normalized": 1, "unnormalized": 1 / 2},
    }
    assert scores.pop("per_category") == {
        "HIGH": {"mentions": 2, "normalized": 0, "unnormalized": 0},
        "LOW": {"mentions": 4, "normalized": 1, "unnormalized": 3 / 4},
    }
    recalls = {"recall_1": 2 / 6, "recall_4": 3 / 6, "recall_16": 4 / 6, "recall_64": 4 / 6}
    micro = {"mentions": 6, "normalized": 3 / 4, "unnormalized": 3 / 6, "accuracy": 2 / 6}
    micro["right_score"] = (2 / 3 + 60 / 137 + 1 / 3 + 1) / 6
    macro = {"macro_normalized": 5 / 6, "macro_unnormalized": 1 / 2}
    assert scores == pytest.approx(recalls | micro | macro)


@pytest.mark.parametrize(
    ("gains", "margin"),
    [([(0.15, 1), (0.25, -1)], 0.2), ([(0.93, 1)], 0.95), ([(0.05, -1)], 0.0), ([], 0.7)],
)
def test_the_margin_is_where_reading_gains_most(gains, margin):
    assert best_margin(gains) == margin


@pytest.mark.parametrize(
    ("gains", "margin"),
    [
        ([], None),  # a small wiki's dev pages cannot tell
        ([(0.15, -1)], NO_MARGIN),
        ([(0.15, 1)] * 9 + [(0.25, -1), (0.25, 1)], 0.2),
        ([(0.15, 1)] * 56 + [(0.15, -1)] * 44, NO_MARGIN),  # it may be chance
        ([(0.15, 1)] * 9 + [(0.15, 0)] * 100, NO_MARGIN),  # it costs too much
        ([(0.05, 1)] * 9 + [(0.35, 1)] + [(0.35, 0)] * 20, 0.1),
    ],
)
def test_detected_mentions_get_a_margin_only_where_reading_clearly_pays(gains, margin):
    assert paying_margin(gains) == margin
