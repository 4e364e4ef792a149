"""Docs as a wiki's names are looked up in them: their visible words, end to end."""

from collections.abc import Sequence
from functools import cached_property
from operator import add
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from spacy.attrs import IDX, LENGTH, ORTH, SPACY
from spacy.tokens import Doc

from spacy_bertentity.arrays import Array, among, paired, prefix_sums, totals
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.aliases import AliasMatches
from spacy_bertentity.kb.keys import is_visible, name_keys
from spacy_bertentity.text.frequencies import Frequencies

_LARGE_WIKI, _MANY_USES = 10_000, 50  # links, and a word's expected uses

_BLOCK, _MARGIN, _OPENING = 2400, 400, 600  # characters


class PageLinks:
    """The links that training pages have put into the KB's counts.

    For each link, `passages` has the number of its doc, `anchors` its text, and `entities` its
    target's row.

    Counts are read without these. Otherwise every link would be among its own evidence, and the
    model would trust the dictionary more than it deserves on new text.
    """

    def __init__(
        self,
        passages: ArrayLike = (),
        anchors: Sequence[str] = (),
        entities: ArrayLike = (),
    ) -> None:
        self.passage, self.entity = np.array(passages, np.int64), np.array(entities, np.int64)
        self._keys = name_keys(anchors)
        self.is_absent = np.zeros(len(anchors), bool)  # the KB has its entity from this page alone

    def to_entities(self, passages: Array, entities: Array) -> Array:
        """Return how many links each of `passages` has to its counterpart in `entities`."""
        return self._count(self.entity, passages, entities)

    def of_aliases(self, passages: Array, keys: Array, weights: Array | None = None) -> Array:
        """Return how many links each of `passages` has whose anchor has its exact key in `keys`.

        With `weights`, each link counts by its weight.
        """
        return self._count(self._keys["exact"], passages, keys, weights)

    def of_pairs(self, form: str, passages: Array, keys: Array, entities: Array) -> Array:
        """Return the number of links for each triple of a passage, an anchor and an entity.

        Args:
            form: Whether the keys are of the "exact" or the "loose" spelling.
            passages: Each triple's passage, by number.
            keys: Each triple's hashed anchor.
            entities: Each triple's row in the KB.
        """
        return self._count(paired(self._keys[form], self.entity), passages, paired(keys, entities))

    def are_absent(self, passages: Array, entities: Array) -> Array:
        """Return whether each of `entities` is in the KB only as its passage's page links to it."""
        if not self.is_absent.any():
            return np.zeros(len(entities), bool)
        return among(paired(passages, entities), paired(self.passage, self.entity)[self.is_absent])

    def _count(
        self, links: Array, passages: Array, wanted: Array, weights: Array | None = None
    ) -> Array:
        if not len(links):
            return np.zeros(len(wanted), np.int64)
        counts = totals(paired(self.passage, links), weights, paired(passages, wanted))
        return counts.astype(np.int64)


class TokenPassages:
    """Some docs' `words`, less whitespace and zero-width tokens, which are never a mention's edge.

    Each word has the number of its `passage`, its `token` there, and its characters from `start`
    to `end`. Passage n has the words from `edges[n]` to `edges[n + 1]`.
    """

    def __init__(self, docs: Sequence[Doc], kb: KnowledgeBase, lang: str = "") -> None:
        """Read `docs` for lookup in `kb`. `lang` is for docs whose vocab has no language."""
        self.docs, self.kb, self.page_links = docs, kb, PageLinks()
        self.lang = lang or docs[0].lang_ or "xx"
        # For a fragment of a training page: that page's entity, and the text around the fragment.
        self.pages, self.page_texts = np.full(len(docs), NO_ROW), [""] * len(docs)
        self.texts: list[str] = []
        self.token_texts: list[str] = []
        tables = [doc.to_array([ORTH, IDX, LENGTH, SPACY]).reshape(-1, 4) for doc in docs]
        for doc, table in zip(docs, tables, strict=True):
            strings: list[Any] = [*map(doc.vocab.strings.__getitem__, table[:, 0].tolist())]
            spaces = map(("", " ").__getitem__, table[:, 3].tolist())
            self.texts.append("".join(map(add, strings, spaces)))
            self.token_texts += strings
        self.word_tokens = np.flatnonzero(is_visible(self.token_texts))  # among all docs' tokens
        self.words = [*map(self.token_texts.__getitem__, self.word_tokens.tolist())]
        firsts = np.cumsum([0, *map(len, docs)])
        self.edges = self.word_tokens.searchsorted(firsts)
        self.passage = np.arange(len(docs)).repeat(np.diff(self.edges))
        self.token = self.word_tokens - firsts[self.passage]
        self.start, lengths = np.concatenate(tables)[self.word_tokens, 1:3].astype(np.int64).T
        self.end = self.start + lengths

    def __len__(self) -> int:
        return len(self.words)

    def cover(self, passages: Array, start_chars: Array, end_chars: Array) -> tuple[Array, Array]:
        """Return the start and end words of the ranges from `start_chars` to `end_chars`.

        `passages` has each range's doc, by number. A range that cuts a word takes it all.
        """
        firsts = prefix_sums(np.array([len(text) + 1 for text in self.texts]))
        offsets, wanted = firsts[self.passage], firsts[passages]
        starts = (self.end + offsets).searchsorted(start_chars + wanted, "right")
        return starts, np.maximum(starts, (self.start + offsets).searchsorted(end_chars + wanted))

    def surfaces(self, starts: Array, ends: Array) -> list[str]:
        """Return the text of each span of words from `starts` to `ends`. None may be empty."""
        columns = self.passage[starts], self.start[starts], self.end[ends - 1]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [self.texts[passage][start:end] for passage, start, end in rows]

    @cached_property
    def limits(self) -> Array:
        """For each word, the number of the first word past its passage."""
        return self.edges[self.passage + 1]

    @cached_property
    def matches(self) -> AliasMatches:
        """The spans that spell a named entity's alias, with counts less the passages' own links."""
        matches = self.kb.without_concepts(self.kb.aliases.matches(self.words, limits=self.limits))
        passages, links = self.passage[matches.starts], self.page_links
        counts = links.of_aliases(passages, matches.keys)
        is_absent = (counts > 0) & (links.of_aliases(passages, matches.keys, ~links.is_absent) == 0)
        return matches._replace(
            links=np.maximum(matches.links - counts, 0), is_name=matches.is_name * ~is_absent
        )

    @cached_property
    def match_probabilities(self) -> Array:
        """How likely each match is a mention. A title that nobody linked counts as half a link."""
        links = self.matches.links + 0.5 * (self.matches.is_name > 0)
        return self.kb.link_probability(links, self._unlinked())

    def _unlinked(self) -> Array:
        """Converting counts the unlinked uses only of much linked entities' aliases. For another
        that is a common word, as "Wednesday" is, the language's frequencies stand in."""
        matches, kb = self.matches, self.kb
        due = np.flatnonzero((matches.unlinked == 0) & (matches.ends - matches.starts == 1))
        if not (kb.n_named and len(due)) or kb.aliases.n_links < _LARGE_WIKI:
            return matches.unlinked
        frequency = Frequencies(self.lang, {}).log_probability
        uses = kb.expected_uses([frequency(self.words[at]) for at in matches.starts[due].tolist()])
        unlinked = matches.unlinked.astype(float)
        unlinked[due] = uses * (uses >= _MANY_USES)
        return unlinked

    def word_surfaces(self) -> list[str]:
        """Return for each word the longest alias that it is a part of, or else the word itself."""
        surfaces, chosen = list(self.words), self.matches.longest(self.match_probabilities > 0)
        starts, ends = self.matches.starts[chosen], self.matches.ends[chosen]
        for start, end, text in zip(starts, ends, self.surfaces(starts, ends), strict=True):
            surfaces[start:end] = [text] * (end - start)
        return surfaces


def block_of(offset: Any) -> Any:
    """Return the block of a character offset, or of an array of them. A block shares a context."""
    return offset // _BLOCK


def surroundings(text: str, block: int) -> str:
    """Return a block's context: the text's opening, and the block with a margin on each side."""
    start, end = block * _BLOCK - _MARGIN, (block + 1) * _BLOCK + _MARGIN
    return text[:end] if start <= _OPENING else f"{text[:_OPENING]}\n{text[start:end]}"
