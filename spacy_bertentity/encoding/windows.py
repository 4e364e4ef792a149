"""Cutting word pieces into overlapping windows, and windows into batches."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple


class Window(NamedTuple):
    """The encoder reads pieces `start:end`, and its vectors for `keep_start:keep_end` are used."""

    start: int
    end: int
    keep_start: int
    keep_end: int

    @property
    def size(self) -> int:
        """The number of pieces that the encoder reads."""
        return self.end - self.start


def cut_windows(start: int, end: int, size: int, overlap: int) -> list[Window]:
    """Return the fewest windows of about equal length that cover a range of word pieces.

    Args:
        start: The first piece.
        end: The piece after the last.
        size: The most pieces in a window.
        overlap: The pieces that neighbours share. Each piece is kept from one window, at least half
            of this from an inner edge.
    """
    if start == end:
        return []
    margin = overlap // 2
    inner = end - start - 2 * margin
    count = max(1, ceil(inner / (size - 2 * margin)))
    edges = [start, *(start + margin + inner * i // count for i in range(1, count)), end]
    return [
        Window(max(start, first - margin), min(end, after + margin), first, after)
        for first, after in pairwise(edges)
    ]


def batch_windows(windows: Sequence[Window], budget: int) -> Iterator[list[Window]]:
    """Group windows of similar sizes into batches of at most `budget` pieces once padded."""
    for batch in batch_by_size([window.size for window in windows], budget):
        yield [windows[place] for place in batch]


def batch_by_size(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Group the places of similar `sizes` into batches of at most `budget` pieces once padded."""
    ordered = sorted(range(len(sizes)), key=lambda place: -sizes[place])
    done = 0
    while done < len(ordered):
        count = max(1, budget // sizes[ordered[done]])
        yield ordered[done : done + count]
        done += count


def runs_of(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Slice `sizes` into consecutive runs that sum to at most `budget`, or hold one larger item."""
    start = held = 0
    for place, size in enumerate(sizes):
        if held and held + size > budget:
            yield slice(start, place)
            start, held = place, 0
        held += size
    yield slice(start, len(sizes))
