"""The entity table: one row an entity, searched in blocks or by an index, and updated sparsely.

It is E in Section 3.1 of Broscheit (2019).

A large table of unit rows is searched approximately on a CPU. A query is then compared with the
most linked entities, and with the nearest clusters of the rest, whose rows are read in 8 bits from
the mapped file. What that misses is mostly weak candidates. Training moves a row to its new cluster
at once, and now and then clusters afresh.

A GPU scans the whole table, and builds the index only to save it. The paper's head has no index, as
its rows differ in length and start at random, so its time grows with the entities.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load, load_file, save, save_file
from torch import Tensor, nn
from torch.nn.functional import embedding

from spacy_bertentity.encoding.precision import autocast, has_vnni
from spacy_bertentity.exact import is_exact
from spacy_bertentity.linker.row_adam import RowAdam
from spacy_bertentity.search.quantised import Quantised
from spacy_bertentity.search.signals import reads_all
from spacy_bertentity.search.vector_index import VectorIndex, flat_search, int8_search, is_many
from spacy_bertentity.storage import reading, replacing

# Together they bound the logits in memory, whatever the sizes of batch and table.
QUERY_BLOCK = 512
ROW_BLOCK = 16_384
_GPU_ROW_BLOCK = 262_144

# The most linked entities come first. Their bias is the highest, so every query scores them.
_POPULAR = 8192
_REACH, _SHORT_REACH = 4096, 512  # how many of the others it scores
_SPARES = 4  # candidates beyond those asked for, where the queries are rounded to 8 bits
_STEPS_A_CLUSTERING = 2000


class EntityTable:
    """The entities' trainable vectors, which can be searched by dot product.

    Args:
        rows: A float32 vector for each entity outside `tail`.
        has_unit_rows: Whether all have length 1, which an index needs.
        index: A stored index of the rows, if there is one.
        tail: The long tail: the range of rare entities that have no row.
    """

    def __init__(
        self,
        rows: Tensor,
        has_unit_rows: bool = False,
        index: VectorIndex | None = None,
        tail: range = range(0),
    ):
        self.rows, self.has_unit_rows, self.tail = nn.Parameter(rows), has_unit_rows, tail
        self._index = index
        self._optimizer: RowAdam | None = None

    def __len__(self) -> int:
        """The number of entities. Those that got a row later come after the tail."""
        return len(self.rows) + len(self.tail)

    def has_row(self, entities: Tensor) -> Tensor:
        """Return whether each of `entities` has a row, as all but the long tail do."""
        return (entities < self.tail.start) | (entities >= self.tail.stop)

    def rows_of(self, entities: Tensor) -> Tensor:
        """Return the row numbers of `entities`, all of which must have a row."""
        return entities - len(self.tail) * (entities >= self.tail.stop)

    def of_rows(self, values: Tensor) -> Tensor:
        """Drop the long tail from a value for each entity, which leaves one for each row."""
        return torch.cat([values[: self.tail.start], values[self.tail.stop :]])

    @property
    def index(self) -> VectorIndex | None:
        """The approximate nearest-neighbour index of the rows, which is built on first use.

        It is `None` if the table is small, or its rows do not have length 1.
        """
        if self._index is None and self.has_unit_rows and is_many(len(self.rows)):
            blocks = (block.cpu().numpy() for block in self.rows.detach().split(ROW_BLOCK))
            self._index = VectorIndex.build(Quantised.in_blocks(blocks), self.rows.device)
        return self._index

    def lookup(self, entities: Tensor) -> Tensor:
        """Return entities' rows, which pass their gradient on. The tail's entities get zeros."""
        if not self.tail:
            return self.lookup_rows(entities)
        places = self.has_row(entities).nonzero()[:, 0]
        vectors = self.rows.new_zeros(len(entities), self.rows.shape[1])
        return vectors.index_copy(0, places, self.lookup_rows(self.rows_of(entities[places])))

    def lookup_rows(self, rows: Tensor) -> Tensor:
        """Return the rows with these numbers, which pass a sparse gradient on to the table."""
        return embedding(rows, self.rows, sparse=True)

    def read(self, entities: Tensor) -> Tensor:
        """Return entities' rows without a gradient. The tail's entities get zeros.

        They come from the index if it is in use, which leaves the float32 rows on disk.
        """
        if not self.tail:
            return self._read_rows(entities)
        if not len(self.rows):
            return self.rows.new_zeros(len(entities), self.rows.shape[1])
        has_row = self.has_row(entities)
        return self._read_rows(self.rows_of(entities) * has_row).mul_(has_row[:, None])

    def _read_rows(self, rows: Tensor) -> Tensor:
        if index := self._index_in_use():
            return index.vectors.take(rows.numpy()).restored()
        return self.rows.detach()[rows]

    @torch.no_grad()
    def search(
        self,
        queries: Tensor,
        k: int,
        bias: Tensor | None = None,
        is_approximate: Sequence[bool] = (),
    ) -> tuple[Tensor, Tensor]:
        """Return each query's highest values of `row . query + bias`, and their entities.

        Args:
            queries: A vector for each query.
            k: How many entities to find for each.
            bias: A value for each row, or `None` for zeros.
            is_approximate: For each query, whether it needs no weak match, and so probes fewer
                clusters of the index.
        """
        bias = queries.new_zeros(len(self.rows)) if bias is None else bias
        reaches = np.where(
            is_approximate if len(is_approximate) else [False] * len(queries), _SHORT_REACH, _REACH
        )
        blocks = enumerate(queries.detach().split(QUERY_BLOCK))
        found = [
            self._search(block, k, bias, reaches[n * QUERY_BLOCK :][:QUERY_BLOCK])
            for n, block in blocks
        ]
        values, rows = map(torch.cat, zip(*found, strict=True))
        return values, rows + len(self.tail) * (rows >= self.tail.start)

    def _search(
        self, queries: Tensor, k: int, bias: Tensor, reach: NDArray[np.int64]
    ) -> tuple[Tensor, Tensor]:
        candidates = self._candidates(queries, k, bias, reach)
        # A matrix product's rounding varies with where the rows lie in memory; this sum's does not.
        logits = (self._read_rows(candidates) * queries[:, None]).sum(2) + bias[candidates]
        best = logits.topk(min(k, candidates.shape[1]))
        return best.values, candidates.gather(1, best.indices)

    def _candidates(
        self, queries: Tensor, k: int, bias: Tensor, reach: NDArray[np.int64]
    ) -> Tensor:
        if index := self._index_in_use():
            other_bias = bias[_POPULAR:].numpy()
            gone, others = np.flatnonzero(other_bias == -np.inf), range(_POPULAR, len(self.rows))
            near = index.search(queries.numpy(), k, reach, others, gone, other_bias)
            if has_vnni():
                codes = index.vectors.take(slice(_POPULAR))
                popular = int8_search(codes, queries, k + _SPARES, bias[:_POPULAR])
            else:
                popular = _scan(self.rows[:_POPULAR], queries, k, bias[:_POPULAR])
            return torch.cat([popular, torch.from_numpy(near)], 1)
        if reads_all(len(self.rows)):
            return _scan(self.rows, queries, k, bias)
        with autocast("auto", queries.device):
            return _scan(self.rows, queries, 2 * k + 4, bias)  # spares, as the scores are rounded

    def is_searched_by_index(self) -> bool:
        """Return whether a search now reads only some clusters, and not the whole table."""
        return self._index_in_use() is not None

    def _index_in_use(self) -> VectorIndex | None:
        """A GPU reads the whole table sooner than Python could choose a part."""
        return None if is_exact() or not self.rows.is_cpu else self.index

    def optimizer(self, eps: float) -> RowAdam:
        """Return the table's sparse Adam, which is made with `eps` on first use."""
        self._optimizer = self._optimizer or RowAdam(self.rows, eps)
        return self._optimizer

    @torch.no_grad()
    def step(self, rate: float, eps: float, project: Callable[[Tensor], Tensor]) -> None:
        """Update the rows with a gradient by Adam, at `rate` and `eps`, and then `project` them."""
        if self.rows.grad is None or not rate:  # a frozen table needs no moments
            self.rows.grad = None
            return
        self.rows.grad = self.rows.grad.coalesce()
        touched = self.rows.grad.indices()[0]
        optimizer = self.optimizer(eps)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        self.rows[touched] = moved = project(self.rows[touched])
        self.rows.grad = None
        if not self.rows.is_cpu or not optimizer.n_steps % _STEPS_A_CLUSTERING:
            self._index = None
        elif self._index:
            self._index.move(touched.numpy(), moved.numpy())

    def to_disk(self, path: Path) -> None:
        """Write the rows, the tail's range and any index to `path` as safetensors, atomically."""
        with replacing(path) as draft:
            save_file(self._tensors(), draft)

    @classmethod
    def from_disk(cls, path: Path, device: torch.device, has_unit_rows: bool = False) -> Self:
        """Load a table from the safetensors file at `path`, onto `device`.

        `has_unit_rows` says whether its rows have length 1. On a CPU the file is mapped
        copy-on-write, so training never alters it.
        """
        with reading(path):
            return cls._of_tensors(load_file(path), device, has_unit_rows)

    def to_bytes(self) -> bytes:
        """Serialise the rows, the tail's range and any index as safetensors."""
        return save(self._tensors())

    @classmethod
    def from_bytes(cls, data: bytes, device: torch.device, has_unit_rows: bool = False) -> Self:
        """Load a table from safetensors `data` onto `device`. `has_unit_rows` allows an index."""
        return cls._of_tensors(load(data), device, has_unit_rows)

    def _tensors(self) -> dict[str, Tensor]:
        tail = {"tail": torch.tensor([self.tail.start, self.tail.stop])} if self.tail else {}
        index = self.index.tensors() if self.index else {}
        return {"rows": self.rows.detach().cpu(), **tail, **index}

    @classmethod
    def _of_tensors(cls, tensors: dict[str, Tensor], device: torch.device, is_unit: bool) -> Self:
        rows = tensors.pop("rows").to(device)
        tail = range(*tensors.pop("tail").tolist()) if "tail" in tensors else range(0)
        return cls(rows, is_unit, VectorIndex.of_tensors(tensors) if tensors else None, tail)


def _scan(rows: Tensor, queries: Tensor, k: int, bias: Tensor) -> Tensor:
    return flat_search(rows, queries, k, bias, _GPU_ROW_BLOCK if rows.is_cuda else ROW_BLOCK)
