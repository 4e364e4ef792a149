"""What a catalogue teaches by itself, measured on names that are hidden from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spacy_bertentity.matching.calibration import choices, fit_cosine_weights, trials
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.matching.weights import Choice, Weights, logit, probabilities
from spacy_bertentity.mentions import Thresholds
from spacy_bertentity.training.matcher.synonyms import tune_piece_vectors

_HELD_OUT, _MOST_HELD_OUT = 0.2, 1200  # a share of the entities, and a number
_SPREAD = 0.3
_THRESHOLDS = (0.05, 0.03, 0.02, 0.01, 0.1, 0.15, 0.2, 0.3)  # the most usual first
_NOISE = 0.01


class Tally(NamedTuple):
    """How the hidden names fared."""

    n_aliases: int
    found: int  # linked to their entity
    n_unknown: int  # looked up with their whole entity hidden
    left_alone: int


class NamesLesson(NamedTuple):
    matcher: Matcher
    nil_threshold: float
    before: Tally
    after: Tally


def learn_from_names(matcher: Matcher, seed: int) -> NamesLesson:
    """Tune the static vectors. Half of the hidden names then calibrate, and half measure."""
    catalogue = matcher.catalogue
    size = min(int(_HELD_OUT * len(catalogue.kb.aliases.declared)), _MOST_HELD_OUT)
    # The sample's first half has calibrated the matcher already.
    held_out = list(trials(catalogue, catalogue.sample(size)))
    choosing, measuring = held_out[: size // 2], held_out[size // 2 :]
    vectors = tune_piece_vectors(matcher, [form for own in held_out for form in own.hidden], seed)
    tuned = matcher.knowing(replace(matcher.learnt, piece_vectors=vectors, is_fitted=True))
    chosen = list(choices(tuned.finder, choosing))
    weights = fit_cosine_weights(chosen, matcher.link_weights, _SPREAD)
    threshold = _nil_threshold(chosen, weights)
    old, new = (list(choices(own.finder, measuring)) for own in (matcher, tuned))
    n_aliases = sum(own.is_alias for own in measuring)
    return NamesLesson(
        tuned.knowing(replace(tuned.learnt, link_weights=weights)),
        threshold,
        _tally(old, n_aliases, matcher.link_weights, Thresholds().given),
        _tally(new, n_aliases, weights, threshold),
    )


def _are_right(made: Sequence[Choice], weights: Weights, threshold: float) -> list[bool]:
    shares = [probabilities([logit(own, weights) for own in choice.options]) for choice in made]
    answers = [int(np.argmax(own)) if max(own, default=0) >= threshold else None for own in shares]
    return [answer == choice.answer for answer, choice in zip(answers, made, strict=True)]


def _nil_threshold(made: Sequence[Choice], weights: Weights) -> float:
    """The most usual one that is about as good as the best. Without aliases, nothing would be lost
    by the highest, so there is no choosing."""
    if all(choice.answer is None for choice in made):
        return _THRESHOLDS[0]
    shares = [choice.weight for choice in made]
    scores = [np.average(_are_right(made, weights, own), weights=shares) for own in _THRESHOLDS]
    return next(
        own for own, score in zip(_THRESHOLDS, scores, strict=True) if score >= max(scores) - _NOISE
    )


def _tally(made: Sequence[Choice], n_aliases: int, weights: Weights, threshold: float) -> Tally:
    known = [choice for choice in made if choice.answer is not None]
    unknown = [choice for choice in made if choice.answer is None]
    found, left_alone = (sum(_are_right(own, weights, threshold)) for own in (known, unknown))
    return Tally(n_aliases, found, len(unknown), left_alone)
