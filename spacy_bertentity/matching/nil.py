"""When a given mention that has candidates is still an unlisted thing.

No threshold on the best score alone could serve every catalogue, so scores fall steeply here.
"""

import numpy as np
from scipy.special import expit

from spacy_bertentity.arrays import Array, group_max, group_sum
from spacy_bertentity.matching.ranking import Ranking

_STEEPNESS = 25
_WORD = 0.45  # the probability of all its listed senses, at which a word's scores are halved
_PARAPHRASE, _TECHNICAL = 0.15, 0.3  # the same for a term's best candidate, and what that gains


def nil_discounts(ranking: Ranking, shares: Array) -> Array:
    """Return a factor for each span's scores, which is near 0 if it is likely to be NIL.

    `shares` has the probability of each of the ranking's pairs. An everyday word keeps some
    probability in any context. A phrase that is no listed name spreads its probability over the
    terms that are like it, so it is NIL unless one stands out.
    """
    pairs, size = ranking.pairs, len(ranking.spans)
    if not ranking.candidates.n_given:
        return np.ones(size)
    total, best = group_sum(pairs.span, shares, size), group_max(pairs.span, shares, size)
    match = ranking.matches[pairs.match]
    term_probability = ranking.candidates.evidence.term_probability[pairs.match]
    needed = _PARAPHRASE + _TECHNICAL * _technicality(ranking)
    doubts = np.where(
        match.is_similar,
        term_probability * expit(_STEEPNESS * (needed - best[pairs.span])),
        pairs.is_in_doubt * (1 - sense_discount(total[pairs.span])),
    )
    return 1 - group_sum(pairs.span, shares * doubts, size) / np.maximum(total, 1e-300)


def sense_discount(listed: Array) -> Array:
    """Return a factor for an everyday word's scores, from the chance that its sense is `listed`."""
    return expit(_STEEPNESS * (listed - _WORD))


def _technicality(ranking: Ranking) -> Array | float:
    """For each pair, from 0 to 2: how unlikely its phrase is to be only a paraphrase.

    A technical catalogue with synonyms would list a phrase that has a rare word, unless misspelt.
    """
    index, queries = ranking.matches.index, ranking.matches.queries
    if not index.analyzer.rules.parts_compounds:
        return 0.0
    rareness, evidence = 1 - queries.least(queries.words.commonness), ranking.candidates.evidence
    has_slip = evidence.values[evidence.names.index("is_misspelt")] > 0
    rareness *= group_max(ranking.matches.phrase, has_slip, len(queries)) == 0
    catalogue = index.synonymy * index.nomenclature
    return catalogue * rareness[ranking.matches.phrase[ranking.pairs.match]]
