"""Vectors in 8 bits a dimension, each with its own scale."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_STEPS = 127


class Quantised(NamedTuple):
    """Vectors as int8 `codes`, which give the values when multiplied by their `scales`."""

    codes: NDArray[np.int8]
    scales: Floats

    @classmethod
    def of(cls, vectors: Floats) -> "Quantised":
        """Round float vectors to 8 bits, each scaled by its largest absolute value."""
        scales = np.abs(vectors).max(1).clip(1e-9) / _STEPS
        return cls(np.rint(vectors / scales[:, None]).astype(np.int8), scales)

    @classmethod
    def in_blocks(cls, blocks: Iterable[Floats]) -> "Quantised":
        """Round and join blocks of vectors, so that only one is in float32 at a time."""
        return cls(*map(np.concatenate, zip(*map(cls.of, blocks), strict=True)))

    def take(self, places: slice | NDArray[Any]) -> "Quantised":
        """Return the vectors at these places."""
        return Quantised(self.codes[places], self.scales[places])

    def restored(self) -> torch.Tensor:
        """Return the vectors as a float32 tensor."""
        return torch.from_numpy(self.codes * self.scales[..., None])

    def products(self, query: Floats) -> Floats:
        """Return each vector's dot product with one query."""
        # `einsum` casts the codes piecemeal within the cache, where `@` would copy them all.
        return np.einsum("ij,j", self.codes, query) * self.scales

    def all_products(self, queries: Floats) -> Floats:
        """Return a row for each of `queries`, of its dot products with every vector."""
        return (torch.tensor(queries) @ torch.tensor(self.codes).float().T).numpy() * self.scales
