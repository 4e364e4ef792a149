"""What is known of each proposed span: its words, its neighbours and its best candidate."""

from functools import cached_property

import numpy as np

from spacy_bertentity.arrays import Array, Table, ramp
from spacy_bertentity.candidates.forms import head_words
from spacy_bertentity.candidates.spans import WordPassages
from spacy_bertentity.features.names import NameMatches
from spacy_bertentity.model.scorer import Evidence
from spacy_bertentity.text.frequencies import RARE
from spacy_bertentity.text.normalizing import LONGEST_ACRONYM
from spacy_bertentity.text.phrases import Phrases

_COMMON = RARE + 6  # the log probability from which a word counts as wholly common


class SpanFacts(Phrases):
    """Spans, each with the `match` of its best candidate, and the probability that it has `any`."""

    def __init__(
        self,
        passages: WordPassages,
        spans: Table,
        matches: NameMatches,
        best: Table,
        evidence: Evidence,
    ) -> None:
        """`evidence` is that of the `matches`."""
        super().__init__(passages.words, spans.start, spans.end)
        self.passages, self.index, self.span, self.best = passages, passages.index, spans, best
        self.matches, self.match, self._evidence = matches, matches[best.match], evidence
        self.phrase, self.form = matches.written[best.match], matches.listed[best.match]
        self.entity = self.index.entities[self.match.entity]
        self.before, self.after = self.words[spans.start - 1], self.words[spans.after]
        self.first = self.words[spans.start]
        # Whether no punctuation parts it from the word on each side.
        self.has_before, self.has_after = ~self.first.after_break, ~self.after.after_break
        self.is_one_word = self.phrase.n_content <= 1
        self.is_listed = ~self.match.is_similar

    @cached_property
    def head(self) -> Table:
        """How the catalogue uses the head of its phrase."""
        queries = self.matches.queries
        return self.index.uses(queries.words.stem[head_words(queries)[self.match.phrase]])

    @cached_property
    def shows_capital(self) -> Array:
        """Whether it has a capital that only a name would have there."""
        words, rules = self.words, self.index.analyzer.rules
        is_telling = ~(words.is_lower | words.is_number | words.is_forced_capital & words.is_alpha)
        is_telling |= words.is_acronym & ~self._in_capitals
        return (self.sum(is_telling & ~(words.is_title & rules.capitalises_nouns))) > 0

    @cached_property
    def frequency(self) -> Array:
        """The log probability of its words in ordinary text, as far as their case shows."""
        words = self.words
        in_any_case = np.maximum(words.frequency, words.lower_frequency).astype(float)
        sums = self.sum(words.frequency.astype(float)), self.sum(in_any_case)
        return np.maximum(np.where(self.shows_capital, *sums).round(4), RARE)

    @cached_property
    def lacks_capital(self) -> Array:
        return self.is_lower & ~self.form.is_lower

    @cached_property
    def ordinariness(self) -> Array:
        """Near 1 for a common word whose case does not mark it as a name."""
        # A firm is written about so much that "apple" is in lower case only a third of the time.
        share = np.where(
            self.is_lower, ramp(self.lower_share, 0.2, 0.35), ramp(self.lower_share, 0.2, 0.6)
        )
        return share * ramp(self.frequency, RARE, _COMMON) * ~self.shows_capital

    @cached_property
    def typicality(self) -> Array:
        """How near an ordinary word's everyday meaning is to the catalogue's subject."""
        due = np.flatnonzero(self.ordinariness * self.form.term_probability > 0.01)
        cosines = np.zeros(len(self))
        if len(due):
            phrases, which = np.unique(self.match.phrase[due], return_inverse=True)
            cosines[due] = (self.matches.queries.vectors(phrases) @ self.index.centre)[which]
        return cosines

    @cached_property
    def is_stop_word(self) -> Array:
        is_marked = self.shows_capital & (self.first.stem > 0) & (self.index.crowding == 0)  # "Go"
        is_stop = self.first.is_stop & ~self.first.is_acronym & (self.end - self.start == 1)
        return is_stop & ~is_marked

    @cached_property
    def is_acronym_name(self) -> Array:
        return self.form.is_acronym & (self.form.n_letters <= LONGEST_ACRONYM) & self.is_listed

    @cached_property
    def capital_before(self) -> Array:
        before = self.before
        is_name = self.has_before & before.is_title & (before.stem > 0) & ~before.is_honorific
        is_by_chance = before.is_forced_capital * ~before.starts_names * before.lower_share
        return is_name * self.first.is_title * (1 - is_by_chance)

    @cached_property
    def capital_after(self) -> Array:
        after = self.after
        is_name = self.has_after & after.is_title & (after.stem > 0) & ~after.is_forced_capital
        return is_name & (self.span.after == self.end)

    def of_best(self, feature: str) -> Array:
        """The value that a feature of names has for its best candidate."""
        return self._evidence.values[self._evidence.names.index(feature), self.best.match]

    @cached_property
    def _in_capitals(self) -> Array:
        """For each word, whether its whole sentence is in capitals or in title case."""
        words, is_within = self.words, self.words.is_forced_capital & ~self.words.is_opening
        return is_within & ~words.is_first | np.append((is_within & ~words.is_end)[1:], False)
