"""The head's part in linking a batch: detecting mentions, and ranking entities for them."""

from collections.abc import Sequence

import torch

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.linker.batch import Batch, BatchMention
from spacy_bertentity.linker.decoding import equal_runs, gated_spans
from spacy_bertentity.linker.longer_names import LongerNames
from spacy_bertentity.search.passage import Detection

# A longer name whose best entity is less likely than this counts as linking to nothing.
_SURE_NAME = 0.3


@torch.no_grad()
def detect(batch: Batch) -> list[list[Detection]]:
    """The words of each passage that the head takes for mentions."""
    if batch.head.gate is not None:
        per_passage = batch.gate_logits().sigmoid().cpu().split(batch.lengths)
        return [gated_spans(*probabilities.numpy().T) for probabilities in per_passage]
    if not len(batch.head.table):
        return [[] for _ in batch.passages]
    features = batch.word_features([LongerNames()] * len(batch.passages))
    logits, entities = batch.head.top(batch.head.terms(batch.vectors, features), k=1)
    is_nil = batch.head.nil_logits(batch.vectors) >= logits[:, 0]
    best = entities[:, 0].masked_fill(is_nil, NO_ROW)
    return [equal_runs(part.numpy()) for part in best.cpu().split(batch.lengths)]


@torch.no_grad()
def rank_mentions(batch: Batch, mentions: Sequence[BatchMention], k: int) -> None:
    """Give each mention its `k` best entities. One that is short for another is ranked again."""
    if not len(batch.head.table):
        return
    _rank(batch, mentions, [LongerNames()] * len(batch.passages), k)
    if batch.head.settings.priors:
        names = _longer_names(batch, mentions)
        _rank(batch, [m for m in mentions if names[m.passage].containing(m.text)], names, k)


def _rank(
    batch: Batch, mentions: Sequence[BatchMention], names: Sequence[LongerNames], k: int
) -> None:
    if not mentions:
        return
    head = batch.head
    terms = head.terms(batch.mention_vectors(mentions), batch.mention_features(mentions, names))
    # A given mention is linked even to a weak match; a detected one is not.
    is_detected = [not own.mention.given for own in mentions]
    logits, entities = head.top(terms, k, head.settings.popularity, is_detected)
    scores = logits.cpu().double().sigmoid().tolist()
    for mention, *columns in zip(mentions, entities.tolist(), scores, strict=True):
        mention.ranking = list(zip(*columns, strict=True))


def _longer_names(batch: Batch, mentions: Sequence[BatchMention]) -> list[LongerNames]:
    names: list[list[tuple[str, int]]] = [[] for _ in batch.passages]
    for mention in mentions:
        entity, score = mention.ranking[0]
        names[mention.passage].append((mention.text, entity if score >= _SURE_NAME else NO_ROW))
    return [*map(LongerNames, names)]
