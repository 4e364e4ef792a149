"""Running jobs on all cores or on a Ray cluster, in order, with few of them in memory at once."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage import read_meta, write_meta

Job = TypeVar("Job")
Result = TypeVar("Result")

_RETRIES = 3  # of a job whose Ray worker or machine died

SUFFIX, _FORMAT = ".receipt", 1


def available_cores() -> int:
    """Count the cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int, ray: str = "", gpus: int = 0
) -> Generator[Result, None, None]:
    """Yield `work(job)` for each job in order, from this process, from others or from Ray.

    Args:
        work: Does one job.
        jobs: The jobs, which are taken as they are needed.
        workers: The number of processes. With 1, this one does the work.
        ray: The address of a Ray cluster to use in their place.
        gpus: The GPUs that each job gets on Ray.
    """
    if ray:
        yield from _on_ray(work, jobs, ray, gpus)
    elif workers == 1:
        yield from map(work, jobs)
    else:
        yield from in_processes(work, jobs, workers)


def in_processes(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    workers: int,
    start: Callable[..., None] | None = None,
    *arguments: Any,
) -> Iterator[Result]:
    """Yield `work(job)` for each job in order, from new processes.

    Args:
        work: Does one job. It must be picklable, as the jobs and results must.
        jobs: The jobs, which are taken as they are needed.
        workers: The number of processes.
        start: Is called in each process before its first job.
        *arguments: Are passed to `start`.
    """
    # Forking is unsafe beside the threads that DuckDB and Arrow start.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, partial(_start_worker, start, *arguments))
    try:
        yield from _in_order(lambda job: pool.submit(work, job), jobs, lambda: workers)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Connect to the Ray cluster at an address, unless that is empty or Ray is connected."""
    if not address or _ray().is_initialized():
        yield
        return
    try:
        _ray().init(address=address, include_dashboard=False, logging_level="warning")
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Cannot reach a Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        _ray().shutdown()


def _on_ray(
    work: Callable[[Job], Result], jobs: Iterable[Job], address: str, gpus: int
) -> Iterator[Result]:
    with connected(address):
        ray = _ray()
        if gpus and not ray.cluster_resources().get("GPU"):
            raise InputError(f"The Ray cluster at {address} has no GPU.")
        task = ray.remote(max_retries=_RETRIES, num_gpus=gpus, max_calls=0)(work)
        try:
            yield from _in_order(
                lambda job: task.remote(job).future(),
                jobs,
                lambda: int(ray.cluster_resources().get("CPU", 1)),  # machines may come and go
            )
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise BrokenExecutor(str(error)) from error


def _in_order(
    submit: Callable[[Job], Future[Result]], jobs: Iterable[Job], n_workers: Callable[[], int]
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    for job in jobs:
        running.append(submit(job))
        while len(running) > 2 * n_workers():
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _start_worker(start: Callable[..., None] | None, *arguments: Any) -> None:
    _follow_parent()
    if start:
        start(*arguments)


def _follow_parent() -> None:
    """End this worker when its parent ends, or it would wait for jobs for ever."""

    def leave() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    Thread(target=leave, daemon=True).start()


def _ray() -> Any:
    try:
        import ray
    except ImportError as error:
        raise InputError('--ray needs the `ray` extra: pip install ".[ray]"') from error
    return ray


def once(receipt: Path, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return the result that is stored in `receipt`, after calling `work` if there is none yet."""
    if not receipt.exists():
        write_meta(receipt, {"format": _FORMAT, "result": work()})
    return read_meta(receipt, _FORMAT)["result"]


def n_done(folder: Path) -> int:
    """Count the jobs whose results `once` has stored below a folder."""
    return sum(1 for _ in folder.rglob(f"*{SUFFIX}"))
