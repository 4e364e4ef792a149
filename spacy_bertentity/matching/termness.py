"""Telling terms, such as "seizure", from proper names, as the two are written so differently."""

from collections.abc import Sequence
from math import exp

from spacy_bertentity.kb import Entity
from spacy_bertentity.matching.labels import kind_of_label
from spacy_bertentity.matching.lexicon import Lexicon
from spacy_bertentity.matching.words import analyzer_for

_ORDINARY_SHARE = 0.75  # of a word's uses are in lower case, if it is no name
_DEFINING_WORDS = 10  # that open a description
_LONG_COMPOUND = 12
_SMALL_CATALOGUE = 30  # in which an entity's own vote counts for about as much as the others'


class Termness:
    """Each entity votes from -1 for a name to 1 for a term, and most follow the majority."""

    def __init__(self, sample: Sequence[Entity], lexicon: Lexicon) -> None:
        self._lexicon, self._analyzer = lexicon, analyzer_for(lexicon.lang)
        self._majority = 3 * sum(map(self._vote, sample)) / (0.1 * len(sample) + 4)
        self._own_weight = 4 * _SMALL_CATALOGUE / (len(sample) + _SMALL_CATALOGUE)
        self.overall = 1 / (1 + exp(-self._majority))

    def of(self, entity: Entity) -> float:
        """From 0 for a proper name to 1 for a term."""
        vote = self._vote(entity)
        if abs(vote) == 1:
            return max(vote, 0.0)
        return 1 / (1 + exp(-self._majority - self._own_weight * vote))

    def _vote(self, entity: Entity) -> float:
        analyzer, name = self._analyzer, self._analyzer.name(entity.name)
        if kind_of_label(entity.type):
            return -1
        if any(map(analyzer.is_legal_form, name.written[1:])):
            return -0.9
        words = [word.text for word in name.content if word.text.isalpha() and len(word.text) > 2]
        if words and words[0].islower():
            return 1
        if analyzer.rules.capitalises_nouns:
            return 0.4 if any(len(word) >= _LONG_COMPOUND for word in words) else -0.2
        is_ordinary = [self._lexicon.lower_share(word) > _ORDINARY_SHARE for word in words]
        if any(map(str.islower, words)):
            return 0.9 if is_ordinary[-1] else 0.4
        opening = analyzer.words(entity.description[:200])[:_DEFINING_WORDS]
        if any(word.plain in analyzer.rules.named_kinds for word in opening):
            return -0.8
        if words and all(is_ordinary):
            return 0.2 if entity.description and len(words) == 1 else 0.7
        return -0.1 if any(is_ordinary) else -0.4 if len(words) < 2 else -0.8
