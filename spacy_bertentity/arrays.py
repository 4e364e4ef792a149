"""Tables whose columns are NumPy arrays, and the joins and groupings that linking needs.

A ragged result is two flat arrays of one length: `owners`, which has the index of the input that
each item belongs to, and the items. In `group_*`, `groups` numbers each value's group.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

Array = NDArray[Any]

_MIXER = np.uint64(0xD6E8FEB86659FD93)


class Table:
    """Equally long arrays as attributes. `table[rows]` is a selection of its rows."""

    def __init__(self, **columns: Any) -> None:
        vars(self).update(columns)

    def __getitem__(self, rows: Array | slice) -> "Table":
        return _Selection(self, rows)

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> Any: ...
        def __setattr__(self, column: str, values: Any) -> None: ...


class _Selection(Table):
    """Gathers a column when it is first read, as most readers want few."""

    def __init__(self, table: Table, rows: Array | slice) -> None:
        self._table, self._rows = table, rows

    def __getattr__(self, column: str) -> Any:
        values = vars(self)[column] = getattr(self._table, column)[self._rows]
        return values


class KeyIndex:
    """Finds the rows that have a 64-bit key. Rows with the key 0 are never found."""

    def __init__(self, keys: Array, rows: Array | None = None) -> None:
        order = np.argsort(keys)[np.count_nonzero(keys == 0) :]
        self._keys, self._rows = keys[order], order if rows is None else rows[order]
        self._shift = np.uint64(60 - len(keys).bit_length())
        # Most keys that are asked for are absent, and one look at a flag tells so.
        self._is_used = np.zeros(16 << len(keys).bit_length(), bool)
        self._is_used[self._buckets(self._keys)] = True

    def has(self, keys: Array) -> Array:
        """Return whether any row has each key."""
        found = self._is_used[self._buckets(keys)]
        found[found] = positions(self._keys, keys[found]) >= 0
        return found

    def find(self, keys: Array, most: int | None = None) -> tuple[Array, Array]:
        """Return an index into `keys` and a row for each match.

        A key that more than `most` rows have is skipped.
        """
        owners, places = join(keys, self._keys, most)
        return owners, self._rows[places]

    def _buckets(self, keys: Array) -> Array:
        return (keys * _MIXER >> self._shift).view(np.int64)


def ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Concatenate the ranges `start:start + count`. Return each number's range, and the numbers."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (starts - counts.cumsum() + counts)[owners]


def join(left: Array, right: Array, most: int | None = None) -> tuple[Array, Array]:
    """Return the indices into `left` and into the ascending `right` of each pair of equal values.

    A value that `right` has more than `most` times is skipped.
    """
    starts = right.searchsorted(left)
    counts = right.searchsorted(left, "right") - starts
    return ranges(starts, counts if most is None else counts * (counts <= most))


def positions(ascending: Array, values: Array) -> Array:
    """Return the index of each of the `values` in the array `ascending`, or -1 if absent."""
    if not len(ascending):
        return np.full(values.shape, -1)
    places = np.minimum(ascending.searchsorted(values), len(ascending) - 1)
    return np.where(ascending[places] == values, places, -1)


def among(values: Array, others: Array) -> Array:
    """Return whether each value is one of the others, with less overhead than `np.isin`."""
    return positions(np.sort(others), values) >= 0


def paired(first: Array, second: Array) -> Array:
    """Hash each pair of integers from `first` and `second` into one 64-bit key."""
    return (first.astype(np.uint64) + np.uint64(1)) * _MIXER ^ second.astype(np.uint64)


def prefix_sums(values: Array) -> Array:
    """Return the sums of the first 0, 1, 2... values, two of which give the sum of any run."""
    sums = np.zeros(len(values) + 1, np.int64 if values.dtype.kind in "bi" else values.dtype)
    np.cumsum(values, out=sums[1:])
    return sums


def group_sum(groups: Array, values: ArrayLike | None, size: int) -> Array:
    """Return the sum of each of at least `size` groups, or its count if `values` is None."""
    return np.bincount(groups, values, size)


def group_max(groups: Array, values: Array, size: int, least: float = 0.0) -> Array:
    """Return the highest value in each group.

    Args:
        groups: Each value's group number.
        values: The values.
        size: The number of groups.
        least: The lowest result, which an empty group has too.
    """
    maxima = np.full(size, least, float)
    np.maximum.at(maxima, groups, values.astype(float, copy=False))
    return maxima


def group_best(groups: Array, scores: Array, count: int = 1) -> Array:
    """Return the indices of each group's `count` highest scores, by group and then best first."""
    order = np.lexsort((-scores, groups))
    groups = groups[order]
    return order[np.arange(len(order)) - groups.searchsorted(groups) < count]


def sparse_rows(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> csr_array:
    """Return a float32 sparse matrix with these entries.

    Args:
        rows: Each entry's row, ascending.
        columns: Each entry's column.
        values: Each entry's value.
        shape: The numbers of rows and of columns.
    """
    edges = rows.searchsorted(np.arange(shape[0] + 1))
    return csr_array((values.astype(np.float32), columns, edges), shape=shape)


def ramp(values: ArrayLike, low: float, high: float) -> Array:
    """Scale values linearly, from 0 at `low` or below to 1 at `high` or above."""
    return np.minimum(np.maximum((np.asarray(values) - low) / (high - low), 0), 1)


def totals(keys: Array, weights: Array | None, wanted: Array) -> Array:
    """Sum the weights of the `keys` that equal each `wanted` key, or count them without weights."""
    if not len(keys):
        return np.zeros(len(wanted))
    distinct, groups = np.unique(keys, return_inverse=True)
    return group_sum(groups, weights, len(distinct) + 1)[positions(distinct, wanted)]
