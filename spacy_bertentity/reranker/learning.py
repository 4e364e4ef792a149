"""One training step: the first stage learns from its whole pool, the reader from a few of it."""

from collections.abc import Sequence
from math import ceil
from random import random, sample
from typing import NamedTuple

import numpy as np
import torch
from spacy.util import minibatch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from spacy_bertentity.encoding.placement import upload_nested
from spacy_bertentity.kb import NIL
from spacy_bertentity.reranker.model import ReaderInputs, RerankerModules
from spacy_bertentity.reranker.paragraphs import BriefReading, ReaderTexts
from spacy_bertentity.reranker.query import Query
from spacy_bertentity.reranker.ranking import Ranker, Scored
from spacy_bertentity.reranker.search import Pool

Gold = Sequence[tuple[Query, str]]  # each with its entity's id

_NIL_PLACE = -1
_BRIEF_SHARE = 0.5  # of the examples, so that a cascade's first stage is trained too


class ReaderExample(NamedTuple):
    """A mention and the candidates to read for it, with the right answer."""

    reading: ReaderTexts
    base_logits: Tensor  # of the candidates read, and then NIL
    answer: int  # its place among those


class _FirstStageTargets(NamedTuple):
    """For the padded logits of a step's pools."""

    queries: Tensor  # those that teach the first stage
    is_absent: Tensor  # for each of those, the padding and any entity that is withheld
    answers: Tensor

    def loss(self, logits: Tensor) -> Tensor:
        present = logits[self.queries].masked_fill(self.is_absent, -torch.inf)
        return cross_entropy(present, self.answers, reduction="sum")


def wanted_rows(ranker: Ranker, gold: Gold) -> list[list[int]]:
    """Return the KB rows that must be among each training query's candidates, found or not.

    `gold` pairs the queries with their ids. The rows are those that the doc lists, and the right
    entity's if `ranker` has it indexed.
    """
    # Adding an answer that no search can find would teach that a lack of links is a good sign.
    answers = [[kb_id] if ranker.search.is_indexed(kb_id) else [] for _, kb_id in gold]
    return ranker.wanted_rows([query for query, _ in gold], answers)


def learn(ranker: Ranker, gold: Gold, pools: Sequence[Pool] | None = None) -> float:
    """Backpropagate the mean losses of the ranker's first stage and reader; return the latter.

    `gold` pairs queries with their ids. `pools` are their candidates, if those are found already.
    """
    if not gold:
        return 0.0
    if pools is None:
        queries, wanted = [query for query, _ in gold], wanted_rows(ranker, gold)
        pools = ranker.search.pools(queries, wanted, skip_added=ranker.skip_added)
    parts, rate = RerankerModules.of(ranker.model), ranker.settings.read_rate
    logits, scored = ranker.fuse(pools)
    targets, examples = _training_targets(ranker, gold, scored, logits.shape[1])
    chosen = sample(examples, min(len(examples), ceil(rate * len(gold))))
    groups = [*minibatch(chosen, _examples_at_once(ranker))]
    inputs = [ReaderInputs.of([x.reading for x in group], parts) for group in groups]
    bases = [[example.base_logits for example in group] for group in groups]
    targets, inputs, bases = upload_nested((targets, inputs, bases), logits.device)

    if len(targets.queries):
        (targets.loss(logits) / len(gold)).backward()
    total = logits.new_zeros(())
    for group, group_inputs, group_bases in zip(groups, inputs, bases, strict=True):
        parts.encoder.prepare(is_train=True, dropout=ranker.model.attrs["dropout_rate"])
        scores = group_inputs.scores(parts).split([len(x.reading.texts) for x in group])
        losses = [
            reading_loss(base + pad(read, (0, 1)), example.answer)
            for read, base, example in zip(scores, group_bases, group, strict=True)
        ]
        loss = torch.stack(losses).sum() / (rate * len(gold))
        loss.backward()
        total += loss.detach()
    return total.item()


def reading_loss(logits: Tensor, answer: int) -> Tensor:
    """Return the reader's loss for one mention's `logits`, of which number `answer` is right.

    The softmax and the loss, which is summed over the candidates, are Equations 11, 12 and 19 of
    Tang et al. (2021).
    """
    log_scores = logits.log_softmax(0)
    log_rest = torch.log1p(-log_scores.exp().clamp(max=1 - 1e-6))
    return log_rest[answer] - log_rest.sum() - log_scores[answer]


def _training_targets(
    ranker: Ranker, gold: Gold, pools: Sequence[Scored], width: int
) -> tuple[_FirstStageTargets, list[ReaderExample]]:
    """What the first stage and the reader are to learn. `width` is that of the padded logits."""
    is_absent = np.arange(width) >= np.array([len(pool.ids) for pool in pools])[:, None]
    is_absent[:, _NIL_PLACE] = False
    answers: dict[int, int] = {}
    examples: list[ReaderExample | None] = []
    for number, ((query, kb_id), pool) in enumerate(zip(gold, pools, strict=True)):
        if kb_id not in pool.ids and kb_id in dict(query.proposed):  # the matcher's to find
            examples.append(_reader_example(ranker, query, pool, kb_id))
            continue
        if random() < ranker.settings.nil_rate and kb_id in pool.ids:
            is_absent[number, pool.ids.index(kb_id)] = True
            pool = _without(pool, kb_id)
        answer = kb_id if kb_id in pool.ids else NIL
        if answer != NIL or ranker.settings.nil_rate:
            answers[number] = _place(answer, pool.ids) % width
            examples.append(_reader_example(ranker, query, pool, answer))
    queries, places = (torch.tensor([*x], dtype=torch.long) for x in (answers, answers.values()))
    targets = _FirstStageTargets(queries, torch.from_numpy(is_absent)[queries], places)
    return targets, [*filter(None, examples)]


def _reader_example(
    ranker: Ranker, query: Query, pool: Scored, answer: str
) -> ReaderExample | None:
    """None if the reader would not get to see the answer, or has no candidate at all."""
    shortlist = ranker.shortlist(query, pool, query.listed)
    count = ranker.n_to_read(query, shortlist)
    seen = dict(shortlist.candidates[:count])
    if not seen or answer not in (*seen, NIL):
        return None
    if ranker.is_matched(query, shortlist):  # the reader has no say in NIL there
        if answer == NIL:
            return None
        shortlist = shortlist._replace(nil=0.0)
    ids = list(seen)[: ranker.settings.n_train]
    if answer not in (*ids, NIL):
        ids[-1] = answer
    read = [(kb_id, seen[kb_id]) for kb_id in ids]
    base = torch.tensor(ranker.base_logits(shortlist._replace(candidates=read))).float()
    reading = ranker.reading(query, read)
    if ranker.cascade and ranker.settings.has_further_paragraphs and random() < _BRIEF_SHARE:
        reading = BriefReading(*reading)
    return ReaderExample(reading, base, _place(answer, ids))


def _examples_at_once(ranker: Ranker) -> int:
    """Enough for two of the encoder's batches, as all are held until the backward pass."""
    m, n, l_p, _ = ranker.settings.lengths
    pieces = ranker.settings.n_train * l_p * (m + n)
    return max(1, 2 * ranker.settings.batching.piece_budget // pieces)


def _without(pool: Scored, kb_id: str) -> Scored:
    places = [place for place, other in enumerate(pool.ids) if other != kb_id]
    return Scored([pool.ids[place] for place in places], pool.logits[[*places, _NIL_PLACE]])


def _place(kb_id: str, ids: list[str]) -> int:
    return _NIL_PLACE if kb_id == NIL else ids.index(kb_id)
