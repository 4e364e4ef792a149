"""Choosing thresholds and the reranker's margin on dev data."""

from collections.abc import Container, Sequence

import numpy as np
from spacy.training import Example

from spacy_bertentity.evaluation.counts import Link
from spacy_bertentity.evaluation.curves import detected_curve
from spacy_bertentity.evaluation.operating_points import for_best_f1
from spacy_bertentity.evaluation.scorer import given_answers, read_truth
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Mention, Thresholds

MARGINS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
USUAL_MARGIN = 0.7
NO_MARGIN = -1.0  # which no lead is within
_ACCURACY_NOISE = 0.001
# Searching and reading for a mention takes as long as the linker does for hundreds of tokens.
_LEAST_GAIN_A_READING = 0.1
_STANDARD_ERRORS = 2
_ENOUGH_READINGS = 100
# Whoever gives a mention expects a link, so NIL may cost only this share of the right ones.
_RIGHT_LINKS_LOST_TO_NIL = 0.002


def choose_thresholds(
    examples: Sequence[Example],
    given: Sequence[Sequence[Mention]],
    vocabulary: Container[str],
    mentions: Sequence[Sequence[Mention]] | None = None,
) -> Thresholds:
    """Return the thresholds for detected and for given mentions that suit some dev data.

    That for given mentions is never above that for detected ones. If no given mention's best
    candidate is right, the defaults are returned.

    Args:
        examples: The predicted docs with their references.
        given: For each example, the answers for its gold mentions.
        vocabulary: The ids that can be linked to.
        mentions: Each predicted doc's mentions, which by default are read from it.
    """
    if not _right_scores(examples, given, vocabulary):
        return Thresholds()
    detected = best_threshold(examples, vocabulary, mentions)
    return Thresholds(detected, min(nil_threshold(examples, given), detected))


def nil_threshold(examples: Sequence[Example], given: Sequence[Sequence[Mention]]) -> float:
    """Return the highest threshold that keeps nearly all of the examples' right `given` answers."""
    right = _right_scores(examples, given) or [Thresholds().given]
    return float(np.quantile(right, _RIGHT_LINKS_LOST_TO_NIL, method="lower"))


def best_margin(gains: Sequence[tuple[float, int]]) -> float:
    """Return the reranker's margin that gains the most right links on given mentions.

    `gains` has each mention's lead (its best score less the next), and its gain if it is reranked:
    1, 0 or -1. Of margins that gain about as much, the nearest to the usual one is taken.
    """
    totals = [sum(gain for lead, gain in gains if lead <= margin) for margin in MARGINS]
    enough = max(totals) - int(_ACCURACY_NOISE * len(gains))
    equals = [margin for margin, total in zip(MARGINS, totals, strict=True) if total >= enough]
    return min(equals, key=lambda margin: abs(margin - USUAL_MARGIN))


def paying_margin(gains: Sequence[tuple[float, int]]) -> float | None:
    """Return the margin whose significant gain most exceeds the cost of reading, or `NO_MARGIN`.

    `gains` has each mention's lead (its best score less the next), and the errors that reranking it
    saves. If they are too few to show a gain, and show no loss, the result is `None`: reading then
    costs little.
    """
    profits = {NO_MARGIN: 0.0}
    for margin in MARGINS:
        within = np.array([gain for lead, gain in gains if lead <= margin])
        if within.sum() > _STANDARD_ERRORS * np.linalg.norm(within):
            profits[margin] = within.sum() - _LEAST_GAIN_A_READING * len(within)
    best = max(profits, key=profits.__getitem__)
    is_open = len(gains) < _ENOUGH_READINGS and sum(gain for _, gain in gains) >= 0
    return None if best == NO_MARGIN and is_open else best


def rereading_gains(
    example: Example,
    before: Sequence[Mention],
    after: Sequence[Mention],
    thresholds: Thresholds,
    leaked: Container[str],
) -> list[tuple[float, int]]:
    """Return each reranked detected mention's earlier lead, and the errors that reranking saved.

    A lead is the best score less the next. Mentions that the gold cannot judge are skipped.

    Args:
        example: A predicted doc with its reference.
        before: Its mentions before the reranker.
        after: The same mentions after it.
        thresholds: The least scores of a link.
        leaked: Ids that the KB has only from the gold. An answer among them is skipped.
    """
    truth, gains = read_truth(example.reference), []
    gold = truth.links(None)

    def worth(link: Link) -> int:
        return 0 if link.kb_id == NIL else 1 if link in gold else -1

    for old, new in zip(before, after, strict=True):
        span = example.predicted[old.start : old.end]
        was, now = (Link(span.start_char, span.end_char, thresholds.decide(x)) for x in (old, new))
        is_read = not old.given and new.first_stage is not None and new.best not in leaked
        if is_read and truth.judges(now._replace(kb_id=new.best)):
            gains.append((old.lead, worth(now) - worth(was)))
    return gains


def _right_scores(
    examples: Sequence[Example],
    given: Sequence[Sequence[Mention]],
    vocabulary: Container[str] | None = None,
) -> list[float]:
    truths = [read_truth(example.reference) for example in examples]
    return [
        mention.score
        for mention, kb_id in given_answers(truths, given, vocabulary)
        if mention.best == kb_id
    ]


def best_threshold(
    examples: Sequence[Example],
    vocabulary: Container[str],
    mentions: Sequence[Sequence[Mention]] | None = None,
) -> float:
    """Return the detection threshold with the best strong F1 on the examples' in-vocabulary gold.

    Of about equal ones, the nearest to the default is taken. `mentions` are read from the predicted
    docs, unless they are passed.
    """
    curve = detected_curve(examples, vocabulary, mentions)
    return for_best_f1(curve, Thresholds().detected).threshold
