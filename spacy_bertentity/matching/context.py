"""What a text's other mentions say about one."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from spacy_bertentity.matching.candidates import Candidate
from spacy_bertentity.matching.spots import Spot
from spacy_bertentity.matching.text import Text

_SURE = 0.5
_MOST_REPEATS = 8
_LEAST_SHARE = 0.02


class Context:
    def __init__(self, text: Text, mentions: Sequence[Spot] = ()) -> None:
        """The `mentions` have their first probabilities, from their own words alone."""
        self.text = text
        self._phrases: defaultdict[int, list[Spot]] = defaultdict(list)  # by entity
        # For each word of candidates' descriptions: how likely each phrase's entity is to have it.
        self._topics: defaultdict[int, dict[int, float]] = defaultdict(dict)
        self._totals: defaultdict[int, float] = defaultdict(float)
        self._confidences: dict[int, float] = {}
        self._ends: defaultdict[int, list[int]] = defaultdict(list)
        self.nested = _nested(mentions)
        for spot in sorted(mentions, key=lambda spot: -spot.confidence):
            self._ends[spot.phrase.bag].append(spot.end)
            if spot.phrase.bag not in self._confidences:
                self._add(spot)

    def _add(self, spot: Spot) -> None:
        phrase = spot.phrase.bag
        self._confidences[phrase] = 0.0 if spot.is_given else spot.confidence
        for candidate, probability in zip(spot.candidates, spot.probabilities, strict=True):
            share = spot.confidence * probability
            if share > _SURE:
                self._phrases[candidate.row].append(spot)
            for key in candidate.entity.words if share > _LEAST_SHARE else ():
                self._topics[key][phrase] = self._topics[key].get(phrase, 0.0) + share
                self._totals[key] += share

    def is_named_elsewhere(self, spot: Spot, candidate: Candidate) -> bool:
        """Whether other words surely name the entity, and this is no given span nested in one."""
        others = [
            own for own in self._phrases.get(candidate.row, ()) if own.phrase.bag != spot.phrase.bag
        ]
        return bool(others) and spot not in self.nested

    def confidence_elsewhere(self, spot: Spot) -> float:
        """How surely the same words are a mention where they most clearly are one."""
        return self._confidences.get(spot.phrase.bag, 0.0)

    def ends_of(self, spot: Spot) -> list[int]:
        """Where it ends, and where the surest mentions with the same words do."""
        return [spot.end, *self._ends.get(spot.phrase.bag, [])[:_MOST_REPEATS]]

    def coherence(self, candidate: Candidate) -> float:
        """How much of a rare word its description shares with the text's other entities."""
        own, best = {word.key for word in candidate.phrase.words}, 0.0
        for key, idf in candidate.entity.words.items():
            if key in self._topics and key not in own:
                others = self._totals[key] - self._topics[key].get(candidate.phrase.bag, 0.0)
                best = max(best, idf * min(others, 2.0))
        return best

    def ends_longer_name(self, spot: Spot) -> bool:
        """Whether the text has these words after another name, as "Ford" in "Harrison Ford"."""
        return spot.end - spot.start == 1 and spot.written in self._surnames

    @cached_property
    def _surnames(self) -> set[str]:
        text = self.text
        return {
            word.text
            for place, word in enumerate(text.words)
            if text.gaps[place] == " "
            and text.is_capitalised(place - 1)
            and not text.forced_capitals[place - 1]
            and not (text.is_capitalised(place + 1) and text.gaps[place + 1] == " ")
        }


def _nested(spots: Sequence[Spot]) -> set[Spot]:
    """The given ones that lie inside a longer one."""
    nested, reach = set(), (0, 0)
    for spot in sorted(spots, key=lambda spot: (spot.start, -spot.end)):
        if spot.end > reach[1]:
            reach = spot.start, spot.end
        elif spot.is_given and (spot.start, spot.end) != reach:
            nested.add(spot)
    return nested
