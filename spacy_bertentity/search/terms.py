"""The terms by which text is searched, as 64-bit keys. They are part of the index's format."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import regex

from spacy_bertentity.kb.keys import Keys, keys_of
from spacy_bertentity.text.normalizing import UNSPACED

_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+|[{UNSPACED}]", regex.V1)
_ACCENTS = regex.compile("[\u0300-\u036f]")
_PAIR_MIXER = np.uint64(0xD6E8FEB86659FD93)


def words_of(text: str) -> list[str]:
    """Return a text's words without case, accents or a plural's "s".

    In scripts without spaces, each letter is a word.
    """
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return [word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(plain)]


def pairs_of(words: Keys) -> Keys:
    """Return a key for each two neighbouring words."""
    return words[:-1] * _PAIR_MIXER + words[1:]


def with_pairs(words: Keys) -> Keys:
    """Return the words' keys and their pairs', so that a phrase outscores its scattered words."""
    return np.concatenate([words, pairs_of(words)])


def trigrams_of(words: Sequence[str]) -> Keys:
    """Return the keys of the letter trigrams of some words, joined and edged by spaces."""
    spelling = f" {' '.join(words)} "
    return keys_of([spelling[start : start + 3] for start in range(len(spelling) - 2)])
