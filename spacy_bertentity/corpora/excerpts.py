"""Part of a page as an example of its own."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from spacy.attrs import ENT_ID, ENT_IOB, ENT_KB_ID, ENT_TYPE, IDX, ORTH, SPACY
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_bertentity import gold
from spacy_bertentity.kb.keys import initials
from spacy_bertentity.search.passage import block_of, surroundings

_ENTITY_COLUMNS = [ENT_IOB, ENT_TYPE, ENT_KB_ID, ENT_ID]
_MarkedSpan = tuple[int, int, str, str]  # start, end, label, kb_id
# One fragment in so many gets no context from its page, as a user's short text has none.
_WITHOUT_CONTEXT = 3


@dataclass(frozen=True)
class Excerpt:
    """An example as plain values, which are cheap to cut and to send to another process."""

    words: list[str]
    spaces: list[bool]
    columns: Any  # `_ENTITY_COLUMNS`
    strings: list[str]  # whose hashes those have
    groups: dict[str, list[_MarkedSpan]]
    user_data: dict[str, Any]

    def __len__(self) -> int:
        return len(self.words)

    def example(self, vocab: Vocab) -> Example:
        """Build the example in `vocab`. Its predicted doc has the tokens but no annotation."""
        reference, predicted = (Doc(vocab, words=self.words, spaces=self.spaces) for _ in range(2))
        for string in self.strings:
            vocab.strings.add(string)
        reference.from_array(_ENTITY_COLUMNS, self.columns)
        for key, marks in self.groups.items():
            reference.spans[key] = [Span(reference, a, b, x, kb_id=id_) for a, b, x, id_ in marks]
        reference.user_data.update(self.user_data)
        return Example(predicted, reference)


class Page:
    """A corpus page's `doc`, from which excerpts are cut, with its annotations read only once.

    `is_counted` says that the page's links are among the KB's counts, as a training page's are.
    """

    def __init__(self, doc: Doc, *, is_counted: bool) -> None:
        self.doc, self._is_counted = doc, is_counted
        self.links = [*map(_mark, doc.ents)]

    def excerpt(self, start: int, end: int, vocab: Vocab) -> Example:
        """Make an example in `vocab` of tokens `start:end`. A cut link is unannotated."""
        return self.cut(start, end).example(vocab)

    def cut(self, start: int, end: int) -> Excerpt:
        """Take tokens `start:end` as plain values. A link that an edge cuts is unannotated."""
        columns = self._columns[start:end, : len(_ENTITY_COLUMNS)].copy()
        for first, after, _, _ in self.links:
            if first < start < after or first < end < after:
                columns[max(first - start, 0) : after - start] = 0
        strings = [self.doc.vocab.strings[key] for key in set(columns[:, 1:].ravel().tolist())]
        groups = {
            key: [(a - start, b - start, x, y) for a, b, x, y in marks if start <= a and b <= end]
            for key, marks in self._groups.items()
        }
        words, spaces = self._words[start:end], self._spaces[start:end]
        return Excerpt(words, spaces, columns, strings, groups, self._user_data(start, end))

    def _user_data(self, start: int, end: int) -> dict[str, Any]:
        names, by_word = self._names
        keys = by_word.keys() & map(_word_key, self._words[start:end])
        places = sorted({place for key in keys for place in by_word[key]})
        data: dict[str, Any] = {gold.PAGE_NAMES: [names[place] for place in places]}
        if self._is_counted:
            data[gold.COUNTED_PAGE] = self.doc.user_data.get(gold.PAGE_ID, "")
            if (start + end) % _WITHOUT_CONTEXT:
                middle = self._offsets[(start + end) // 2]
                data[gold.PAGE_TEXT] = surroundings(self._text, block_of(middle))
        return data

    @cached_property
    def _columns(self) -> Any:
        attributes = [*_ENTITY_COLUMNS, ORTH, SPACY, IDX]
        return self.doc.to_array(attributes).reshape(-1, len(attributes))

    @cached_property
    def _words(self) -> list[str]:
        keys, places = np.unique(self._columns[:, -3], return_inverse=True)
        distinct = [self.doc.vocab.strings[int(key)] for key in keys.tolist()]
        return [*map(distinct.__getitem__, places.tolist())]

    @cached_property
    def _spaces(self) -> list[bool]:
        return self._columns[:, -2].astype(bool).tolist()

    @cached_property
    def _offsets(self) -> list[int]:
        return self._columns[:, -1].tolist()

    @cached_property
    def _text(self) -> str:
        return self._joined(0, len(self.doc))

    @cached_property
    def _groups(self) -> dict[str, list[_MarkedSpan]]:
        return {key: [*map(_mark, group)] for key, group in gold.gold_groups(self.doc).items()}

    @cached_property
    def _names(self) -> tuple[list[gold.PageName], dict[str, list[int]]]:
        """The page's names, and their places by the words with which a fragment may refer to them.
        Only such names are passed on to it."""
        implied = {(self._span_text(m), m[3]): m for m in self._groups.get(gold.IMPLIED, ())}
        names: list[gold.PageName] = []
        by_word = defaultdict(list)
        for marks, is_counted in (self.links, self._is_counted), (implied.values(), False):
            for mark in marks:
                text, words = self._span_text(mark), self._words[mark[0] : mark[1]]
                distinctive = [word for word in words if word != word.lower() or len(word) > 3]
                for key in {*map(_word_key, [initials(text), *(distinctive or words)])} - {""}:
                    by_word[key].append(len(names))
                names.append(gold.PageName(text, mark[3], is_counted))
        return names, by_word

    def _span_text(self, mark: _MarkedSpan) -> str:
        return self._joined(mark[0], mark[1] - 1) + self._words[mark[1] - 1]

    def _joined(self, start: int, end: int) -> str:
        tokens = zip(self._words[start:end], self._spaces[start:end], strict=True)
        return "".join([word + " " if has_space else word for word, has_space in tokens])


def _word_key(word: str) -> str:
    return word.lower().replace(".", "")


def _mark(span: Span) -> _MarkedSpan:
    return span.start, span.end, span.label_, span.kb_id_
