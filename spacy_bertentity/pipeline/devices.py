"""Choosing the device."""

from thinc.api import require_gpu
from thinc.compat import has_cupy

from spacy_bertentity.errors import InputError


def use_device(gpu_id: int) -> None:
    if gpu_id < 0:
        return
    if not has_cupy:
        raise InputError(
            "A GPU needs CuPy. Install this package with its `cuda` extra (`cuda12` for CUDA 12): "
            'pip install ".[cuda]"'
        )
    try:
        require_gpu(gpu_id)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"Cannot use GPU {gpu_id}: {error}") from error
