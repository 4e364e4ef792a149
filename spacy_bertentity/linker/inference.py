"""The head's part in linking a batch: detecting mentions, and ranking entities for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from spacy.tokens import Doc
from torch import Tensor

from spacy_bertentity.arrays import Array, Table, among, paired, ranges
from spacy_bertentity.encoding.placement import download, upload
from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.linker.batch import MentionBatch
from spacy_bertentity.linker.concepts import find_concepts
from spacy_bertentity.linker.decoding import equal_runs, gated_spans, whole_names
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.longer_names import Name, has_short_forms, longer_names
from spacy_bertentity.linker.preparation import NEVER_A_NAME
from spacy_bertentity.linker.token_features import token_features
from spacy_bertentity.matching.linking import by_offsets
from spacy_bertentity.matching.support import LEAST_CHECKED, discount_lookalikes, with_first_name
from spacy_bertentity.mentions import Mention
from spacy_bertentity.search.passage import TokenPassages
from spacy_bertentity.text.words import analyzer_for

# A longer name whose best entity is less likely than this counts as linking to nothing.
_SURE_NAME = 0.3
_UNLINKED_DISCOUNT = 0.1  # scales the scores of a detected word that editors leave unlinked


@dataclass(frozen=True)
class LinkOptions:
    """What the head looks for in a batch, and how many candidates it ranks."""

    n_candidates: int
    detect: bool
    find_concepts: bool
    is_restricted: bool  # so that a lower candidate may be the answer


@torch.inference_mode()
def link_passages(
    head: Head,
    passages: TokenPassages,
    tokens: Tensor,
    sources: Sequence[Doc],
    given: Sequence[Sequence[Mention]],
    options: LinkOptions,
) -> list[list[Mention]]:
    """Return each doc's given mentions, in order, and then the detected, with candidates.

    Args:
        head: The classifier over the entities.
        passages: The docs' words.
        tokens: A vector for each of the docs' tokens, end to end.
        sources: For each doc, one with the same text, whose tokens the given mentions count.
        given: Each doc's given mentions.
        options: What to detect, and how many candidates to rank.
    """
    vectors = tokens[upload([passages.word_tokens], tokens.device)[0]]
    offsets = np.array([x[:3] for x in by_offsets(sources, given)], np.int64).reshape(-1, 3)
    spans = _spans(head, passages, vectors, *passages.cover(*offsets.T), options)
    visible = np.flatnonzero(spans.end > spans.start)
    batch = MentionBatch(
        passages, spans.start[visible], spans.end[visible], head.settings, head.layout
    )
    ranking = _HeadRanking(head, batch, vectors, spans[visible], options)
    ranked = dict(zip(visible.tolist(), ranking.candidates(), strict=True))
    numbers = np.append(offsets[:, 0], passages.passage[spans.start[len(offsets) :]]).tolist()
    mentions = [mention for in_doc in given for mention in in_doc]
    found = spans[len(offsets) :]
    columns = passages.token[found.start], passages.token[found.end - 1] + 1, found.confidence
    for start, end, confidence in zip(*(column.tolist() for column in columns), strict=True):
        mentions.append(Mention(start, end, ENTITY, False, [], confidence))
    linked: list[list[Mention]] = [[] for _ in sources]
    for row, (number, mention) in enumerate(zip(numbers, mentions, strict=True)):
        candidates, is_guess = ranked.get(row, ([], False))
        doc, mention = sources[number], mention.replace(candidates=candidates)
        if is_guess or with_first_name(doc, mention) < mention.start:
            mention = discount_lookalikes(doc, mention, passages.kb, is_searched=False)
        linked[number].append(mention)
    return linked


def _spans(
    head: Head,
    passages: TokenPassages,
    vectors: Tensor,
    starts: Array,
    ends: Array,
    options: LinkOptions,
) -> Table:
    """The given spans of words and then the detected. One that `is_named` can be no concept."""
    parts = [Table(start=starts, end=ends, confidence=np.ones(len(starts)))]
    if options.detect and len(passages):
        found = whole_names(passages, _detected(head, passages, vectors))
        parts.append(found[~among(paired(found.start, found.end), paired(starts, ends))])
    n_names = sum(len(part.start) for part in parts)
    if options.detect and options.find_concepts and len(passages):
        is_taken = np.zeros(len(passages), bool)
        for part in parts:
            is_taken[ranges(part.start, part.end - part.start)[1]] = True
        parts.append(find_concepts(passages, analyzer_for(passages.lang), is_taken))
    names = "start", "end", "confidence"
    spans = Table(**{x: np.concatenate([getattr(part, x) for part in parts]) for x in names})
    spans.is_given = np.arange(len(spans.start)) < len(starts)
    spans.is_named = ~spans.is_given & (not options.find_concepts)
    order = np.append(np.arange(len(starts)), len(starts) + np.argsort(spans.start[len(starts) :]))
    return spans[order] if len(spans.start) > n_names else spans


def _detected(head: Head, passages: TokenPassages, vectors: Tensor) -> Table:
    is_first = np.diff(passages.passage, prepend=-1) > 0
    if head.gate is not None:
        (of_words,) = upload([token_features(passages)], vectors.device)
        inside, begins = head.gate(vectors, of_words).sigmoid().cpu().numpy().T
        return gated_spans(inside, np.maximum(begins, is_first))
    if not len(head.table):
        return equal_runs(np.zeros(0, np.int64))
    batch = MentionBatch.of_words(passages, head.settings, head.layout)
    _, features = batch.inputs(batch.start, device=vectors.device)
    logits, entities = head.top(head.terms(vectors, features), k=1)
    best = entities[:, 0].masked_fill(head.nil_logits(vectors) >= logits[:, 0], NO_ROW)
    return equal_runs(best.cpu().numpy(), is_first)


def _is_never_linked(batch: MentionBatch) -> Array:
    """Whether each span is an alias such as "Monday", of which a wiki has too few to teach."""
    matches, is_so = batch.passages.matches, batch.passages.match_probabilities < NEVER_A_NAME
    is_so &= matches.links > 0
    return among(paired(batch.start, batch.end), paired(matches.starts, matches.ends)[is_so])


class _HeadRanking:
    """Each span's best `entities` and `scores`, and whether each `is_listed` for its alias."""

    def __init__(
        self, head: Head, batch: MentionBatch, vectors: Tensor, spans: Table, options: LinkOptions
    ):
        self.head, self.batch, self.vectors, self.spans = head, batch, vectors, spans
        size, k, self.options = len(batch.start), options.n_candidates, options
        self.entities, self.scores = np.zeros((size, k), np.int64), np.zeros((size, k))
        self.is_listed = np.zeros((size, k), bool)
        if size and len(head.table):
            self._rank_all()

    def _rank_all(self) -> None:
        """A mention that is short for another waits for that one's answer."""
        numbers, texts = self.batch.passage.tolist(), self.batch.texts
        is_long = np.array([*map(has_short_forms, texts)]) & self.head.settings.priors
        longer = [(numbers[at], texts[at]) for at in np.flatnonzero(is_long).tolist()]
        is_short = np.zeros(len(texts), bool)
        if longer:
            is_short[longer_names(numbers, texts, [(*x, NO_ROW) for x in longer]).text] = True
        self._rank(np.flatnonzero(is_long | ~is_short))
        best = np.where(self.scores[:, 0] >= _SURE_NAME, self.entities[:, 0], NO_ROW)[is_long]
        names = [(*name, entity) for name, entity in zip(longer, best.tolist(), strict=True)]
        self._rank(np.flatnonzero(is_short), names)
        if self.head.settings.priors:
            self.scores[~is_short & ~self.spans.is_given & _is_never_linked(self.batch)] *= (
                _UNLINKED_DISCOUNT
            )

    def _rank(self, rows: Array, names: Sequence[Name] = ()) -> None:
        if not len(rows):
            return
        head, spans, kb = self.head, self.spans[rows], self.batch.passages.kb
        words, features = self.batch.inputs(rows, names, self.vectors.device)
        terms = head.terms(words.means(self.vectors), features)
        # A given mention is linked even to a weak match; a detected one is not.
        k, is_detected = self.options.n_candidates, (~spans.is_given).tolist()
        top = head.top(terms, k, head.settings.popularity, is_detected, self.options.is_restricted)
        logits, found = download(top)
        scores, entities = logits.double().sigmoid().numpy(), found.numpy()
        scores[kb.are_concepts(entities) & spans.is_named[:, None]] = 0
        order = np.argsort(-scores, 1, kind="stable")
        entities, scores = (np.take_along_axis(x, order, 1) for x in (entities, scores))
        cells = rows[:, None], np.arange(entities.shape[1])
        self.entities[cells], self.scores[cells] = entities, scores
        self.is_listed[cells] = among(paired(rows[:, None], entities), self.batch.listed)

    def candidates(self) -> list[tuple[list[tuple[str, float]], bool]]:
        """Return each span's ids and scores, and whether its alias lacks a likely one of them."""
        rows, ranks = np.nonzero(self.scores)  # a removed entity is ranked too, with a score of 0
        ids = self.batch.passages.kb.entities.values("id", self.entities[rows, ranks])
        scores = self.scores * self.spans.confidence[:, None]
        flat = [*zip(ids, scores[rows, ranks].tolist(), strict=True)]
        edges = pairwise(rows.searchsorted(np.arange(len(scores) + 1)).tolist())
        is_guess = ((scores >= LEAST_CHECKED) & ~self.is_listed).any(1).tolist()
        return [(flat[start:end], x) for (start, end), x in zip(edges, is_guess, strict=True)]
