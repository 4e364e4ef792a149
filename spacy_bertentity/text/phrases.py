"""Runs of words, and the keys under which they are compared.

The keys are stored with the forms, and so are part of the matcher's format.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from spacy_bertentity.arrays import Array, Table, group_max, prefix_sums, ranges
from spacy_bertentity.kb.keys import BASE, BASE_INVERSE, powers
from spacy_bertentity.text.words import Analyzer, Words

MOST_LEGAL_WORDS = 4
_LONGEST_WORD = 256  # letters; the spacing of longer ones matters
_LAST_S = np.uint64(ord("s") * BASE_INVERSE % 2**64)
_POWERS = [np.append(np.uint64(1), powers(base, _LONGEST_WORD)) for base in (BASE, BASE_INVERSE)]


class Phrases(Table):
    """Runs of words `start:end` in a `Words` table. Each property has a value for each run."""

    def __init__(self, words: Words, start: Array, end: Array) -> None:
        self.words, self.start, self.end = words, start, end

    @classmethod
    def of_names(cls, analyzer: Analyzer, names: Sequence[str]) -> "Phrases":
        """Return each name as a phrase of the analyzer's words, less its article and legal form."""
        words = analyzer.split(names, are_names=True)
        return cls(words, *words.bounds()).trimmed()

    def __len__(self) -> int:
        return len(self.start)

    def trimmed(self) -> "Phrases":
        """Return the phrases without a leading article, a legal form or a possessive.

        "The Home Depot", "Merck and Co" and "Lowe's" become "Home Depot", "Merck" and "Lowe".
        """
        words, end = self.words, self.end
        start = self.start + (words.is_article[self.start] & (end - self.start > 1))
        is_trailing = words.is_legal_form | words.is_possessive
        for _ in range(MOST_LEGAL_WORDS):
            is_link = (words.stem[end - 1] == 0) & (end < self.end)
            if not (is_cut := (is_trailing[end - 1] | is_link) & (end - start > 1)).any():
                break
            end = end - is_cut
        return Phrases(words, start, end)

    def sum(self, column: Array) -> Array:
        """Sum a column of the words over each phrase."""
        sums = prefix_sums(column)
        return sums[self.end] - sums[self.start]

    def least(self, column: Array) -> Array:
        """Return each phrase's smallest value of a column over its content words, at most 1."""
        owners, places = self.content
        return -group_max(owners, -column[places], len(self), -1.0)

    @cached_property
    def content(self) -> tuple[Array, Array]:
        """Each content word's phrase and place. In a phrase that has none, all words count."""
        owners, places = ranges(self.start, self.end - self.start)
        is_kept = (self.words.stem[places] > 0) | (self.bag == 0)[owners]
        return owners[is_kept], places[is_kept]

    @cached_property
    def bag(self) -> Array:
        """A key that is the same for any order and inflection of the content words."""
        return self.sum(self.words.stem)

    @cached_property
    def joined(self) -> Array:
        """A key that is the same for any spacing of the letters, with or without a last "s"."""
        words, lengths = self.words, np.minimum(self.words.n_letters, _LONGEST_WORD)
        scales, inverses = (np.append(np.uint64(1), x[lengths].cumprod()) for x in _POWERS)
        sums = prefix_sums(words.letters * scales[:-1])
        is_plural = words.ends_in_s[self.end - 1] & (self.n_letters > 3)
        plural = is_plural * _LAST_S * scales[self.end]
        return (sums[self.end] - sums[self.start] - plural) * inverses[self.start]

    @cached_property
    def root(self) -> Array:
        """A key that a one-word adjective shares with its noun. It is 0 for several words."""
        return self.words.root[self.start] * (self.end - self.start == 1)

    @cached_property
    def singular(self) -> Array:
        """A key of the content words that forgives only their order, their case and plurals."""
        return self.sum(self.words.singular)

    @cached_property
    def cased(self) -> Array:
        """A key of all words, letter for letter."""
        return self.sum(self.words.cased)

    @cached_property
    def literal(self) -> Array:
        """A key of all words of the phrase's text in any case, even of those that were trimmed."""
        whole = Phrases(self.words, *self.words.bounds())
        return whole.sum(self.words.folded)[self.words.text[self.start]]

    @cached_property
    def edges(self) -> Array:
        """A key of the first and the last word, which tells two orders of the words apart."""
        return self.words.stem[self.start] * np.uint64(3) + self.words.stem[self.end - 1]

    @cached_property
    def marks(self) -> Array:
        """A key of the punctuation between the words, which is 0 if there is none."""
        marks = self.words.mark * self.words.after_break
        return self.sum(marks) - marks[self.start] * (self.end > self.start)

    @cached_property
    def function_words(self) -> Array:
        """A key of the function words, less those such as "of" that only turn a name round."""
        words = self.words
        return self.sum(words.plain * ((words.stem == 0) & ~words.is_linking))

    @cached_property
    def n_content(self) -> Array:
        """The number of words that are not function words."""
        return self.sum(self.words.stem > 0)

    @cached_property
    def n_letters(self) -> Array:
        """The number of characters in the words' plain forms."""
        return self.sum(self.words.n_letters)

    @cached_property
    def is_lower(self) -> Array:
        """Whether the phrase has no capitals."""
        words = self.words
        return self.sum(~(words.is_lower | words.is_number)) == 0

    @cached_property
    def is_acronym(self) -> Array:
        """Whether the phrase starts with an acronym, and has no other content word."""
        return self.words.is_acronym[self.start] & (self.n_content == 1)

    @cached_property
    def lower_share(self) -> Array:
        """How usual it is to write all of its words in lower case."""
        return self.least(self.words.lower_share)
