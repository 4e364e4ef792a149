"""Reading only while an answer is open: first paragraphs, and then the rest for the closest."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import exp

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.matching.support import discount_lookalikes
from spacy_bertentity.mentions import Candidates, Mention, Thresholds, best_first, scaled
from spacy_bertentity.reranker.query import Query

# The factor by which a stage can be expected to change the odds of a candidate at most.
# It is less once the context has been read, by a wiki's linker or with the first paragraphs.
_FIRST_REACH, _FURTHER_REACH = exp(3.0), exp(1.0)
_MOST_READ_FURTHER = 3
_LEAST_SCORE = 0.02  # under which a linker does not know a name
_LEAST_LEAD = 0.05  # as a share of its best score, under which it cannot tell namesakes apart


@dataclass(frozen=True)
class Cascade:
    """Decides how much to read for a mention, by whether reading could change its answer.

    Each stage is taken to move a candidate's odds by a bounded factor. A candidate further than
    that from the best is not read, and nothing is if the best is sure or none can reach a
    threshold.
    """

    thresholds: Thresholds
    kb: KnowledgeBase

    def n_to_read(self, query: Query, candidates: Candidates) -> int:
        """Return how many of a query's `candidates`, best first, get a first paragraph read."""
        max_shift = _FURTHER_REACH if self._is_known_to_linker(query) else _FIRST_REACH
        if not candidates or not self._can_be_linked(query, candidates, max_shift):
            return 0
        rivals = _n_within(candidates, max_shift)
        is_sure = rivals == 1 and _shifted(candidates[0][1], 1 / max_shift) >= 0.5
        return 0 if is_sure else rivals

    def to_read_further(self, query: Query, candidates: Candidates) -> list[str]:
        """Return the ids of a query's `candidates` that are close enough to be read in full.

        The candidates are best first, by their scores after their first paragraphs were read.
        """
        rivals = _n_within(candidates[:_MOST_READ_FURTHER], _FURTHER_REACH)
        is_open = rivals > 1 and _shifted(candidates[0][1], _FURTHER_REACH) >= self._needed(query)
        return [kb_id for kb_id, _ in candidates[:rivals]] if is_open else []

    def is_worth_searching(self, mention: Mention) -> bool:
        """Return whether a mention could be linked. No detected one outscores its confidence."""
        return mention.given or mention.confidence >= self.thresholds.detected

    def _is_known_to_linker(self, query: Query) -> bool:
        """An added entity's score is the matcher's, which makes little of the context."""
        if query.mention is None or query.mention.score < _LEAST_SCORE:
            return False
        return not self.kb.is_added_id(query.mention.best)

    def _can_be_linked(self, query: Query, candidates: Candidates, max_shift: float) -> bool:
        best_cases = [(kb_id, _shifted(score, max_shift)) for kb_id, score in candidates]
        best_cases = [pair for pair in best_cases if pair[1] >= self._needed(query)]
        if best_cases and (mention := query.mention):
            at_best = replace(
                mention,
                candidates=scaled(best_cases, mention.confidence),
                proposed=mention.candidates,
            )
            at_best = discount_lookalikes(query.source.doc, at_best, self.kb, is_searched=True)
            best_cases = best_first(scaled(at_best.candidates, 1 / mention.confidence))
        return bool(best_cases) and best_cases[0][1] >= self._needed(query)

    def _needed(self, query: Query) -> float:
        """The least probability with which it is linked, given that it is a mention."""
        if query.mention is None or query.mention.given:
            return self.thresholds.given
        return self.thresholds.detected / query.mention.confidence


def repeat_key(query: Query) -> Hashable:
    """Return a key for `query` that is equal for all that may share one search and one reading.

    Those are a doc's mentions of one name, if the linker prefers the same entity for them.
    Namesakes that it cannot tell apart are read for every mention.
    """
    mention, source = query.mention, query.source
    if mention is None or source.narrows(mention) or mention.lead <= _LEAST_LEAD * mention.score:
        return id(query)
    if mention.score >= _LEAST_SCORE:
        return id(source), query.span.text, mention.best
    return id(query) if mention.given else (id(source), query.span.text)


def _n_within(candidates: Candidates, max_shift: float) -> int:
    return sum(score * max_shift >= candidates[0][1] for _, score in candidates)


def _shifted(probability: float, factor: float) -> float:
    return probability * factor / (probability * factor + 1 - probability)
