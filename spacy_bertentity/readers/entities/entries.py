"""A source's entries, which are held in columns, and made as they are asked for."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spacy_bertentity.arrays import prefix_sums
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.kb.entities import Entity
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.readers.entities import synonyms
from spacy_bertentity.readers.entities.cells import BLANKS, is_absent, split_aliases
from spacy_bertentity.readers.entities.records import (
    MAX_NAME_LENGTH,
    Fields,
    among,
    cleaned,
    without_flawed,
)
from spacy_bertentity.readers.entities.source_file import Report
from spacy_bertentity.readers.messages import listed

_BATCH_ROWS = 4096


class Entries(Sequence[Entry]):
    """An entry for each id in a source's `fields`, in the order of their first rows.

    Making it raises `InputError` for any fault in the source, so that none arises later. It equals
    a list of the same entries. `report` is told of obsolete terms and of rows read as synonyms.
    With `is_table`, a rare second name for an id is taken for a mistake.
    """

    def __init__(self, fields: Fields, report: Report, *, is_table: bool = True) -> None:
        fields = without_flawed(fields, report)
        self._table = cleaned(fields)
        groups = np.asarray(fields.columns["id"].dictionary_encode().indices)
        self._order = np.argsort(groups, kind="stable")
        self._edges = prefix_sums(np.bincount(groups))
        if len(self) < len(groups):
            self._check_synonyms(fields, groups, is_table)
            repeated = np.flatnonzero(np.diff(self._edges) > 1)
            ids = f'{len(repeated):,} ids, such as "{self[repeated[0]].entity.id}"'
            report(f"{fields.name}: {ids}, have several {fields.unit}s, read as synonyms.")

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __getitem__(self, index: Any) -> Any:
        if isinstance(at := range(len(self))[index], range):
            return [*map(self.__getitem__, at)]
        return synonyms.joined([*self._rows(self._order[self._edges[at] : self._edges[at + 1]])])

    def __iter__(self) -> Iterator[Entry]:
        rows = self._rows(self._order)
        return (synonyms.joined([*islice(rows, size)]) for size in np.diff(self._edges).tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and [*self] == [*other]

    def _rows(self, rows: Any) -> Iterator[Entry]:
        if len(rows):  # taking rows from chunks would join them each time
            self._table = self._table.combine_chunks()
        for start in range(0, len(rows), _BATCH_ROWS):
            yield from map(_entry, self._table.take(rows[start : start + _BATCH_ROWS]).to_pylist())

    def _check_synonyms(self, fields: Fields, groups: Any, is_table: bool) -> None:
        """Only the ids whose rows leave a doubt are looked at one by one."""
        table, ids, names = self._table, fields.columns["id"], fields.columns["name"]
        firsts = self._order[self._edges[:-1]][groups]
        if fields.if_repeated and (is_other := _differs(names, firsts)).any():
            row = is_other.argmax()
            first = f"{fields.unit} {fields.number(firsts[row])}"
            cause = f"the id {listed([ids[row].as_py()])} is a duplicate of {first}'s"
            fields.refuse(is_other, f"{cause}. {fields.if_repeated}.")
        may_reuse_ids = is_table and synonyms.are_too_few(len(self), len(groups) - len(self))
        is_doubtful = np.full(len(groups), may_reuse_ids)
        is_only_a_name = np.zeros(len(groups), bool)
        aliases = [table[key] for key in table.column_names if key.startswith("aliases:")]
        if len(aliases) == 1 and aliases[0].type == names.type:
            is_only_a_name = np.asarray(pc.equal(aliases[0], names)).copy()
        for key, column in zip(table.column_names, table.columns, strict=True):
            kind, _, heading = key.partition(":")
            if kind == "meta" and column.type == names.type and synonyms.marks_names(heading):
                is_only_a_name |= ~among(pc.utf8_trim_whitespace(column.fill_null("")), [""])
            elif kind not in ("id", "name", "aliases") and not synonyms.is_harmless(heading):
                is_doubtful |= _differs(column, firsts)
        is_doubtful = (is_doubtful & ~is_only_a_name) | among(ids, BLANKS)
        is_doubtful &= firsts != np.arange(len(groups))
        rows = np.flatnonzero(np.isin(groups, groups[is_doubtful]))
        seen: dict[str, synonyms.SynonymRows] = {}
        for row, entry in zip(rows.tolist(), self._rows(rows), strict=True):
            place = f"{fields.unit} {fields.number(row)}"
            try:
                if entry.entity.id in seen:
                    seen[entry.entity.id].add(entry, place)
                else:
                    seen[entry.entity.id] = synonyms.SynonymRows(entry, place)
            except ValueError as error:
                raise InputError(f"{fields.name}, {place}: {error}") from error
        if may_reuse_ids and seen:
            kept = [key for key in ("description", "url") if key in table.column_names]
            texts = table.select(kept).take(self._order[self._edges[:-1]]).to_pydict().values()
            synonyms.refuse_reused_ids(seen.values(), texts, fields.name)


def _differs(column: Any, firsts: Any) -> Any:
    """Which cells may be other than that of their id's first row."""
    if pa.types.is_list(column.type):
        return np.ones(len(column), bool)
    is_other = pc.not_equal(column, column.take(firsts))
    return np.asarray(pc.coalesce(is_other, column.is_valid()))


def _entry(row: dict[str, Any]) -> Entry:
    fields: dict[str, Any] = {}
    meta: dict[str, Any] = {}
    aliases = []
    for key, value in row.items():
        kind, colon, heading = key.partition(":")
        value = value.strip() if isinstance(value, str) else value
        if key in ("description", "type", "url"):
            fields[key] = "" if value in BLANKS or value == "NA" else value
        elif not colon:
            fields[key] = value
        elif kind == "aliases":
            aliases += [alias.strip() for alias in split_aliases(value) if alias]
        elif value is not None:
            meta[heading] = json.loads(value) if kind == "json" else value
    if isinstance(meta.get("meta"), dict):
        meta = meta.pop("meta") | meta
    meta = {
        heading: value for heading, value in meta.items() if not is_absent(value) and value != ""
    }
    kept = (x for x in aliases if x not in BLANKS and len(x) <= MAX_NAME_LENGTH and exact_form(x))
    return Entry(Entity(**fields, meta=meta), dict.fromkeys(kept, 0))
