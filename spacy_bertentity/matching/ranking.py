"""Scoring a batch's spans and their candidates, as a few tables.

One log-linear model shares a span's probability among its candidates and NIL. A second gives the
confidence that a detected span is a mention, which scales its scores.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from spacy_bertentity.arrays import (
    Array,
    Table,
    among,
    group_best,
    group_max,
    group_sum,
    join,
    paired,
    totals,
)
from spacy_bertentity.candidates.forms import FormKind
from spacy_bertentity.candidates.retrieval import PhraseQueries, Retriever
from spacy_bertentity.candidates.spans import GivenSpan, SpanReading, WordPassages, phrase_lookups
from spacy_bertentity.candidates.types import named_kinds
from spacy_bertentity.features.context import CONTEXT_FEATURES, Context
from spacy_bertentity.features.names import shortlisted
from spacy_bertentity.features.rivals import RIVAL_FEATURES, OverlappingSpans
from spacy_bertentity.features.spans import SPAN_FEATURES, SpanFacts
from spacy_bertentity.features.words import PHRASE_KINDS, phrase_features, word_features
from spacy_bertentity.model.scorer import Evidence, Scorer, probabilities

LEAST_CONFIDENCE, _SURE_CONFIDENCE = 0.05, 0.3
_PRUNING_LOGIT = -6.0  # of a span alone, which the rest of its text cannot make up for
_FORCED_LOGIT = 60.0
_MOST_PARTS = 16


class CandidatePool:
    """A batch before any weights apply: its `spans`, their `readings`, and the `matches`."""

    def __init__(
        self, passages: WordPassages, spans: Table, given: Sequence[GivenSpan], retriever: Retriever
    ) -> None:
        """Retrieve each span's candidate names, and compute their features.

        Args:
            passages: The batch's words.
            spans: The given spans, and then the proposed ones.
            given: The given mentions' offsets and labels.
            retriever: Finds the names for a phrase.
        """
        self.passages, self.spans, self.given, self.n_given = passages, spans, given, len(given)
        readings, lookups = phrase_lookups(passages, spans, given)
        is_expanded = readings.reading == SpanReading.EXPANDED
        spans.long_form = np.zeros(len(spans), np.int64)
        spans.long_form[readings.span[is_expanded]] = readings.phrase[is_expanded]
        spans.label = np.zeros(len(spans), np.uint8)
        spans.label[: len(given)] = named_kinds(mention.label for mention in given)
        spans.is_inside_given = _is_inside(spans, len(given))
        spans.is_nested = spans.is_inside_given & spans.is_given
        queries = PhraseQueries(passages.index, lookups)
        self.readings = readings
        self.matches, self.evidence = shortlisted(queries, retriever.find(queries))


class Ranking:
    """A batch's spans and candidates, scored by a set of weights.

    Each span is first judged alone, by its best candidate. The likely ones then form the context in
    which candidates are ranked, and last each span is judged among its rivals.

    `pairs` has a row for each `span` and entity, with its `match` and its `logit`. `detected` has a
    row for each `span` that was neither given nor pruned, with its `confidence` and its `best`
    pair. `unpruned` has their rows in `facts`.
    """

    def __init__(
        self,
        candidates: CandidatePool,
        scorer: Scorer,
        always: Array | None = None,
        least_logit: float = _PRUNING_LOGIT,
    ) -> None:
        """Score the spans and their candidates.

        Args:
            candidates: The batch's spans, with their unscored candidates.
            scorer: The weights.
            always: A mask over KB rows, of the entities whose names are always mentions.
            least_logit: The logit that a detected span must pass by itself, or be pruned.
        """
        self.candidates, self.scorer = candidates, scorer
        self.spans, self.matches = candidates.spans, candidates.matches
        pairs = self._pairs(always)
        shares = probabilities(pairs.span, pairs.logit, len(self.spans))
        is_forced = group_max(pairs.span, pairs.is_forced, len(self.spans)) > 0
        logits = self._span_logits(pairs, shares)
        logits = logits + _FORCED_LOGIT * is_forced[self.facts.best.span]
        self.unpruned = np.flatnonzero(logits > least_logit)
        rows, logits = self.facts.best.span[self.unpruned], logits[self.unpruned]
        context = self._rank_in_context(pairs, shares, rows, expit(logits))
        best = group_best(self.pairs.span, self.pairs.logit)
        best = best[~self.spans.is_given[self.pairs.span[best]]]
        match = self.matches[self.pairs.match[best]]
        overlapping = OverlappingSpans(self.spans[rows], expit(logits), match, context[best])
        term_probability = self.span_evidence.term_probability[self.unpruned]
        self.rival_evidence = Evidence.of(RIVAL_FEATURES, overlapping, term_probability)
        priority = confidence = expit(logits + scorer.logits(self.rival_evidence))
        if always is not None:  # of equals the longest wins, so "New Mexico" can beat "Mexico"
            priority = np.where(is_forced[rows] | match.is_name & (confidence > 0.5), 2, confidence)
        self.detected = Table(span=rows, best=best, confidence=confidence, priority=priority)

    @cached_property
    def link_evidence(self) -> Evidence:
        """All features of each of the `pairs`."""
        return self.candidates.evidence.at(self.pairs.match) + self.context_evidence

    @cached_property
    def mention_evidence(self) -> Evidence:
        """All features of each of the `detected` spans."""
        return self.span_evidence.at(self.unpruned) + self.rival_evidence

    def best_disjoint(self, spans: Array, scores: Array, least: float) -> Array:
        """Choose spans that do not overlap, best and then longest first, and return a mask.

        A span whose score is under `least` is never chosen.
        """
        likely, is_chosen = np.flatnonzero(scores >= least), np.zeros(len(spans), bool)
        starts, ends = self.spans.start[spans[likely]], self.spans.after[spans[likely]]
        order = np.lexsort((starts - ends, -scores[likely].round(9)))
        taken, chosen = set[int](), []
        for place, start, end in zip(
            *(x[order].tolist() for x in (likely, starts, ends)), strict=True
        ):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                chosen.append(place)
        is_chosen[chosen] = True
        return is_chosen

    def _pairs(self, always: Array | None) -> Table:
        """Each span with the best match that any of its readings has for each entity."""
        matches, readings, spans = self.matches, self.candidates.readings, self.spans
        n_entities = len(matches.index.kb.entities)
        is_forced = np.zeros(len(matches.entity), bool)
        if always is not None:
            is_spelt, size = matches.is_spelt_as_listed, len(matches.queries)
            has_forced = group_max(matches.phrase, always[matches.entity] & is_spelt, size) > 0
            is_forced = is_spelt & has_forced[matches.phrase]  # the context chooses among namesakes
        logits = self.scorer.logits(self.candidates.evidence)
        groups = matches.phrase * n_entities + matches.entity
        best = group_best(groups, logits + 100 * is_forced)
        # An id is detected only if it is a form of the name too, as "UPS" is.
        is_only_id = (matches.kind == FormKind.ID) & (totals(groups, None, groups) == 1)
        owners, found = join(readings.phrase, matches.phrase[best])
        match, span, reading = best[found], readings.span[owners], readings.reading[owners]
        is_kept = ~is_only_id[match] | spans.is_given[span]
        # A bracket beside a span speaks only for one that is no listed name itself.
        is_named = group_max(
            span, matches.is_name[match] & (reading != SpanReading.APPOSED), len(spans)
        )
        is_kept &= (reading != SpanReading.APPOSED) | matches.is_name[match] & (is_named[span] == 0)
        # Of very many names that have these words as a part, only those in the text can be meant.
        is_part = matches.is_part[match]
        n_parts = group_sum(span, is_part, 0)[span]
        is_vague = is_part & (n_parts > _MOST_PARTS) & ~spans.is_given[span]
        if is_vague.any():
            in_text = paired(spans.text[span], matches.entity[match])
            is_kept &= ~is_vague | among(in_text, in_text[~is_part])
        match, span, reading = match[is_kept], span[is_kept], reading[is_kept]
        keys, is_name = span * n_entities + matches.entity[match], matches.is_name[match]
        is_written = reading == SpanReading.WRITTEN
        is_short = is_written & spans.is_abbreviation[span]
        # An abbreviation's long form says more than its initials, even if it fits less well.
        doubts = 100 * (is_short & ~is_name) + 2 * (reading == SpanReading.APPOSED)
        best = group_best(keys, logits[match] - doubts)
        is_listed, is_expanded, is_forced = (
            totals(keys, flags, keys[best]) > 0
            for flags in (
                is_short & is_name,
                (reading == SpanReading.EXPANDED) & is_name,
                is_forced[match] & is_written,
            )
        )
        logits = logits[match[best]] + _FORCED_LOGIT * is_forced
        return Table(
            span=span[best],
            match=match[best],
            reading=np.where(is_listed & is_expanded, SpanReading.EXPANDED, reading[best]),
            is_twice=is_listed & is_expanded,
            is_forced=is_forced,
            logit=logits,
        )

    def _span_logits(self, pairs: Table, shares: Array) -> Array:
        """The logit that each span which was not given is a mention."""
        rows = group_best(pairs.span, pairs.logit)
        best = pairs[rows[~self.spans.is_given[pairs.span[rows]]]]
        best.any = group_sum(pairs.span, shares, len(self.spans))[best.span]
        passages, evidence = self.candidates.passages, self.candidates.evidence
        self.facts = SpanFacts(passages, self.spans[best.span], self.matches, best, evidence)
        self.span_evidence = Evidence.of(
            SPAN_FEATURES, self.facts, evidence.term_probability[best.match]
        )
        self.word_logits = np.zeros(len(self.facts))
        if self.scorer.word_weights:
            features = phrase_features if self.scorer.word_kinds <= PHRASE_KINDS else word_features
            term_probability = self.span_evidence.term_probability
            self.word_logits = self.scorer.word_logits(features(self.facts), term_probability)
        return self.scorer.logits(self.span_evidence) + self.word_logits

    def _rank_in_context(self, pairs: Table, shares: Array, rows: Array, alone: Array) -> Context:
        """Set `pairs` to those of the given spans and of the `rows`, with their final logits."""
        confidence, is_kept = self.spans.is_given * 1.0, self.spans.is_given.copy()
        confidence[rows] = self.best_disjoint(rows, alone, _SURE_CONFIDENCE) * alone
        confidence[rows] *= ~self.spans.is_inside_given[rows]
        is_kept[rows] = True
        kept = np.flatnonzero(is_kept[pairs.span])
        self.pairs = pairs = pairs[kept]
        shares = shares[kept] * confidence[pairs.span]
        context = Context(self.candidates.passages, self.spans, self.matches, pairs, shares)
        term_probability = self.candidates.evidence.term_probability[pairs.match]
        self.context_evidence = Evidence.of(CONTEXT_FEATURES, context, term_probability)
        pairs.logit = pairs.logit + self.scorer.logits(self.context_evidence)
        pairs.is_in_doubt = context.is_in_doubt
        return context


def _is_inside(spans: Table, n_given: int) -> Array:
    """Whether each span lies inside a longer one among the first `n_given`."""
    order = np.argsort(spans.start[:n_given], kind="stable")
    starts = spans.start[order]
    reach = np.append(0, np.maximum.accumulate(spans.end[order]))
    from_earlier, from_here = (
        reach[starts.searchsorted(spans.start, x)] for x in ("left", "right")
    )
    return ((from_earlier >= spans.end) | (from_here > spans.end)) & (spans.end > spans.start)
