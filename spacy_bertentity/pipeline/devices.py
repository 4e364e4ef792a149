"""Choosing between the CPU and a GPU, with errors that say what is missing."""

import torch
from thinc.api import require_gpu, set_current_ops
from thinc.compat import has_cupy_gpu, has_torch_mps_gpu

from spacy_bertentity.encoding.placement import TorchCudaOps, check_mps, check_torch
from spacy_bertentity.errors import InputError

_LEAST_TORCH_WITH_CUPY = "2.9"  # that reads the DLPack capsules of CuPy 14


def use_device(gpu_id: int) -> None:
    """Compute on the CUDA device `gpu_id`, or on a Mac's own GPU. -1 leaves the CPU in use.

    Our components need only torch. With CuPy, a pipeline's other components use CUDA too.
    """
    if gpu_id < 0:
        return
    if has_torch_mps_gpu:
        check_mps()
        require_gpu(gpu_id)
        return
    _check_cuda(gpu_id)
    try:
        if has_cupy_gpu:
            check_torch(_LEAST_TORCH_WITH_CUPY, "With CuPy installed, a GPU")
            require_gpu(gpu_id)
        else:
            torch.cuda.set_device(gpu_id)
            set_current_ops(TorchCudaOps())
    except RuntimeError as error:
        raise InputError(f"Cannot use GPU {gpu_id}: {error}") from error


def _check_cuda(gpu_id: int) -> None:
    if torch.version.cuda is None:
        raise InputError(
            f"torch {torch.__version__} was built without CUDA. Install a build for your CUDA: "
            "see https://pytorch.org/get-started/locally/"
        )
    if not torch.cuda.is_available():
        raise InputError(
            f"torch finds no GPU. It was built for CUDA {torch.version.cuda}, so check that the "
            "driver is as new, or install torch for the driver's CUDA."
        )
    if gpu_id >= (count := torch.cuda.device_count()):
        raise InputError(f"There is no GPU {gpu_id}: torch finds {count}, numbered from 0.")
