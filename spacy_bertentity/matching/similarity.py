"""Searching forms by their letters and by static vectors, which needs no transformer pass."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.kb.columns import whole_column
from spacy_bertentity.matching.words import Name

Floats = NDArray[np.float32]

_TRIGRAM_BITS = 18
_FORMS_AT_ONCE = 16_384


class SpellingIndex:
    """Cosines of tf-idf vectors of letter trigrams."""

    def __init__(self, forms: pa.Table) -> None:
        trigrams = _trigrams(forms["stems"].to_pylist())
        frequencies = np.bincount(trigrams.indices, minlength=trigrams.shape[1])
        self._idf = np.log(2 + len(forms) / (frequencies + 1)).astype(np.float32)
        self._postings = self._weighted(trigrams).T.tocsr()

    def cosines(self, names: Sequence[Name]) -> Floats:
        """A row for each name, and a column for each form."""
        queries = self._weighted(_trigrams([" ".join(name.stems) for name in names]))
        used = np.unique(queries.indices)
        return (self._postings[used].T @ queries[:, used].T.toarray()).T

    def _weighted(self, trigrams: csr_array) -> csr_array:
        trigrams.data = self._idf[trigrams.indices]
        norms = np.sqrt(trigrams.power(2).sum(1))
        trigrams.data /= np.repeat(norms, np.diff(trigrams.indptr))
        return trigrams


class PieceIndex:
    """Cosines of the sums of word pieces' vectors. No form's vector is ever stored."""

    def __init__(self, forms: pa.Table, encoder: SentenceEncoder, tuned: pa.Table | None) -> None:
        self._encoder, self._tuned = encoder, tuned
        pieces = whole_column(forms, "pieces")
        self.used, columns = np.unique(pieces.flatten().to_numpy(), return_inverse=True)
        edges = pieces.offsets.to_numpy()
        self.counts = count_matrix(columns, edges - edges[0], len(self.used))
        self.vectors = self.vectors_of(self.used)
        norms = np.concatenate([np.linalg.norm(block, axis=1) for block in self._sums()])
        self._scales = 1 / np.maximum(norms, 1e-9)

    def cosines(self, names: Sequence[Name]) -> Floats:
        """A row for each name, and a column for each form."""
        queries = self.embed([name.for_encoder for name in names])
        return (self.counts @ (self.vectors @ queries.T)).T * self._scales

    def embed(self, texts: Sequence[str]) -> Floats:
        pieces = self._encoder.pieces(texts)
        flat, edges = np.fromiter(chain(*pieces), np.int64), np.cumsum([0, *map(len, pieces)])
        sums = count_matrix(np.arange(len(flat)), edges, len(flat)) @ self.vectors_of(flat)
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)

    def vectors_of(self, pieces: NDArray[np.integer]) -> Floats:
        """Those that fitting has tuned, and else the encoder's, less what all of its share."""
        vectors = self._encoder.piece_vectors()[pieces] - self._mean
        if self._tuned is not None:
            known, tuned = self._tuned["piece"].to_numpy(), whole_column(self._tuned, "vector")
            is_tuned = np.isin(pieces, known)
            table = tuned.flatten().to_numpy().reshape(len(known), -1)
            vectors[is_tuned] = table[known.searchsorted(pieces[is_tuned])]
        return vectors

    @cached_property
    def _mean(self) -> Floats:
        return self._encoder.piece_vectors().mean(0)

    def _sums(self) -> Iterator[Floats]:
        for start in range(0, self.counts.shape[0], _FORMS_AT_ONCE):
            yield self.counts[start : start + _FORMS_AT_ONCE] @ self.vectors


def _trigrams(texts: Sequence[str]) -> csr_array:
    """Which hashed trigrams each text has. None spans two words, so their order is free."""
    padded = " " + "  ".join(texts) + " "
    chars = np.frombuffer(padded.encode("utf-32-le", "replace"), "<u4")
    mixed = (chars[:-2] * np.uint32(0x9E3779B1) + chars[1:-1]) * np.uint32(0x85EBCA6B) + chars[2:]
    hashes = (mixed * np.uint32(0xC2B2AE35)) >> np.uint32(32 - _TRIGRAM_BITS)
    edges = np.cumsum([0, *(len(text) - text.count(" ") for text in texts)])
    trigrams = count_matrix(hashes[chars[1:-1] != ord(" ")], edges, 2**_TRIGRAM_BITS)
    trigrams.sum_duplicates()
    return trigrams


def count_matrix(columns: NDArray[np.integer], edges: NDArray[np.integer], width: int) -> csr_array:
    values = np.ones(len(columns), np.float32)
    indices = columns.astype(np.int32), edges.astype(np.int32)
    return csr_array((values, *indices), shape=(len(edges) - 1, width))
