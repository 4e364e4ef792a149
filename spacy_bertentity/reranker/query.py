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
    """A doc, with what all of its mentions share."""

    def __init__(self, doc: Doc, allowed: Restriction = UNRESTRICTED) -> None:
        self.doc, self.allowed = doc, allowed
        self.world: str | None = doc.user_data.get(gold.WORLD)
        self.lists: Mapping[str, Sequence[str]] = doc.user_data.get(gold.CANDIDATES, {})
        if not isinstance(self.lists, Mapping) or not all(map(_is_list, self.lists.items())):
            raise InputError('user_data["candidates"] must be like {"START:END": [id, ...]}.')
        self.pieces: DocPieces | None = None
        self._remembered: dict[str, Any] = {}

    def remembered(self, work_out: Callable[["Source"], Result]) -> Result:
        """Once for all mentions, so that a long doc's time does not grow with its square."""
        if work_out.__qualname__ not in self._remembered:
            self._remembered[work_out.__qualname__] = work_out(self)
        return self._remembered[work_out.__qualname__]

    def split(self, splitter: PieceSplitter) -> DocPieces:
        """The doc in the reader's word pieces, which are kept as `pieces`."""
        self.pieces = self.pieces or splitter.split(spaced_words(self.doc))
        return self.pieces

    def narrows(self, mention: Mention) -> bool:
        """Whether the doc limits the mention's choice, which the linker knew nothing of."""
        key = gold.span_key(self.doc[mention.start : mention.end])
        return self.world is not None or key in self.lists

    @cached_property
    def words(self) -> Keys:
        return keys_of(words_of(self.doc.text))

    @cached_property
    def own_links(self) -> dict[str, Counter[str]]:
        """A training page's share of the KB's counts: the ids that each loose alias links to."""
        links: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text, kb_id, counted in self.doc.user_data.get(gold.PAGE_NAMES, ()):
            links[loose_form(text)][kb_id] += counted
        return dict(links)


@dataclass(frozen=True)
class Query:
    source: Source
    span: Span
    proposed: Candidates  # by the linker, given that this is a mention
    mention: Mention | None = None  # as it came, unless it is gold to learn from

    @classmethod
    def of(cls, source: Source, mention: Mention) -> "Query":
        proposed = scaled(mention.candidates, 1 / mention.confidence)
        return cls(source, source.doc[mention.start : mention.end], proposed, mention)

    @property
    def listed(self) -> Sequence[str] | None:
        """The only ids to choose from, if the doc names any."""
        return self.source.lists.get(gold.span_key(self.span))

    def context(self) -> Keys:
        doc, start, end = self.source.doc, self.span.start, self.span.end
        sides = doc[max(start - _CONTEXT_TOKENS, 0) : start], doc[end : end + _CONTEXT_TOKENS]
        return np.concatenate([keys_of(words_of(side.text)) for side in sides])


def _is_list(item: tuple[Any, Any]) -> bool:
    key, ids = item
    return isinstance(key, str) and ":" in key and isinstance(ids, list | tuple)
