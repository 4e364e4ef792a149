"""Narrower numbers than float32, where the hardware has them."""

import platform
from copy import deepcopy
from functools import cache
from typing import Any, Literal, get_args

import torch
from torch import Tensor, nn

from spacy_bertentity.errors import InputError
from spacy_bertentity.exact import is_exact

# "int8" is for inference on a CPU, and anywhere else is the same as "auto".
Precision = Literal["auto", "bfloat16", "float32", "int8"]

_LARGEST_INPUT, _ZERO = 127, 128


def check_precision(precision: str) -> None:
    """Raise an `InputError` for an unknown value of the `precision` setting."""
    if precision not in get_args(Precision):
        raise InputError(f"precision is one of {get_args(Precision)}, not '{precision}'.")


def autocast(precision: Precision, device: torch.device) -> torch.autocast:
    """Return a context that computes in bfloat16, if `precision` means that on `device`."""
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bfloat16(precision, device))


def uses_bfloat16(precision: Precision, device: torch.device) -> bool:
    """Return whether `precision` means bfloat16 on `device`. It never does in exact mode."""
    is_wanted = precision == "bfloat16" or (precision != "float32" and has_bfloat16(device))
    return is_wanted and not is_exact()


def uses_int8(precision: Precision, device: torch.device) -> bool:
    """Return whether `precision` means 8-bit products on `device`. It never does in exact mode."""
    return precision == "int8" and device.type == "cpu" and has_int8() and not is_exact()


def has_bfloat16(device: torch.device) -> bool:
    """Return whether a device has native bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def with_cast_weights(model: nn.Module) -> Any:
    """Copy a model for inference, with its linear layers in bfloat16 and all else shared.

    `autocast` would cast them anew for every text, which takes longer than encoding a sentence.
    """
    known: dict[int, Any] = {id(weights): weights for weights in model.parameters()}
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            for weights in layer.parameters():
                known[id(weights)] = nn.Parameter(weights.detach().bfloat16(), requires_grad=False)
    return deepcopy(model, known)


class FloatLinear:
    """A float32 linear layer for inference, of a `weight`, stored transposed, and a `bias`."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        # For the few rows of a sentence, this layout is faster than torch's.
        self._weight, self._bias = weight.T.contiguous(), bias

    def __call__(self, inputs: Tensor) -> Tensor:
        """Apply the layer to a matrix of inputs."""
        return torch.addmm(self._bias, inputs, self._weight)


class Int8Linear:
    """A linear layer for inference on a CPU, with `weight` and inputs in 8 bits, but not `bias`.

    Each row of inputs is scaled separately, so no result depends on the rest of its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        largest = 127 if has_vnni() else 63  # without VNNI, sums of two products have 16 bits
        scales = weight.abs().amax(1).clamp_(min=1e-12) / largest
        codes = (weight / scales[:, None]).round_().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(codes, None)
        zeros = torch.zeros(len(codes), dtype=torch.long)
        self._arguments = (1.0, _ZERO, packed, scales / _LARGEST_INPUT, zeros, None)
        self._bias = bias
        self._offsets = torch.full(weight.shape[1:], _ZERO + 0.5)  # the cast rounds down

    def __call__(self, inputs: Tensor) -> Tensor:
        """Round each row of inputs to 8 bits, apply the layer, and return float32."""
        n_rows, width = inputs.shape
        largest = inputs.abs().amax(1, keepdim=True).clamp_(min=1e-12)
        scaled = torch.addcmul(self._offsets, inputs, largest.reciprocal(), value=_LARGEST_INPUT)
        codes = torch.empty(_rounded_up(n_rows), width, dtype=torch.uint8)
        codes[:n_rows] = scaled.short()  # torch has no fast cast from floats to bytes
        products = torch.ops.onednn.qlinear_pointwise.default(
            codes, *self._arguments, 1.0, 0, torch.float32, "none", [], ""
        )[:n_rows]
        return torch.addcmul(self._bias, products, largest, out=products)


def _rounded_up(n_rows: int) -> int:
    """By at most an eighth. oneDNN compiles and keeps a kernel for each shape that it meets."""
    step = 1 << max(n_rows.bit_length() - 4, 1)
    return -(-n_rows // step) * step


@cache
def has_int8() -> bool:
    """Return whether torch has oneDNN's 8-bit products, and the CPU is fast at them."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


def has_vnni() -> bool:
    """Return whether the CPU has the VNNI instructions for 8-bit dot products."""
    return torch.cpu._is_vnni_supported()
