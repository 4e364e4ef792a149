"""The processes that `torchrun` started, which train one model on parts of each batch.

Every rank reads the same batches, and their gradients are summed. The first one initialises,
evaluates and saves. A run may be resumed with another number of ranks.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as distributed
from torch import Tensor

from spacy_bertentity.encoding.placement import default_device
from spacy_bertentity.pipeline.devices import use_device

# The others wait while the first builds the index of a whole Wikipedia.
_LONGEST_WAIT = timedelta(days=1)


@dataclass(frozen=True)
class Ranks:
    """This process's `rank` among `count`, with its GPU. Without `torchrun`, there is only one."""

    rank: int = 0
    count: int = 1
    gpu_id: int = -1

    @property
    def is_first(self) -> bool:
        """Whether this is rank 0."""
        return self.rank == 0

    def agreed(self, choice: bool) -> bool:
        """Wait for all ranks, and return the `choice` that the first of them passed."""
        return bool(self.summed([float(choice and self.is_first)])[0])

    def summed(self, numbers: Sequence[float]) -> list[float]:
        """Return the element-wise sums of the numbers that all ranks pass."""
        if self.count == 1:
            return list(numbers)
        sums = torch.tensor(numbers, dtype=torch.float64, device=default_device())
        distributed.all_reduce(sums)
        return sums.tolist()

    def sum_gradients(self, parameters: Sequence[Tensor]) -> None:
        """Replace each parameter's gradient by its sum over the ranks.

        One that has no gradient on any rank is left without, as a frozen encoder must be.
        """
        counts = self.summed([weights.grad is not None for weights in parameters])
        learnt = [weights for weights, count in zip(parameters, counts, strict=True) if count]
        if not learnt:
            return
        gradients = [torch.zeros_like(x) if x.grad is None else x.grad for x in learnt]
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        distributed.all_reduce(flat)
        for weights, part in zip(learnt, flat.split([x.numel() for x in learnt]), strict=True):
            weights.grad = part.view_as(weights)

    def sum_row_gradients(self, table: Tensor) -> None:
        """Sum an embedding table's sparse gradient over the ranks. Only touched rows are sent."""
        rows, values = table.new_zeros(0, dtype=torch.long), table.new_zeros(0, table.shape[1])
        if table.grad is not None:
            gradient = table.grad.coalesce()
            rows, values = gradient.indices()[0], gradient.values()
        local_size = [len(rows) * (rank == self.rank) for rank in range(self.count)]
        sizes = [*map(int, self.summed(local_size))]
        if any(sizes):
            rows, values = _gathered(rows, sizes), _gathered(values, sizes)
            table.grad = torch.sparse_coo_tensor(
                rows[None], values, table.shape, check_invariants=False
            )


@contextmanager
def joined_ranks(gpu_id: int) -> Iterator[Ranks]:
    """Choose the device, and join `torchrun`'s process group for the block, if there is one.

    A machine's ranks take its GPUs in turn from `gpu_id` on, and use NCCL. With -1, they use gloo.
    """
    count = int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1
    if count > 1 and gpu_id >= 0:
        gpu_id += int(os.environ["LOCAL_RANK"])
    use_device(gpu_id)
    if count == 1:
        yield Ranks(gpu_id=gpu_id)
        return
    distributed.init_process_group("gloo" if gpu_id < 0 else "nccl", timeout=_LONGEST_WAIT)
    yield Ranks(distributed.get_rank(), count, gpu_id)
    distributed.destroy_process_group()  # not after an error, when it would wait for the others


def _gathered(local: Tensor, sizes: Sequence[int]) -> Tensor:
    """Concatenate all ranks' rows. They are padded, as NCCL gathers only parts of one size."""
    padded = local.new_zeros(max(sizes), *local.shape[1:])
    padded[: len(local)] = local
    parts = [torch.empty_like(padded) for _ in sizes]
    distributed.all_gather(parts, padded)
    return torch.cat([part[:size] for part, size in zip(parts, sizes, strict=True)])
