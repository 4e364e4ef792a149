"""Learning from unlabelled texts how common each sense of a name is, and what surrounds it."""

import numpy as np
import pyarrow as pa

from spacy_bertentity.arrays import Array, group_max, group_sum, ramp, sparse_rows
from spacy_bertentity.features.topics import ContextWords, sense_keys
from spacy_bertentity.matching.ranking import Ranking
from spacy_bertentity.model.scorer import group_softmax
from spacy_bertentity.model.vectors import row_products

_LEAST_USES = 10  # of a name
_PRIOR_ROUNDS, _ROUNDS = 10, 6  # for the senses' shares alone, and then with their contexts
_SKEWED = 0.7, 0.85  # the share of a name's commonest sense, from which the shares are trusted
_STRENGTH, _SKEWED_STRENGTH = 25.0, 10.0  # of the contexts, which would swamp a rare sense
_PSEUDO_COUNT = 3  # of uses, which draws a rare sense's context to the name's mean


def learn_senses(ranking: Ranking) -> pa.Table | None:
    """Estimate a bias and a context embedding for each sense of a ranking's much used names.

    This is expectation-maximisation from the matcher's scores, in which a use never votes for
    itself. Returns a table of `key`, `bias` and `vector`, or `None` if no name is used enough.
    """
    pairs, match = ranking.pairs, ranking.matches[ranking.pairs.match]
    is_kept = match.is_name & pairs.is_in_doubt
    is_kept &= group_sum(pairs.span, is_kept, 0)[pairs.span] > 1
    _, name, counts = np.unique(sense_keys(match), return_inverse=True, return_counts=True)
    rows = np.flatnonzero(is_kept & (counts[name] >= _LEAST_USES))
    if not len(rows):
        return None
    spans, use = np.unique(pairs.span[rows], return_inverse=True)
    keys, sense = np.unique(sense_keys(match)[rows], return_inverse=True)
    index, words = ranking.matches.index, ranking.spans.words
    contexts = ContextWords(index, words, ranking.spans[spans]).vectors[use]
    means = _sums(sense, np.ones(len(rows)), contexts) / np.bincount(sense)[:, None]
    contexts = contexts - means[sense]
    lengths = row_products(contexts, contexts)
    first = pairs.logit[rows]
    sizes = _sizes(first, use, sense)
    names = np.zeros(len(keys), int)
    names[sense] = np.unique(match.bag[rows], return_inverse=True)[1]
    top_share = group_max(names, sizes, len(keys)) / group_sum(names, sizes, len(keys)).clip(1e-9)
    # Between senses of like frequency, a lead is as often the matcher's own bias.
    skew = ramp(top_share[names], *_SKEWED)
    scale = (_STRENGTH + (_SKEWED_STRENGTH - _STRENGTH) * skew) / max(lengths.mean(), 1e-9)
    logits = first + (skew * np.log(sizes + 1))[sense]
    for _ in range(_ROUNDS):
        shares = group_softmax(use, logits, len(spans))
        sizes, sums = group_sum(sense, shares, 0), _sums(sense, shares, contexts)
        spread = row_products(sums, sums) - group_sum(sense, shares**2 * lengths, 0)
        bias = skew * np.log(sizes + 1) - scale * spread.clip(0) / (sizes + _PSEUDO_COUNT) ** 2 / 2
        others = row_products(contexts, sums[sense]) - shares * lengths
        logits = (
            first + bias[sense] + scale[sense] * others / (sizes[sense] - shares + _PSEUDO_COUNT)
        )
    vectors = sums * (scale / (sizes + _PSEUDO_COUNT))[:, None]
    flat = pa.FixedSizeListArray.from_arrays(vectors.astype(np.float16).ravel(), vectors.shape[1])
    return pa.table({"key": keys, "bias": bias - row_products(means, vectors), "vector": flat})


def _sizes(logits: Array, use: Array, sense: Array) -> Array:
    """How many uses each sense has, if the logits lack only that prior."""
    sizes = np.zeros(sense.max() + 1)
    for _ in range(_PRIOR_ROUNDS):
        shares = group_softmax(use, logits + np.log(sizes + 1)[sense], use.max() + 1)
        sizes = group_sum(sense, shares, 0)
    return sizes


def _sums(groups: Array, weights: Array, vectors: Array) -> Array:
    order = np.argsort(groups, kind="stable")
    return (
        sparse_rows(groups[order], order, weights[order], (groups.max() + 1, len(order))) @ vectors
    )
