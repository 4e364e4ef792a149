"""The forms and the 64-bit keys under which names are stored. Both are part of the KB's format."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.arrays import prefix_sums
from spacy_bertentity.caches import RecordCache

Keys = NDArray[np.uint64]

BASE = 0x9E3779B97F4A7C15
_LOW_64_BITS = 2**64 - 1
BASE_INVERSE = pow(BASE, -1, 2**64)
_LEGAL_FORM = r"(?:,?\s+(?:inc|corp|corporation|(?:& )?co|ltd|llc|plc|gmbh|ag)\.?)"
# The lookahead changes no match, but spares trying the rest at each letter.
_TRIMMINGS = re.compile(rf"^the\s+(?=\S)|(?=[,\s'’])(?<=\S){_LEGAL_FORM}?(?:['’]s)?$", re.I)
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")
_ACCENTS = re.compile("[\u0300-\u036f]")
_DOTS_AND_DASHES = re.compile("[-.,‐–—]")
_TEXTS_AT_ONCE = 100_000
_FEW_TEXTS, _FEW_CHARACTERS = 32, 160  # for which a loop is quicker than setting up arrays


def exact_form(text: str) -> str:
    """Strip a text of spacing, invisible characters and differences of Unicode form."""
    if text.isascii() and text.isalnum():
        return text
    composed = unicodedata.normalize("NFKC", text).replace("’", "'").replace(" ", "")
    return composed if composed.isprintable() else "".join(filter(str.isprintable, composed))


def loose_form(text: str) -> str:
    """Return the exact form of the trimmed text, also without case, accents, dots or dashes."""
    if text.isascii() and text.isalnum():
        return text.lower()
    folded = exact_form(trimmed(text).casefold())
    plain = folded if folded.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", folded))
    return _DOTS_AND_DASHES.sub("", plain) or folded


@lru_cache(2**16)
def trimmed(text: str) -> str:
    """Strip a text of "the" before it, and of "Inc." or "'s" after it."""
    return _TRIMMINGS.sub("", text.strip())


def unqualified(name: str) -> str:
    """Strip a name of its final bracket: "Thor" for "Thor (film)", or Zeshel's "Thor ( film )"."""
    return _QUALIFIER.sub("", name)


def initials(name: str) -> str:
    """Return a name's initials, as "FDA" for "Food and Drug Administration", or "" for only one."""
    letters = "".join(word[0] for word in name.split() if word[0].isupper() and word != "The")
    return letters if len(letters) > 1 else ""


def exact_keys(texts: Iterable[str]) -> Keys:
    """Return a 64-bit hash of each text, ignoring spacing and Unicode form."""
    return keys_of([exact_form(text) for text in texts])


def loose_keys(texts: Iterable[str]) -> Keys:
    """Return a 64-bit hash of each trimmed text, ignoring spacing, case, accents and dots."""
    return keys_of([loose_form(text) for text in texts])


def keys_of(texts: Sequence[str]) -> Keys:
    """Hash each text as it is, by a polynomial of its code points modulo 2**64."""
    if len(texts) <= _FEW_TEXTS and sum(map(len, texts)) <= _FEW_CHARACTERS:
        return np.array([*map(_key, texts)], np.uint64)
    keys = np.empty(len(texts), np.uint64)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        chars = np.frombuffer("".join(texts[part]).encode("utf-32-le"), "<u4").astype(np.uint64)
        edges = np.cumsum([0, *map(len, texts[part])])
        sums = prefix_sums(chars * powers(BASE, len(chars)))[edges]
        keys[part] = np.diff(sums) * powers(BASE_INVERSE, len(chars) + 1)[edges[:-1]]
    return keys


def _name_records(names: list[str]) -> list[tuple[int, int]]:
    return [*zip(exact_keys(names).tolist(), loose_keys(names).tolist(), strict=True)]


def _word_records(words: list[str]) -> list[tuple[int, int, int]]:
    """Each word's exact key, and the factors by which it shifts the keys of later words."""
    forms = [*map(exact_form, words)]
    shifts = map(_shifts, map(len, forms))
    return [(key, *pair) for key, pair in zip(keys_of(forms).tolist(), shifts, strict=True)]


@lru_cache
def _shifts(length: int) -> tuple[int, int]:
    return pow(BASE, length, 2**64), pow(BASE_INVERSE, length, 2**64)


name_keys = RecordCache(np.dtype([("exact", "u8"), ("loose", "u8")]), _name_records)
_words = RecordCache(np.dtype([("key", "u8"), ("power", "u8"), ("inverse", "u8")]), _word_records)


def is_visible(words: Sequence[str]) -> NDArray[np.bool_]:
    """Return whether anything is left of each word in its exact form."""
    return _words(words)["power"] != 1


class RunKeys:
    """The key of every run of consecutive words in their exact forms, as if they were joined.

    Keys are polynomial hashes, so a run's key comes from two prefix sums. That finds all the
    aliases in a document with array operations, however it was tokenized.
    """

    def __init__(self, words: Sequence[str]) -> None:
        records, one = _words(words), np.ones(1, np.uint64)
        scales, self._shifts = (np.append(one, records[x]).cumprod() for x in ("power", "inverse"))
        self._sums = prefix_sums(records["key"] * scales[:-1])

    def between(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Keys:
        """Return the key of `words[start:end]` for each pair of edges."""
        return (self._sums[ends] - self._sums[starts]) * self._shifts[starts]


def _key(text: str) -> int:
    key = 0
    for char in reversed(text):
        key = (key * BASE + ord(char)) & _LOW_64_BITS
    return key


def powers(base: int, count: int) -> Keys:
    """Return `base` to the powers 1 to `count`, modulo 2**64."""
    return np.cumprod(np.full(count, base, np.uint64), dtype=np.uint64)
