"""What a matcher of format 1 had learnt, in the terms of the present one."""

from collections.abc import Mapping
from typing import Any

_WORD_FEATURES = {"before", "after", "phrase", "entity", "first", "last", "word"}
# What an affinity of each kind added to the logit of a name, and of a term.
_AFFINITIES = {"before": (0, 0.3), "after": (0, 0.3), "phrase": (1.8, 0)}


def upgraded_matcher(meta: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a matcher's stored `meta` in the present format.

    Format 1's forms had other keys, so they are dropped, to be built from the KB again. Its general
    weights were of other features, and do harm if they are moved over one by one.
    """
    if meta["format"] > 1:
        return meta
    tables = [name for name in meta["tables"] if name != "forms"]
    return {**meta, "tables": tables, "weights": {}, "word_weights": _word_weights(meta)}


def _word_weights(meta: Mapping[str, Any]) -> dict[str, list[float]]:
    weights = {
        name: [weight, weight]
        for name, weight in meta["span_weights"].items()
        if name.partition(":")[0] in _WORD_FEATURES
    }
    for name, affinity in meta["affinities"].items():
        if factors := _AFFINITIES.get(name.partition(":")[0]):
            pairs = zip(weights.get(name, (0, 0)), factors, strict=True)
            weights[name] = [round(weight + factor * affinity, 3) for weight, factor in pairs]
    return weights
