"""The search among vectors, for the linker's table and for names and descriptions alike.

Few vectors are all scored. Many go in an inverted file (IVF): k-means groups them in clusters, or
cells, and a query probes only the nearest. It is written here, although libraries exist, because it
needs a bias for each row, and rows that move in training. A graph index could not follow those so
cheaply.
"""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn.functional import normalize

from spacy_bertentity.search.quantised import Floats, Quantised

_FEW_QUERIES = 8
_MANY = 20_000
_CELLS_A_ROOT = 3  # times the square root of the number of vectors
_SAMPLES_A_CELL, _ROUNDS = 24, 4
_MOST_PROBES = 128
_VECTORS_AT_ONCE, _QUERIES_AT_ONCE = 2048, 512


def is_many(count: int) -> bool:
    """Return whether `count` vectors or entities are enough for an approximate search to pay."""
    return count >= _MANY


def flat_search(rows: Tensor, queries: Tensor, k: int, bias: Tensor, block: int) -> Tensor:
    """Return the numbers of each query's best rows by `row . query + bias`, scoring them all.

    Args:
        rows: The vectors to search.
        queries: A vector for each query.
        k: How many rows to find for each.
        bias: A value for each row.
        block: How many rows are scored at a time.
    """
    values, places = [], []
    for start in range(0, len(rows), block):
        part = rows[start : start + block]
        # For a sentence's few mentions, BLAS is several times as fast with the rows on the left.
        logits = ((part @ queries.T).T if len(queries) < _FEW_QUERIES else queries @ part.T).float()
        top = logits.add_(bias[start : start + block]).topk(min(k, logits.shape[1]))
        values.append(top.values)
        places.append(top.indices + start)
    return torch.cat(places, 1).gather(1, torch.cat(values, 1).topk(min(k, len(rows))).indices)


def int8_search(rows: Quantised, queries: Tensor, k: int, bias: Tensor) -> Tensor:
    """Return the numbers of each query's best rows in no order, by 8-bit products plus a bias.

    Args:
        rows: The vectors to search.
        queries: A vector for each query, which is rounded to 8 bits. That needs VNNI to pay.
        k: How many rows to find for each.
        bias: A value for each row.
    """
    rounded = Quantised.of(queries.numpy())
    products = torch._int_mm(torch.from_numpy(rounded.codes), torch.from_numpy(rows.codes).T)
    logits = products.float().mul_(torch.from_numpy(rounded.scales)[:, None])
    torch.addcmul(bias, logits, torch.from_numpy(rows.scales), out=logits)
    return logits.topk(min(k, logits.shape[1]), sorted=False).indices


class VectorIndex:
    """An IVF index of 8-bit unit `vectors`, with their `assignments` to the cluster `centres`."""

    def __init__(self, vectors: Quantised, centres: Tensor, assignments: NDArray[np.int16]) -> None:
        self.vectors, self.centres, self.assignments = vectors, centres, assignments
        self._parts: dict[tuple[int, int], tuple[NDArray[np.int64], VectorIndex]] = {}

    @classmethod
    def build(cls, vectors: Quantised, device: torch.device | None = None) -> "VectorIndex":
        """Cluster a fixed sample of the vectors by k-means on `device`, and assign them all."""
        count = len(vectors.scales)
        n_cells = min(_CELLS_A_ROOT * isqrt(count), count, np.iinfo(np.int16).max - 1)
        drawn = np.random.default_rng(0).permutation(count)[: _SAMPLES_A_CELL * n_cells]
        sample = vectors.take(drawn)
        points = sample.restored().to(device)
        centres = normalize(points[:n_cells])
        for _ in range(_ROUNDS):
            cells = torch.from_numpy(_assign(sample, centres)).to(device, torch.long)
            # A cell that is left empty keeps its centre.
            centres = normalize((1e-6 * centres).index_add(0, cells, points))
        return cls(vectors, centres.cpu(), _assign(vectors, centres))

    @classmethod
    def of_tensors(cls, tensors: dict[str, Tensor]) -> "VectorIndex":
        """Restore an index from its stored `tensors`: codes, scales, centres and cluster ids."""
        vectors = Quantised(tensors["codes"].numpy(), tensors["scales"].numpy())
        return cls(vectors, tensors["centres"], tensors["homes"].numpy())

    def tensors(self) -> dict[str, Tensor]:
        """Return the arrays to store, by name. The cluster ids are stored as "homes"."""
        arrays = {**self.vectors._asdict(), "homes": self.assignments, "centres": self.centres}
        return {name: torch.as_tensor(array) for name, array in arrays.items()}

    def part(self, start: int, end: int, removed: ArrayLike = ()) -> "VectorIndex":
        """Return an index of the vectors `start:end`, numbered from 0, less the `removed` ones."""
        removed, known = np.asarray(removed, np.int64), self._parts.get((start, end))
        if known and np.array_equal(known[0], removed):
            return known[1]
        cells = self.assignments[start:end].copy()
        cells[removed] = len(self.centres)
        part = VectorIndex(self.vectors.take(slice(start, end)), self.centres, cells)
        self._parts[start, end] = removed, part
        return part

    def move(self, places: NDArray[Any], vectors: Floats) -> None:
        """Put new vectors at `places`, each in its nearest cell."""
        moved = Quantised.of(vectors)
        self.vectors.codes[places], self.vectors.scales[places] = moved
        self.assignments[places] = _assign(moved, self.centres)
        self.__dict__.pop("_members", None)
        self._parts.clear()

    def search(
        self,
        queries: Floats,
        count: int,
        reach: ArrayLike,
        among: range,
        removed: ArrayLike = (),
        bias: Floats | None = None,
    ) -> NDArray[np.int64]:
        """Return the places of each query's best vectors within a range, in no order.

        Args:
            queries: A vector for each query, which is scored by `vector . query + bias`.
            count: How many vectors to find for each.
            reach: How many vectors the probed clusters should hold, for all queries or for each.
            among: The places to search.
            removed: The places to skip, counted from the range's start.
            bias: A value for each vector in the range, or `None` for zeros.
        """
        part = self.part(among.start, among.stop, removed)
        return part.nearest(queries, count, reach, bias) + among.start

    def nearest(
        self, queries: Floats, count: int, reach: ArrayLike, bias: Floats | None = None
    ) -> NDArray[np.int64]:
        """Return the places of each query's best vectors by `vector . query + bias`, in no order.

        Args:
            queries: A vector for each query.
            count: How many vectors to find for each.
            reach: How many vectors the probed clusters should hold, for all queries or for each.
            bias: A value for each vector, or `None` for zeros.
        """
        count, found = min(count, len(self._members[0])), []
        if not count:
            return np.zeros((len(queries), 0), np.int64)
        reaches = np.broadcast_to(np.maximum(reach, count), len(queries))
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            block = slice(start, start + _QUERIES_AT_ONCE)
            probed = self._probe(queries[block], reaches[block], max(count, _MOST_PROBES))
            for query, places in zip(queries[block], probed, strict=True):
                scores = self.vectors.take(places).products(query)
                scores += 0 if bias is None else bias[places]
                found.append(places[np.argpartition(-scores, count - 1)[:count]])
        return np.array(found, np.int64).reshape(len(queries), count)

    def _probe(
        self, queries: Floats, reaches: NDArray[Any], most_probes: int
    ) -> Iterator[NDArray[np.int64]]:
        members, edges = self._members
        sizes = np.diff(edges)
        cosines = torch.tensor(queries) @ self.centres.T
        cosines.masked_fill_(torch.from_numpy(sizes == 0), -torch.inf)
        order = cosines.topk(min(most_probes, len(sizes))).indices.numpy()
        nprobe = 1 + (sizes[order].cumsum(1) < reaches[:, None]).sum(1)
        for cells, n in zip(order, nprobe, strict=True):
            yield np.concatenate([members[edges[at] : edges[at + 1]] for at in cells[:n].tolist()])

    @cached_property
    def _members(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The vectors' places, cell after cell, and where each cell starts."""
        sizes = np.bincount(self.assignments, minlength=len(self.centres))[: len(self.centres)]
        return np.argsort(self.assignments, kind="stable")[: sizes.sum()], np.append(
            0, sizes.cumsum()
        )


def _assign(vectors: Quantised, centres: Tensor) -> NDArray[np.int16]:
    cells = np.empty(len(vectors.scales), np.int16)
    for start in range(0, len(cells), _VECTORS_AT_ONCE):
        block = slice(start, start + _VECTORS_AT_ONCE)
        codes = torch.tensor(vectors.codes[block], device=centres.device)
        cells[block] = (codes.float() @ centres.T).argmax(1).cpu()  # a scale changes no argmax
    return cells
