"""Fitting the scorer's weights to choices whose answers are known."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack, vstack

from spacy_bertentity.arrays import Array, group_max, group_sum
from spacy_bertentity.model.scorer import Evidence, Weights


class Choices(NamedTuple):
    """Training data for a log-linear model: options in groups, with at most one right in each."""

    evidence: Evidence
    groups: Array  # for each option
    is_right: Array
    weight: Array  # for each group
    may_be_none: Array  # whether a group's answer may be that no option is right
    words: Sequence[Sequence[str]] = ()  # each option's lexical features, if any


def fit_weights(
    lessons: Sequence[Choices],
    prior: Weights,
    spread: float,
    signed: Container[str] = (),
    free: Container[str] | None = None,
) -> dict[str, list[float]]:
    """Fit a log-linear model with a Gaussian prior, by L-BFGS.

    Args:
        lessons: The choices, which all have the same dense features.
        prior: The prior's means. A feature that it lacks has 0.
        spread: The prior's standard deviation.
        signed: Features whose weights keep the signs of their priors, so that a prior of 0 stays.
        free: The only features whose weights may change, or `None` for all.

    Returns:
        Each feature's weights for proper names and for terms. Without any choice, it is empty.
    """
    if not (lessons := [choices for choices in lessons if len(choices.groups)]):
        return {}
    words = sorted({word for choices in lessons for option in choices.words for word in option})
    names = [*lessons[0].evidence.names, *words]
    matrix = vstack([_matrix(choices, names) for choices in lessons], "csr")
    firsts = np.cumsum([0, *(len(choices.weight) for choices in lessons)])
    groups = np.concatenate([x.groups + first for x, first in zip(lessons, firsts, strict=False)])
    is_right, weight, may_be_none = (
        np.concatenate([getattr(choices, column) for choices in lessons])
        for column in ("is_right", "weight", "may_be_none")
    )
    has_answer = may_be_none | (group_max(groups, is_right, len(weight)) > 0)
    weight, transposed = weight * has_answer, matrix.T.tocsr()
    right, none = is_right * weight[groups], np.where(may_be_none, 0.0, -50.0)
    start = np.array([prior.get(name, (0, 0)) for name in names], float).T.ravel()

    # Steps are in units of each weight's curvature, without which the search takes thousands.
    units = (transposed.power(2) @ weight[groups] / 16 + spread**-2) ** -0.5

    def loss(scaled: Array) -> tuple[float, Array]:
        weights = scaled * units
        logits, moved = matrix @ weights, (weights - start) / spread
        top = np.maximum(group_max(groups, logits, len(weight), -np.inf), none)
        shares = np.exp(logits - top[groups])
        sums = group_sum(groups, shares, len(weight)) + np.exp(none - top)
        value = weight @ (top + np.log(sums)) - right @ logits + moved @ moved / 2
        gradient = transposed @ (shares * (weight / sums)[groups] - right) + moved / spread
        return value, gradient * units

    is_signed = np.tile([name in signed for name in names], 2)
    lowest = np.where(is_signed & (start >= 0), 0, -np.inf)
    bounds = np.stack([lowest, np.where(is_signed & (start <= 0), 0, np.inf)], 1)
    if free is not None:
        is_fixed = np.tile([name not in free for name in names], 2)
        bounds[is_fixed] = (start / units)[is_fixed, None]
    options = {"maxiter": 500, "ftol": 1e-9}
    found = minimize(
        loss, start / units, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    fitted = found.x * units
    return dict(zip(names, (fitted.reshape(2, -1).T.round(3) + 0.0).tolist(), strict=True))


def _matrix(choices: Choices, names: Sequence[str]) -> csr_array:
    """A row for each option: its features as those of a name, and then as those of a term."""
    evidence = choices.evidence
    values = csr_array(evidence.values.T)
    if len(names) > len(evidence.names):
        columns = {name: place for place, name in enumerate(names[len(evidence.names) :])}
        used = [columns[word] for option in choices.words for word in option]
        edges = np.cumsum([0, *map(len, choices.words)])
        words = csr_array((np.ones(len(used)), used, edges), (len(edges) - 1, len(columns)))
        values = hstack([values, words], "csr")
    term_probability = evidence.term_probability[:, None]
    return hstack([values * (1 - term_probability), values * term_probability], "csr")
