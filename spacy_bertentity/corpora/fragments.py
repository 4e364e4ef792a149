"""Cutting pages into overlapping fragments, and choosing which to keep.

The two rules for that are those of Section 4.1 of Broscheit (2019).
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.errors import InputError

# Decides on a fragment, from the vocabulary rows that its links have. Rows rank by frequency.
Filter = Callable[[Sequence[int]], bool]


class KeepRule(Protocol):
    """A rule that chooses the fragments to train on."""

    def for_epoch(self) -> Filter:
        """Return the filter for one pass over the corpus, which may keep a state."""


@dataclass(frozen=True)
class KeepInformative:
    """Keeps fragments that link an infrequent entity, or several frequent ones.

    This is the rule of the paper's Setting I, registered as `spacy_bertentity.keep_informative.v1`.

    Args:
        n_frequent: How many of the most linked entities are frequent. The paper gives no figure.
        min_frequent_links: The links that a fragment needs if all are to frequent entities.
    """

    n_frequent: int = 1000
    min_frequent_links: int = 3

    def for_epoch(self) -> Filter:
        """Return a stateless filter that judges a fragment by its entities' vocabulary rows."""
        return lambda rows: (
            len(rows) >= self.min_frequent_links or any(row >= self.n_frequent for row in rows)
        )


@dataclass(frozen=True)
class KeepCapped:
    """Keeps fragments that link an entity which has few fragments so far in the epoch.

    This is the rule of the paper's Setting II, registered as `spacy_bertentity.keep_capped.v1`.

    Args:
        cap: The kept fragments after which an entity is no reason to keep another.
    """

    cap: int = 500

    def for_epoch(self) -> Filter:
        """Return a filter that counts each entity's kept fragments, starting from zero."""
        seen: Counter[int] = Counter()

        def keep(rows: Sequence[int]) -> bool:
            is_needed = any(seen[row] < self.cap for row in rows)
            if is_needed:
                seen.update(set(rows))
            return is_needed

        return keep


def check_overlap(length: int, overlap: int) -> None:
    """Raise `InputError` unless the overlap is at least 0 and under the fragment's length."""
    if not 0 <= overlap < length:
        raise InputError(f"A fragment's overlap ({overlap}) must be under its length.")


def cut_fragments(
    n_tokens: int, length: int, overlap: int, breaks: NDArray[np.int64]
) -> Iterator[tuple[int, int]]:
    """Yield the start and end tokens of overlapping fragments that cover a page.

    Args:
        n_tokens: The page's length.
        length: The most tokens in a fragment.
        overlap: The tokens that a fragment shares with the next.
        breaks: Sorted token indices. A fragment is cut short if the next can then start at one.
    """
    start, stride = 0, length - overlap
    while start + length < n_tokens:
        following = start + stride
        nearest = breaks[: breaks.searchsorted(following, "right")][-1:]
        if len(nearest) and nearest[0] > start + stride // 2:
            following = int(nearest[0])
        yield start, following + overlap
        start = following
    if n_tokens:
        yield start, n_tokens
