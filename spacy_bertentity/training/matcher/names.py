"""What a catalogue teaches by itself, measured on names that are hidden from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spacy_bertentity.matching.calibration import N_TRIALS, choices, fit_cosine_weights, trials
from spacy_bertentity.matching.learnt import default_link_weights
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.matching.weights import Choice, Weights, logit, probabilities
from spacy_bertentity.mentions import Thresholds
from spacy_bertentity.training.matcher.synonyms import tune_piece_vectors

_HELD_OUT, _MOST_HELD_OUT = 0.2, 800  # a share of the entities, and a number
_THRESHOLDS = (0.05, 0.07, 0.1, 0.15, 0.2)
_RIGHT_LINKS_LOST = 0.01  # whoever gives a mention expects a link
_LEAST_RIGHT_LINKS = 20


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
    """Tune the static vectors. Some of the hidden names then calibrate, and the others measure."""
    catalogue = matcher.catalogue
    size = min(int(_HELD_OUT * len(catalogue.kb.aliases.declared)), _MOST_HELD_OUT)
    held_out = list(trials(catalogue, catalogue.sample(size)))
    cut = min(size // 2, N_TRIALS)
    choosing, measuring = held_out[:cut], held_out[cut:]
    vectors = tune_piece_vectors(matcher, [form for own in held_out for form in own.hidden], seed)
    tuned = matcher.knowing(replace(matcher.learnt, piece_vectors=vectors, is_fitted=True))
    chosen = list(choices(tuned.finder, choosing))
    weights = fit_cosine_weights(chosen, default_link_weights())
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
    answers = [int(np.argmax(own)) if max(own, default=-1) >= threshold else None for own in shares]
    return [answer == choice.answer for answer, choice in zip(answers, made, strict=True)]


def _nil_threshold(made: Sequence[Choice], weights: Weights) -> float:
    """The highest that costs next to none of the right links, if there are enough to tell."""
    known = [choice for choice in made if choice.answer is not None]
    if (most := sum(_are_right(known, weights, 0.0))) < _LEAST_RIGHT_LINKS:
        return Thresholds().given
    enough = (1 - _RIGHT_LINKS_LOST) * most
    cheap = (own for own in _THRESHOLDS if sum(_are_right(known, weights, own)) >= enough)
    return max(cheap, default=_THRESHOLDS[0])


def _tally(made: Sequence[Choice], n_aliases: int, weights: Weights, threshold: float) -> Tally:
    known = [choice for choice in made if choice.answer is not None]
    unknown = [choice for choice in made if choice.answer is None]
    found, left_alone = (sum(_are_right(own, weights, threshold)) for own in (known, unknown))
    return Tally(n_aliases, found, len(unknown), left_alone)
