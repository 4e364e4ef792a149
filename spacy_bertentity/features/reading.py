"""Evidence from a transformer's reading of a mention's sentence and its candidates' descriptions.

The reranker corrects the matcher's scores by it: where several entities have a mention's name, and
where a given word may be used in a sense that is not listed.

It needs no training.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from spacy_bertentity.arrays import Array, Table, among, group_max, group_sum, paired
from spacy_bertentity.candidates.index import NameIndex
from spacy_bertentity.candidates.spans import GivenSpan
from spacy_bertentity.features.topics import usualness
from spacy_bertentity.model.scorer import Evidence, Feature, Features
from spacy_bertentity.model.vectors import row_products
from spacy_bertentity.text.phrases import Phrases

_AROUND, _DESCRIBED = 150, 200  # characters on each side of a mention, and of a description
_MOST_READ, _LEAST_SHARE = 5, 0.002  # of a mention's candidates, and of the best one's score
# Cosines of descriptions that reading cannot tell apart, in a mixed catalogue and in one of a
# single subject, whose namesakes are mostly shades of one thing.
_ALIKE, _ALIKE_IN_SUBJECT = 0.6, 0.15
_EVERYDAY, _LEAST_DESCRIBED = 0.5, 2  # a word's commonness, and its description's content words
_SURE_ODDS = 4.0  # as a logit


def has_rivals(candidates: Sequence[tuple[str, float]]) -> bool:
    """Return whether a mention's second candidate is near enough to its first for reading."""
    return len(candidates) > 1 and candidates[1][1] >= _LEAST_SHARE * candidates[0][1]


class Sentences:
    """Mentions in their sentences, with `pairs` of a `mention`, an `entity` and its `score`.

    Each mention's pairs are best first. A mention `is_open` if it `has_namesakes` to choose among,
    or `may_be_unlisted`. Only the pairs that `is_read` marks are encoded.
    """

    def __init__(
        self, index: NameIndex, texts: Sequence[str], mentions: Table, pairs: Table
    ) -> None:
        """Decide which mentions need their sentences read.

        Args:
            index: The catalogue's names and descriptions.
            texts: The batch's texts.
            mentions: Each mention's `place` in them, and whether it `is_given`.
            pairs: Each candidate's `mention` number, `entity` row and `score`.
        """
        self.index, self.texts, self.places, self.pairs = index, texts, mentions.place, pairs
        self.size, self.mention = len(self.places), pairs.mention
        self.names = [texts[x.text][x.start : x.end] for x in self.places]
        names = index.analyzer.split(self.names)
        spans = Phrases(names, *names.bounds()).trimmed()
        self.total = group_sum(self.mention, pairs.score, self.size)
        self.description = index.entities.description[pairs.entity]
        first = self.mention.searchsorted(self.mention)
        is_selected = (np.arange(len(first)) - first < _MOST_READ) & (self.description >= 0)
        is_selected &= (pairs.score >= _LEAST_SHARE * pairs.score[first]) & self._is_listed(spans)
        self.has_namesakes = self._differ(np.flatnonzero(is_selected))
        is_word = mentions.is_given & spans.is_lower & (spans.n_content == 1)
        is_word &= (spans.least(names.commonness) > _EVERYDAY) & (index.specialisation < 1)
        is_full = is_selected & (index.forms.n_content[self.description] >= _LEAST_DESCRIBED)
        self.may_be_unlisted = is_word & (group_max(self.mention, is_full, self.size) > 0)
        self.is_open = self.has_namesakes | self.may_be_unlisted
        self.is_read = is_selected & self.is_open[self.mention]

    def evidence(self) -> Evidence:
        """Compute each pair's features for being the sense of its mention."""
        return Evidence.of(SENSE_FEATURES, self, np.zeros(len(self.mention)))

    def listed_evidence(self) -> Evidence:
        """Compute each mention's features for having its sense among the candidates at all."""
        return Evidence.of(LISTED_FEATURES, self, np.zeros(self.size))

    @cached_property
    def cosines(self) -> Table:
        """Two of the encoder's cosines for each pair, which are 0 unless it `is_read`.

        `sentence` compares the sentence with the description. `name` compares the mention in its
        sentence with the same words in front of the description.
        """
        selected, columns = np.flatnonzero(self.is_read), np.zeros((2, len(self.is_read)))
        if len(selected):
            passages = [self._passage(self.places[at]) for at in self.mention[selected].tolist()]
            whole = self.index.strings("forms", "text", self.description[selected])
            texts = [text[:_DESCRIBED] for text in whole]
            named = [("", x[1], f": {text}") for x, text in zip(passages, texts, strict=True)]
            read = self.index.vectors.in_context
            sentences, names = read(passages)
            columns[0, selected] = row_products(
                sentences, read([("", "", text) for text in texts])[0]
            )
            columns[1, selected] = row_products(names, read(named)[1])
        return Table(sentence=columns[0], name=columns[1])

    def lead(self, cosines: Array) -> Array:
        """Return each pair's cosine less its mention's mean, which the matcher's scores weight."""
        weights = self.pairs.score * self.is_read
        sums, totals = (group_sum(self.mention, x, self.size) for x in (cosines * weights, weights))
        return (cosines - (sums / np.maximum(totals, 1e-300))[self.mention]) * self.is_read

    def best(self, cosines: Array) -> Array:
        """Return each mention's highest cosine, given one for each pair."""
        return group_max(self.mention, cosines, self.size)

    def _is_listed(self, spans: Phrases) -> Array:
        mentions, forms = self.index.keys.find(spans.bag)
        listed = paired(mentions, self.index.forms.entity[forms])[self.index.forms.is_listed[forms]]
        return among(paired(self.mention, self.pairs.entity), listed)

    def _differ(self, selected: Array) -> Array:
        """For each mention, whether the description of one of these pairs is unlike the first's."""
        mentions = self.mention[selected]
        selected = selected[group_sum(mentions, None, self.size)[mentions] > 1]
        vectors, mentions = (
            self.index.topic_vectors(self.pairs.entity[selected]),
            self.mention[selected],
        )
        cosines = row_products(vectors, vectors[mentions.searchsorted(mentions)])
        alike = _ALIKE + (_ALIKE_IN_SUBJECT - _ALIKE) * self.index.specialisation
        return group_max(mentions, cosines < alike, self.size) > 0

    def _passage(self, mention: GivenSpan) -> tuple[str, str, str]:
        text, start, end = self.texts[mention.text], mention.start, mention.end
        before = text[max(start - _AROUND, 0) : start]
        before = before.partition(" ")[2] if start > _AROUND else before
        return before, text[start:end], text[end : end + _AROUND]


def _first_stage(x: Sentences) -> Array:
    return np.log(x.pairs.score / np.maximum(x.total, 1e-300)[x.mention] + 1e-9)


def _is_usual(x: Sentences) -> Array:
    selected = np.flatnonzero(x.is_read & x.may_be_unlisted[x.mention])
    words = [x.names[mention] for mention in x.mention[selected].tolist()]
    return group_max(
        x.mention[selected], usualness(x.index, words, x.pairs.entity[selected]), x.size
    )


def _first_odds(x: Sentences) -> Array:
    odds = (x.total + 1e-9) / np.maximum(1 - x.total, 1e-9)
    return np.log(odds).clip(-_SURE_ODDS, _SURE_ODDS)


# One weight serves names and terms alike.
SENSE_FEATURES: Features = {
    "the reranker's choice of a sense": {
        "first_stage": Feature("the matcher's score", 0.4, 0.0, _first_stage),
        "sentence_lead": Feature(
            "the sentence is like its description",
            1.0,
            0.0,
            lambda x: 10 * x.lead(x.cosines.sentence),
        ),
        "name_lead": Feature(
            "the name is used as with its description",
            1.5,
            0.0,
            lambda x: 10 * x.lead(x.cosines.name),
        ),
    }
}
LISTED_FEATURES: Features = {
    "the reranker's NIL": {
        "is_read": Feature("the word is listed", 0.5, 0.0, lambda x: 1),
        "first_odds": Feature("the matcher's score", 0.3, 0.0, _first_odds),
        "is_usual": Feature("a listed sense is the word's usual one", 2.0, 0.0, _is_usual),
        "sentence_fit": Feature(
            "the sentence is like a description",
            0.8,
            0.0,
            lambda x: 10 * x.best(x.cosines.sentence) - 2,
        ),
        "name_fit": Feature(
            "the word is used as with a description",
            0.8,
            0.0,
            lambda x: 10 * x.best(x.cosines.name) - 7,
        ),
    }
}
