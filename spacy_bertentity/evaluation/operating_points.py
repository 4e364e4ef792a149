"""Choosing a threshold for the best F1 or for a wanted precision, and how sure that choice is."""

from dataclasses import dataclass
from math import ceil, sqrt

from spacy_bertentity.evaluation.counts import Counts
from spacy_bertentity.evaluation.curves import Curve

LEAST_LINKS = 10  # in the gold, to choose anything
_ENOUGH_LINKS = 100
_F1_NOISE = 0.002  # within which a dev set cannot tell two thresholds apart
_TOLERANCE = 0.05  # of a precision, within which the data must pin it down
_Z_95 = 1.96


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold, with the right, wrong and missed links that it gives."""

    threshold: float
    counts: Counts

    @property
    def n_links(self) -> int:
        """The number of links that are made, right or wrong."""
        return self.counts.true_positives + self.counts.false_positives

    @property
    def n_gold(self) -> int:
        """The number of gold links."""
        return self.counts.true_positives + self.counts.false_negatives

    def precision_interval(self, z: float = _Z_95) -> tuple[float, float]:
        """Return Wilson's score interval for the precision, `z` standard errors to each side."""
        if not (n := self.n_links):
            return 0.0, 1.0
        share, extra = self.counts.precision, z * z / n
        reach = z * sqrt(share * (1 - share) / n + extra / (4 * n))
        return (share + extra / 2 - reach) / (1 + extra), (share + extra / 2 + reach) / (1 + extra)

    def is_sure(self, precision: float | None) -> bool:
        """Whether there are enough links to rely on a wanted `precision`, or with `None` on F1."""
        if precision is None:
            return self.n_gold >= _ENOUGH_LINKS
        is_pinned = self.precision_interval()[0] >= precision - _TOLERANCE
        return is_pinned or self.n_links >= links_needed(precision)


def for_best_f1(curve: Curve, present: float) -> OperatingPoint:
    """Return a curve's point with the best F1, or of about equal ones the nearest to `present`."""
    best = max(counts.f1 for counts in curve.values())
    equals = [x for x, counts in curve.items() if counts.f1 >= best - _F1_NOISE]
    threshold = min(equals, key=lambda x: abs(x - present))
    return OperatingPoint(threshold, curve[threshold])


def for_precision(curve: Curve, precision: float, present: float) -> OperatingPoint:
    """Return a curve's point of best F1 that reaches `precision` with a standard error to spare.

    The first threshold to reach it without one mostly does so by luck. Failing those points, it is
    the one that is surest to come near. Of equals, the nearest to the `present` threshold wins.
    """
    nearest_first = sorted(curve, key=lambda x: abs(x - present))  # which wins among equals
    points = [OperatingPoint(threshold, curve[threshold]) for threshold in nearest_first]
    if safe := [point for point in points if point.precision_interval(1.0)[0] >= precision]:
        return max(safe, key=lambda point: point.counts.f1)
    reaching = [point for point in points if point.n_links and point.counts.precision >= precision]
    return max(reaching or points, key=lambda point: point.precision_interval(1.0)[0])


def links_needed(precision: float | None) -> int:
    """Return about how many links it takes to be sure of a `precision`, or with `None` of F1."""
    if precision is None:
        return _ENOUGH_LINKS
    least = max(precision - _TOLERANCE, _TOLERANCE)
    return 10 * ceil(_Z_95**2 * least * (1 - least) / _TOLERANCE**2 / 10)
