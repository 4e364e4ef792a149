"""How a description uses a mention's words: for its own entity, or in passing for another.

"Newgate, known as "Whitebeard", ..." and "a member of the Whitebeard Pirates" have the same BM25
score. The place, punctuation and capitals around the words tell them apart.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from spacy_bertentity.text.normalizing import UNSPACED

_READ_CHARACTERS = 2500
_MOST_USES = 8
_HALF_EARLY_AT = 80  # characters into the description
_LOOK_AROUND = 24  # characters

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"{_LETTER}+|[{UNSPACED}]", regex.V1)
_IS_IN_WORD = regex.compile(f"{_LETTER}{{2}}", regex.V1).fullmatch
_POSSESSIVE = re.compile(r"(?<=\w) ?['’] ?s$")
_OPENERS, _CLOSERS, _APOSTROPHES, _JOINERS = map(frozenset, ('"“„«「(', '"”“»」)', "'’", "'’-"))
# English alone. In other languages these two uses are never seen, and the others remain.
_NAMING = re.compile(r"\b(?:as|alias|called|epithet|(?:nick)?named?|or)\b(?: \w+|\W*)\W*$")
_OF = re.compile(r"\bof\b(?: \w+|\W*)\W*$")


class MentionUsage(NamedTuple):
    """For each description, how early it has the words in each way, from 1 down to 0 for never."""

    last_word: NDArray[np.float32]  # even without the others
    together: NDArray[np.float32]
    as_written: NDArray[np.float32]  # with the mention's capitals, number and punctuation
    whole: NDArray[np.float32]  # not as the start of a longer name
    before_punctuation: NDArray[np.float32]
    enclosed: NDArray[np.float32]  # in quotation marks or brackets
    as_name: NDArray[np.float32]  # as in "known as"
    as_owner: NDArray[np.float32]  # as in "the son of", where they name someone else
    n_whole: NDArray[np.float32]  # a count, unlike the others


def without_possessive(mention: str) -> str:
    """Return a mention without a final "'s"."""
    return _POSSESSIVE.sub("", mention)


def usage_of(mention: str, texts: Sequence[str]) -> MentionUsage:
    """Measure how early, and in which ways, each text uses a mention's words.

    `texts` are descriptions without the names that lead them.
    """
    values = np.zeros((len(texts), len(MentionUsage._fields)), np.float32)
    mention = without_possessive(mention)
    if not (words := _WORD.findall(_lower(mention))):
        return MentionUsage(*values.T)
    phrase, last_word = _pattern(words), _pattern(words[-1:])
    for place, whole_text in enumerate(texts):
        if not (text := whole_text[:_READ_CHARACTERS]):
            continue
        lower = _lower(text)
        if first := next(_find(last_word, lower), None):
            uses = islice(_find(phrase, lower), _MOST_USES)
            values[place] = _earliness(first[0]), *_phrase_usage(mention, text, uses)
    return MentionUsage(*values.T)


def _phrase_usage(mention: str, text: str, uses: Iterable[tuple[int, int]]) -> list[float]:
    """The fields of `MentionUsage` from `together` on."""
    earliest, n_whole = [0.0] * len(MentionUsage._fields[1:-1]), 0
    for start, end in uses:
        before = text[max(start - _LOOK_AROUND, 0) : start].rstrip().lower()
        after = text[end : end + _LOOK_AROUND].lstrip(" ")[:1]
        is_whole = not after.isupper() and after not in _JOINERS
        ways = (
            True,
            text[start:end] in mention,
            is_whole,
            is_whole and not after.isalnum(),
            before[-1:] in _OPENERS and after in _CLOSERS,
            is_whole and _NAMING.search(before),
            after in _APOSTROPHES or _OF.search(before),
        )
        earliness = _earliness(start)
        earliest = [x or (earliness if way else 0.0) for x, way in zip(earliest, ways, strict=True)]
        n_whole += is_whole
    return [*earliest, n_whole]


def _pattern(words: Sequence[str]) -> re.Pattern[str]:
    """The words, singular or plural, with any punctuation between them."""
    stems = (re.escape(word.removesuffix("s") if len(word) > 3 else word) for word in words)
    return re.compile(r"s?\W{0,3}".join(stems) + "s?")


def _find(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """Words' edges are checked afterwards, as a pattern that starts with letters is far quicker."""
    for match in pattern.finditer(text):
        if not any(_IS_IN_WORD(text[max(edge - 1, 0) : edge + 1]) for edge in match.span()):
            yield match.span()


def _lower(text: str) -> str:
    """Of the same length, which only a dotted capital I would change."""
    return text.replace("İ", "i").lower()


def _earliness(offset: int) -> float:
    return 1 / (1 + offset / _HALF_EARLY_AT)
