"""A doc as names are looked up in it: its visible words, and its page's own links."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import Matches
from spacy_bertentity.kb.keys import exact_form, exact_keys, loose_keys

Range = tuple[int, int]  # of a passage's words, end excluded
Item = TypeVar("Item")


class Detection(NamedTuple):
    """Words that were found to be a mention, and how surely."""

    words: Range
    confidence: float


def disjoint(items: Iterable[Item], edges: Callable[[Item], Range]) -> list[Item]:
    """Of items that overlap, the first stays."""
    kept: list[Item] = []
    taken: set[int] = set()
    for item in items:
        if taken.isdisjoint(places := range(*edges(item))):
            kept.append(item)
            taken.update(places)
    return kept


class OwnLinks:
    """A training page's share of the KB's counts, by alias key.

    Counts are read without it. Otherwise every link would be among its own evidence, and the
    model would trust the dictionary more than it deserves on new text.
    """

    def __init__(self, anchors: Sequence[str] = (), entities: Sequence[int] = ()) -> None:
        self.exact = _by_key(exact_keys(anchors).tolist(), entities)
        self.loose = _by_key(loose_keys(anchors).tolist(), entities)


class Passage:
    """A doc's words, less whitespace and zero-width tokens, which are never a mention's edge."""

    def __init__(self, doc: Doc, kb: KnowledgeBase, own_links: OwnLinks | None = None) -> None:
        self.doc, self.kb = doc, kb
        self.own_links = own_links or OwnLinks()
        visible = [token for token in doc if exact_form(token.text)]
        self.words = [token.text for token in visible]
        self.tokens = np.array([token.i for token in visible], np.int64)
        self.starts = np.array([token.idx for token in visible], np.int64)
        self.ends = self.starts + np.array([len(word) for word in self.words], np.int64)
        self.text = doc.text

    def __len__(self) -> int:
        return len(self.words)

    def cover(self, start_char: int, end_char: int) -> Range:
        """The words that these characters touch, so offsets that cut a word take all of it."""
        start = int(self.ends.searchsorted(start_char, "right"))
        return start, max(start, int(self.starts.searchsorted(end_char)))

    def characters(self, start: int, end: int) -> tuple[int, int]:
        return int(self.starts[start]), int(self.ends[end - 1])

    def surface(self, start: int, end: int) -> str:
        return self.text[slice(*self.characters(start, end))]

    @cached_property
    def matches(self) -> Matches:
        matches = self.kb.aliases.matches(self.words)
        if not self.own_links.exact:
            return matches
        own = [self.own_links.exact.get(key, _NONE).total() for key in matches.keys.tolist()]
        return matches._replace(links=np.maximum(matches.links - np.array(own, np.int64), 0))

    @cached_property
    def match_probabilities(self) -> NDArray[np.float64]:
        """How likely each match is a mention. A title that nobody linked counts as half a link."""
        links = self.matches.links + 0.5 * (self.matches.is_name > 0)
        return self.kb.link_probability(links, self.matches.unlinked)

    def word_surfaces(self) -> list[str]:
        """For each word, the longest alias that it is part of, or else the word itself."""
        surfaces = list(self.words)
        for index in self.matches.longest(self.match_probabilities > 0):
            start, end = self.matches.starts[index], self.matches.ends[index]
            surfaces[start:end] = [self.surface(start, end)] * (end - start)
        return surfaces


_NONE: Counter[int] = Counter()


def _by_key(keys: Iterable[int], entities: Iterable[int]) -> dict[int, Counter[int]]:
    counts: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for key, entity in zip(keys, entities, strict=True):
        counts[key][entity] += 1
    return dict(counts)
