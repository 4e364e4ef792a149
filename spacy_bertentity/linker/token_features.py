"""The gate's inputs besides the encoder's vectors, which an uncased encoder cannot supply."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.kb.aliases import MAX_ALIAS_TOKENS
from spacy_bertentity.search.passage import Passage

_NEIGHBOURS = 2
_N_SHAPES, _N_GAPS, _N_DICTIONARY = 9, 2, 12
N_TOKEN_FEATURES = (_N_SHAPES + _N_GAPS + _N_DICTIONARY) * (2 * _NEIGHBOURS + 1)


def token_features(passage: Passage) -> NDArray[np.float32]:
    """Each word's shape, spacing and dictionary matches, and those of its neighbours."""
    shapes = np.array([_shape(word) for word in passage.words]).reshape(-1, _N_SHAPES)
    own = np.hstack([shapes, _gaps(passage), _dictionary(passage)], dtype=np.float32)
    padded = np.pad(own, ((_NEIGHBOURS, _NEIGHBOURS), (0, 0)))
    return np.hstack([padded[shift : shift + len(own)] for shift in range(2 * _NEIGHBOURS + 1)])


@lru_cache(maxsize=2**16)
def _shape(word: str) -> tuple[bool, ...]:
    has_capital = word != word.lower()
    return (
        word[0].isupper(),
        has_capital,
        word.isupper() and len(word) > 1,
        word.islower(),
        any(char.isdigit() for char in word),
        not any(char.isalnum() for char in word),
        word in ".!?。",
        word in ",;:",
        has_capital and word.endswith("."),
    )


def _gaps(passage: Passage) -> NDArray[np.bool_]:
    """Whether a word follows a space, and whether it starts a line or a cell."""
    edges = zip(passage.ends[:-1].tolist(), passage.starts[1:].tolist(), strict=True)
    gaps = ["\n", *(passage.text[end:start] for end, start in edges)][: len(passage)]
    return np.array([(bool(gap), "\n" in gap or "\t" in gap) for gap in gaps]).reshape(-1, _N_GAPS)


def _dictionary(passage: Passage) -> NDArray[np.float32]:
    """The strongest alias that is this word alone, starts at it, goes on through it, ends at it."""
    matches, probability = passage.matches, passage.match_probabilities
    log_probability = np.clip(1 + np.log(probability + 1e-9) / 7, 0, 1)
    strength = np.stack([probability, log_probability, np.log1p(matches.links) / 4], 1)
    lengths = matches.ends - matches.starts
    alone, starts, continues, ends = np.zeros((4, len(passage), 3), np.float32)
    np.maximum.at(alone, matches.starts[lengths == 1], strength[lengths == 1])
    np.maximum.at(starts, matches.starts[lengths > 1], strength[lengths > 1])
    np.maximum.at(ends, matches.ends[lengths > 1] - 1, strength[lengths > 1])
    for offset in range(1, MAX_ALIAS_TOKENS):
        reaching = lengths > offset
        np.maximum.at(continues, matches.starts[reaching] + offset, strength[reaching])
    return np.hstack([alone, starts, continues, ends])
