"""Abbreviations that a text defines in brackets, after Schwartz and Hearst (2003)."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spacy_bertentity.arrays import Array, paired, positions, prefix_sums
from spacy_bertentity.text.phrases import Phrases
from spacy_bertentity.text.words import Analyzer, Normal, Words

_BRACKETED = re.compile(r"([^\s(),;]+(?: [^\s(),;]+)?)\s?[),;]")
_LONGEST, _MOST_WORDS = 10, 3  # of a short form
_MOST_LONG_WORDS = 15
_MOST_OF_LONG_FORM = 0.6  # "TSLA" is a code for "Tesla", and saves a writer nothing


class Definition(NamedTuple):
    """A short form at the words `start:end`, in a bracket after its long form."""

    start: int
    end: int
    short_form: str
    long_form: str


class Rewrites(NamedTuple):
    """Disjoint runs of words, in text order, that stand for other words."""

    start: Array
    end: Array
    texts: list[str]


def looks_abbreviated(text: str) -> bool:
    """Return whether a text has the length and the capitals of a short form."""
    has_capitals = sum(map(str.isupper, text)) > 1 or (text[:1].isupper() and len(text) <= 3)
    return 2 <= len(text) <= _LONGEST and text[0].isalnum() and has_capitals


def long_form_length(short: str, before: Sequence[Normal]) -> int:
    """Return how many of the last words `before` a bracket the short form stands for, or 0."""
    letters = [char for char in short.casefold() if char.isalnum()]
    before = before[-min(len(letters) + 5, 2 * len(letters)) :]
    if short[-1] == "s":
        letters.pop()
    length = _by_initials(letters, before) or _by_letters(letters, before)
    long_letters = sum(len(word.plain) for word in before[len(before) - length :])
    return length if len(letters) <= _MOST_OF_LONG_FORM * long_letters else 0


def find_definitions(words: Words, analyzer: Analyzer) -> list[Definition]:
    """Return each bracket that defines a short form, in the words that an analyzer has split."""
    found = []
    for start in np.flatnonzero(words.after_bracket & ~words.is_first & ~words.is_end).tolist():
        text, end = words.texts[words.text[start]], start
        inside = _BRACKETED.match(text, words.start[start])
        if not (inside and looks_abbreviated(inside[1])):
            continue
        while words.end[end] <= inside.end(1):
            end += 1
        first = start - 1
        while start - first < _MOST_LONG_WORDS and not (
            words.is_opening[first] or words.is_first[first]
        ):
            first -= 1
        before = [*map(analyzer.normal, words.strings[first:start])]
        if 0 < end - start <= _MOST_WORDS and (length := long_form_length(inside[1], before)):
            long_form = text[words.start[start - length] : words.end[start - 1]]
            found.append(Definition(start, end, inside[1], long_form))
    return found


class Abbreviations:
    """Finds short forms in an analyzer's words: those that a text defines, and the `known` ones."""

    def __init__(self, analyzer: Analyzer, known: Mapping[str, str]) -> None:
        known = {**analyzer.clipped_names, **known}
        self._analyzer, keys = analyzer, self._keys(analyzer, [*known])
        order = np.argsort(keys)
        self._known, self._long_forms = keys[order], np.array([*known.values()], object)[order]

    def uses(self, words: Words, definitions: Sequence[Definition]) -> Rewrites:
        """Return each occurrence of a short form among the words, with its long form.

        It takes the latest definition before it, or else the first in its text.
        """
        starts = np.flatnonzero(~words.is_lower | (words.n_letters < 3)).repeat(_MOST_WORDS)
        ends = np.minimum(starts + np.arange(len(starts)) % _MOST_WORDS + 1, len(words))
        keys = _short_keys(Phrases(words, starts, ends))
        known = positions(self._known, keys)
        long_forms = np.append(self._long_forms, "")[known]
        if definitions:
            places, after = np.array([each[:2] for each in definitions]).T
            defined = paired(words.text[places], _short_keys(Phrases(words, places, after)))
            distinct, numbers = np.unique(defined, return_inverse=True)
            wanted = positions(distinct, paired(words.text[starts], keys))
            used, order = np.flatnonzero(wanted >= 0), np.argsort(numbers, kind="stable")
            ranks = (numbers * len(words) + places)[order]
            latest = ranks.searchsorted(wanted[used] * len(words) + starts[used], "right") - 1
            chosen = order[np.maximum(latest, numbers[order].searchsorted(wanted[used]))]
            long_forms[used] = [definitions[number].long_form for number in chosen.tolist()]
            known[used] = 0
        kept: list[int] = []
        for run in np.flatnonzero(known >= 0).tolist():
            if kept and starts[kept[-1]] == starts[run]:
                kept[-1] = run  # the longest
            elif not kept or ends[kept[-1]] <= starts[run]:
                kept.append(run)
        return Rewrites(starts[kept], ends[kept], long_forms[kept].tolist())

    @staticmethod
    def _keys(analyzer: Analyzer, short_forms: list[str]) -> Array:
        words = analyzer.split(short_forms)
        return _short_keys(Phrases(words, *words.bounds()))


def _short_keys(phrases: Phrases) -> Array:
    """Return keys that are equal for an acronym and its plural, and else only for equal words."""
    words = phrases.words
    sums = prefix_sums(np.where(words.is_acronym, ~words.stem, words.cased))
    return sums[phrases.end] - sums[phrases.start]


def _by_initials(letters: list[str], before: Sequence[Normal]) -> int:
    """Match initials in any order, as many are Latin or French: "myotonic dystrophy (DM)"."""
    content = [place for place, word in enumerate(before) if word.is_content][-len(letters) :]
    is_match = sorted(before[place].plain[:1] for place in content) == sorted(letters)
    return len(before) - content[0] if is_match else 0


def _by_letters(letters: list[str], before: Sequence[Normal]) -> int:
    """Match the letters in order, the first at a word's start. Return the number of words, or 0."""
    text = " " + " ".join(word.plain for word in before)
    place = len(text)
    for letter in [*reversed(letters[1:]), " " + letters[0]]:
        if (place := text.rfind(letter, 0, place)) < 0:
            return 0
    return text.count(" ", place)
