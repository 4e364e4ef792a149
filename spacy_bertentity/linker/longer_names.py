"""Short forms of a document's longer names: "Walters" for "Barbara Walters", and acronyms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from spacy_bertentity.arrays import Table
from spacy_bertentity.kb.keys import initials, loose_form, trimmed

_GENERATIONS = ("jr", "sr")
_MAX_WORDS = 6
_MAX_NAMES_PER_FORM = 8
_CACHED_NAMES = 2**16

Name = tuple[int, str, int]  # its passage, its text, and its entity or else `NO_ROW`
_Form = tuple[str, ...] | str  # words, or an acronym


def longer_names(passages: Sequence[int], texts: Sequence[str], names: Iterable[Name]) -> Table:
    """Pair each text with the `names` in its passage of which it is a short form.

    A row has the `text`, by number, the name's `entity`, and whether the text `is_end`, `is_start`
    or `is_acronym` of that name.
    """
    wanted: defaultdict[int, defaultdict[_Form, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, (passage, text) in enumerate(zip(passages, texts, strict=True)):
        wanted[passage][_words(text)].append(number)
        if text.isupper():  # in capitals, so that "Us" is not "US"
            wanted[passage][text.replace(".", "")].append(number)
    rows = [
        (number, entity, is_end, is_start, isinstance(form, str))
        for passage, name, entity in dict.fromkeys(names)
        for form, is_end, is_start in _short_forms(name)
        for number in wanted[passage].get(form, ())
    ]
    table = np.array(rows, np.int64).reshape(-1, 5)
    table = table[np.lexsort((-table[:, 4], table[:, 0]))]
    ranks = np.arange(len(table)) - table[:, 0].searchsorted(table[:, 0])
    columns = table[ranks < _MAX_NAMES_PER_FORM].T
    is_end, is_start, is_acronym = columns[2:] > 0
    return Table(
        text=columns[0], entity=columns[1], is_end=is_end, is_start=is_start, is_acronym=is_acronym
    )


def has_short_forms(name: str) -> bool:
    """Return whether a name can be shortened, to some of its words or to its initials."""
    return bool(_short_forms(name))


@lru_cache(_CACHED_NAMES)
def _short_forms(name: str) -> list[tuple[_Form, bool, bool]]:
    """Each short form of a name, with whether it ends the name and whether it starts it."""
    words, acronym = _words(name), initials(name)
    forms: list[tuple[_Form, bool, bool]] = [
        (words[start : start + length], start + length == len(words), start == 0)
        for length in range(1, len(words) if len(words) <= _MAX_WORDS else 0)
        for start in range(len(words) - length + 1)
    ]
    return [*forms, (acronym, False, False)] if acronym else forms


@lru_cache(_CACHED_NAMES)
def _words(text: str) -> tuple[str, ...]:
    words = tuple(map(loose_form, trimmed(text).split()))
    return words[:-1] if words[1:] and words[-1] in _GENERATIONS else words
