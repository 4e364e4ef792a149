"""The matcher: from a KB's added entities, and a doc, to mentions with ranked candidates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import expit
from spacy.tokens import Doc

from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.changes import Change
from spacy_bertentity.matching.calibration import calibrated
from spacy_bertentity.matching.candidates import Candidate
from spacy_bertentity.matching.catalogue import Catalogue
from spacy_bertentity.matching.context import Context, best_disjoint
from spacy_bertentity.matching.files import StoredMatcher
from spacy_bertentity.matching.finder import DEEP, SHALLOW, Finder
from spacy_bertentity.matching.forms import build_forms
from spacy_bertentity.matching.learnt import Learnt, default_link_weights
from spacy_bertentity.matching.lexicon import Lexicon
from spacy_bertentity.matching.link_features import CONTEXT_FEATURES, Link, name_values
from spacy_bertentity.matching.meanings import Meanings
from spacy_bertentity.matching.span_features import SPAN_FEATURES, SpanFacts, word_features
from spacy_bertentity.matching.spots import Spot, company_ranges, named_ranges, variant_ranges
from spacy_bertentity.matching.text import Text
from spacy_bertentity.matching.weights import Values, Weights, logit, probabilities, values_of
from spacy_bertentity.matching.words import analyzer_for

LEAST_CONFIDENCE = 0.05
_SURE_CONFIDENCE = 0.3
_TOPIC_WORDS = 10  # on each side


class Matcher:
    """It never changes: an edit or a lesson gives a new one."""

    def __init__(
        self,
        kb: KnowledgeBase,
        lang: str,
        encoder: SentenceEncoder | None,
        forms: pa.Table | None = None,
        learnt: Learnt | None = None,
        meanings: Meanings | None = None,
    ) -> None:
        """`meanings` are an earlier matcher's, whose cached vectors are still of use."""
        meanings = meanings or (Meanings(encoder) if encoder else None)
        self.encoder, self.learnt = encoder, learnt or Learnt()
        if forms is None:
            forms = build_forms(kb, kb.aliases.declared.tolist(), analyzer_for(lang), encoder)
        self.catalogue = Catalogue(kb, forms, lang, Lexicon(lang, self.learnt.word_counts))
        self.finder = Finder(self.catalogue, meanings, self.learnt.piece_vectors)

    def edited(self, change: Change) -> "Matcher":
        """Follow a change to the KB, for the cost of the entities that changed."""
        old, kb = self.catalogue, change.kb
        written = [row for row in change.written if kb.is_added(row)]
        kept = old.forms.filter(~np.isin(old.entities, [*change.written, *change.removed]))
        new = build_forms(kb, written, old.analyzer, self.encoder)
        return Matcher(
            kb,
            old.lang,
            self.encoder,
            pa.concat_tables([kept, new]).combine_chunks(),
            self.learnt.outdated(),
            self.finder.meanings,
        )

    def with_changed_encoder(self) -> "Matcher":
        """A copy without what the encoder's earlier weights gave."""
        old = self.catalogue
        return Matcher(old.kb, old.lang, self.encoder, old.forms, self.learnt.outdated())

    def knowing(self, learnt: Learnt) -> "Matcher":
        old = self.catalogue
        return Matcher(old.kb, old.lang, self.encoder, old.forms, learnt, self.finder.meanings)

    @cached_property
    def link_weights(self) -> Weights:
        return self.learnt.link_weights or calibrated(self.finder, default_link_weights())

    def prepare(self) -> None:
        """Calibrate now, and not for the first text."""
        assert self.link_weights

    def stored(self) -> StoredMatcher:
        return StoredMatcher(
            self.catalogue.forms, replace(self.learnt, link_weights=self.link_weights)
        )

    def __reduce__(self) -> tuple[type["Matcher"], tuple[Any, ...]]:
        """A worker process is sent no caches."""
        return Matcher, (self.catalogue.kb, self.catalogue.lang, self.encoder, *self.stored())

    def read(self, doc: Doc) -> Text:
        return Text(doc, self.catalogue.analyzer, self.learnt.abbreviations)

    def link(
        self, texts: Sequence[Text], given: Sequence[Sequence[Spot]], detect: bool
    ) -> list[list[Spot]]:
        """Give the given spots their candidates, and return each text's other mentions."""
        self.look_up([spot for spots in given for spot in spots])
        contexts, detected = [], []
        for text, spots in zip(texts, given, strict=True):
            proposed, context = self.survey(text, spots, detect)
            contexts.append(context)
            detected.append(
                best_disjoint(self.judge(proposed, spots, context), LEAST_CONFIDENCE)
                if detect
                else []
            )
        mentions = [[*own, *found] for own, found in zip(given, detected, strict=True)]
        self.finder.compare_meanings(c for spot in chain(*mentions) for c in spot.candidates)
        for spots, context in zip(mentions, contexts, strict=True):
            for spot, options in zip(spots, self.link_values(spots, context), strict=True):
                spot.probabilities = probabilities(
                    [logit(own, self.link_weights) for own in options]
                )
        return detected

    def look_up(self, spots: Sequence[Spot], depth: int = DEEP) -> None:
        """Give spots their candidates, with probabilities from their own words alone."""
        for spot, found in zip(
            spots, self.finder.find([spot.phrase.text for spot in spots], depth), strict=True
        ):
            spot.candidates = found
            if spot.written != spot.phrase.text:
                (listed,) = self.finder.find([spot.written])
                spot.abbreviated = {own.row for own in listed if own.is_whole}
                if (
                    not spot.is_abbreviation
                    and spot.abbreviated
                    and not any(c.is_whole for c in found)
                ):
                    spot.candidates = listed
            spot.probabilities = probabilities([*map(self._name_logit, spot.candidates)])

    def survey(
        self, text: Text, given: Sequence[Spot], variants: bool
    ) -> tuple[list[Spot], Context]:
        """All that may be a mention in a text, and the context that its sure mentions make."""
        ranges = named_ranges(text, self.catalogue)
        spots = [Spot(text, *words) for words in ranges]
        self.look_up(spots, depth=0)
        if variants:
            names = [spot for spot in spots if any(own.is_whole for own in spot.candidates)]
            wanted = set(company_ranges(text, names))
            if self.catalogue.termness.overall > 0.5:
                wanted.update(variant_ranges(text, self.catalogue))
                wanted.update((own.start, own.end) for own in spots if own.is_abbreviation)
            wanted -= {(own.start, own.end) for own in names}
            others = [Spot(text, *words) for words in sorted(wanted)]
            self.look_up(others, SHALLOW)
            spots = [own for own in spots if (own.start, own.end) not in wanted] + others
        spots = [spot for spot in spots if spot.candidates and text.can_cut(spot.start, spot.end)]
        sure = best_disjoint(self.judge(spots, given, Context(text)), _SURE_CONFIDENCE)
        for spot in spots:
            spot.first_confidence = spot.confidence
        return spots, Context(text, [*given, *sure])

    def judge(self, spots: list[Spot], given: Sequence[Spot], context: Context) -> list[Spot]:
        """Give each spot its confidence."""
        for spot, values in zip(spots, self.span_values(spots, given, context), strict=True):
            spot.confidence = float(expit(logit(values, self.learnt.span_weights)))
        return spots

    def span_values(
        self, spots: Sequence[Spot], given: Sequence[Spot], context: Context
    ) -> Iterator[Values]:
        rivals, inside = _by_word(spots), _by_word(given)
        for spot in spots:
            near = [
                [*{own: 0 for at in (spot.start, spot.end - 1) for own in kind[at]}]
                for kind in (rivals, inside)
            ]
            facts = SpanFacts(spot, context, near[0], near[1], self.learnt.affinities)
            values = values_of(SPAN_FEATURES, facts, spot.best.entity.termness)
            yield (
                values | dict.fromkeys(word_features(facts), 1.0)
                if self.learnt.is_fitted
                else values
            )

    def link_values(self, spots: Sequence[Spot], context: Context) -> Iterator[list[Values]]:
        """For each spot, the features of each of its candidates."""
        topics = self._cosines(spots, [*map(_topic, spots)])
        predicates = self._cosines(spots, [*map(_predicate, spots)])
        for spot, topic, predicate in zip(spots, topics, predicates, strict=True):
            mean = fmean(topic.values()) if topic else 0.0
            links = [
                Link(spot, own, context, topic.get(own, mean) - mean, predicate.get(own))
                for own in spot.candidates
            ]
            yield [
                name_values(own.candidate)
                | values_of(CONTEXT_FEATURES, own, own.candidate.entity.termness)
                for own in links
            ]

    def _name_logit(self, candidate: Candidate) -> float:
        if candidate.logit is None:
            candidate.logit = logit(name_values(candidate, with_meaning=False), self.link_weights)
        return candidate.logit

    def _cosines(self, spots: Sequence[Spot], texts: Sequence[str]) -> list[dict[Candidate, float]]:
        """Of each spot's text, unless that is empty, with its namesakes' descriptions."""
        meanings = self.finder.meanings
        namesakes = [
            _described(spot) if text and meanings else []
            for spot, text in zip(spots, texts, strict=True)
        ]
        pairs = [
            (text, c.entity.description)
            for text, own in zip(texts, namesakes, strict=True)
            for c in own
        ]
        cosines = iter(meanings.cosines(pairs, self.catalogue) if meanings else ())
        return [dict(zip(own, cosines, strict=False)) for own in namesakes]


def _by_word(spots: Iterable[Spot]) -> defaultdict[int, list[Spot]]:
    by_word = defaultdict(list)
    for spot in spots:
        for place in range(spot.start, spot.after):
            by_word[place].append(spot)
    return by_word


def _described(spot: Spot) -> list[Candidate]:
    pairs = zip(spot.candidates, spot.probabilities, strict=True)
    return [own for own, share in pairs if own.is_keyed and own.entity.description and share > 0.01]


def _topic(spot: Spot) -> str:
    """The words around a mention that has namesakes to tell apart."""
    if len({own.entity.description for own in _described(spot)}) < 2:
        return ""
    text = spot.text
    return text.surface(
        max(spot.start - _TOPIC_WORDS, 0), min(spot.end + _TOPIC_WORDS, len(text.words))
    )


def _predicate(spot: Spot) -> str:
    text, pattern = spot.text, spot.text.analyzer.rules.predicate
    if not (pattern and spot.candidates and spot.words):
        return ""
    found = re.compile(pattern).match(text.text, text.ends[spot.after - 1])
    return found[1] if found else ""
