"""A log-linear model over named features, with a set of weights for names and one for terms.

The default weights come from `benchmarks.weights`. Stored weights go by their features' names.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from spacy_bertentity.arrays import Array, group_max, group_sum

Weights = Mapping[str, Sequence[float]]  # by feature: for proper names, and for terms


class Feature(NamedTuple):
    """A function of a batch, with prior weights for proper names and for terms.

    Fitting starts from the priors, and keeps their signs.
    """

    meaning: str  # as `explain` puts it
    for_names: float
    for_terms: float
    value: Callable[[Any], Any]


Features = Mapping[str, Mapping[str, Feature]]  # by group, and then by name


class Evidence(NamedTuple):
    """A row of values for each feature, with a column for each span or candidate to score."""

    names: Sequence[str]
    values: Array
    term_probability: Array  # of each thing: the share that the weights for terms have in its score

    @classmethod
    def of(cls, features: Features, subject: Any, term_probability: Array) -> "Evidence":
        """Compute the features on the batch `subject`, with a column for each term probability."""
        named = named_features(features)
        values = np.empty((len(named), len(term_probability)), np.float32)
        for row, feature in enumerate(named.values() if len(term_probability) else ()):
            values[row] = feature.value(subject)
        return cls([*named], values, term_probability)

    def at(self, columns: Array) -> "Evidence":
        """Return the evidence of only these columns."""
        return Evidence(self.names, self.values[:, columns], self.term_probability[columns])

    def __add__(self, other: Any) -> "Evidence":
        values = np.concatenate([self.values, other.values])
        return Evidence([*self.names, *other.names], values, self.term_probability)


class Scorer:
    """Turns evidence into logits. A feature that the weights lack counts for nothing."""

    def __init__(self, weights: Weights, word_weights: Weights | None = None) -> None:
        """`word_weights` are those of the features of particular words, which fitting teaches."""
        self.weights, self.word_weights = dict(weights), word_weights or {}
        self.word_kinds = {name.partition(":")[0] for name in self.word_weights}
        self._matrices: dict[tuple[str, ...], Array] = {}

    def logits(self, evidence: Evidence) -> Array:
        """Return the weighted sum of the features in each column of the evidence.

        The column's `term_probability` mixes the weights for proper names with those for terms.
        """
        # In float64, or a score would depend in its last digits on the rest of the batch.
        for_names, for_terms = self._matrix(evidence.names) @ evidence.values
        return for_names + evidence.term_probability * (for_terms - for_names)

    def word_logits(self, features: Sequence[Sequence[str]], term_probability: Array) -> Array:
        """Return the sum of the weights of each span's lexical `features`, which are names.

        The span's `term_probability` mixes the weights for proper names with those for terms.
        """
        weights = self.word_weights
        known = [
            (at, *weights[x]) for at, names in enumerate(features) for x in names if x in weights
        ]
        owners, *columns = np.array(known).reshape(-1, 3).T
        for_names, for_terms = (group_sum(owners.astype(int), x, len(features)) for x in columns)
        return for_names + term_probability * (for_terms - for_names)

    def contributions(self, evidence: Evidence) -> Array:
        """Return what each feature adds to each logit, in the shape of `evidence.values`."""
        for_names, for_terms = self._matrix(evidence.names)[..., None]
        return evidence.values * (for_names + evidence.term_probability * (for_terms - for_names))

    def _matrix(self, names: Sequence[str]) -> Array:
        if (key := tuple(names)) not in self._matrices:
            self._matrices[key] = np.array([self.weights.get(name, (0, 0)) for name in names]).T
        return self._matrices[key]


def named_features(*tables: Features) -> dict[str, Feature]:
    """Flatten grouped tables of features into one mapping by name, which no two may share."""
    features = [item for table in tables for group in table.values() for item in group.items()]
    if repeated := [name for name, n in Counter(name for name, _ in features).items() if n > 1]:
        raise ValueError(f"Two features are named {repeated[0]!r}, and would share their weights.")
    return dict(features)


def priors(*tables: Features) -> Weights:
    """Return the weights that the features have before any fitting."""
    return {name: (x.for_names, x.for_terms) for name, x in named_features(*tables).items()}


def probabilities(groups: Array, logits: Array, size: int) -> Array:
    """Take a softmax within each of `size` groups, in which "none of them" has the logit 0."""
    top = group_max(groups, logits, size)
    weights = np.exp(logits - top[groups])
    return weights / (group_sum(groups, weights, size) + np.exp(-top))[groups]


def group_softmax(groups: Array, logits: Array, size: int) -> Array:
    """Return the softmax of the logits within each of `size` groups, which `groups` numbers."""
    weights = np.exp(logits - group_max(groups, logits, size, -np.inf)[groups])
    return weights / group_sum(groups, weights, size)[groups]


@cache
def default_weights() -> Weights:
    """Load the package's weights, which `python -m benchmarks.weights` fitted."""
    return json.loads(files(__package__).joinpath("weights.json").read_bytes())["weights"]
