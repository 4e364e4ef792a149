"""What fitting teaches a matcher, beyond what its catalogue says."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from spacy_bertentity.model.scorer import Weights


@dataclass(frozen=True)
class FittedState:
    weights: Weights = field(default_factory=dict)  # those that replace the default ones
    word_weights: Weights = field(default_factory=dict)  # of the features of particular words
    word_counts: Mapping[str, int] = field(default_factory=dict)  # in the user's texts
    abbreviations: Mapping[str, str] = field(default_factory=dict)  # that those texts define
    piece_vectors: pa.Table | None = None  # which only matchers of format 1 tuned
    senses: pa.Table | None = None  # how common each sense of a name is, and its usual context
    is_fitted: bool = False
