"""The search indexes of rerankers that earlier releases saved."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_K1 = 1.2  # of BM25, as those releases had it


def term_counts(weights: NDArray[Any]) -> NDArray[np.uint16]:
    """Estimate term counts from old BM25 weights, as if each text had the usual length."""
    weights = np.minimum(weights.astype(np.float32), 0.999)
    return np.rint(_K1 * weights / (1 - weights)).clip(1).astype(np.uint16)
