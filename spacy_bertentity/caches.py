"""Bounded caches that are filled a batch at a time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_MOST_RECORDS = 200_000


class BatchCache(Generic[Key, Value]):
    """Memoizes `compute`, which maps a list of keys to their values, for about `size` keys.

    It forgets everything once it is full, which costs less than keeping an order of use.
    """

    def __init__(self, compute: Callable[[list[Key]], Iterable[Value]], size: int) -> None:
        self._compute, self._size = compute, size
        self._values: dict[Key, Value] = {}

    def many(self, keys: Sequence[Key]) -> list[Value]:
        """Return each key's value, computing all that are missing in one call."""
        if len(self._values) > self._size:
            self._values = {}
        values = self._values  # another thread may start a new one
        if missing := [key for key in dict.fromkeys(keys) if key not in values]:
            values.update(zip(missing, self._compute(missing), strict=True))
        return [values[key] for key in keys]


class RecordCache:
    """Memoizes `compute`, which maps strings to NumPy records of `dtype`, as joinable bytes."""

    def __init__(self, dtype: np.dtype, compute: Callable[[list[str]], Any]) -> None:
        self._dtype, self._compute = dtype, compute
        self._known: dict[str, bytes] = {}

    def __call__(self, strings: Sequence[str]) -> NDArray[Any]:
        """Return a read-only structured array with each string's record."""
        if len(known := self._known) > _MOST_RECORDS:
            known = self._known = {}  # not cleared, as another thread may be reading it
        if new := [*set(strings).difference(known)]:
            records = np.array(self._compute(new), self._dtype)
            known.update(zip(new, records.view(f"V{records.itemsize}").tolist(), strict=True))
        return np.frombuffer(b"".join(map(known.__getitem__, strings)), self._dtype)
