"""Tokenizing so that annotations fall on token edges."""

import logging
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, LENGTH, ORTH
from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.util import get_lang_class

logger = logging.getLogger(__name__)

# A spaCy vocabulary only grows, so a worker starts a new one past this many strings.
MAX_STRINGS = 1_000_000

_SENTENCE_ENDS = np.array([*map(StringStore().add, ".!?。\n")], np.uint64)
_QUOTES = np.array([*map(StringStore().add, '"“”')], np.uint64)


def blank_pipeline(lang: str) -> Language:
    """Make a blank pipeline of the language, or a multilingual one if that is not installed."""
    try:
        return get_lang_class(lang.lower().partition("-")[0])()
    except ImportError:
        logger.warning("No tokenizer for '%s' is installed, so the multilingual one is used.", lang)
        return get_lang_class("xx")()


def token_edges(doc: Doc) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return where each token of a doc starts and ends, in characters."""
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).reshape(-1, 2).T
    return starts, starts + lengths


def sentence_starts(doc: Doc) -> NDArray[np.bool_]:
    """Mark a doc's tokens that come first in a line or after a full stop and any quote."""
    words = doc.to_array(ORTH)
    is_end = np.isin(words, _SENTENCE_ENDS)
    is_end[1:] |= is_end[:-1] & np.isin(words[1:], _QUOTES)
    return np.concatenate([[True], is_end])[:-1] & ~is_end


def split_tokens(doc: Doc, text: str, offsets: Iterable[int]) -> Doc:
    """Return `doc`, a fresh tokenization of `text`, or a new one with an edge at each offset."""
    starts, ends = token_edges(doc)
    cuts = list(set(offsets).difference(starts.tolist(), ends.tolist()))
    if not cuts:
        return doc
    starts, ends = np.union1d(starts, cuts), np.union1d(ends, cuts)
    words = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    gaps = pairwise([*starts.tolist(), len(text)])
    spaces = [after - start > len(word) for (start, after), word in zip(gaps, words, strict=True)]
    return Doc(doc.vocab, words=words, spaces=spaces)
