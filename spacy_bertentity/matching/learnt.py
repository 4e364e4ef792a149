"""What fitting teaches a matcher, beyond what its catalogue says."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa

from spacy_bertentity.matching.link_features import LINK_FEATURES
from spacy_bertentity.matching.rival_features import RIVAL_FEATURES
from spacy_bertentity.matching.span_features import (
    LISTED_SPAN_FEATURES,
    SPAN_FEATURES,
    VARIANT_SPAN_FEATURES,
)
from spacy_bertentity.matching.weights import Weights, default_weights


def default_link_weights() -> Weights:
    return default_weights(*LINK_FEATURES)


def default_span_weights() -> Weights:
    return default_weights(
        SPAN_FEATURES, LISTED_SPAN_FEATURES, VARIANT_SPAN_FEATURES, RIVAL_FEATURES
    )


@dataclass(frozen=True)
class Learnt:
    link_weights: Weights | None = None  # None until the catalogue has calibrated them
    span_weights: Weights = field(default_factory=default_span_weights)
    is_fitted: bool = False  # if so, an edit of the catalogue keeps the link weights
    word_counts: Mapping[str, int] = field(default_factory=dict)  # in the user's texts
    abbreviations: Mapping[str, str] = field(default_factory=dict)  # that those texts define
    affinities: Mapping[str, float] = field(default_factory=dict)  # of words, with mentions there
    piece_vectors: pa.Table | None = None

    def outdated(self) -> "Learnt":
        """What still holds once the catalogue or the encoder has changed."""
        return self if self.is_fitted else replace(self, link_weights=None)
