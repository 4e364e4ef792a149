"""Cosines of tf-idf vectors of letter trigrams."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from spacy_bertentity.search.quantised import Floats

_TRIGRAM_BITS = 18


class TrigramIndex:
    """An inverted index of texts by the tf-idf of their hashed letter trigrams."""

    def __init__(self, texts: Sequence[str]) -> None:
        trigrams, size = _trigrams(texts), len(texts)
        frequencies = np.bincount(trigrams.indices, minlength=trigrams.shape[1])
        self._idf = np.log(2 + size / (frequencies + 1)).astype(np.float32)
        self._postings = self._weighted(trigrams).T.tocsr()

    def cosines_of(self, texts: Sequence[str]) -> Iterator[Floats]:
        """Yield for each text its cosine with every indexed one."""
        queries = self._weighted(_trigrams(texts))
        for start, end in pairwise(queries.indptr):
            yield queries.data[start:end] @ self._postings[queries.indices[start:end]]

    def _weighted(self, trigrams: csr_array) -> csr_array:
        trigrams.data = self._idf[trigrams.indices]
        norms = np.sqrt(trigrams.power(2).sum(1))
        trigrams.data /= np.repeat(norms, np.diff(trigrams.indptr))
        return trigrams


def _trigrams(texts: Sequence[str]) -> csr_array:
    """Which hashed trigrams each text has. None spans two words, so their order is free."""
    padded = " " + "  ".join(texts) + " "
    chars = np.frombuffer(padded.encode("utf-32-le", "replace"), "<u4")
    mixed = (chars[:-2] * np.uint32(0x9E3779B1) + chars[1:-1]) * np.uint32(0x85EBCA6B) + chars[2:]
    hashes = (mixed * np.uint32(0xC2B2AE35)) >> np.uint32(32 - _TRIGRAM_BITS)
    edges = np.cumsum([0, *(len(text) - text.count(" ") for text in texts)])
    trigrams = _count_matrix(hashes[chars[1:-1] != ord(" ")], edges, 2**_TRIGRAM_BITS)
    trigrams.sum_duplicates()
    return trigrams


def _count_matrix(
    columns: NDArray[np.integer], edges: NDArray[np.integer], width: int
) -> csr_array:
    values = np.ones(len(columns), np.float32)
    indices = columns.astype(np.int32), edges.astype(np.int32)
    return csr_array((values, *indices), shape=(len(edges) - 1, width))
