"""How well a candidate goes with a text's other names, by the pages that link to both."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from spacy_bertentity.arrays import (
    Array,
    group_max,
    group_sum,
    positions,
    prefix_sums,
    ranges,
    totals,
)
from spacy_bertentity.caches import RecordCache
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.name_parts import ending_in

_TOKEN = re.compile(r"\w+|[^\w\s]")
_LONGEST_NAME = 6  # tokens
_GUESS_WEIGHT = 0.5  # of a word that is no alias, but ends a well-known name
_COMMONEST = 14.0  # the log of the links of an entity that says nothing about a topic
# These keep a short page or text from seeming alike by one shared name.
_EXTRA_TARGETS, _EXTRA_SQUARES = 10, 200

_may_start = RecordCache(
    np.dtype(bool), lambda words: [word[0].isalpha() and not word.islower() for word in words]
)


class Topics:
    """The entities that some texts name, by the alias table alone, weighted by their rarity."""

    def __init__(self, texts: Sequence[str], kb: KnowledgeBase, pages: Array) -> None:
        """Find the entities of `kb` in `texts`.

        `pages` has the entity of each text's training page, whose links must not count.
        """
        self._graph, self._pages, self._width = kb.neighbours, pages, len(kb.entities)
        if self._graph:
            keys, self._weights = _named_in(texts, kb)
            self._keys, self._mask = keys, (64 << len(keys).bit_length()) - 1
            # Few of a page's links are to what a text names, and one look at a flag tells so.
            self._may_have = np.zeros(self._mask + 1, bool)
            self._may_have[keys & self._mask] = True

    def similarities(self, texts: Array, candidates: Array) -> Array:
        """Compare each text, by number, with the pages that link to its candidate entity.

        Returns three rows: the mean similarity, the best, and that to the candidate's page.
        """
        size = len(candidates)
        if self._graph is None or not len(self._weights):
            return np.zeros((3, size))
        pages, owners = self._graph.sources(candidates)
        is_other = pages != self._pages[texts][owners]
        pages, owners = pages[is_other], owners[is_other]
        similarity = self._similarity(texts[owners], pages, candidates[owners])
        mean = group_sum(owners, similarity, size) / (group_sum(owners, None, size) + 0.5)
        of_page = group_sum(owners, similarity * (pages == candidates[owners]), size)
        return np.array([mean, group_max(owners, similarity, size), of_page])

    def _similarity(self, texts: Array, pages: Array, excluded: Array) -> Array:
        """Each page's cosine with a text, less the `excluded` entity, which it links to anyway."""
        assert self._graph is not None
        distinct, which = np.unique(texts * self._width + pages, return_inverse=True)
        rows = distinct % self._width
        targets, owners = self._graph.targets(rows)
        keys = (distinct - rows)[owners] + targets
        shared = np.flatnonzero(self._may_have[keys & self._mask])
        places = positions(self._keys, keys[shared])
        weights = self._weights[places] * (places >= 0)
        sums = group_sum(owners[shared], weights, len(distinct))[which]
        cells = owners[shared] * self._width + targets[shared]
        sums = np.maximum(sums - totals(cells, weights, which * self._width + excluded), 0)
        return sums / np.sqrt(group_sum(owners, None, len(distinct)) + _EXTRA_TARGETS)[which]


def _named_in(texts: Sequence[str], kb: KnowledgeBase) -> tuple[Array, Array]:
    """A key for each text and entity, and its weight. A text's have a length of nearly 1."""
    lists = [*map(_TOKEN.findall, texts)]
    words, lengths = [*chain.from_iterable(lists)], np.array([*map(len, lists)])
    text_of, may_start = np.arange(len(texts)).repeat(lengths), _may_start(words)
    limits = prefix_sums(lengths)[1:][text_of]
    matches = kb.without_concepts(kb.aliases.matches(words, may_start, _LONGEST_NAME, limits))
    chosen = matches.longest(matches.links > 0)
    starts, (entities, priors) = matches.starts[chosen], kb.aliases.likeliest(matches.keys[chosen])
    confidence = priors * kb.link_probability(matches.links[chosen], matches.unlinked[chosen])
    is_left = may_start.copy()
    is_left[ranges(starts, matches.ends[chosen] - starts)[1]] = False
    left = np.flatnonzero(is_left)
    guesses, shares = ending_in(kb, [words[at] for at in left.tolist()])
    entities, confidence = (
        np.append(entities, guesses),
        np.append(confidence, _GUESS_WEIGHT * shares),
    )
    is_named, width = (entities >= 0) & ~kb.are_concepts(entities), len(kb.entities)
    keys = (text_of[np.append(starts, left)] * width + entities)[is_named]
    keys, places = np.unique(keys, return_inverse=True)
    owners, rows = np.divmod(keys, width)
    weights = group_max(places, confidence[is_named], len(keys))
    weights *= np.maximum(_COMMONEST - 1.3 * np.log1p(kb.entities.links[rows]), 1)
    return keys, weights / np.sqrt(group_sum(owners, weights**2, 0) + _EXTRA_SQUARES)[owners]
