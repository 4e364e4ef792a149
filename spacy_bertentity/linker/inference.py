"""Detecting a batch's mentions and ranking entities for them."""

from collections.abc import Container, Sequence
from itertools import islice

import torch

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.linker.batch import Batch
from spacy_bertentity.linker.decoding import Detection, equal_runs, gated_spans
from spacy_bertentity.linker.longer_names import LongerNames
from spacy_bertentity.search.passage import Passage, Range

Ranking = list[tuple[int, float]]  # entities and their probabilities, best first
Place = tuple[int, Range]  # a passage's number in its batch, and words of it

# A longer name whose best entity is less likely than this counts as linking to nothing.
_SURE_NAME = 0.3


@torch.no_grad()
def detect(batch: Batch) -> list[list[Detection]]:
    if batch.head.gate is not None:
        per_passage = batch.gate_logits().sigmoid().cpu().split(batch.lengths)
        return [gated_spans(*probabilities.numpy().T) for probabilities in per_passage]
    if not len(batch.head.table):
        return [[] for _ in batch.passages]
    evidence = batch.word_evidence([LongerNames()] * len(batch.passages))
    logits, entities = batch.head.top(batch.head.terms(batch.vectors, evidence), k=1)
    is_nil = batch.head.nil_logits(batch.vectors) >= logits[:, 0]
    best = entities[:, 0].masked_fill(is_nil, NO_ROW)
    return [equal_runs(part.numpy()) for part in best.cpu().split(batch.lengths)]


@torch.no_grad()
def rank(
    batch: Batch, mentions: Sequence[Sequence[Range]], k: int, detected: Container[Place] = ()
) -> list[list[Ranking]]:
    """Rank all mentions, then rank again those that are short for another in their passage."""
    if not len(batch.head.table):
        return [[[] for _ in ranges] for ranges in mentions]
    rankings = _rank(batch, mentions, [LongerNames()] * len(mentions), k, detected)
    if not batch.head.settings.priors:
        return rankings
    names = list(map(_longer_names, batch.passages, mentions, rankings))
    short = [
        {i: words for i, words in enumerate(ranges) if longer.containing(passage.surface(*words))}
        for passage, ranges, longer in zip(batch.passages, mentions, names, strict=True)
    ]
    again = _rank(batch, [list(in_passage.values()) for in_passage in short], names, k, detected)
    for first, positions, second in zip(rankings, short, again, strict=True):
        for position, ranking in zip(positions, second, strict=True):
            first[position] = ranking
    return rankings


def _rank(
    batch: Batch,
    mentions: Sequence[Sequence[Range]],
    names: Sequence[LongerNames],
    k: int,
    detected: Container[Place],
) -> list[list[Ranking]]:
    if not any(mentions):
        return [[] for _ in mentions]
    terms = batch.head.terms(batch.pool(mentions), batch.mention_evidence(mentions, names))
    # A given mention is linked even to a weak match; a detected one is not.
    hasty = [(n, words) in detected for n, ranges in enumerate(mentions) for words in ranges]
    logits, entities = batch.head.top(terms, k, batch.head.settings.popularity, hasty)
    rankings = map(list, map(zip, entities.tolist(), logits.cpu().double().sigmoid().tolist()))
    return [list(islice(rankings, len(ranges))) for ranges in mentions]


def _longer_names(
    passage: Passage, ranges: Sequence[Range], rankings: Sequence[Ranking]
) -> LongerNames:
    return LongerNames(
        (passage.surface(*words), entity if probability >= _SURE_NAME else NO_ROW)
        for words, ((entity, probability), *_) in zip(ranges, rankings, strict=True)
    )
