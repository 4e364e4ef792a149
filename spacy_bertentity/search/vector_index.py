"""Approximate search among unit vectors: k-means groups them in cells, and a query reads only
the nearest few. Unlike a graph index, this follows vectors that training moves at little cost."""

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

_MANY = 20_000
_CELLS_A_ROOT = 3  # times the square root of the number of vectors
_SAMPLES_A_CELL, _ROUNDS = 24, 4
_MOST_CELLS_READ = 128
_VECTORS_AT_ONCE, _QUERIES_AT_ONCE = 2048, 512


def is_many(count: int) -> bool:
    """Whether an index pays: fewer entities are as quickly read one and all."""
    return count >= _MANY


class VectorIndex:
    def __init__(self, vectors: Quantised, centres: Tensor, homes: NDArray[np.int16]) -> None:
        """`homes` has each vector's cell."""
        self.vectors, self.centres, self.homes = vectors, centres, homes
        self._parts: dict[tuple[int, int], tuple[NDArray[np.int64], VectorIndex]] = {}

    @classmethod
    def build(cls, vectors: Quantised, device: torch.device | None = None) -> "VectorIndex":
        count = len(vectors.scales)
        n_cells = min(_CELLS_A_ROOT * isqrt(count), count, np.iinfo(np.int16).max - 1)
        drawn = np.random.default_rng(0).permutation(count)[: _SAMPLES_A_CELL * n_cells]
        sample = vectors.take(drawn)
        points = sample.restored().to(device)
        centres = normalize(points[:n_cells])
        for _ in range(_ROUNDS):
            homes = torch.from_numpy(_homes(sample, centres)).to(device, torch.long)
            # A cell that is left empty keeps its centre.
            centres = normalize((1e-6 * centres).index_add(0, homes, points))
        return cls(vectors, centres.cpu(), _homes(vectors, centres))

    @classmethod
    def of_tensors(cls, tensors: dict[str, Tensor]) -> "VectorIndex":
        vectors = Quantised(tensors["codes"].numpy(), tensors["scales"].numpy())
        return cls(vectors, tensors["centres"], tensors["homes"].numpy())

    def tensors(self) -> dict[str, Tensor]:
        arrays = {**self.vectors._asdict(), "homes": self.homes, "centres": self.centres}
        return {name: torch.as_tensor(array) for name, array in arrays.items()}

    def part(self, start: int, end: int, gone: ArrayLike = ()) -> "VectorIndex":
        """These vectors, numbered from 0. Those that are `gone`, by such numbers, have no cell."""
        gone, known = np.asarray(gone, np.int64), self._parts.get((start, end))
        if known and np.array_equal(known[0], gone):
            return known[1]
        homes = self.homes[start:end].copy()
        homes[gone] = len(self.centres)
        part = VectorIndex(self.vectors.take(slice(start, end)), self.centres, homes)
        self._parts[start, end] = gone, part
        return part

    def move(self, places: NDArray[Any], vectors: Floats) -> None:
        moved = Quantised.of(vectors)
        self.vectors.codes[places], self.vectors.scales[places] = moved
        self.homes[places] = _homes(moved, self.centres)
        self.__dict__.pop("_members", None)
        self._parts.clear()

    def nearest(
        self, queries: Floats, count: int, reach: ArrayLike, bias: Floats | None = None
    ) -> NDArray[np.int64]:
        """For each query, in no order, the `count` highest by `vector . query + bias` in the
        nearest cells that together hold `reach` vectors. Each query may have its own reach."""
        count, found = min(count, len(self._members[0])), []
        if not count:
            return np.zeros((len(queries), 0), np.int64)
        reaches = np.broadcast_to(np.maximum(reach, count), len(queries))
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            block = slice(start, start + _QUERIES_AT_ONCE)
            reached = self._reached(queries[block], reaches[block], max(count, _MOST_CELLS_READ))
            for query, places in zip(queries[block], reached, strict=True):
                scores = self.vectors.take(places).products(query)
                scores += 0 if bias is None else bias[places]
                found.append(places[np.argpartition(-scores, count - 1)[:count]])
        return np.array(found, np.int64).reshape(len(queries), count)

    def _reached(
        self, queries: Floats, reaches: NDArray[Any], most_cells: int
    ) -> Iterator[NDArray[np.int64]]:
        members, edges = self._members
        sizes = np.diff(edges)
        likeness = torch.tensor(queries) @ self.centres.T
        likeness.masked_fill_(torch.from_numpy(sizes == 0), -torch.inf)
        order = likeness.topk(min(most_cells, len(sizes))).indices.numpy()
        needed = 1 + (sizes[order].cumsum(1) < reaches[:, None]).sum(1)
        for cells, n in zip(order, needed, strict=True):
            yield np.concatenate([members[edges[at] : edges[at + 1]] for at in cells[:n].tolist()])

    @cached_property
    def _members(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The vectors' places, cell after cell, and where each cell starts."""
        sizes = np.bincount(self.homes, minlength=len(self.centres))[: len(self.centres)]
        return np.argsort(self.homes, kind="stable")[: sizes.sum()], np.append(0, sizes.cumsum())


def _homes(vectors: Quantised, centres: Tensor) -> NDArray[np.int16]:
    homes = np.empty(len(vectors.scales), np.int16)
    for start in range(0, len(homes), _VECTORS_AT_ONCE):
        block = slice(start, start + _VECTORS_AT_ONCE)
        codes = torch.tensor(vectors.codes[block], device=centres.device)
        homes[block] = (codes.float() @ centres.T).argmax(1).cpu()  # a scale changes no argmax
    return homes
