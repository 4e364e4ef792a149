"""Every span that the matcher considered in a text, with the evidence that moved its score."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spacy_bertentity.arrays import Array
from spacy_bertentity.candidates.spans import GivenSpan
from spacy_bertentity.features import LINK_TABLES, MENTION_TABLES
from spacy_bertentity.kb.restriction import Restriction
from spacy_bertentity.matching.answers import ScoredSpan, answers
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.matching.ranking import Ranking
from spacy_bertentity.model.scorer import Evidence, named_features

_FEATURES = named_features(*LINK_TABLES, *MENTION_TABLES)
_FOR_ALL = "is_proposed"  # which tells no span from another
_MOST_REASONS, _LEAST_WEIGHT = 4, 0.3
_CERTAIN = 0.9


class Reason(NamedTuple):
    """A piece of evidence. A positive `weight` speaks for the link, in units of log odds."""

    text: str
    weight: float | None = None  # None if it is a fact that the model did not weigh by itself

    def __str__(self) -> str:
        return self.text if self.weight is None else f"{self.weight:+.1f} {self.text}"


def considered(
    matcher: Matcher,
    text: str,
    given: Sequence[GivenSpan],
    n_candidates: int,
    *,
    detect: bool,
    allowed: Restriction,
    always: Array | None,
) -> Iterator[tuple[ScoredSpan, list[Reason]]]:
    """Yield each span that has a candidate or was given, however unlikely, with its reasons.

    Args:
        matcher: Finds and ranks the catalogue's entities.
        text: The text.
        given: Its mentions to link.
        n_candidates: The most candidates of a span.
        detect: Whether to find further mentions.
        allowed: The ids and types that may be linked.
        always: A mask over KB rows, of the entities whose names are always mentions.
    """
    candidates = matcher.candidates([text], given, detect=detect)
    ranking = Ranking(candidates, matcher.scorer, always, least_logit=-np.inf)
    for answer in answers(ranking, n_candidates, detect=detect, allowed=[allowed], every_span=True):
        of_link, of_mention = _reasons(ranking, answer.span)
        # Once the entity is certain, more evidence for it no longer moves the score.
        is_certain = answer.candidates and answer.candidates[0][1] > _CERTAIN * answer.confidence
        of_link = _strongest(of_link)[:1] if is_certain and of_mention else of_link
        yield answer, _strongest([*of_link, *of_mention])


def _reasons(ranking: Ranking, span: int) -> tuple[list[Reason], list[Reason]]:
    """Return the reasons for a span's best candidate, and those for its being a mention."""
    of_link, of_mention = [], []
    first, after = ranking.pairs.span.searchsorted([span, span + 1])
    if after > first:
        best = first + ranking.pairs.logit[first:after].argmax()
        of_link = _weighed(ranking, ranking.link_evidence, best)
    if not ranking.spans.is_given[span]:
        place = ranking.detected.span.searchsorted(span)
        of_mention = _weighed(ranking, ranking.mention_evidence, place)
        of_mention.append(Reason("what fitting taught of its words", ranking.word_logits[place]))
    return of_link, of_mention


def _strongest(reasons: Sequence[Reason]) -> list[Reason]:
    totals: dict[str, float] = {}  # the link and the mention weigh some of the same facts
    for text, weight in reasons:
        totals[text] = totals.get(text, 0.0) + float(weight or 0)
    ranked = sorted(totals.items(), key=lambda pair: -abs(pair[1]))[:_MOST_REASONS]
    return [Reason(text, weight) for text, weight in ranked if abs(weight) >= _LEAST_WEIGHT]


def _weighed(ranking: Ranking, evidence: Evidence, column: int) -> list[Reason]:
    weights = ranking.scorer.contributions(evidence.at(np.array([column])))[:, 0].tolist()
    named = zip(evidence.names, weights, strict=True)
    return [Reason(_FEATURES[name].meaning, weight) for name, weight in named if name != _FOR_ALL]
