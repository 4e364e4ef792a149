"""Timing jobs side by side. It imports nothing large, as a child starts at its parent's peak."""

import resource
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    basis: str  # what it was worked out from

    def __str__(self) -> str:
        return f"{self.value:9.2f}  {self.name} ({self.basis})"


class Timings(dict[str, list[float]]):
    """Each job's seconds in each round."""

    def seconds(self, job: str) -> float:
        return median(self[job])

    def ratio(self, name: str, job: str, baseline: str) -> Figure:
        ratios = [seconds / other for seconds, other in zip(self[job], self[baseline], strict=True)]
        times = f"{self.seconds(job):.2f} s against {self.seconds(baseline):.2f} s"
        return Figure(name, median(ratios), f"{times}; {min(ratios):.2f} to {max(ratios):.2f}")


def compare(rounds: int, parts: Sequence[Any], **jobs: Callable[[Any], Any]) -> Timings:
    """The jobs take turns on each part of the input, so that a busy spell slows all alike."""
    for job in jobs.values():
        job(parts[0])
    timings = Timings({name: [0.0] * rounds for name in jobs})
    for turn in range(rounds):
        for part in parts:
            for name, job in jobs.items():
                timings[name][turn] += seconds_of(job, part)
    return timings


def seconds_of(job: Callable[[Any], Any], argument: Any) -> float:
    import torch

    start = perf_counter()
    job(argument)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return perf_counter() - start


def use_one_thread_in_float32() -> None:
    """Most laptops have no bfloat16."""
    import torch

    from spacy_bertentity.encoding import precision

    torch.set_num_threads(1)
    precision.has_bfloat16 = lambda device: False


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gigabytes() -> float:
    """This process's resident memory, with the pages that it read from mapped files."""
    return gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def gigabytes(ru_maxrss: int) -> float:
    return ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
