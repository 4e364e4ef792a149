"""The cosines of a large wiki's candidates that have no vectors in its index.

The few that may win are embedded. The others' cosines are estimated from their words' scores,
as a zero would count against them, and leaving them out would bias training.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.caches import BatchCache
from spacy_bertentity.exact import is_exact
from spacy_bertentity.reranker.features import PoolFacts, untrained_logits
from spacy_bertentity.reranker.lookup import PartialLookup
from spacy_bertentity.search.quantised import Floats, Quantised
from spacy_bertentity.search.signals import Rows
from spacy_bertentity.search.terms import trigrams_of, words_of
from spacy_bertentity.search.vectors import Embed

NAME, SUMMARY = "name_vector", "summary_vector"

_CONTENDERS, _MARGIN = 6, 2.5  # a pool's best, if their logits are so near the highest
_MOST_NAMES = 3
_CACHED_TEXTS = 50_000
_PREDICTORS, _RIDGE = ("name", "spelling", "opening"), 0.1


class MissingCosines(NamedTuple):
    """Which of a pool's candidates lack cosines, and whether to embed or to estimate them."""

    embedded: NDArray[np.int64]  # places in the pool
    texts: list[list[str]]  # for each of those, its summary and then its likeliest names
    is_sample: NDArray[np.bool_]  # for the regression
    is_estimated: NDArray[np.bool_]


class Cosines:
    """Fills in the cosines of candidates that have no vectors in a partial index.

    `lookup` reads that index, and `embed` turns texts into unit vectors.
    """

    def __init__(self, lookup: PartialLookup, embed: Embed) -> None:
        self._lookup = lookup
        self._vectors = BatchCache(partial(_quantised, embed), _CACHED_TEXTS)

    def gaps(self, pool: PoolFacts, found: Rows) -> MissingCosines:
        """Return which of a pool's missing cosines to compute by embedding, and which to estimate.

        `found` has the rows of the entities that BM25 proposed.
        """
        is_known = self._lookup.coverage.have_vectors(pool.rows)
        chosen = _to_embed(pool, is_known)
        described = self._lookup.texts(pool.rows[chosen].tolist())
        texts = [[summary, *_most_like(pool.text, names)] for names, summary in described]
        # An entity that only its vectors proposed is no fair sample.
        is_sample = is_known & np.isin(pool.rows, found)
        is_known[chosen] = is_sample[chosen] = True
        return MissingCosines(chosen, texts, is_sample, ~is_known)

    def complete(
        self, pools: Sequence[PoolFacts], queries: Floats, gaps: Sequence[MissingCosines]
    ) -> None:
        """Fill in the pools' cosines in place, with at most one call of the encoder.

        For each pool, `queries` has its mention's vector, and `gaps` what to embed or estimate.
        """
        wanted = [*chain.from_iterable(texts for gap in gaps for texts in gap.texts)]
        vectors = dict(zip(wanted, self._vectors.many(wanted), strict=True))
        for pool, query, gap in zip(pools, queries, gaps, strict=True):
            for place, texts in zip(gap.embedded, gap.texts, strict=True):
                cosines = [vectors[text].products(query)[0] for text in texts]
                pool.scores[SUMMARY][place] = max(0, cosines[0])
                pool.scores[NAME][place] = max(0, *cosines[1:])
            _estimate(pool, gap.is_sample, gap.is_estimated)


def _quantised(embed: Embed, texts: list[str]) -> list[Quantised]:
    vectors = Quantised.of(embed(texts))
    return [vectors.take(slice(at, at + 1)) for at in range(len(texts))]


def _to_embed(pool: PoolFacts, is_known: NDArray[np.bool_]) -> NDArray[np.int64]:
    if is_exact() or is_known.all():
        return np.flatnonzero(~is_known)
    logits = untrained_logits(pool, without=(NAME, SUMMARY))
    best = np.argsort(-logits, kind="stable")[:_CONTENDERS]
    return best[(logits[best] >= logits.max() - _MARGIN) & ~is_known[best]]


def _most_like(text: str, names: list[str]) -> list[str]:
    if is_exact() or len(names) <= _MOST_NAMES:
        return names
    wanted, *spellings = (set(trigrams_of(words_of(name)).tolist()) for name in (text, *names))
    overlaps = np.array([len(other & wanted) / max(len(other | wanted), 1) for other in spellings])
    return [names[at] for at in np.argsort(-overlaps, kind="stable")[:_MOST_NAMES]]


def _estimate(pool: PoolFacts, is_sample: NDArray[np.bool_], is_due: NDArray[np.bool_]) -> None:
    """A ridge regression within the pool, which suits any encoder's range of cosines."""
    inputs = np.column_stack([np.ones(len(pool.rows)), *map(pool.scores.__getitem__, _PREDICTORS)])
    sample = inputs[is_sample]
    gram = sample.T @ sample + _RIDGE * np.eye(inputs.shape[1])
    for cosines in pool.scores[NAME], pool.scores[SUMMARY]:
        weights = np.linalg.solve(gram, sample.T @ cosines[is_sample])
        cosines[is_due] = (inputs[is_due] @ weights).clip(0, cosines.max(initial=0))
