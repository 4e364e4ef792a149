"""A batch's mentions, and the features that the head gets besides their vectors."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import torch

from spacy_bertentity.arrays import Array, join, paired, prefix_sums, ranges
from spacy_bertentity.encoding.placement import upload
from spacy_bertentity.linker.context import Contexts
from spacy_bertentity.linker.features import (
    QUERY_FEATURES,
    MentionQueries,
    Pairs,
    pair_matrix,
    pair_weights,
    query_matrix,
)
from spacy_bertentity.linker.longer_names import Name
from spacy_bertentity.linker.lookup import Alias, AliasLookup
from spacy_bertentity.linker.networks import Bags, PriorFeatures
from spacy_bertentity.linker.settings import HeadSettings, TableLayout
from spacy_bertentity.search.passage import TokenPassages, block_of, surroundings

_HOST = torch.device("cpu")


class MentionBatch:
    """Non-empty spans of words, each of which the head scores against the entities.

    Args:
        passages: The docs' words.
        start: Each span's first word.
        end: The word after each span.
        settings: The head's settings, which choose the features.
        layout: Which entities the head scores.
        texts: What to look up for each span among the aliases, or `None` for its text.
    """

    def __init__(
        self,
        passages: TokenPassages,
        start: Array,
        end: Array,
        settings: HeadSettings,
        layout: TableLayout,
        texts: Sequence[str] | None = None,
    ) -> None:
        self.passages, self.start, self.end = passages, start, end
        self.settings, self.layout, self.passage = settings, layout, passages.passage[start]
        self.texts = passages.surfaces(start, end) if texts is None else texts
        # After `inputs`: a key for each of those spans with each candidate of its alias.
        self.listed = np.zeros(0, np.uint64)

    @classmethod
    def of_words(
        cls, passages: TokenPassages, settings: HeadSettings, layout: TableLayout
    ) -> "MentionBatch":
        """Make a batch with a span for each word of `passages`, for a head without a gate.

        `settings` are that head's, and `layout` says which entities it scores.
        """
        words = np.arange(len(passages))
        texts = passages.word_surfaces() if settings.priors else passages.words
        return cls(passages, words, words + 1, settings, layout, texts)

    def inputs(
        self, rows: Array, names: Iterable[Name] = (), device: torch.device = _HOST
    ) -> tuple[Bags, PriorFeatures]:
        """Return the words and the prior features of the spans numbered `rows`, on `device`.

        `names` are the passages' longer names, of which a span may be a short form.
        """
        lengths = self.end[rows] - self.start[rows]
        words = ranges(self.start[rows], lengths)[1], prefix_sums(lengths)[:-1]
        members, firsts, *columns = upload([*words, *self._features(rows, names)], device)
        features = PriorFeatures(*columns)
        if not self.layout.tail:
            features = features._replace(pair_is_rowless=None)
        return Bags(members, firsts), features

    def _features(self, rows: Array, names: Iterable[Name]) -> list[Array]:
        """Repeats of a text in one place are looked up once."""
        settings, numbers = self.settings, dict[tuple[int, str], int]()
        if not (settings.priors and len(rows)):
            widths = len(QUERY_FEATURES), len(pair_weights(settings.context))
            empty = [np.zeros((0, width), np.float32) for width in widths]
            return [*empty, *np.zeros((2, 0), np.int64), np.zeros(0, bool)]
        place = self._places[1][rows]
        keys = zip(place.tolist(), map(self.texts.__getitem__, rows.tolist()), strict=True)
        which = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        places, texts = np.array([key[0] for key in numbers]), [key[1] for key in numbers]
        queries = MentionQueries(
            AliasLookup(self.passages, self._places[0][0, places], texts), names
        )
        pairs = Pairs(queries, self.layout, with_parts=settings.context)
        values = pair_matrix(pairs)
        if settings.context:
            of_context = self._contexts.features(places, texts, pairs.query, pairs.entity)
            values = np.concatenate([values, of_context], 1)
        query, pair = join(which, pairs.query)
        is_candidate = (pairs.links + pairs.is_name)[[Alias.EXACT, Alias.LOOSE]].any(0)[pair]
        self.listed = paired(rows[query], pairs.entity[pair])[is_candidate]
        matrices = query_matrix(queries)[which], values[pair]
        return [*matrices, query, pairs.entity[pair], pairs.is_rowless[pair]]

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        """The passages and blocks of the places that share a context, and each span's place."""
        has_blocks = (
            np.array([not text for text in self.passages.page_texts]) & self.settings.context
        )
        blocks = block_of(self.passages.start[self.start]) * has_blocks[self.passage]
        width = blocks.max() + 1
        distinct, place = np.unique(self.passage * width + blocks, return_inverse=True)
        return np.array(np.divmod(distinct, width)), place

    @cached_property
    def _contexts(self) -> Contexts:
        passages, (numbers, blocks) = self.passages, self._places[0].tolist()
        texts = [
            passages.page_texts[number] or surroundings(passages.texts[number], block)
            for number, block in zip(numbers, blocks, strict=True)
        ]
        return Contexts(texts, passages.kb, passages.pages[numbers])
