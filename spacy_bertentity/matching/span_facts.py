"""What a spot's own words, their case and their neighbours show, for the features to weigh."""

from functools import cached_property

from spacy_bertentity.matching.catalogue import WordUse
from spacy_bertentity.matching.forms import head_of
from spacy_bertentity.matching.lexicon import RARE
from spacy_bertentity.matching.spots import Spot
from spacy_bertentity.matching.weights import ramp
from spacy_bertentity.matching.words import Word

_COMMON = RARE + 6  # the log probability from which a word counts as wholly common
_LONGEST_ACRONYM = 5
_UNUSED = WordUse(0, 0.0, 0.0)


class SpanFacts:
    def __init__(self, spot: Spot) -> None:
        self.spot, self.text, self.best = spot, spot.text, spot.best
        self.catalogue, self.words = self.best.catalogue, spot.phrase.content
        self.is_one_word = len(self.words) == 1
        # Whether it lacks a capital that the name has.
        self.is_lower = spot.written.islower() and not self.best.form.text.islower()
        # The words on each side, unless punctuation parts them from it.
        self.before = None if self.text.breaks[spot.start] else self.text.words[spot.start - 1]
        self.after = None if self.text.breaks[spot.after] else self.text.words[spot.after]
        self.head = self.use(head_of(spot.phrase))

    def use(self, word: Word | None) -> WordUse:
        return self.catalogue.use(word.key) if word and word.key else _UNUSED

    @cached_property
    def shows_capital(self) -> bool:
        """Whether it has a capital that only a name would have there."""
        if self.catalogue.analyzer.rules.capitalises_nouns or self.spot.written.islower():
            return False
        forced = self.text.forced_capitals[self.spot.start : self.spot.end]
        pairs = zip(self.spot.words, forced, strict=True)
        return any(not is_forced and not word.text.islower() for word, is_forced in pairs)

    @cached_property
    def lower_share(self) -> float:
        """How usual it is to write all of its words in lower case."""
        return min(self.catalogue.lexicon.lower_share(word.text) for word in self.words)

    @cached_property
    def frequency(self) -> float:
        """The log probability of its words in ordinary text, as far as their case shows."""
        of_word = self.catalogue.lexicon.log_probability
        if self.shows_capital:
            return max(sum(of_word(word.text) for word in self.words), RARE)
        return max(sum(max(of_word(word.text), of_word(word.plain)) for word in self.words), RARE)

    @cached_property
    def ordinariness(self) -> float:
        """Near 1 for a common word whose case does not mark it as a name."""
        if self.shows_capital:
            return 0.0
        # A firm is written about so much that "apple" is in lower case only a third of the time.
        share = ramp(self.lower_share, 0.2, 0.35 if self.is_lower else 0.6)
        return share * ramp(self.frequency, RARE, _COMMON)

    @property
    def is_acronym(self) -> bool:
        """Whether the name is one."""
        is_short = self.is_one_word and len(self.words[0].plain) <= _LONGEST_ACRONYM
        return is_short and self.best.form.words[0].is_acronym
