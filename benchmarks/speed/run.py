"""`python -m benchmarks.speed DATA` builds what it lacks, and prints the figures.

The first run converts the data and trains what it needs under --work, which takes hours, and far
more time and memory with BERT-base than with a small --encoder. What is in that folder is reused,
so delete it after changing the encoder, the data, a preset or the training. The comparison with
spaCy needs en_core_web_md. Set OMP_NUM_THREADS=1 for the figures of one thread.

Each ratio is the median of some rounds, in which a job and its baseline take turns. Each benchmark
has a process of its own, whose peak includes its baselines and the pages read from mapped files.
"""

import os
import platform
from argparse import ArgumentParser
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from benchmarks.speed.timing import Figure, in_fresh_process, peak_gigabytes
from benchmarks.speed.workspace import Workspace

# Each module's function of this name takes a workspace, and yields figures.
BENCHMARKS = {
    "linking": "linker",
    "against_dense": "linker",
    "agreement": "linker",
    "loading": "linker",
    "memory": "linker",
    "training": "training",
    "against_spacy": "spacy_linker",
    "reading": "reranker",
    "depth": "reranker",
    "search": "search",
    "length": "length",
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks"))
    parser.add_argument("--gpu-id", type=int, default=-1)
    parser.add_argument("--rounds", type=int, default=3, help="timings that a median is taken of")
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    options = vars(parser.parse_args())
    chosen, workspace = options.pop("only"), Workspace(**options)
    if workspace.gpu_id >= 0 and not in_fresh_process(_has_gpu):
        print("Not measured: there is no CUDA device.")
        return
    if not workspace.msnbc.is_file():
        parser.error(f"{workspace.msnbc} does not exist. docs/benchmarks.md describes DATA.")
    print(in_fresh_process(_hardware, workspace), flush=True)
    for name in chosen:
        if name == "against_spacy" and not find_spec("en_core_web_md"):
            print(f"\n{name}: not measured, as en_core_web_md is not installed.")
            continue
        figures, peak = in_fresh_process(_measure, name, workspace)
        print(f"\n{name} (peak {peak:.1f} GB)")
        print(*figures, sep="\n", flush=True)


def _measure(name: str, workspace: Workspace) -> tuple[list[Figure], float]:
    workspace.use_device()
    benchmark = getattr(import_module(f"benchmarks.speed.{BENCHMARKS[name]}"), name)
    return list(benchmark(workspace)), peak_gigabytes()


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()


def _hardware(workspace: Workspace) -> str:
    import torch

    from spacy_bertentity.encoding.precision import has_bfloat16

    workspace.use_device()
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    device = torch.device("cpu" if workspace.gpu_id < 0 else f"cuda:{workspace.gpu_id}")
    return (
        f"{next(names, platform.processor())}, {os.cpu_count()} CPUs, "
        f"{torch.get_num_threads()} threads, torch {torch.__version__}; on "
        f"{torch.cuda.get_device_name(device) if device.type == 'cuda' else 'the CPU'} "
        f"{'with' if has_bfloat16(device) else 'without'} bfloat16"
    )
