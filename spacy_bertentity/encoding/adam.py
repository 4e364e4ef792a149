"""Thinc's Adam on torch weights, in torch's fused kernel.

Thinc makes several passes over each tensor on one thread, and on a GPU waits for each one's norm.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt
from typing import Any

import torch
from thinc.api import Optimizer, get_current_ops, torch2xp, xp2torch
from torch import Tensor
from torch.optim.adam import adam

from spacy_bertentity.encoding.placement import as_tensor

Key = tuple[int, str]


def is_adam(optimizer: Optimizer) -> bool:
    """Return whether an optimizer is Thinc's plain Adam or AdamW, which `step_adam` can run."""
    has_penalty = optimizer.L2 and not optimizer.L2_is_weight_decay
    is_plain = type(optimizer) is Optimizer and not optimizer.use_radam and not has_penalty
    return is_plain and optimizer.b1 > 0 and optimizer.b2 > 0


@torch.no_grad()
def step_adam(optimizer: Optimizer, parameters: Mapping[Key, Tensor]) -> None:
    """Update the parameters in place. The moments and the counts stay in Thinc's `optimizer`."""
    by_age: defaultdict[int, dict[Key, Tensor]] = defaultdict(dict)
    for key, weights in parameters.items():
        optimizer.nr_update[key] += 1
        by_age[optimizer.nr_update[key]][key] = weights
    for age, group in by_age.items():
        _step(optimizer, group, age)


@torch.no_grad()
def step_thinc(optimizer: Optimizer, parameters: Mapping[Key, Tensor]) -> None:
    """Update the parameters through Thinc's arrays, which is slow but suits any optimizer."""
    for key, weights in parameters.items():
        tensors: list[Any] = [weights.data, weights.grad]
        arrays: list[Any] = [torch2xp(tensor, ops=get_current_ops()) for tensor in tensors]
        updated, _ = optimizer(key, *arrays)
        weights.copy_(xp2torch(updated, device=weights.device))


def _step(optimizer: Optimizer, parameters: Mapping[Key, Tensor], age: int) -> None:
    weights = list(parameters.values())
    gradients: list[Any] = [tensor.grad for tensor in weights]
    if optimizer.grad_clip:
        norms = torch.stack(torch._foreach_norm(gradients))  # Thinc clips each by its own norm
        torch._foreach_mul_(gradients, (optimizer.grad_clip / norms).clamp(max=1).unbind())
    adam(
        weights,
        gradients,
        _moments(optimizer.mom1, parameters),
        _moments(optimizer.mom2, parameters),
        max_exp_avg_sqs=[],
        state_steps=[tensor.new_full((), age - 1) for tensor in weights],
        fused=True,
        amsgrad=False,
        beta1=optimizer.b1,
        beta2=optimizer.b2,
        lr=optimizer.learn_rate,
        weight_decay=0.0,
        eps=optimizer.eps / sqrt(1 - optimizer.b2**age),  # Thinc adds it before the correction
        maximize=False,
    )
    if optimizer.L2:
        torch._foreach_mul_(weights, 1 - optimizer.learn_rate * optimizer.L2)


def _moments(stored: dict[Any, Any], parameters: Mapping[Key, Tensor]) -> list[Tensor]:
    moments = []
    for key, weights in parameters.items():
        flat = stored[key] if key in stored else weights.new_zeros(weights.numel())
        flat = as_tensor(flat, weights.device)
        stored[key] = flat if flat.is_cuda else flat.numpy()  # without CuPy, only torch has CUDA
        moments.append(flat.view_as(weights))
    return moments
