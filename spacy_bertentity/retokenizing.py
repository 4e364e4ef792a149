"""Splitting the tokens that a name is only a part of, as in "@Tesla" and "Tesla(TSLA)".

`Doc.retokenize` goes over the whole doc for each split, and leaves the tensor and any stored spans
out of step. So the doc is filled anew, once, with all that refers to its tokens.

A token's first word takes its tag and its place in the parse, and the other parts depend on it.
Each part's lemma is its text. All parts share the token's row of the tensor, its word pieces and
its extensions' values. Stored spans keep their words, and a stored token becomes its first word. A
span or token that is held outside the doc must be fetched again.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import is_dataclass, replace
from functools import partial
from itertools import pairwise
from operator import is_
from types import MemberDescriptorType, ModuleType, NoneType
from typing import Any

import numpy as np
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Span, SpanGroup, Token
from thinc.api import get_array_module, to_numpy
from thinc.types import Ragged

from spacy_bertentity.doc_annotations import blocked_tokens
from spacy_bertentity.gold import packed_spans, span_at
from spacy_bertentity.mentions import Mention

_OF_MAIN_PART = ("TAG", "POS", "MORPH", "DEP")
_OF_ALL_PARTS = ("ENT_TYPE", "ENT_KB_ID", "ENT_ID")
_ATTRIBUTES = (*_OF_MAIN_PART, *_OF_ALL_PARTS, "HEAD", "LEMMA", "NORM", "ENT_IOB", "SENT_START")
_INSIDE, _BEGINS = 1, 3  # spaCy's numbers for the IOB tags
_PLAIN = (str, bytes, int, float, NoneType)  # which cannot hold a span or a token
# What `Doc.__init__` resets, apart from the tokens and the span groups
_DOC_STATE = (
    "tensor",
    "cats",
    "sentiment",
    "user_data",
    "user_hooks",
    "user_span_hooks",
    "user_token_hooks",
    "noun_chunks_iterator",
    "has_unknown_spaces",
    "_vector",
)


def split_tokens_at_mentions(doc: Doc, mentions: Sequence[Mention]) -> list[Mention]:
    """Split the doc's tokens in place at the mentions' `characters`.

    Return the mentions with their new token indices, less any that would split a blocked token.
    """
    if not any(mention.characters for mention in mentions):
        return list(mentions)
    transformed = getattr(doc._, "trf_data", None)
    # Only spacy-transformers' output can be aligned anew. With another, spans take whole tokens.
    if transformed is not None and not isinstance(getattr(transformed, "align", None), Ragged):
        return list(mentions)
    blocked = blocked_tokens(doc)
    mentions = [m for m in mentions if not m.characters or blocked.isdisjoint(range(*m.edges))]
    offsets = [m.characters or _offsets(doc[m.start : m.end]) for m in mentions]
    parts = _SplitTokens(doc, [offset for pair in offsets for offset in pair])
    if len(parts.starts) > len(doc):
        _split(doc, parts)
        if transformed is not None:
            transformed.align = _repeated(transformed.align, parts.token)
    return [
        replace(mention, start=parts.at(start), end=parts.at(end), characters=None)
        for mention, (start, end) in zip(mentions, offsets, strict=True)
    ]


def _offsets(span: Span) -> tuple[int, int]:
    return span.start_char, span.end_char


def _repeated(pieces: Ragged, tokens: Any) -> Ragged:
    """The word pieces of each of the tokens. Indexing a `Ragged` fails at a token that has none."""
    xp = get_array_module(pieces.data)
    lengths = to_numpy(pieces.lengths)
    rows = np.split(to_numpy(pieces.dataXd), lengths.cumsum()[:-1])
    data = np.concatenate([rows[i] for i in tokens])
    return Ragged(xp.asarray(data), xp.asarray(lengths[tokens]))


class _SplitTokens:
    """The tokens that a doc has once it is cut at some offsets. An uncut token is one part."""

    def __init__(self, doc: Doc, cuts: Sequence[int]) -> None:
        starts, lengths, spaces = doc.to_array(["IDX", "LENGTH", "SPACY"]).astype(np.int64).T
        ends, offsets = starts + lengths, np.array(cuts, np.int64)
        is_inside = offsets < ends[starts.searchsorted(offsets, "right") - 1]
        new_starts = np.union1d(starts, offsets[is_inside])
        self.starts: list[int] = new_starts.tolist()
        self.token = starts.searchsorted(new_starts, "right") - 1  # of each part
        self.first = new_starts.searchsorted(starts)  # of each token's parts
        self.main = self.first.copy()  # the first word among them, which takes the token's role
        self.words: list[Any] = doc.to_array("ORTH")[self.token].tolist()
        counts = np.bincount(self.token)
        self.is_cut = counts[self.token] > 1
        self.spaces = np.zeros(len(new_starts), bool)
        self.spaces[self.first + counts - 1] = spaces
        for i in np.flatnonzero(counts > 1).tolist():
            first, text = self.first[i], doc[i].text
            edges = (new_starts[first : first + counts[i]] - starts[i]).tolist()
            words = [text[start:end] for start, end in pairwise([*edges, len(text)])]
            self.words[first : first + len(words)] = words
            self.main[i] += next((n for n, word in enumerate(words) if word[0].isalnum()), 0)

    def at(self, offset: int) -> int:
        """The first part that starts at the offset or later."""
        return bisect_left(self.starts, offset)


def _split(doc: Doc, parts: _SplitTokens) -> None:
    columns, n_tokens = _annotations(doc, parts), len(doc)
    _set_words(doc, parts.words, parts.spaces.tolist())
    sentence_starts = columns.pop("SENT_START")
    if filled := {name: column for name, column in columns.items() if column.any()}:
        filled["HEAD"] = columns["HEAD"]  # with `DEP`, even zeros make spaCy work out the tree
        doc.from_array([*filled], np.stack([*filled.values()], axis=1))  # type: ignore[arg-type]
    doc.from_array(["SENT_START"], sentence_starts)  # after the tree, which resets them
    if len(doc.tensor) == n_tokens:
        doc.tensor = doc.tensor[parts.token]
    _References(doc, parts).move(*doc.spans.values(), doc.user_data)
    _copy_token_extensions(doc, parts)


def _annotations(doc: Doc, parts: _SplitTokens) -> dict[str, Any]:
    """Return each token attribute's values for the parts, as `Doc.from_array` takes them."""
    columns = dict(zip(_ATTRIBUTES, doc.to_array([*_ATTRIBUTES])[parts.token].T, strict=True))
    places, main = np.arange(len(parts.token)), parts.main[parts.token]
    is_minor, is_later = places != main, places != parts.first[parts.token]
    heads = parts.main[parts.token + columns["HEAD"].astype(np.int64)]
    heads[is_minor] = np.where(columns["DEP"], main, places)[is_minor]
    columns["HEAD"] = (heads - places).astype(np.uint64)
    strings = doc.vocab.strings
    minor = {"POS": POS_IDS["X"], "DEP": strings.add("dep")}
    for name in _OF_MAIN_PART:
        columns[name][is_minor & (columns[name] != 0)] = minor.get(name, 0)
    columns["NORM"][parts.is_cut] = 0  # which stands for the word's usual norm
    for place in np.flatnonzero(parts.is_cut & (columns["LEMMA"] != 0)):
        columns["LEMMA"][place] = strings.add(parts.words[place])
    is_entity = (columns["ENT_IOB"] == _BEGINS) & (columns["ENT_TYPE"] != 0)
    columns["ENT_IOB"][is_later & is_entity] = _INSIDE
    columns["SENT_START"].view(np.int64)[is_later] = -1 if doc.has_annotation("SENT_START") else 0
    return columns


def _set_words(doc: Doc, words: list[Any], spaces: list[bool]) -> None:
    state = {name: getattr(doc, name) for name in _DOC_STATE}
    groups, memory = doc.spans, doc.mem
    Doc.__init__(doc, doc.vocab, words, spaces)
    doc.mem.own_pyref(memory)  # a `Token` that someone still holds points into it
    doc.spans.update(groups)
    for name, value in state.items():
        setattr(doc, name, value)


def _copy_token_extensions(doc: Doc, parts: _SplitTokens) -> None:
    """Give all parts their token's extension values, which spaCy keys by the first's offset."""
    later: dict[int, list[int]] = {}
    for place in np.flatnonzero(parts.is_cut).tolist():
        if place != (first := parts.first[parts.token[place]]):
            later.setdefault(parts.starts[first], []).append(parts.starts[place])
    for key, value in [*doc.user_data.items()]:
        match key:
            case ("._.", name, int(start), None):
                doc.user_data.update(
                    {("._.", name, at, None): value for at in later.get(start, ())}
                )


class _References:
    """Moves the spans and tokens that a doc stores, at any depth, to its new tokens."""

    def __init__(self, doc: Doc, parts: _SplitTokens) -> None:
        self.doc, self.parts = doc, parts
        self.seen: dict[int, Any] = {}  # by `id`, as values may be shared or circular
        self.due: list[Any] = []  # a chain of objects may be too long for recursion
        self.rehashed: list[tuple[Any, Any]] = []  # sets and dicts, with their new contents

    def move(self, *values: Any) -> None:
        self._moved(values)
        while self.due:
            self._move_in_place(self.due.pop())
        for container, contents in self.rehashed:  # last, as a key's hash may have changed
            container.clear()
            if isinstance(container, set):
                container.update(contents)
            else:
                for key, item in contents:
                    container[key] = item

    def _moved(self, value: Any) -> Any:
        """The value itself, to be changed in place, unless it is a token or is immutable."""
        if isinstance(value, Token):
            return self.doc[int(self.parts.main[value.i])] if value.doc is self.doc else value
        if isinstance(value, tuple | frozenset):
            items = [*map(self._moved, value)]
            if all(map(is_, items, value)):
                return value
            return getattr(value, "_make", type(value))(items)
        if not isinstance(value, _PLAIN) and id(value) not in self.seen:
            self.seen[id(value)] = value
            if isinstance(value, Span) and value.doc is self.doc:
                value.start, value.end = map(self.parts.at, _offsets(value))
            self.due.append(value)
        return value

    def _move_in_place(self, value: Any) -> None:
        if isinstance(value, SpanGroup) and value.doc is self.doc:
            for place, packed in enumerate(packed_spans(value)):
                if (span := span_at(self.doc, *packed)) is not None:
                    value[place] = span  # type: ignore[index]
            self._moved(value.attrs)
        elif isinstance(value, list | deque):
            self._replace(enumerate(value), value.__setitem__)
        elif isinstance(value, dict) and all(map(_is_plain, value)):
            self._replace(value.items(), value.__setitem__)
        elif isinstance(value, dict):
            self.rehashed.append((value, [*map(self._moved, value.items())]))
        elif isinstance(value, set) and not all(map(_is_plain, value)):
            self.rehashed.append((value, [*map(self._moved, value)]))
        self._replace(_attributes(value), partial(object.__setattr__, value))

    def _replace(self, items: Iterable[tuple[Any, Any]], put: Callable[[Any, Any], None]) -> None:
        for place, item in [*items]:
            if (moved := self._moved(item)) is not item:
                put(place, moved)


def _is_plain(key: Any) -> bool:
    return all(map(_is_plain, key)) if isinstance(key, tuple) else isinstance(key, _PLAIN)


def _attributes(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield an object's stored attributes, but none of a module, class, function or model."""
    if isinstance(value, type | ModuleType) or (callable(value) and not is_dataclass(value)):
        return
    yield from getattr(value, "__dict__", {}).items()
    for members in (vars(kind) for kind in type(value).__mro__):
        for name, member in members.items() if "__slots__" in members else ():
            if isinstance(member, MemberDescriptorType) and hasattr(value, name):
                yield name, getattr(value, name)
