"""Choosing a whole pipeline's two thresholds on annotated texts."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.evaluation.counts import Counts
from spacy_bertentity.evaluation.curves import (
    FINE_THRESHOLDS,
    Outcome,
    curve_of,
    detected_outcomes,
    given_outcomes,
)
from spacy_bertentity.evaluation.operating_points import (
    LEAST_LINKS,
    OperatingPoint,
    for_best_f1,
    for_precision,
)
from spacy_bertentity.evaluation.scorer import read_truth
from spacy_bertentity.gold import is_picked
from spacy_bertentity.pipe import overridden
from spacy_bertentity.pipeline.answering import answer, enabled_pipes
from spacy_bertentity.pipeline.loading import last_trained

# By the name of each in `Thresholds`.
_SETTINGS = {"detected": "threshold", "given": "nil_threshold"}
_LEAST_GAIN = 2  # mentions, by which a few held-out texts must favour a new threshold


class ThresholdChoice(NamedTuple):
    """The threshold that is in force and the one that was chosen, each with its counts."""

    before: OperatingPoint
    after: OperatingPoint

    @property
    def is_clear(self) -> bool:
        """Whether the gain is more than the square root of the decisions that changed."""
        old, new = self.before.counts, self.after.counts
        changed = abs(self.after.n_links - self.before.n_links)
        return _errors(old) - _errors(new) >= max(_LEAST_GAIN, changed**0.5)


def choose(
    nlp: Language, examples: Sequence[Example], precision: float | None = None
) -> dict[str, ThresholdChoice]:
    """Return the thresholds of `nlp` with the best F1 on the examples, or that reach `precision`.

    The result has a choice for "given" mentions, and one for "detected" ones if the pipeline finds
    any. It is empty if the examples have too few links. The pipeline is not changed.
    """
    last = last_trained(nlp, "The pipeline")
    present, known = last.thresholds, last.require_kb().entities
    n_gold = sum(len(read_truth(example.reference).links(known)) for example in examples)
    if n_gold < LEAST_LINKS:
        return {}
    with ExitStack() as stack:
        for pipe in enabled_pipes(nlp):  # or mentions that might be linked would be passed over
            lowest = dict.fromkeys(_SETTINGS.values(), min(FINE_THRESHOLDS))
            stack.enter_context(overridden(pipe, **lowest))
        answers = answer(nlp, examples)
    outcomes = {"given": given_outcomes(answers)}
    if any(pipe.finds_mentions for pipe in enabled_pipes(nlp)):
        outcomes = {"detected": detected_outcomes(answers.examples, known), **outcomes}
    return {
        kind: _choice(of_kind, n_gold, getattr(present, kind), precision)
        for kind, of_kind in outcomes.items()
    }


def set_thresholds(nlp: Language, choices: dict[str, ThresholdChoice]) -> None:
    """Write the choices to the settings of each enabled pipe of `nlp`, over tuned values."""
    for pipe in enabled_pipes(nlp):
        for kind, choice in choices.items():
            setattr(pipe, _SETTINGS[kind], choice.after.threshold)


def retune(nlp: Language, examples: Sequence[Example]) -> None:
    """Replace the tuned thresholds in `nlp` where the examples clearly favour others.

    Thresholds in the settings stay in force. Picked mentions alone never move the threshold for
    detected ones, as they are mostly hard cases.
    """
    chosen = {
        kind: choice.after.threshold
        for kind, choice in choose(nlp, examples).items()
        if choice.is_clear
    }
    if all(is_picked(example.reference) for example in examples):
        chosen.pop("detected", None)
    for pipe in enabled_pipes(nlp):
        pipe.tuned = replace(pipe.tuned, **chosen)


def _choice(
    outcomes: Sequence[Outcome], n_gold: int, present: float, precision: float | None
) -> ThresholdChoice:
    curve = curve_of(outcomes, n_gold, sorted({*FINE_THRESHOLDS, present}))
    after = for_precision(curve, precision, present) if precision else for_best_f1(curve, present)
    return ThresholdChoice(OperatingPoint(present, curve[present]), after)


def _errors(counts: Counts) -> int:
    return counts.false_positives + counts.false_negatives
