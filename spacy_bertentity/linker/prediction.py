"""A batch's given and detected mentions, with their candidates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from spacy.tokens import Span

from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker import inference
from spacy_bertentity.linker.batch import Batch
from spacy_bertentity.linker.decoding import Detection
from spacy_bertentity.mentions import Mention, all_described
from spacy_bertentity.search.names import NameMatcher
from spacy_bertentity.search.passage import Passage, Range


class Given(NamedTuple):
    span: Span  # it may be of the same text in other tokens
    mention: Mention


class _Spot(NamedTuple):
    """A mention before it is linked."""

    words: Range
    text: str  # empty if it has no visible word
    mention: Mention


def find_spans(batch: Batch, by_name: NameMatcher, is_trained: bool) -> list[list[Detection]]:
    learnt = inference.detect(batch) if is_trained else [[] for _ in batch.passages]
    return list(map(by_name.detect, batch.passages, learnt))


def find_mentions(
    batch: Batch,
    by_name: NameMatcher,
    given: Sequence[Sequence[Given]],
    detections: Sequence[Sequence[Detection]],
    n_candidates: int,
) -> list[list[Mention]]:
    """For each passage: one mention for each given span, in order, then the detected ones."""
    spots = list(map(_spots, batch.passages, given, detections))
    ranges = [[spot.words for spot in in_doc if spot.text] for in_doc in spots]
    visible = [spot for spot in chain(*spots) if spot.text]
    named = by_name.rank([(spot.text, spot.mention.given) for spot in visible], n_candidates)
    detected = {(n, s.words) for n, own in enumerate(spots) for s in own if not s.mention.given}
    merged = map(_either, chain(*inference.rank(batch, ranges, n_candidates, detected)), named)
    rankings = [next(merged)[:n_candidates] if spot.text else [] for spot in chain(*spots)]
    mentions = iter(_linked([spot.mention for spot in chain(*spots)], rankings, by_name.kb))
    return [list(islice(mentions, len(own))) for own in spots]


def _spots(
    passage: Passage, given: Sequence[Given], detections: Sequence[Detection]
) -> list[_Spot]:
    mentions = [(passage.cover(span.start_char, span.end_char), bare) for span, bare in given]
    taken = {words for words, _ in mentions}
    for words, confidence in detections:
        if words not in taken:
            start, last = passage.tokens[[words[0], words[1] - 1]].tolist()
            mentions.append((words, Mention(start, last + 1, ENTITY, False, [], confidence)))
    return [_Spot(w, passage.surface(*w) if w[0] < w[1] else "", bare) for w, bare in mentions]


def _either(learnt: inference.Ranking, named: inference.Ranking) -> inference.Ranking:
    """The chance that the head or the name is right. The head gives a removed entity none."""
    scores = {entity: score for entity, score in learnt if score}
    for entity, score in named:
        scores[entity] = 1 - (1 - scores.get(entity, 0.0)) * (1 - score)
    return sorted(scores.items(), key=lambda pair: -pair[1])


def _linked(
    mentions: Sequence[Mention], rankings: Sequence[inference.Ranking], kb: KnowledgeBase
) -> list[Mention]:
    ids = iter(kb.entities.values("id", [entity for entity, _ in chain(*rankings)]))
    linked = [
        replace(mention, candidates=[(next(ids), score * mention.confidence) for _, score in own])
        for mention, own in zip(mentions, rankings, strict=True)
    ]
    return all_described(linked, kb)
