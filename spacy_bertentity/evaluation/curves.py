"""Right and wrong links at each threshold."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from spacy.training import Example

from spacy_bertentity.doc_annotations import read_mentions
from spacy_bertentity.evaluation.counts import Counts, Link
from spacy_bertentity.evaluation.scorer import Answers, given_pairs, read_truth
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Mention

Curve = dict[float, Counts]

Outcome = tuple[float, bool]  # the score of a mention's best candidate, and whether that is right

_THRESHOLDS = [round(step / 50, 2) for step in range(1, 50)]
FINE_THRESHOLDS = [*(round(step / 100, 2) for step in range(2, 100)), 0.995, 0.998, 0.999]

_BINS = 10


def detected_curve(
    examples: Sequence[Example],
    vocabulary: Container[str],
    mentions: Sequence[Sequence[Mention]] | None = None,
) -> Curve:
    """Count the examples' strong matches with gold in the vocabulary, at each threshold.

    `mentions` are read from the predicted docs, unless they are passed.
    """
    n_gold = sum(len(read_truth(example.reference).links(vocabulary)) for example in examples)
    return curve_of(detected_outcomes(examples, vocabulary, mentions), n_gold)


def given_curve(answers: Answers, vocabulary: Container[str]) -> Curve:
    """Count the answers for given mentions at each threshold, against gold in the vocabulary."""
    n_gold = sum(kb_id in vocabulary for kb_id, _ in given_pairs(answers))
    return curve_of(given_outcomes(answers), n_gold)


def detected_outcomes(
    examples: Sequence[Example],
    vocabulary: Container[str],
    mentions: Sequence[Sequence[Mention]] | None = None,
) -> list[Outcome]:
    """Return the score of each judged mention of the examples, and whether its link is right.

    Only an id in the vocabulary can be right. A mention that no threshold for detected ones can
    change has a score of 1. `mentions` are read from the predicted docs, unless they are passed.
    """
    mentions = mentions or [read_mentions(example.predicted) for example in examples]
    outcomes = []
    for example, in_doc in zip(examples, mentions, strict=True):
        truth, doc = read_truth(example.reference), example.predicted
        gold = truth.links(vocabulary)
        for mention in in_doc:
            span = doc[mention.start : mention.end]
            link = Link(span.start_char, span.end_char, mention.settled or mention.best)
            if truth.judges(link):
                is_certain = mention.given or mention.settled
                outcomes.append((1.0 if is_certain else mention.score, link in gold))
    return outcomes


def given_outcomes(answers: Answers) -> list[Outcome]:
    """Return (score, is right) for each of the answers for given mentions that has a candidate."""
    return [(m.score, m.best == kb_id) for kb_id, m in given_pairs(answers) if m.best != NIL]


def curve_of(
    outcomes: Sequence[Outcome], n_gold: int, thresholds: Sequence[float] = _THRESHOLDS
) -> Curve:
    """Count right, wrong and missed links at each threshold, from outcomes and `n_gold` links."""
    scores, is_right = np.array(outcomes, float).reshape(-1, 2).T
    curve = {}
    for threshold in thresholds:
        kept = is_right[scores >= threshold]
        right = int(kept.sum())
        curve[threshold] = Counts(right, len(kept) - right, n_gold - right)
    return curve


def score_calibration(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Return the outcomes' expected calibration `error`, and its `bins`: up to ten equal ones.

    The error is the mean distance, over links, between their bin's mean score and its share of
    right links. It is `None` without links.
    """
    scores, is_right = np.array(outcomes, float).reshape(-1, 2).T
    places = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    bins = [
        {
            "links": int(inside.sum()),
            "score": float(scores[inside].mean()),
            "right": float(is_right[inside].mean()),
        }
        for place in range(_BINS)
        if (inside := places == place).any()
    ]
    distance = sum(bin_["links"] * abs(bin_["score"] - bin_["right"]) for bin_ in bins)
    return {"error": distance / len(scores) if len(scores) else None, "bins": bins}
