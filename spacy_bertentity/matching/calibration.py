"""A catalogue calibrates its own scores: a hidden alias should find its entity by the other names,
and should find nothing once the entity is hidden too."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.matching.catalogue import Catalogue
from spacy_bertentity.matching.finder import Finder
from spacy_bertentity.matching.forms import Kind
from spacy_bertentity.matching.link_features import name_values
from spacy_bertentity.matching.weights import Choice, Weights, fit_weights
from spacy_bertentity.matching.words import Name

N_TRIALS = 200
_SPREAD = 0.15
# Hidden aliases are not like mentions in every way, so they set only the weights of the cosines.
_CALIBRATED = ("is_similar", "spelling", "pieces", "meaning")
# An unlisted proper name is mostly another entity's, and an unlisted term mostly a variant.
_NIL_WEIGHTS = 5.0, 0.1


class Trial(NamedTuple):
    """One of an entity's names, to be looked up as if the catalogue lacked it."""

    row: int
    name: Name
    hidden: NDArray[np.int64]  # the entity's forms that would give it away
    is_alias: bool  # so that the entity has names left


def trials(catalogue: Catalogue, rows: list[int]) -> Iterator[Trial]:
    """One for each entity: an alias if it has any, or else its name."""
    is_drawn = np.isin(catalogue.entities, rows)
    forms, owners = np.flatnonzero(is_drawn), catalogue.entities[is_drawn]
    for row in rows:
        own = forms[owners == row]
        for kind in Kind.ALIAS, Kind.NAME:
            if len(listed := own[catalogue.kinds[own] == kind]):
                form = listed[int(catalogue.id_keys[row]) % len(listed)]
                name = catalogue.analyzer.name(catalogue.forms["text"][form].as_py())
                hidden = np.intersect1d(own, catalogue.keyed(name))
                is_alias = len(hidden) < catalogue.is_listed[own].sum() and kind == Kind.ALIAS
                yield Trial(row, name, hidden if is_alias else own, bool(is_alias))
                break


def choices(finder: Finder, held_out: list[Trial]) -> Iterator[Choice]:
    found = finder.find_without([own.name for own in held_out], [own.hidden for own in held_out])
    finder.compare_meanings(candidate for candidates in found for candidate in candidates)
    for trial, candidates in zip(held_out, found, strict=True):
        if not any(candidate.is_whole for candidate in candidates):  # a namesake is no lookalike
            options, rows = [*map(name_values, candidates)], [own.row for own in candidates]
            if trial.row in rows:
                yield Choice(options, rows.index(trial.row))
            others = [values for values, row in zip(options, rows, strict=True) if row != trial.row]
            yield Choice(
                others,
                None,
                float(np.interp(finder.catalogue.termness.overall, (0, 1), _NIL_WEIGHTS)),
            )


def calibrated(finder: Finder, weights: Weights) -> Weights:
    """The weights of the cosines, moved to suit this catalogue and this encoder."""
    held_out = list(trials(finder.catalogue, finder.catalogue.sample(N_TRIALS)))
    return fit_cosine_weights(choices(finder, held_out), weights)


def fit_cosine_weights(choices: Iterable[Choice], weights: Weights) -> Weights:
    free = [name for name in weights if name.partition(":")[2] in _CALIBRATED]
    return fit_weights(choices, weights, _SPREAD, free)
