"""The switch for the exact path: float32 arithmetic, and searches that leave no entity out.

Like torch's `no_grad`, it holds for all that runs inside it, on this thread.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_exact = ContextVar("exact", default=False)


def is_exact() -> bool:
    """Return whether the caller runs inside `exactly()`, and so must not approximate."""
    return _exact.get()


@contextmanager
def exactly(enabled: bool = True) -> Iterator[None]:
    """Switch approximations off within the block. `enabled=False` leaves the present mode."""
    token = _exact.set(enabled or is_exact())
    try:
        yield
    finally:
        _exact.reset(token)
