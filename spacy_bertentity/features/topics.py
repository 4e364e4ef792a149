"""How well the words around a span fit what its candidates are, by static vectors."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from spacy_bertentity.arrays import (
    Array,
    Table,
    group_sum,
    paired,
    positions,
    ramp,
    ranges,
    sparse_rows,
)
from spacy_bertentity.candidates.index import NameIndex
from spacy_bertentity.kb.columns import numbers, whole_column
from spacy_bertentity.model.vectors import rarity, row_products, unit
from spacy_bertentity.text.words import Words

_WINDOW = 20  # content words on each side
_HALF_WEIGHT = 8  # how many of them away one counts half
_FEW_WORDS = 0.7  # the weight of telling words with which a context is trusted halfway
_AGAINST_USUAL = 2.0  # how much more it takes to doubt a word's usual sense
_IS_USUAL = 0.42, 0.55  # cosines of a word alone with a description
_PAIRS_AT_ONCE = 2048


def usualness(index: NameIndex, words: Sequence[str], entities: Array) -> Array:
    """Score from 0 to 1 how far each word, without context, means the entity paired with it.

    `entities` are rows of the KB that have a description in the `index`.
    """
    if not (len(words) and index.vectors.encoder):
        return np.zeros(len(words))
    described = index.strings("forms", "text", index.entities.description[entities])
    cosines = row_products(*np.split(index.vectors.of_names([*words, *described]), 2))
    return ramp(cosines.round(3), *_IS_USUAL)


def sense_keys(matches: Table) -> Array:
    """Return a key for each of the matches of a phrase and an entity, which outlasts KB edits."""
    return paired(matches.bag, matches.facts.id_key)


def learnt_logits(senses: pa.Table, keys: Array, contexts: Array) -> Array:
    """Return the logit of each key's fitted sense in its context vector, or NaN if unknown."""
    rows = positions(numbers(senses, "key"), keys)
    vectors = whole_column(senses, "vector").flatten().to_numpy().reshape(len(senses), -1)
    logits = numbers(senses, "bias")[rows] + row_products(
        contexts, vectors[rows].astype(np.float32)
    )
    return np.where(rows >= 0, logits.round(4), np.nan)


class ContextWords:
    """The content words around some spans, by rarity and nearness, with an index's vectors."""

    def __init__(self, index: NameIndex, words: Words, spans: Table) -> None:
        self.index, size = index, len(spans.start)
        self._stems = words.stem[spans.start]  # a name's repeat says nothing of what it means
        content = np.flatnonzero(~words.is_stop & words.is_alpha & (words.n_letters > 1))
        firsts, lasts = (content.searchsorted(edge)[spans.text] for edge in words.bounds())
        before, after = content.searchsorted(spans.start), content.searchsorted(spans.after)
        starts = np.maximum(before - _WINDOW, firsts)
        owners, ranks = ranges(starts, np.minimum(after + _WINDOW, lasts) - starts)
        distance = np.maximum(before[owners] - ranks - 1, ranks - after[owners])
        is_kept = (distance >= 0) & (words.stem[content[ranks]] != self._stems[owners])
        owners, places, distance = owners[is_kept], content[ranks[is_kept]], distance[is_kept]
        _, distinct, columns = np.unique(words.plain[places], True, True)
        frequency = np.maximum(words.lower_frequency, words.frequency)[places]
        weights = rarity(frequency) * _HALF_WEIGHT / (_HALF_WEIGHT + distance)
        self._telling = group_sum(owners, weights * ramp(-frequency, 9, 13), size)
        shares = weights / group_sum(owners, weights, size)[owners]
        self._shares = sparse_rows(owners, columns, shares, (size, len(distinct)))
        self._is_known = words.is_known[places[distinct]]
        self._words = [index.analyzer.normal(words.strings[x]).plain for x in places[distinct]]
        self._vectors = unit(index.vectors.of_words(self._words))

    @cached_property
    def vectors(self) -> Array:
        """A unit vector for each span. No rare word enters it, as fitting stores their means."""
        return unit(self._shares @ (self._vectors * self._is_known[:, None]))

    def specificity(self, usualness: Array) -> Array:
        """Score from 0 to 1 how far each context can show a word to have another sense.

        It takes more rare words to doubt a sense with a high `usualness`.
        """
        return self._telling / (self._telling + _FEW_WORDS + _AGAINST_USUAL * usualness)

    def affinity(self, spans: Array, entities: Array) -> Array:
        """Return how well each span's context fits the description of its entity, from 0 to 1.

        `spans` (numbers of this object's spans) and `entities` (KB rows) form pairs. The score is
        the weighted root mean square of the positive cosines between the two sides' words. Unlike
        the cosine of two sums, this lets one close pair of words count among many others.
        """
        squares = np.zeros(len(spans))
        for start in range(0, len(spans), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            rows, span = np.unique(spans[part], return_inverse=True)
            names = self._stems[spans[part]]
            _, firsts, entity = np.unique(paired(entities[part], names), True, True)
            described, vectors = self.index.topic_words(entities[part][firsts], names[firsts])
            around, used = _compact(self._shares[rows])
            by_words = around @ np.square((self._vectors[used] @ vectors.T).clip(0))
            pairs = described[entity].tocoo()
            products = by_words[span[pairs.row], pairs.col] * pairs.data
            squares[part] = group_sum(pairs.row, products, len(span))
        return np.sqrt(squares).round(5)  # whose last digits would depend on the batch

    def encoder_cosines(self, spans: Array, entities: Array) -> Array:
        """Return the encoder's cosine of each span's context with its entity's description.

        `spans` (numbers of this object's spans) and `entities` (KB rows) form pairs. Each word
        passes the encoder alone and once, which distils it into a static vector.
        """
        index, (around, used) = self.index, _compact(self._shares[spans])
        if not (len(used) and index.vectors.encoder):
            return np.zeros(len(spans))
        facts = index.entities[entities]
        forms = np.where(facts.description >= 0, facts.description, facts.first_form)
        contexts = unit(around @ index.vectors.of_names([self._words[at] for at in used.tolist()]))
        described = index.vectors.of_names(index.strings("forms", "text", forms))
        return row_products(contexts, described).round(4)


def _compact(matrix: csr_array) -> tuple[csr_array, Array]:
    """Return a matrix without its empty columns, and the numbers of the others."""
    used, columns = np.unique(matrix.indices, return_inverse=True)
    return csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], len(used))), used
