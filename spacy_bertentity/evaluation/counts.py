"""Counting right and wrong links. Nothing here knows spaCy."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from spacy_bertentity.kb import NIL


class Link(NamedTuple):
    """A mention's character offsets, with its entity's id or NIL."""

    start: int  # in characters
    end: int
    kb_id: str


@dataclass(frozen=True)
class Counts:
    """The numbers of right, wrong and missed links. They can be added."""

    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.true_positives + other.true_positives,
            self.false_positives + other.false_positives,
            self.false_negatives + other.false_negatives,
        )

    @property
    def precision(self) -> float:
        """The share of the predicted links that are right, or 0 if there are none."""
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        """The share of the gold links that were found, or 0 if there are none."""
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall, or 0 if no link is right."""
        errors = self.false_positives + self.false_negatives
        return 2 * self.true_positives / max(2 * self.true_positives + errors, 1)


class Truth:
    """One text's gold mentions, and the `missing` character ranges that nobody annotated."""

    def __init__(self, mentions: Sequence[Link], missing: Iterable[tuple[int, int]] = ()) -> None:
        self.mentions = mentions
        self._annotated = _Intervals((start, end) for start, end, _ in mentions)
        self._missing = _Intervals(missing)

    def links(self, vocabulary: Container[str] | None = None) -> set[Link]:
        """Return the gold mentions that are not NIL, or only those whose id is in `vocabulary`."""
        links = {link for link in self.mentions if link.kb_id != NIL}
        return links if vocabulary is None else {x for x in links if x.kb_id in vocabulary}

    def judges(self, link: Link) -> bool:
        """Whether a predicted link is scored: it has an id, and touches gold or no gap in it."""
        if link.kb_id in ("", NIL):
            return False
        return self._annotated.touch(link) or not self._missing.touch(link)

    def touches(self, link: Link) -> bool:
        """Whether a link overlaps any gold mention."""
        return self._annotated.touch(link)

    def without_nils(self) -> "Truth":
        """Return a copy in which touching a NIL does not get a link judged.

        A longer name that only overlaps a NIL may well be a link.
        """
        truth = copy(self)
        truth._annotated = _Intervals((start, end) for start, end, _ in self.links())
        return truth

    def strong(self, predicted: Iterable[Link], vocabulary: Container[str] | None = None) -> Counts:
        """Count predicted links against gold in the vocabulary. Offsets and id must be right."""
        gold, found = self.links(vocabulary), set(filter(self.judges, predicted))
        return Counts(len(found & gold), len(found - gold), len(gold - found))

    def weak(self, predicted: Iterable[Link], vocabulary: Container[str] | None = None) -> Counts:
        """Count predicted links against gold in the vocabulary. The id and an overlap suffice.

        Each gold link serves once.
        """
        gold, found = self.links(vocabulary), set(filter(self.judges, predicted))
        unused = defaultdict(list)
        for link in sorted(gold - found):
            unused[link.kb_id].append(link)
        right = len(found & gold)
        for start, end, kb_id in sorted(found - gold):
            if match := next((x for x in unused[kb_id] if x.start < end and start < x.end), None):
                unused[kb_id].remove(match)
                right += 1
        return Counts(right, len(found) - right, len(gold) - right)


class _Intervals:
    def __init__(self, stretches: Iterable[tuple[int, int]]) -> None:
        ordered = sorted(stretches)
        self._starts = [start for start, _ in ordered]
        self._reach = list(accumulate((end for _, end in ordered), max, initial=0))

    def touch(self, link: Link) -> bool:
        return self._reach[bisect_left(self._starts, link.end)] > link.start
