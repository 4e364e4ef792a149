"""The reranker's step for added entities: reading a sentence, to choose a sense or NIL."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from spacy_bertentity.arrays import Table
from spacy_bertentity.candidates.index import NameIndex
from spacy_bertentity.candidates.spans import GivenSpan
from spacy_bertentity.features.reading import Sentences
from spacy_bertentity.matching.nil import sense_discount
from spacy_bertentity.mentions import Candidates, best_first
from spacy_bertentity.model.scorer import Scorer, group_softmax


def sentences_of(
    index: NameIndex,
    texts: Sequence[str],
    places: Sequence[GivenSpan],
    ranked: Sequence[Candidates],
    is_given: Sequence[bool],
) -> Sentences:
    """Return mentions in their sentences, ready for the reranker to rescore their candidates.

    Args:
        index: The catalogue's names and descriptions.
        texts: The batch's texts.
        places: Each mention's text number and character offsets.
        ranked: Each mention's candidates, which are all in the catalogue.
        is_given: Whether each mention was given, and not detected.
    """
    flat = [pair for candidates in ranked for pair in candidates]
    pairs = Table(
        mention=np.arange(len(ranked)).repeat([*map(len, ranked)]),
        entity=np.array(index.kb.entities.rows([kb_id for kb_id, _ in flat]), np.int64),
        score=np.array([score for _, score in flat]),
    )
    return Sentences(index, texts, Table(place=places, is_given=np.array(is_given, bool)), pairs)


def reread(sentences: Sentences, scorer: Scorer) -> dict[int, Candidates]:
    """Return the ambiguous mentions' candidates by number, as a scorer rates their sentences."""
    mention, logits = sentences.mention, scorer.logits(sentences.evidence())
    listed = expit(scorer.logits(sentences.listed_evidence()))
    totals = np.where(sentences.may_be_unlisted, listed * sense_discount(listed), sentences.total)
    scores = group_softmax(mention, logits, sentences.size) * totals[mention]
    rows = np.flatnonzero(sentences.is_open[mention])
    ids = sentences.index.kb.entities.values("id", sentences.pairs.entity[rows])
    found: dict[int, Candidates] = {}
    for number, kb_id, score in zip(
        mention[rows].tolist(), ids, scores[rows].tolist(), strict=True
    ):
        found.setdefault(number, []).append((kb_id, score))
    return {number: best_first(candidates) for number, candidates in found.items()}
