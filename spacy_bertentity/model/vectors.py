"""Vectors of words and of names, by which their meanings are compared."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array

from spacy_bertentity.arrays import Array, positions, prefix_sums
from spacy_bertentity.caches import BatchCache
from spacy_bertentity.encoding.sentences import SentenceEncoder

_CACHED_WORDS, _CACHED_NAMES = 200_000, 30_000
_LETTER_PAIRS = 4096
_RANDOM_NAMES = 32
_RARE_WORD = 1e-3  # the probability under which a word counts fully in a text's vector


class Vectors:
    """Cached embeddings of words, names and passages.

    A word's static vector is the sum of its pieces' input embeddings, less their common part. That
    costs a look-up, whereas `of_names` costs a pass of the transformer. Without an encoder, as in a
    linker that listens to another component's, the pieces are pairs of letters.
    """

    def __init__(self, encoder: SentenceEncoder | None, tuned: pa.Table | None = None) -> None:
        """`tuned` has the vectors of the pieces that fitting has moved."""
        self.encoder, self.tuned = encoder, tuned
        self._pieces = BatchCache(encoder.word_pieces if encoder else _letter_pairs, _CACHED_WORDS)
        self._names = BatchCache(self._encoded, _CACHED_NAMES)
        self._passages = BatchCache(self._read, _CACHED_NAMES // 2)

    def of_words(self, words: Sequence[str]) -> Array:
        """Return each word's static vector, which is not normalised."""
        counts, pieces = self.piece_counts(words)
        return counts @ self.of_pieces(pieces)

    def of_names(self, names: Sequence[str]) -> Array:
        """Return the encoder's unit vectors, centred so that unrelated names are orthogonal."""
        return np.array(self._names.many(names))

    def in_context(self, passages: Sequence[tuple[str, str, str]]) -> tuple[Array, Array]:
        """Return unit vectors of (before, span, after) passages, and those of their spans."""
        vectors = np.array(self._passages.many(passages))
        return vectors[:, 0], vectors[:, 1]

    def piece_counts(self, words: Sequence[str]) -> tuple[csr_array, Array]:
        """Return a sparse matrix of words by the pieces in them, and the ids of those pieces."""
        lists = self._pieces.many(words)
        pieces, columns = np.unique(np.fromiter(chain(*lists), np.int64), return_inverse=True)
        edges = prefix_sums(np.fromiter(map(len, lists), np.int64))
        counts = np.ones(len(columns), np.float32), columns, edges
        return csr_array(counts, shape=(len(words), len(pieces))), pieces

    def of_pieces(self, pieces: Array) -> Array:
        """Return the static vector of each word piece, by its id."""
        embeddings, mean = self._embeddings
        # No view is kept: torch frees a tensor's memory when it sends that to another process.
        vectors = embeddings.numpy()[pieces] - mean
        if self.tuned is not None:
            known, tuned = self._tuned
            rows = positions(known, pieces)
            vectors[rows >= 0] = tuned[rows[rows >= 0]]
        return vectors

    def _encoded(self, names: list[str]) -> Array:
        assert self.encoder is not None
        return unit(self.encoder.embed(names) - self._mean_name)

    def _read(self, passages: list[tuple[str, str, str]]) -> Array:
        assert self.encoder is not None
        return self.encoder.embed_marked(passages)

    @cached_property
    def _mean_name(self) -> Array:
        """What any two names share. It is most of the vector, unless the encoder is trained so."""
        assert self.encoder is not None
        n_pieces = len(self._embeddings[0])
        pieces = np.random.default_rng(0).integers(n_pieces, size=(_RANDOM_NAMES, 2))
        names = [*map(self.encoder.shim.splitter.text_of, pieces.tolist())]
        return self.encoder.embed(names).mean(0)

    @cached_property
    def _embeddings(self) -> tuple[torch.Tensor, Array]:
        if self.encoder:
            table = self.encoder.piece_vectors()
        else:
            table = torch.tensor(np.random.default_rng(0).normal(size=(_LETTER_PAIRS, 64))).float()
        return table, table.numpy().mean(0)

    @cached_property
    def _tuned(self) -> tuple[Array, Array]:
        assert self.tuned is not None
        flat = self.tuned["vector"].combine_chunks().flatten().to_numpy()
        return self.tuned["piece"].to_numpy(), flat.reshape(len(self.tuned), -1)


def _letter_pairs(words: Sequence[str]) -> list[list[int]]:
    pairs = (pairwise(map(ord, f" {word} ")) for word in words)
    return [[(131 * first + second) % _LETTER_PAIRS for first, second in x] for x in pairs]


def unit(vectors: Array) -> Array:
    """Scale each row of `vectors` to length 1, unless it is all zeros."""
    return vectors / np.maximum(np.sqrt(row_products(vectors, vectors)), 1e-9)[:, None]


def row_products(first: Array, second: Array) -> Array:
    """Return the dot product of each row of `first` with the same row of `second`."""
    return np.einsum("ij,ij->i", first, second)


def rarity(log_probabilities: Array) -> Array:
    """Turn words' log probabilities into the smooth inverse frequencies of Arora et al. (2017)."""
    return _RARE_WORD / (_RARE_WORD + np.exp(log_probabilities))
