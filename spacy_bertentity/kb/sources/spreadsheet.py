"""CSV and TSV as spreadsheets save them: any usual separator, with a header or without."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.sources.counts import find_decimal_mark, first_count, parse_count
from spacy_bertentity.kb.sources.layout import Layout, Mapped, find_layout, what_is_lacking
from spacy_bertentity.kb.sources.records import FIELDS, find_fields, split_aliases
from spacy_bertentity.lines import at_line, read_text

Row = tuple[int, list[str]]  # its first line's number, and its cells

_SEPARATORS = "\t;,|"
_ROWS_SAMPLED = 50
_QUOTE_INSIDE_CELL = re.compile(r'\t"[^"\t\r\n]+" +[^"\s]')


class _Shape(NamedTuple):
    separator: str
    header_line: int  # 0 if there is no header
    width: int
    layout: Layout


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's line number, and its cells by field, from a file that is not compressed."""
    return sheet_records(read_text(path), path, {})


def sheet_records(text: str, path: Path, mapped: Mapped) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's line number, and its cells by field."""
    separator, header_line, width, layout = _find_shape(text, path, mapped)

    def body() -> Iterator[tuple[int, dict[int, str]]]:
        for line, cells in _rows(text, separator, path):
            if line <= header_line:
                continue
            if any(cell.strip() for cell in cells[width:]):
                cause = f"{len(cells)} cells where the file has {width} columns"
                fix = f"Quote any cell with a {separator!r}"
                raise InputError(f"{path}, line {line}: {cause}. {fix}.")
            yield line, dict(enumerate(cells))

    count_place = layout.fields.get("count")
    marks = {
        at: find_decimal_mark((row.get(at, "") for _, row in body()), separator)
        for at in (layout.counts if count_place is None else [count_place])
    }
    for line, row in body():
        record: dict[str, Any] = {field: row.get(at, "") for field, at in layout.fields.items()}
        if {"\n", separator} <= set(record["id"] + record["name"]):
            raise InputError(f"{path}, line {line}: a quote here runs on into the next rows.")
        if count_place is not None:
            with at_line(path, line):
                record["count"] = parse_count(record["count"], marks[count_place])
        elif marks:
            counts = (first_count([row.get(at)], mark) for at, mark in marks.items())
            record["count"] = next(filter(None, counts), 0.0)
        record["aliases"] = [alias for at in layout.aliases for alias in split_aliases(row.get(at))]
        yield line, record


def _find_shape(text: str, path: Path, mapped: Mapped) -> _Shape:
    samples = {separator: _sample(text, separator, path) for separator in _SEPARATORS}
    sampled = [(row, separator) for separator, rows in samples.items() for row in rows]
    if headed := [(row, separator) for row, separator in sampled if _is_header(row, mapped)]:
        (line, headings), separator = min(headed)
        _refuse_rows_above(samples[separator], (line, headings), path)
        return _Shape(separator, line, len(headings), find_layout(headings, mapped))
    separator = max(samples, key=lambda separator: _fitness(samples[separator]))
    if mapped:
        _refuse_unmatched_header([row for row, _ in sampled], samples[separator], path, mapped)
    _refuse_partial_header(samples[separator], path)
    fields = {field: place for place, field in enumerate(FIELDS)}
    aliases = [fields.pop("aliases")]
    return _Shape(separator, 0, _usual_width(samples[separator]), Layout(fields, aliases, [], []))


def _rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    """Those that are not blank, nor Excel's `sep=` line."""
    # Programs write TSV without quoting, so there `"Weird Al" Yankovic` is just a name.
    is_raw = separator == "\t" and _QUOTE_INSIDE_CELL.search(text)
    quoting: Any = csv.QUOTE_NONE if is_raw else csv.QUOTE_MINIMAL
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and not (line == 1 and cells[0].startswith("sep=")):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quoted cell is not closed properly, or is too long ({error})"
        raise InputError(f"{path}, line {line}: {cause}.") from error


def _sample(text: str, separator: str, path: Path) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):  # under the wrong separator, quotes are in odd places
        for row in islice(_rows(text, separator, path), _ROWS_SAMPLED):
            rows.append(row)
    return rows


def _is_header(row: Row, mapped: Mapped) -> bool:
    layout = find_layout(row[1], mapped)
    return not layout.lacking and not layout.missing


def _refuse_unmatched_header(rows: list[Row], best: list[Row], path: Path, mapped: Mapped) -> None:
    """Lists the row with most of the mapped headings, or else the first full one of `best`."""
    width = _usual_width(best)
    full = [row for row in best if sum(map(bool, row[1])) >= width]
    if rows:
        likely = [*full[:1], *best[:1], *rows]
        line, headings = min(likely, key=lambda row: len(find_layout(row[1], mapped).missing))
        fault = what_is_lacking(find_layout(headings, mapped), headings, "column")
        raise InputError(f"{path}, line {line}: {fault}")


def _refuse_rows_above(rows: list[Row], header: Row, path: Path) -> None:
    """A title may be skipped, but not what could be entities."""
    width = sum(map(bool, header[1]))
    for line, cells in rows:
        if line < header[0] and sum(map(bool, cells)) >= width:
            cause = f"this row is as wide as the header that line {header[0]} seems to be"
            raise InputError(f"{path}, line {line}: {cause}. Put the header first.")


def _refuse_partial_header(rows: list[Row], path: Path) -> None:
    """It would pass for an entity, and its columns for the usual ones."""
    for line, cells in rows[:1]:
        found = find_fields(cells)
        if found.get("id") == 0 or {"name", "description"} & {c.strip().lower() for c in cells}:
            missing = " or ".join(f'"{field}"' for field in ("id", "name") if field not in found)
            raise InputError(f"{path}, line {line}: the header has no {missing} column.")


def _fitness(rows: list[Row]) -> tuple[int, int]:
    """The right separator parts every row, and comes before any other, as ids hold none."""
    parted = [cells for _, cells in rows if len(cells) > 1]
    return len(parted), -sum(len(cells[0]) for cells in parted)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)
