"""One entity from the rows that share its id, as MedCAT and UMLS have a row for each name.

Rows that disagree in a field or another column are two entities with one id, which is an error.
Empty cells agree with anything. Rows may differ in their language and source, and in anything if a
heading or the user's mapping shows a table of names.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.kb.keys import loose_form
from spacy_bertentity.readers.entities.cells import BLANKS
from spacy_bertentity.readers.entities.headings import Heading
from spacy_bertentity.readers.messages import listed

_FIX = 'If the rows are synonyms, map their heading to both "name" and "aliases"'
_TEXTS = ("description", "type", "url")
_PREFERENCE_HEADINGS = {"namestatus", "ispref", "ispreferred", "preferred"}
_PREFERRED = {"p", "y", "yes", "true", "1"}
# Only a table of names has these columns, so its rows may differ in anything.
_NAME_HEADINGS = _PREFERENCE_HEADINGS | {"ontologies", "sab", "tty", "aui"}
_NAME_HEADINGS |= {"nametype", "synonymtype", "termtype"}
_HARMLESS_HEADINGS = {"lang", "language", "source", "vocabulary"}
# With fewer further names than this for each id, a table is not one of synonyms.
_LEAST_SYNONYMS = 0.25


class SynonymRows:
    """Checks that the rows of one id are about one entity, from the `first`, found at `place`."""

    def __init__(self, first: Entry, place: str) -> None:
        self._first, self._place = first, place
        self._stated = dict(_facts(first))
        self._names = {loose_form(name) for name in first.names}
        # Of each new name: the description and URL that it repeats, and what a refusal would say.
        self._further: list[tuple[set[str], str]] = []

    def add(self, row: Entry, place: str) -> None:
        """Take in a further row at `place`. Raises `ValueError` if it seems another entity's."""
        duplicate = f"the id {listed([row.entity.id])} is a duplicate of {self._place}'s"
        if row.entity.id in BLANKS:
            raise ValueError(f"{duplicate}, and seems to stand for no id.")
        if not _is_only_a_name(row) and (conflicts := self._conflicts(row)):
            raise ValueError(f"{duplicate}, with another {conflicts[0]}. {_FIX}.")
        if not _is_only_a_name(row) and not self._is_tied(row):
            names = listed([self._first.entity.name, row.entity.name], " and ")
            repeated = _telling_texts(row) & _telling_texts(self._first)
            self._further.append((repeated, f"{place}: {duplicate}, with the names {names}"))
        self._names.update(map(loose_form, row.names))

    def doubts(self, n_uses: Counter[str]) -> list[str]:
        """Return a message for each name that nothing but its id ties to the entity.

        A repeated description or URL ties it only if `n_uses` shows that no other id has that text.
        """
        return [doubt for texts, doubt in self._further if all(n_uses[text] > 1 for text in texts)]

    def _is_tied(self, row: Entry) -> bool:
        """Whether a row repeats one of the entity's names, or is a translation."""
        first, entity = self._first.entity, row.entity
        languages = (key for key in entity.meta if _plain(key) in ("lang", "language"))
        is_translated = any(entity.meta[key] != first.meta.get(key) for key in languages)
        return is_translated or not self._names.isdisjoint(map(loose_form, row.names))

    def _conflicts(self, row: Entry) -> list[str]:
        """Under one name, a row for each alias may have its own count and further columns."""
        first = self._first
        is_alias = row.entity.name == first.entity.name and row.aliases != first.aliases
        keys = [key for key, value in _facts(row) if self._stated.setdefault(key, value) != value]
        return [key for key in keys if key in _TEXTS or not is_alias]


def joined(rows: Sequence[Entry]) -> Entry:
    """Merge an id's rows into one entry, named by the first preferred row, or else the first.

    The first description, type and URL stand, and the highest count.
    """
    if len(rows) == 1:
        return rows[0]
    rows = sorted(rows, key=lambda row: not _is_preferred(row))
    entities = [row.entity for row in rows]
    texts: dict[str, Any] = {
        field: next(filter(None, (getattr(entity, field) for entity in entities)), "")
        for field in _TEXTS
    }
    count = max(entity.count for entity in entities)
    entity = replace(entities[0], **texts, count=count, meta=_joined_meta(rows))
    return Entry(entity, {name: 0 for row in rows for name in row.names if name != entity.name})


def are_too_few(n_ids: int, n_further_rows: int) -> bool:
    """Whether `n_further_rows` that repeat an id are too few among `n_ids` to be synonyms."""
    return n_ids > 1 and n_further_rows < max(2, _LEAST_SYNONYMS * n_ids)


def marks_names(heading: str) -> bool:
    """Whether only tables of names have this heading, as with UMLS's "TTY"."""
    return _plain(heading) in _NAME_HEADINGS


def is_harmless(heading: str) -> bool:
    """Whether the rows of any entity may differ under this heading, as in their language."""
    return _plain(heading) in _HARMLESS_HEADINGS


def refuse_reused_ids(
    repeated: Collection[SynonymRows], texts: Iterable[list[str]], name: object
) -> None:
    """Raise `InputError` if a `repeated` id has names that nothing else ties together.

    `texts` has the descriptions and URLs of all ids, and `name` is the source's, for the message.
    """
    n_uses = Counter(text.strip() for column in texts for text in column)
    if doubts := [doubt for synonyms in repeated for doubt in synonyms.doubts(n_uses)]:
        more = f" {len(doubts) - 1:,} more row(s) are like it." if doubts[1:] else ""
        raise InputError(f"{name}, {doubts[0]}, while most ids have one row.{more} {_FIX}.")


def _telling_texts(row: Entry) -> set[str]:
    return {row.entity.description, row.entity.url} - {""}


def _facts(row: Entry) -> Iterator[tuple[str, Any]]:
    """What the row says of its entity, as opposed to its name."""
    for key, value in row.entity.meta.items():
        is_blank = isinstance(value, str) and (value in BLANKS or value == "NA")
        if not is_blank and not is_harmless(key):
            yield f'"{key}"', value
    for field in (*_TEXTS, "count"):
        if value := getattr(row.entity, field):
            yield field, value


def _is_only_a_name(row: Entry) -> bool:
    """By its table's headings, or as a user has mapped one column to the name and the aliases."""
    is_marked = any(map(marks_names, row.entity.meta))
    return is_marked or [*row.aliases] == [row.entity.name]


def _is_preferred(row: Entry) -> bool:
    marks = (value for key, value in row.entity.meta.items() if _plain(key) in _PREFERENCE_HEADINGS)
    return any(str(mark).lower() in _PREFERRED for mark in marks)


def _joined_meta(rows: Sequence[Entry]) -> dict[str, Any]:
    """A column in which the rows differ gives the list of its values."""
    values: dict[str, dict[str, Any]] = {}
    for row in rows:
        for heading, value in row.entity.meta.items():
            values.setdefault(heading, {})[repr(value)] = value
    lists = {heading: [*seen.values()] for heading, seen in values.items()}
    return {heading: cells if len(cells) > 1 else cells[0] for heading, cells in lists.items()}


@lru_cache(maxsize=1024)
def _plain(heading: str) -> str:
    return Heading.of(heading).plain
