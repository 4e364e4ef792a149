"""The rows of a CSV, TSV or Parquet file as records, of which one column has the texts."""

import math
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import zip_longest
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.delimited import RUNS_ON, DelimitedText, runs_on, too_wide
from spacy_bertentity.readers.messages import at_line, at_place, listed

Records = Iterator[tuple[int, dict[str, Any]]]

_TITLE_LINES = 5  # that a message looks past, for the likely header
_PARQUET_ROWS = 64
_PARQUET_BUFFER_BYTES = 2**20


class _TextRow(NamedTuple):
    line: int  # its first
    cells: list[str]
    separator: str

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def csv_records(
    content: BufferedReader, name: str, field: str, limit: int | None = None
) -> Records:
    """Yield each row of a CSV or TSV file as a dict of strings, after its line's number.

    Args:
        content: The file's bytes.
        name: The file's name, for messages.
        field: The heading of the texts, in any letter case. The first row that has it is the
            header, and decides the separator. A title above it is skipped.
        limit: The most characters of a line or a cell.
    """
    table = DelimitedText(content, name, limit)
    if not (header := _find_header(table, name, field)):
        return
    separator = header.separator if len(header.cells) > 1 else "\t"  # then commas need no quotes
    keys = _keys(header.cells, field)
    for line, cells in table.rows(separator):
        if line > header.line:
            with at_line(name, line):
                _check_row(_TextRow(line, cells, separator), len(keys), keys.index(field))
            columns = zip_longest(header.cells, keys, cells[: len(keys)], fillvalue="")
            yield line, {key: cell for heading, key, cell in columns if heading or cell}


def parquet_records(content: BufferedReader, name: str, field: str) -> Records:
    """Stream each row of a Parquet file's `content` as a dict of JSON's values, after its number.

    Dates, decimals and infinities become text, and NaN becomes None. A null under `field`, the
    heading of the texts, becomes an empty text. `name` is the file's, for messages.
    """
    if not content.seekable():
        raise InputError(f"{name} is a pipe, and Parquet is read from its end. Name a file.")
    try:
        file = pq.ParquetFile(content, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False)
        headings, number = file.schema_arrow.names, 0
        if _place(field, headings) is None:
            raise InputError(f"{name}: {_no_column(field, headings)}")
        keys = _keys(headings, field)
        for batch in file.iter_batches(_PARQUET_ROWS, use_threads=False):
            with at_place(f"{name}, records {number + 1} to {number + len(batch)}"):
                columns = [_column_values(column) for column in batch.columns]
            for values in zip(*columns, strict=True):
                number, record = number + 1, dict(zip(keys, values, strict=True))
                yield number, record | ({field: ""} if record[field] is None else {})
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is damaged, or is no Parquet file ({error}).") from error


def _find_header(table: DelimitedText, name: str, field: str) -> _TextRow | None:
    """There is none in an empty file."""
    samples = table.samples.items()
    rows = [_TextRow(*row, separator) for separator, sample in samples for row in sample]
    if not rows:
        next(table.rows(table.likeliest_separator), None)  # which raises, unless the file is empty
        return None
    headed = [row for row in rows if _place(field, row.cells) is not None]
    if not headed:
        top = [row for row in rows if row.line <= rows[0].line + _TITLE_LINES]
        likely = max(top, key=lambda row: (row.width, -row.line))
        raise InputError(f"{name}, line {likely.line}: {_no_column(field, likely.cells)}")
    header = min(headed, key=lambda row: (row.line, -row.width))
    for row in rows:  # a title may be passed over, but not what could be texts
        is_above = row.separator == header.separator and row.line < header.line
        if is_above and row.width >= header.width:
            raise InputError(f"{name}, line {row.line}: {_no_column(field, row.cells)}")
    return header


def _check_row(row: _TextRow, width: int, text_place: int) -> None:
    if len(row.cells) <= text_place:
        raise ValueError("the row ends before the texts' column. Quote any cell with a line break.")
    if any(map(str.strip, row.cells[width:])):
        raise ValueError(too_wide(row.cells, row.separator, width))
    if runs_on(row.cells, row.separator, width):
        raise ValueError(RUNS_ON)


def _place(field: str, headings: Sequence[str]) -> int | None:
    if field in headings:
        return headings.index(field)
    plain = [heading.strip().casefold() for heading in headings]
    return plain.index(field.casefold()) if field.casefold() in plain else None


def _keys(headings: Sequence[str], field: str) -> list[str]:
    """A key of its own for each column, so that none is lost. That of the texts is `field`."""
    keys: list[str] = []
    place = _place(field, headings)
    for at, heading in enumerate(headings):
        key = heading.strip()
        is_taken = not key or key == field or key in keys
        keys.append(field if at == place else f"{key or 'column'} {at + 1}" if is_taken else key)
    return keys


def _no_column(field: str, headings: Sequence[str]) -> str:
    names = listed(filter(None, map(str.strip, headings)))
    return f'there is no column "{field}". The columns are {names}. Name one with --field.'


def _column_values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type) or pa.types.is_time(column.type):
        column = column.cast(pa.string())  # Python's own have no nanoseconds
    return [*map(_json_value, column.to_pylist())]


def _json_value(value: Any) -> Any:
    match value:
        case dict():
            return {key: _json_value(member) for key, member in value.items()}
        case list() | tuple():
            return [*map(_json_value, value)]
        case float() if math.isinf(value):  # which JSON has no number for
            return str(value)
        case float():
            return None if math.isnan(value) else value
        case bytes():  # as which some writers store text
            return value.decode("utf-8", "backslashreplace")
        case str() | int() | None:
            return value
    return str(value)
