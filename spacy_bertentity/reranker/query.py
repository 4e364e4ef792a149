"""A mention to link, and what its document says around it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span

from spacy_bertentity import gold
from spacy_bertentity.encoding.encoder import spaced_words
from spacy_bertentity.encoding.pieces import PieceSplitter
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.keys import Keys, keys_of, loose_form
from spacy_bertentity.kb.restriction import UNRESTRICTED, Restriction
from spacy_bertentity.mentions import Candidates, Mention, scaled
from spacy_bertentity.search.terms import words_of

Result = TypeVar("Result")
DocPieces = tuple[NDArray[np.int64], NDArray[np.int64]]  # ids, and the token of each

_CONTEXT_TOKENS = 32


class Source:
    """A `doc` and the entities `allowed` in it, with a cache of what its mentions share."""

    def __init__(self, doc: Doc, allowed: Restriction = UNRESTRICTED) -> None:
        self.doc, self.allowed = doc, allowed
        self.world: str | None = doc.user_data.get(gold.WORLD)
        self.lists: Mapping[str, Sequence[str]] = doc.user_data.get(gold.CANDIDATES, {})
        if not isinstance(self.lists, Mapping) or not all(map(_is_list, self.lists.items())):
            raise InputError('user_data["candidates"] must be like {"START:END": [id, ...]}.')
        self.pieces: DocPieces | None = None
        self._remembered: dict[str, Any] = {}

    def remembered(self, compute: Callable[["Source"], Result]) -> Result:
        """Return `compute(self)`, cached so that a doc's time stays linear in its length."""
        if compute.__qualname__ not in self._remembered:
            self._remembered[compute.__qualname__] = compute(self)
        return self._remembered[compute.__qualname__]

    def split(self, splitter: PieceSplitter) -> DocPieces:
        """Return the doc's word pieces by `splitter`, and each one's token. They are cached."""
        self.pieces = self.pieces or splitter.split(spaced_words(self.doc))
        return self.pieces

    def narrows(self, mention: Mention) -> bool:
        """Return whether the doc limits the mention's candidates, by a world or by a list."""
        key = gold.span_key(self.doc[mention.start : mention.end])
        return self.world is not None or key in self.lists

    @cached_property
    def words(self) -> Keys:
        """The keys of the doc's words, in order, as the search normalises them."""
        return keys_of(words_of(self.doc.text))

    @cached_property
    def page_links(self) -> dict[str, Counter[str]]:
        """A training page's share of the KB's counts: the ids that each loose alias links to."""
        links: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text, kb_id, counted in self.doc.user_data.get(gold.PAGE_NAMES, ()):
            links[loose_form(text)][kb_id] += counted
        return dict(links)


@dataclass(frozen=True)
class Query:
    """A span to link, with its doc and any candidates that an earlier pipe proposed."""

    source: Source
    span: Span
    proposed: Candidates  # by the linker, given that this is a mention
    mention: Mention | None = None  # as it came, unless it is gold to learn from

    @classmethod
    def of(cls, source: Source, mention: Mention) -> "Query":
        """Make the query for a `mention` in `source`, with its confidence divided out of scores."""
        proposed = scaled(mention.candidates, 1 / mention.confidence)
        return cls(source, source.doc[mention.start : mention.end], proposed, mention)

    @property
    def listed(self) -> Sequence[str] | None:
        """The only ids to choose from, if the doc names any."""
        return self.source.lists.get(gold.span_key(self.span))

    def context(self) -> Keys:
        """Return the keys of the words on both sides of the span, without those in it."""
        doc, start, end = self.source.doc, self.span.start, self.span.end
        sides = doc[max(start - _CONTEXT_TOKENS, 0) : start], doc[end : end + _CONTEXT_TOKENS]
        return np.concatenate([keys_of(words_of(side.text)) for side in sides])


def _is_list(item: tuple[Any, Any]) -> bool:
    key, ids = item
    return isinstance(key, str) and ":" in key and isinstance(ids, list | tuple)
