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
    buffer = torch.empty(sum(_sizes(tensors)), dtype=torch.uint8)
    return _views(_filled(buffer, tensors).to(device, non_blocking=device.type == "cuda"), tensors)


def download(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """One device's tensors on the host, without gradients, by one transfer."""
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
    """Arrays of `ops` with that many rows each, for which a GPU is waited for at most once."""
    whole: Any = torch2xp(matrix, ops=ops)
    return [whole[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
