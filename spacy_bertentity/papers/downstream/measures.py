"""GLUE's and SQuAD's measures."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_Values = NDArray[np.float64]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _accuracy(predicted: _Values, gold: _Values) -> float:
    return float(np.mean(predicted == gold))


def f1(predicted: _Values, gold: _Values) -> float:
    """Return the F1 of class 1, for predicted and gold labels that are 0 or 1."""
    return float(2 * (predicted * gold).sum() / max(predicted.sum() + gold.sum(), 1))


def _pearson(predicted: _Values, gold: _Values) -> float:
    """Return Pearson's correlation, or 0 if either side is constant."""
    return float(np.corrcoef(predicted, gold)[0, 1]) if np.ptp(predicted) and np.ptp(gold) else 0.0


def spearman(predicted: _Values, gold: _Values) -> float:
    """Return Spearman's correlation of predicted and gold values. Ties share their mean rank."""
    return _pearson(_mean_ranks(predicted), _mean_ranks(gold))


OF_LABELS: dict[str, Callable[[_Values, _Values], float]] = {
    "accuracy": _accuracy,
    "f1": f1,
    "matthews": _pearson,  # which it equals for two classes
    "pearson": _pearson,
    "spearman": spearman,
}


def answer_scores(predicted: str, gold: Sequence[str]) -> tuple[float, float]:
    """Return a predicted answer's SQuAD exact match and word F1, each by its best gold answer."""
    words, wanted = _words(predicted), [x for x in map(_words, gold) if x] or [[]]
    return float(words in wanted), max(_overlap(words, x) for x in wanted)


def _mean_ranks(values: _Values) -> _Values:
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _words(answer: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _overlap(words: list[str], gold: list[str]) -> float:
    if not words or not gold:
        return float(words == gold)
    return 2 * (Counter(words) & Counter(gold)).total() / (len(words) + len(gold))
