"""Keeping two writers apart. The system frees the lock of a process that is killed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from spacy_bertentity.errors import InputError

LOCK = ".lock"


@contextmanager
def locked(folder: Path, output: Path) -> Iterator[None]:
    """Hold `folder` for a long run that writes `output`. A second run is refused."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing {output}.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """Hold `path` for one save. A second saver waits until this one is done."""
    file = path.with_name(f".{path.name}{LOCK}")
    with FileLock(file):
        try:
            yield
        finally:
            # A saver that waits on the deleted file notices, and locks a new one.
            with suppress(OSError):  # Windows deletes it on release
                file.unlink()
