"""Annotated texts as the choices that a matcher makes on them, with the right answers."""

from collections.abc import Callable, Sequence

import numpy as np
from spacy.training import Example

from spacy_bertentity.arrays import Array, group_max, totals
from spacy_bertentity.candidates.spans import GivenSpan
from spacy_bertentity.evaluation.counts import Link
from spacy_bertentity.evaluation.scorer import gold_spans, read_truth
from spacy_bertentity.features.reading import Sentences
from spacy_bertentity.features.words import word_features
from spacy_bertentity.gold import is_picked
from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.matching.answers import answers
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.matching.ranking import Ranking
from spacy_bertentity.matching.rereading import sentences_of
from spacy_bertentity.model.scorer import Scorer
from spacy_bertentity.training.matcher.weights import Choices

_REPEAT_DISCOUNT = 0.3
_CANDIDATES = 8  # among which a span must have the right entity, to count as a mention


class AnnotatedCandidates:
    """Annotated examples with a matcher's candidates, which give the data to fit its weights.

    `given` has the candidates of the gold mentions, and `bare` those of the spans that the matcher
    proposes in the plain texts. Without `detect`, the texts teach only how to link.
    """

    def __init__(self, matcher: Matcher, examples: Sequence[Example], *, detect: bool = True):
        references = [example.reference for example in examples]
        self.kb, self.truths = matcher.kb, [*map(read_truth, references)]
        self._is_whole = np.array([not is_picked(reference) for reference in references], bool)
        texts = [reference.text for reference in references]
        given = [
            GivenSpan(number, span.start_char, span.end_char, span.label_)
            for number, reference in enumerate(references)
            for span in gold_spans(reference)
        ]
        self.given = matcher.candidates(texts, given, detect=False)
        # Texts in which only chosen mentions are labelled cannot say what is no mention.
        is_read = self._is_whole & detect
        self.bare = matcher.candidates(
            [text * x for text, x in zip(texts, is_read.tolist(), strict=True)]
        )

    def link_choices(self, scorer: Scorer) -> Choices:
        """Return the choices among each gold mention's candidates, as the scorer ranks them.

        Only fully annotated texts teach how often the answer is NIL, as picked mentions are mostly
        hard cases.
        """
        ranking, rows = Ranking(self.given, scorer), np.arange(self.given.n_given)
        options = np.flatnonzero(ranking.pairs.span < len(rows))
        pairs = ranking.pairs[options]
        is_right, is_missed = self._judged(pairs.span, ranking.matches.entity[pairs.match])
        return Choices(
            ranking.link_evidence.at(options),
            pairs.span,
            is_right,
            _discounts(ranking, rows) * ~is_missed,
            self._is_whole[ranking.spans.text[rows]],
        )

    def sentences(self, scorer: Scorer) -> Sentences:
        """Return the gold mentions as the reranker gets them from a matcher with this scorer."""
        ranked = [
            x.candidates for x in answers(Ranking(self.given, scorer), _CANDIDATES, detect=False)
        ]
        passages, given = self.given.passages, self.given.given
        return sentences_of(
            passages.index, passages.words.texts, given, ranked, [True] * len(given)
        )

    def reading_choices(self, scorer: Scorer) -> Choices:
        """Return the choices among the scorer's best namesakes, with their sentences' features."""
        sentences = self.sentences(scorer)
        is_right, _ = self._judged(sentences.mention, sentences.pairs.entity)
        weight, may_be_none = sentences.has_namesakes, np.zeros(sentences.size, bool)
        return Choices(sentences.evidence(), sentences.mention, is_right, weight * 1.0, may_be_none)

    def listed_choices(self, scorer: Scorer) -> Choices:
        """Return the choices of whether an everyday word means one of the scorer's candidates."""
        sentences, size = self.sentences(scorer), self.given.n_given
        is_right, _ = self._judged(sentences.mention, sentences.pairs.entity)
        is_listed = group_max(sentences.mention, is_right, size) > 0
        evidence, weight = sentences.listed_evidence(), sentences.may_be_unlisted * 1.0
        return Choices(evidence, np.arange(size), is_listed, weight, np.ones(size, bool))

    def _judged(self, mentions: Array, entities: Array) -> tuple[Array, Array]:
        """Whether each pair is right, and whether each mention's listed entity is in no pair.

        Such a mention is no example of NIL.
        """
        ids = [link.kb_id for truth in self.truths for link in truth.mentions]
        gold = np.array(self.kb.entities.rows(ids), int)
        is_listed = (gold != NO_ROW) & (self.given.passages.index.entities.n_forms[gold] > 0)
        is_right = entities == gold[mentions]
        return is_right, is_listed & (group_max(mentions, is_right, len(gold)) == 0)

    def mention_choices(
        self, scorer: Scorer, keeps: Callable[[str], bool] | None = None
    ) -> Choices:
        """Return the choices of whether each span is a mention of one of the scorer's candidates.

        Lexical features are added if there is a `keeps`, which says by its name whether one may be
        learnt.
        """
        ranking, truths = Ranking(self.bare, scorer), [x.without_nils() for x in self.truths]
        gold, is_judged, is_right = [truth.links() for truth in truths], [], []
        for _, text, start, end, _, _, candidates in answers(ranking, _CANDIDATES, every_span=True):
            is_judged.append(truths[text].judges(Link(start, end, "any")))
            is_right.append(any((start, end, kb_id) in gold[text] for kb_id, _ in candidates))
        rows, words = ranking.detected.span, []
        if keeps:
            features = word_features(ranking.facts)
            words = [[*filter(keeps, features[place])] for place in ranking.unpruned.tolist()]
        return Choices(
            ranking.mention_evidence,
            np.arange(len(rows)),
            np.array(is_right, bool),
            _discounts(ranking, rows) * np.array(is_judged, bool),
            np.ones(len(rows), bool),
            words,
        )


def _discounts(ranking: Ranking, rows: Array) -> Array:
    """Weigh down the spans of a phrase that is repeated, as it says less each time."""
    keys = ranking.spans.joined[rows]
    return totals(keys, None, keys) ** -_REPEAT_DISCOUNT
