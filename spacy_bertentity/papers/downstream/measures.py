"""GLUE's and SQuAD's measures."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def accuracy(predicted: Values, gold: Values) -> float:
    return float(np.mean(predicted == gold))


def f1(predicted: Values, gold: Values) -> float:
    return float(2 * (predicted * gold).sum() / max(predicted.sum() + gold.sum(), 1))


def pearson(predicted: Values, gold: Values) -> float:
    """0 where either side is constant."""
    return float(np.corrcoef(predicted, gold)[0, 1]) if np.ptp(predicted) and np.ptp(gold) else 0.0


def spearman(predicted: Values, gold: Values) -> float:
    return pearson(_mean_ranks(predicted), _mean_ranks(gold))


OF_LABELS: dict[str, Callable[[Values, Values], float]] = {
    "accuracy": accuracy,
    "f1": f1,
    "matthews": pearson,  # which it equals for two classes
    "pearson": pearson,
    "spearman": spearman,
}


def answer_scores(predicted: str, gold: Sequence[str]) -> tuple[float, float]:
    """Exact match and word F1, each against the gold answer that suits it best."""
    words, wanted = _words(predicted), [own for own in map(_words, gold) if own] or [[]]
    return float(words in wanted), max(_overlap(words, own) for own in wanted)


def _mean_ranks(values: Values) -> Values:
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _words(answer: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _overlap(words: list[str], gold: list[str]) -> float:
    if not words or not gold:
        return float(words == gold)
    return 2 * (Counter(words) & Counter(gold)).total() / (len(words) + len(gold))
