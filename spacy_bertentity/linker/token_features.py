"""The named features of a word that the gate weighs, which an uncased encoder cannot supply.

To add one, add it to `_SHAPES`. A saved model that lacks it loads with its weights at zero.
"""

from collections.abc import Callable

import numpy as np

from spacy_bertentity.arrays import Array, prefix_sums, ranges
from spacy_bertentity.caches import RecordCache
from spacy_bertentity.search.passage import TokenPassages

_NEIGHBOURS = 2

_SHAPES: dict[str, Callable[[str], bool]] = {
    "starts_with_capital": lambda word: word[0].isupper(),
    "has_capital": lambda word: word != word.lower(),
    "is_capitals": lambda word: word.isupper() and len(word) > 1,
    "is_lower": str.islower,
    "has_digit": lambda word: not word.isalpha() and any(map(str.isdigit, word)),
    "is_punctuation": lambda word: not any(map(str.isalnum, word)),
    "ends_sentence": lambda word: word in ".!?。",
    "ends_clause": lambda word: word in ",;:",
    "is_abbreviation": lambda word: word.endswith(".") and word != word.lower(),
}
_GAPS = ("follows_space", "starts_line")
_ALIASES = [
    f"{position}_alias_{strength}"
    for position in ("is", "starts", "continues", "ends")
    for strength in ("probability", "log_probability", "log_links")
]


def _shape_cache() -> RecordCache:
    return RecordCache(
        np.dtype([(name, bool) for name in _SHAPES]),
        lambda words: [*zip(*(map(feature, words) for feature in _SHAPES.values()), strict=True)],
    )


_shapes = _shape_cache()


def token_feature_names() -> list[str]:
    """Return the gate's feature names in order. "has_digit@-1" is about the word before."""
    offsets = range(-_NEIGHBOURS, _NEIGHBOURS + 1)
    return [f"{name}@{offset:+}" for offset in offsets for name in (*_SHAPES, *_GAPS, *_ALIASES)]


def token_features(passages: TokenPassages) -> Array:
    """Return a row for each word of `passages`: its and its neighbours' shapes and aliases."""
    shapes = _shapes(passages.words).view(bool).reshape(-1, len(_SHAPES))
    columns = np.concatenate(
        [shapes, _gaps(passages), _alias_features(passages)], 1, dtype=np.float32
    )
    # Rows of zeros lie between the passages, and around them.
    places = np.arange(len(passages)) + _NEIGHBOURS * (passages.passage + 1)
    padded = np.zeros(
        (len(passages) + _NEIGHBOURS * (len(passages.docs) + 1), columns.shape[1]), "f"
    )
    padded[places] = columns
    window = np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    return padded[places[:, None] + window].reshape(len(places), len(window) * columns.shape[1])


def _gaps(passages: TokenPassages) -> Array:
    """Whether a word follows a space, and whether it starts a line or a cell."""
    gaps, texts = np.ones((len(passages), len(_GAPS)), bool), passages.token_texts
    is_break = np.ones(len(texts), bool)
    is_break[passages.word_tokens] = False
    is_break[is_break] = ["\n" in texts[at] or "\t" in texts[at] for at in np.flatnonzero(is_break)]
    n_breaks = prefix_sums(is_break)[passages.word_tokens]
    gaps[1:, 0], gaps[1:, 1] = passages.start[1:] > passages.end[:-1], n_breaks[1:] > n_breaks[:-1]
    gaps[passages.edges[passages.passage]] = True
    return gaps


def _alias_features(passages: TokenPassages) -> Array:
    """The strongest alias that is this word alone, starts at it, goes on through it, ends at it."""
    matches, probability = passages.matches, passages.match_probabilities
    log_probability = np.clip(1 + np.log(probability + 1e-9) / 7, 0, 1)
    strength = np.array([probability, log_probability, np.log1p(matches.links) / 4], np.float32)
    lengths = matches.ends - matches.starts
    owners, inside = ranges(matches.starts + 1, lengths - 1)
    longer = np.flatnonzero(lengths > 1)
    cells = 4 * matches.starts + (lengths > 1), 4 * inside + 2, 4 * matches.ends[longer] - 1
    values = np.concatenate([strength, strength[:, owners], strength[:, longer]], 1)
    result = np.zeros(len(passages) * len(_ALIASES), np.float32)
    places = len(strength) * np.concatenate(cells) + np.arange(len(strength))[:, None]
    np.maximum.at(result, places.ravel(), values.ravel())
    return result.reshape(-1, len(_ALIASES))
