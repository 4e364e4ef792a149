"""Checking and cleaning a source's values a column at a time, whichever kind of source it is."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.entities import NIL
from spacy_bertentity.readers.entities import cells
from spacy_bertentity.readers.entities.headings import REQUIRED
from spacy_bertentity.readers.flaws import MOST_FLAWED, parse_records

Column = Any  # an Arrow array of texts or of lists of texts, or a numpy array of any objects

MAX_NAME_LENGTH = 1000
TEXT, TEXTS = pa.large_string(), pa.list_(pa.large_string())

logger = logging.getLogger(__name__)

_CLASSES = ("PERSON", "PER", "ORG", "GPE", "LOC", "PRODUCT", "MISC")
_CELLS_SAMPLED = 1000


@dataclass(frozen=True)
class Fields:
    """A source's columns by entity field, such as "id", and its rows' numbers for messages."""

    columns: Mapping[str, Any]
    name: object
    unit: str
    number: Callable[[int], int]  # of a row's line or item. It may be slow, so only messages ask
    separator: str | None = None  # a spreadsheet's, which is empty in a workbook
    if_repeated: str = ""  # what to tell a user, where no id may have two names

    @classmethod
    def of(cls, records: Iterable[tuple[int, Any]], name: object, unit: str) -> "Fields":
        """Gather numbered records into columns. `name` and `unit` are for messages."""
        numbers: list[int] = []
        values: dict[str, list[Any]] = defaultdict(list, id=[], name=[])
        for row, (number, record) in enumerate(records):
            numbers.append(number)
            for key in record.keys() | values.keys():
                values[key] += [None] * (row - len(values[key])) + [record.get(key)]
        columns: dict[str, Any] = {key: objects(column) for key, column in values.items()}
        columns["meta"] = {"meta": columns["meta"]} if "meta" in columns else {}
        return cls(columns, name, unit, numbers.__getitem__)

    def only(self, is_kept: Any) -> "Fields":
        """Return the rows that the mask `is_kept` marks, which keep their numbers."""
        if len(rows := np.flatnonzero(is_kept)) == len(is_kept):
            return self
        columns = {key: column.take(rows) for key, column in self.columns.items() if key != "meta"}
        columns["meta"] = {key: column.take(rows) for key, column in self.columns["meta"].items()}
        return replace(self, columns=columns, number=lambda row: self.number(int(rows[row])))

    def place(self, row: int) -> str:
        """Name a row for a message, as in "kb.csv, line 7"."""
        return f"{self.name}, {self.unit} {self.number(int(row))}"

    def refuse(self, is_faulty: Any, cause: str) -> None:
        """Raise `InputError` with `cause` at the first row, if any, in the mask `is_faulty`."""
        if len(rows := np.flatnonzero(is_faulty)):
            raise InputError(f"{self.place(rows[0])}: {cause}")

    def warn(self, rows: Any, cause: str) -> None:
        """Log one warning with `cause` for all these row indices, if there are any."""
        if len(rows):
            more = f" {len(rows) - 1:,} more {self.unit}(s) are like it." if len(rows) > 1 else ""
            logger.warning("%s: %s%s", self.place(rows[0]), cause, more)

    def each(self, values: Iterable[Any], parse: Callable[[Any], Any]) -> list[Any]:
        """Return what `parse` makes of each of a column's `values`. None stays None.

        The odd cell for which `parse` raises `ValueError` becomes None too, with a warning.
        """
        parsed = [*values]
        filled = ((row, value) for row, value in enumerate(parsed) if value is not None)
        sound = dict(parse_records(filled, parse, self.place, outcome="That value is left out."))
        return [*map(sound.get, range(len(parsed)))]

    def text(self, key: str, *, trim: bool = True) -> pa.Array:
        """Return the column `key` as texts, empty for no value, and stripped if `trim` is set."""
        if (column := self.columns.get(key)) is None:
            return pa.repeat(pa.scalar("", TEXT), len(self.columns["id"]))
        if not _is_text(column):
            column = pa.array(
                self.each(np.asarray(column), lambda x: cells.cell_text(x, key)), TEXT
            )
        column = column.fill_null("") if column.null_count else column
        return pc.utf8_trim_whitespace(column) if trim else column


def objects(values: Iterable[Any]) -> Column:
    """Make a numpy column of any values, in which lists stay lists."""
    return np.fromiter(values, object)


def among(column: pa.Array, texts: Iterable[str]) -> Any:
    """Return a numpy mask of the cells of `column` that are one of `texts`."""
    if len(texts := [*texts]) == 1:  # which needs no hashing
        return np.asarray(pc.equal(column, texts[0]).fill_null(False)).copy()
    return np.asarray(pc.is_in(column, pa.array(texts, TEXT)))


def without_flawed(fields: Fields, report: Callable[[str], None]) -> Fields:
    """Return `fields` without obsolete terms and, with a warning, rows that can be no entity.

    Such a row lacks an id or a name, as a closing time stamp does, or its name is too long. If
    several rows, and over a tenth of all, have one flaw, `InputError` is raised. `report` is told
    the number of obsolete terms.
    """
    if "obsolete" in fields.columns:
        is_obsolete = np.array([str(x).lower() == "true" for x in fields.columns["obsolete"]], bool)
        report(f"{fields.name}: {is_obsolete.sum():,} obsolete terms are left out.")
        fields = fields.only(~is_obsolete)
    texts = {field: _joined(fields.text(field)) for field in REQUIRED}
    fields = replace(fields, columns={**fields.columns, **texts})
    fields.refuse(among(texts["id"], [NIL]), f'the id "{NIL}" is reserved for no entity.')
    if "label" in fields.columns:
        cause = 'the "name" is missing, as the label seems to be a class. Map a heading to "name".'
        fields.refuse(among(fields.text("label"), _CLASSES), cause)
    nulls = () if fields.separator is None else cells.NULLS
    flaws = {
        f'the "{field}" is missing.': _is_unseen(text) | among(text, nulls)
        for field, text in texts.items()
    }
    flaws[f"the name is longer than {MAX_NAME_LENGTH:,} characters."] = _is_long(texts["name"])
    is_flawed = np.zeros(len(texts["id"]), bool)
    for cause, has_flaw in flaws.items():
        if has_flaw.sum() > max(1, MOST_FLAWED * len(has_flaw)) or all(has_flaw | is_flawed):
            fields.refuse(has_flaw, cause)
        fields.warn(np.flatnonzero(has_flaw & ~is_flawed), f"{cause} It is left out.")
        is_flawed |= has_flaw
    return fields.only(~is_flawed)


def cleaned(fields: Fields) -> pa.Table:
    """Return a source's `fields` as a table, with their texts, counts and aliases parsed."""
    table = {field: fields.columns[field] for field in REQUIRED}
    if "types" in fields.columns:
        types = fields.each(np.asarray(fields.columns["types"]), cells.split_aliases)
        firsts = objects(next(iter(listed or ()), None) for listed in types)
        plain = fields.columns.get("type", firsts)
        firsts = np.where([listed is None for listed in types], plain, firsts)
        fields = replace(fields, columns={**fields.columns, "type": firsts})
    for field in ("description", "type", "url"):
        if field in fields.columns:
            table[field] = fields.text(field, trim=False)
    table["count"] = np.zeros(len(table["id"]))
    for key, column in sorted(fields.columns.items()):
        if key.startswith("count"):
            table["count"] = np.where(table["count"], table["count"], _counts(fields, key))
        elif key.startswith("aliases"):
            for aliases in _aliases(fields, column):
                _warn_of_long_aliases(fields, aliases)
                table[f"aliases:{len(table)}"] = aliases
    for heading, column in fields.columns["meta"].items():
        if isinstance(column, np.ndarray):
            dumped = fields.each(
                column, lambda x: json.dumps(x, default=cells.as_json, skipkeys=True)
            )
            table[f"json:{heading}"] = pa.array(dumped, TEXT)
        else:
            table[f"meta:{heading}"] = column
    return pa.table(table)


def _counts(fields: Fields, key: str) -> Any:
    """Parse a column of counts. Only "count" itself must hold nothing but numbers."""
    column = fields.columns[key]
    parse = cells.parse_count if key == "count" else cells.count_or_zero
    if not _is_text(column):
        return np.array([count or 0.0 for count in fields.each(np.asarray(column), parse)])
    if (
        np.asarray(pc.ascii_is_decimal(column).fill_null(False)).all()
        and not _is_long(column, 99).any()
    ):
        return np.asarray(column.cast(pa.float64()))
    column = fields.text(key)
    marked = column.filter(_matches(column, "[.,]"))
    mark = cells.find_decimal_mark(map(str, marked), fields.separator or "")
    is_plain = _matches(column, r"^\d{1,99}(\.\d+)?$" if mark == "." else r"^\d{1,99}$")
    counts = np.asarray(pc.if_else(is_plain, column, None).cast(pa.float64()).fill_null(0)).copy()
    if (is_odd := ~is_plain & ~among(column, [""])).any():
        texts = pc.if_else(is_odd, column, "0").to_pylist()
        parsed = fields.each(texts, lambda text: 0 if text == "0" else parse(text, mark))
        counts[is_odd] = [parsed[row] or 0 for row in np.flatnonzero(is_odd)]
    if mark == "." and len(marked) and _matches(marked, r"^[1-9]\d{0,2}\.\d{3}$").all():
        cause = f"the count {marked[0]} is read as a decimal. If its dot parts thousands, drop it."
        fields.warn(np.flatnonzero(_matches(column, r"\.")), cause)
    return counts


def _aliases(fields: Fields, column: Column) -> list[pa.Array]:
    """The plain cells and, where there are any, the lists, also those printed in a cell."""
    if isinstance(column, np.ndarray):
        texts = objects(cell if isinstance(cell, str) else None for cell in column)
        lists = [None if isinstance(cell, str) else cell for cell in column]
    elif _is_text(column):
        texts, lists = column, []
    else:
        return [column]
    text = replace(fields, columns={"aliases": texts}).text("aliases")
    if (is_printed := _matches(text, cells.PRINTED_LIST)).any():
        printed = pc.if_else(is_printed, text, None).to_pylist()
        lists = [a or b for a, b in zip(printed, lists, strict=True)] if lists else printed
    text = _emptied(text, is_printed)
    if fields.separator is not None:
        is_na = among(text, ["NA"])  # R's word for no value, but one entity's may be Namibia's code
        if len(fields.columns["id"].filter(is_na).unique()) > 1:
            text = _emptied(text, is_na)
    if not any(cell is not None and not cells.is_absent(cell) for cell in lists):
        text, lists = _with_commas_settled(fields, text), []
    return [text, pa.array(fields.each(lists, cells.alias_texts), TEXTS)] if lists else [text]


def _warn_of_long_aliases(fields: Fields, aliases: pa.Array) -> None:
    if _is_text(aliases):
        rows = np.flatnonzero(is_long := _is_long(aliases))
        longest = [max(map(len, cells.alias_texts(x))) for x in aliases.filter(is_long).to_pylist()]
        rows = rows[np.array(longest) > MAX_NAME_LENGTH]
    else:
        rows = np.asarray(pc.list_parent_indices(aliases))[_is_long(pc.list_flatten(aliases))]
    fields.warn(rows, f"an alias is longer than {MAX_NAME_LENGTH:,} characters. It is left out.")


def _with_commas_settled(fields: Fields, text: pa.Array) -> pa.Array:
    """Commas become bars, in a column that has no other separator and shows that they part it."""
    has_comma = np.asarray(pc.match_substring(text, ","))
    if not has_comma.any() or _matches(text, r"[|;\n]").any():
        return text
    ids, names = (fields.columns[field] for field in REQUIRED)
    rows = np.flatnonzero(has_comma & np.asarray(pc.not_equal(text, names)))
    sample = (column.take(rows[:_CELLS_SAMPLED]).to_pylist() for column in (text, ids, names))
    votes = [*map(cells.is_comma_list, *sample)]
    if votes.count(True) > max(votes.count(None) / 4, votes.count(False) * 10):
        return pa.array(map(cells.commas_as_bars, text.to_pylist()), TEXT)
    if doubtful := [row for row, vote in zip(rows, votes, strict=False) if vote is not False]:
        cause = (
            f'"{text[doubtful[0]].as_py():.60}" is read as one alias, as are others with commas.'
        )
        fields.warn(doubtful[:1], f'{cause} If they are several, part them with "|".')
    return text


def _joined(column: Column) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _is_text(column: Column) -> bool:
    return not isinstance(column, np.ndarray) and column.type == TEXT


def _is_long(texts: pa.Array, limit: int = MAX_NAME_LENGTH) -> Any:
    is_long = np.asarray(pc.binary_length(texts)) > limit  # which is known without counting
    return np.asarray(pc.utf8_length(texts)) > limit if is_long.any() else is_long


def _is_unseen(texts: pa.Array) -> Any:
    """Which have nothing visible. A text that starts with printable ASCII needs no search."""
    is_unseen = np.asarray(pc.less(texts, "!")) | np.asarray(pc.greater(texts, "~"))
    is_unseen[is_unseen] = ~_matches(texts.filter(is_unseen), r"[^\pZ\pC]")
    return is_unseen


def _matches(column: pa.Array, pattern: str) -> Any:
    return np.asarray(pc.match_substring_regex(column, pattern))


def _emptied(column: pa.Array, is_empty: Any) -> pa.Array:
    return pc.if_else(is_empty, pa.scalar("", TEXT), column) if is_empty.any() else column
