"""Learning from unlabelled texts which phrases are mentions, by how the texts use them.

The matcher's sure spans and those that it rejects serve as labels. One linear discriminant learns
to tell them apart by the static embeddings of their surroundings, and another by those of their
words. Each phrase is held out of the labels while it is judged, so that the matcher's mistakes
cannot vouch for themselves. The weights bear only on detection, and grow with how well held-out
phrases are told apart. That check has no true labels, so a catalogue can still lose a little.
"""

import numpy as np
from scipy.sparse import csr_array

from spacy_bertentity.arrays import Array, Table, group_max, group_sum, paired, totals
from spacy_bertentity.features.topics import ContextWords
from spacy_bertentity.features.words import phrase_features
from spacy_bertentity.matching.ranking import Ranking
from spacy_bertentity.model.scorer import Weights
from spacy_bertentity.model.vectors import Vectors, row_products, unit

_SURE, _LIKELY, _REJECTED = 0.5, 0.3, 0.15  # confidences
_MOST_USES_OF_PHRASE, _MOST_USES = 100, 50_000
_LEAST_PHRASES = 10  # of each class
_REPEAT_DISCOUNT = 0.7
_RIDGE = 0.01
_STANDARD_ERRORS = 2  # that are taken off a separation, as it may be chance
_SHARED_VARIANCE = 0.25  # of one phrase's uses, which no number of them averages out
_SATURATION = 4.0  # the log likelihood ratio beyond which more says little
_OF_CONTEXTS, _OF_WORDS, _OFFSET = 2.0, 1.0, -0.2
_MOST_GAIN, _FEW_TEXTS = 1.5, 2


def phrase_weights(ranking: Ranking) -> Weights:
    """Return what each phrase of a ranking adds to its logit of being a mention, by feature name.

    There are no weights if either class has too few phrases, or if the surroundings tell held-out
    sure phrases from rejected ones no better than chance.
    """
    facts, features = ranking.facts, phrase_features(ranking.facts)
    names, phrases = np.unique(np.array([x[2] for x in features], object), return_inverse=True)
    uses = _sample_uses(ranking, phrases)
    classes = uses.is_sure, uses.is_rejected
    if min(len(np.unique(uses.phrase[x])) for x in classes) < _LEAST_PHRASES:
        return {}
    beside = _neighbour_vectors(facts.index.vectors, [features[row] for row in uses.row])
    around = ContextWords(facts.index, facts.words, facts.span[uses.row]).vectors
    by_contexts = _support(uses, np.hstack([beside, around], dtype=np.float32))
    if not by_contexts.any():
        return {}
    queries, which = np.unique(facts.match.phrase[uses.row], return_inverse=True)
    by_words = _support(uses, facts.matches.queries.vectors(queries)[which])
    weights = _OF_CONTEXTS * by_contexts + _OF_WORDS * by_words + _OFFSET
    # A gain needs several texts, as one that is wrong makes a false link of every use.
    n_texts = group_sum(uses.phrase, uses.share_of_text, 0)
    gains = weights.clip(0, _MOST_GAIN) * n_texts / (n_texts + _FEW_TEXTS)
    weights = np.minimum(weights, 0) + gains
    pairs = zip(names[np.unique(phrases[uses.row])], weights.tolist(), strict=True)
    return {name: [weight, weight] for name, weight in pairs}


def _sample_uses(ranking: Ranking, phrases: Array) -> Table:
    """Some of the spans, each with its `row` and a new number for its `phrase`.

    Its `relevance` is its confidence as a share of the highest that the phrase has. The uses of a
    phrase in one text have a `share_of_text` of 1 together.
    """
    confidence, rivals = ranking.detected.confidence, ranking.rival_evidence
    is_chosen = ranking.best_disjoint(ranking.detected.span, confidence, _LIKELY)
    is_inside = rivals.values[rivals.names.index("longer_rival")] > _LIKELY
    random = np.random.default_rng(0)
    is_drawn = random.random(len(phrases)) * totals(phrases, None, phrases) < _MOST_USES_OF_PHRASE
    rows = np.sort(random.permutation(np.flatnonzero(is_drawn))[:_MOST_USES])
    phrase, confidence = np.unique(phrases[rows], return_inverse=True)[1], confidence[rows]
    in_text = paired(phrase, ranking.facts.span.text[rows])
    return Table(
        row=rows,
        phrase=phrase,
        share_of_text=1 / totals(in_text, None, in_text),
        relevance=confidence / group_max(phrase, confidence, len(rows))[phrase].clip(1e-99),
        is_sure=is_chosen[rows] & (confidence > _SURE),
        is_rejected=~is_inside[rows] & (confidence < _REJECTED),
    )


def _neighbour_vectors(vectors: Vectors, features: list[list[str]]) -> Array:
    """For each span, the vectors of the words or marks before and after it, side by side."""
    words = [name.partition(":")[2] or "." for names in features for name in names[:2]]
    distinct, which = np.unique(np.array(words, object), return_inverse=True)
    return unit(vectors.of_words(distinct.tolist()))[which].reshape(len(features), -1)


def _support(uses: Table, vectors: Array) -> Array:
    """For each phrase, from -1 to 1: how much likelier its uses' vectors are for a mention."""
    sure, rejected = (_class_shares(uses.phrase, x) for x in (uses.is_sure, uses.is_rejected))
    scores = _held_out_scores(vectors, sure, rejected, uses.phrase)
    high, low = sure @ scores, rejected @ scores
    spread = np.sqrt((sure @ (scores - high) ** 2 + rejected @ (scores - low) ** 2) / 2) + 1e-9
    residuals = group_sum(uses.phrase, sure * (scores - high) - rejected * (scores - low), 0)
    separation = max(high - low - _STANDARD_ERRORS * np.linalg.norm(residuals), 0) / spread
    evidence, log_ratios = separation * (scores - (high + low) / 2) / spread, []
    # "apple" and "Apple" share a weight, so all uses and the likeliest ones must agree on it.
    for relevance in 1, uses.relevance:
        weight = relevance * np.sqrt(uses.share_of_text)
        sizes, sums = (group_sum(uses.phrase, x, 0) for x in (weight, weight * evidence))
        log_ratios.append(sums / (_SHARED_VARIANCE * sizes + 1 - _SHARED_VARIANCE))
    return np.tanh(np.median([*log_ratios, np.zeros(len(sizes))], 0) / _SATURATION)


def _class_shares(phrases: Array, is_member: Array) -> Array:
    """Weights that sum to 1, in which a repeated phrase says less each time."""
    weights = is_member / group_sum(phrases, is_member, 0).clip(1)[phrases] ** _REPEAT_DISCOUNT
    return weights / weights.sum()


def _held_out_scores(vectors: Array, sure: Array, rejected: Array, phrases: Array) -> Array:
    """Each row's value of Fisher's discriminant, with class means that lack its phrase."""
    weights = ((sure + rejected) / 2).astype(np.float32)
    vectors = vectors - weights @ vectors
    covariance = (vectors.T * weights) @ vectors + _RIDGE * np.eye(vectors.shape[1])
    means = []
    for shares in sure, rejected:
        sums = csr_array((shares, (phrases, np.arange(len(phrases)))), dtype=np.float32) @ vectors
        means.append((sums.sum(0) - sums) / (1 - group_sum(phrases, shares, 0))[:, None])
    directions = np.linalg.solve(covariance, (means[0] - means[1]).T).T.astype(np.float32)
    return row_products(vectors, directions[phrases])
