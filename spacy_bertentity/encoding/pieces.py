"""Splitting tokens into word pieces."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

# A URL or a run of symbols says no more after this many characters, and would fill a window.
_MAX_WORD_LENGTH = 64
_MOST_A_PIECE = 10  # characters, on average over a text


class Pieces(NamedTuple):
    """One input sequence of word pieces, with its special pieces."""

    ids: tuple[int, ...]
    first_segment: int  # how many of them belong to the first of two texts


@dataclass(frozen=True)
class SplitText:
    """A text's pieces, with the token that each is from. Its length is that in tokens."""

    ids: NDArray[np.int64]
    tokens: NDArray[np.int64]
    n_tokens: int
    last_tokens: NDArray[np.int64] | None = None  # if a piece may reach into later tokens

    def __len__(self) -> int:
        return self.n_tokens


@lru_cache(maxsize=2**13)  # the same entities' descriptions are read again and again
def _start_of(tokenizer: Tokenizer, text: str, length: int) -> tuple[int, ...]:
    encoding = tokenizer.encode(unicodedata.normalize("NFC", text), add_special_tokens=False)
    return tuple(encoding.ids[:length])


class PieceSplitter:
    """Splits texts into the word pieces of a `pretrained` tokenizer, and adds the special ones."""

    def __init__(self, pretrained: Any, whole_text: bool = True) -> None:
        """Without `whole_text`, each token is split by itself, as some stored models learnt."""
        self.whole_text = whole_text
        # A private copy, as pretrained tokenizers may come set to truncate and pad.
        self._tokenizer = Tokenizer.from_str(pretrained.backend_tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        probe = self._tokenizer.encode("a")
        first = probe.special_tokens_mask.index(0)
        after = first + probe.special_tokens_mask.count(0)
        self.prefix: list[int] = probe.ids[:first]
        self.suffix: list[int] = probe.ids[after:]
        pair = self._tokenizer.encode("a", "a").ids
        self.middle: list[int] = pair[after : len(pair) - len(probe.ids) + first]
        self.padding: int = pretrained.pad_token_id or 0
        self.mask: int | None = pretrained.mask_token_id

    def single(self, ids: Sequence[int]) -> Pieces:
        """Return the input for one text's piece `ids`, such as [CLS] A [SEP]."""
        whole = (*self.prefix, *ids, *self.suffix)
        return Pieces(whole, len(whole))

    def pair(self, first: Sequence[int], second: Sequence[int]) -> Pieces:
        """Return the input for two texts' pieces, such as [CLS] `first` [SEP] `second` [SEP]."""
        opening = (*self.prefix, *first, *self.middle)
        return Pieces((*opening, *second, *self.suffix), len(opening))

    def starts_of(self, texts: Sequence[str], length: int) -> list[list[int]]:
        """Return the first `length` pieces of each text, without special ones."""
        self._tokenizer.encode_special_tokens = True
        return [[*_start_of(self._tokenizer, x[: length * _MOST_A_PIECE], length)] for x in texts]

    def of_words(self, words: Sequence[str]) -> list[list[int]]:
        """Return each word's pieces, as it has them after a space."""
        spaced = [f" {word[:_MAX_WORD_LENGTH]}" for word in words]
        encoding = self._tokenizer.encode(spaced, is_pretokenized=True, add_special_tokens=False)
        pieces: list[list[int]] = [[] for _ in words]
        for piece, word in zip(encoding.ids, encoding.word_ids, strict=True):
            pieces[word or 0].append(piece)
        return pieces

    def text_of(self, ids: Sequence[int]) -> str:
        """Decode word pieces' `ids` into text."""
        return self._tokenizer.decode(list(ids))

    def split_text(self, words: Sequence[str]) -> SplitText:
        """Split a text's tokens into word pieces. Blank tokens have none.

        Each token carries the space before it, which byte-level vocabularies make a part of it.
        """
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a text is text; not pickled
        cut = [unicodedata.normalize("NFC", word)[:_MAX_WORD_LENGTH] for word in words]
        if self.whole_text:
            return self._split_joined(cut)
        encoding = self._tokenizer.encode(cut, is_pretokenized=True, add_special_tokens=False)
        ids, tokens = (np.array(values, np.int64) for values in (encoding.ids, encoding.word_ids))
        return SplitText(ids, tokens, len(words))

    def split(self, words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the ids of a text's pieces, and the number of the word that each starts in."""
        text = self.split_text(words)
        return text.ids, text.tokens

    def _split_joined(self, words: Sequence[str]) -> SplitText:
        encoding = self._tokenizer.encode("".join(words), add_special_tokens=False)
        starts, ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
        word_ends = np.cumsum([*map(len, words)])
        lasts = word_ends.searchsorted(ends.clip(1))
        firsts = np.minimum(word_ends.searchsorted(starts, "right"), lasts)
        return SplitText(np.array(encoding.ids, np.int64), firsts, len(words), lasts)
