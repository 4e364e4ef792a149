"""Bootstrap confidence intervals. Whole pages are drawn, as a page's mentions fail together."""

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.papers.studies.results import Estimate

DRAWS = 2000

# A row for each page: what it adds to a measure's numerator, and to its denominator.
Tally = NDArray[np.float64]


def estimate(tally: Tally, seed: int, less: Tally | None = None) -> Estimate:
    """In percent. With `less`, of the difference between two systems on the same pages."""
    random, pages = np.random.default_rng(seed), len(tally)

    def measure(drawn: NDArray[np.int64]) -> float:
        return _percent(tally[drawn]) - (0 if less is None else _percent(less[drawn]))

    draws = [measure(random.integers(pages, size=pages)) for _ in range(DRAWS)]
    return Estimate(measure(np.arange(pages)), *np.percentile(draws, [2.5, 97.5]).tolist())


def _percent(tally: Tally) -> float:
    hits, total = tally.sum(0)
    return float(100 * hits / max(total, 1))
