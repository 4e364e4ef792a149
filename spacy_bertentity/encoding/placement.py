"""Where models compute: their device and threads, and transfers to and from the device.

Thinc knows of a CUDA device only through CuPy. Each transfer to the host waits for a GPU, so
tensors travel together.
"""

import os
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch
from thinc.api import NumpyOps, Ops, get_current_ops, get_torch_default_device, torch2xp, xp2torch
from torch.utils._pytree import tree_leaves, tree_map

from spacy_bertentity.errors import InputError

_LEAST_TORCH_ON_MPS = "2.10"
_ALIGNMENT = 16  # bytes

_FIRST_PROCESS = os.getpid()


class TorchCudaOps(NumpyOps):
    """Thinc's arrays stay with NumPy while our models compute on CUDA, as with its `MPSOps`."""


def default_device() -> torch.device:
    """Return the device for new models, by Thinc's current ops."""
    if isinstance(get_current_ops(), TorchCudaOps):
        return torch.device("cuda", torch.cuda.current_device())
    if (device := get_torch_default_device()).type == "mps":
        check_mps()  # which `spacy.require_gpu` does not
    return device


def check_mps() -> None:
    """Raise an `InputError` if torch is too old to run the models on a Mac's GPU."""
    check_torch(_LEAST_TORCH_ON_MPS, "A Mac's GPU")


def check_torch(least: str, subject: str) -> None:
    """Raise an `InputError` that names `subject` if torch's version is under `least`."""
    if torch.__version__ < least:  # which compares as a version, and not as a string
        raise InputError(f"{subject} needs torch {least} or later, not {torch.__version__}.")


def as_tensor(array: Any, device: torch.device) -> torch.Tensor:
    """Return a NumPy, CuPy or torch array as a tensor on `device`, with no needless copy."""
    return array.to(device) if isinstance(array, torch.Tensor) else xp2torch(array, device=device)


def upload(arrays: Sequence[Any], device: torch.device) -> list[torch.Tensor]:
    """Move NumPy arrays or the host's tensors to `device`, in one transfer."""
    tensors = [torch.as_tensor(array) for array in arrays]
    if device.type == "cpu" or not tensors:
        return tensors
    buffer = torch.empty(sum(_sizes(tensors)), dtype=torch.uint8)
    return _views(_filled(buffer, tensors).to(device, non_blocking=device.type == "cuda"), tensors)


def upload_nested(nested: Any, device: torch.device) -> Any:
    """Move the arrays in nested lists, tuples and dicts to `device`, in one transfer.

    They become tensors, and any `None` among them stays.
    """
    tensors = iter(upload([leaf for leaf in tree_leaves(nested) if leaf is not None], device))
    return tree_map(lambda leaf: None if leaf is None else next(tensors), nested)


def download(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """Move one device's tensors to the host, without gradients, in one transfer."""
    tensors = [tensor.detach() for tensor in tensors]
    if all(tensor.is_cpu for tensor in tensors):
        return tensors
    buffer = tensors[0].new_empty(sum(_sizes(tensors)), dtype=torch.uint8)
    return _views(_filled(buffer, tensors).cpu(), tensors)


def _sizes(tensors: Sequence[torch.Tensor]) -> list[int]:
    return [-(-tensor.nbytes // _ALIGNMENT) * _ALIGNMENT for tensor in tensors]


def _views(buffer: torch.Tensor, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    parts = zip(buffer.split(_sizes(tensors)), tensors, strict=True)
    return [part[: x.nbytes].view(x.dtype).view(x.shape) for part, x in parts]


def _filled(buffer: torch.Tensor, tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    for view, tensor in zip(_views(buffer, tensors), tensors, strict=True):
        view.copy_(tensor)
    return buffer


def split_rows(matrix: torch.Tensor, lengths: Sequence[int], ops: Ops) -> list[Any]:
    """Split a matrix into arrays of `ops` with these `lengths`, in at most one transfer."""
    whole: Any = torch2xp(matrix, ops=ops)
    return [whole[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]


def use_one_thread_if_forked() -> None:
    """Limit torch to one thread in a forked process. Call this before computing.

    OpenMP's threads do not survive a fork, and a child that waits for them hangs, as under
    `nlp.pipe(n_process=2)`. A child that runs none of our components keeps its threads. One that
    runs another torch model first must call `torch.set_num_threads(1)` itself.
    """
    if os.getpid() != _FIRST_PROCESS and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
