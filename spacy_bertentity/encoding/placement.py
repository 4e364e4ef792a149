"""The device that new models go to. Thinc knows of a CUDA device only through CuPy."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch
from thinc.api import NumpyOps, Ops, get_current_ops, get_torch_default_device, torch2xp, xp2torch

from spacy_bertentity.errors import InputError

_LEAST_TORCH_ON_MPS = "2.10"
_ALIGNMENT = 16  # bytes


class TorchCudaOps(NumpyOps):
    """Thinc's arrays stay with NumPy while our models compute on CUDA, as with its `MPSOps`."""


def default_device() -> torch.device:
    if isinstance(get_current_ops(), TorchCudaOps):
        return torch.device("cuda", torch.cuda.current_device())
    if (device := get_torch_default_device()).type == "mps":
        check_mps()  # which `spacy.require_gpu` does not
    return device


def check_mps() -> None:
    check_torch(_LEAST_TORCH_ON_MPS, "A Mac's GPU")


def check_torch(least: str, subject: str) -> None:
    if torch.__version__ < least:  # which compares as a version, and not as a string
        raise InputError(f"{subject} needs torch {least} or later, not {torch.__version__}.")


def as_tensor(array: Any, device: torch.device) -> torch.Tensor:
    """A NumPy, CuPy or torch array on the device, in the same memory if it is there already."""
    return array.to(device) if isinstance(array, torch.Tensor) else xp2torch(array, device=device)


def upload(arrays: Sequence[Any], device: torch.device) -> list[torch.Tensor]:
    """NumPy arrays or the host's tensors on the device, by one transfer however many they are."""
    tensors = [torch.as_tensor(array) for array in arrays]
    if device.type == "cpu" or not tensors:
        return tensors
    sizes = [-(-tensor.nbytes // _ALIGNMENT) * _ALIGNMENT for tensor in tensors]

    def views(buffer: torch.Tensor) -> list[torch.Tensor]:
        parts = zip(buffer.split(sizes), tensors, strict=True)
        return [part[: x.nbytes].view(x.dtype).view(x.shape) for part, x in parts]

    buffer = torch.empty(sum(sizes), dtype=torch.uint8)
    for view, tensor in zip(views(buffer), tensors, strict=True):
        view.copy_(tensor)
    return views(buffer.to(device, non_blocking=device.type == "cuda"))


def split_rows(matrix: torch.Tensor, lengths: Sequence[int], ops: Ops) -> list[Any]:
    """Arrays of `ops` with that many rows each, for which a GPU is waited for at most once."""
    whole: Any = torch2xp(matrix, ops=ops)
    return [whole[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
