"""The rows of CSV and TSV as spreadsheets and programs save them, with any usual separator."""

import csv
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.files import buffered
from spacy_bertentity.readers.lines import MAX_LINE_BYTES, decoded, numbered_lines

logger = logging.getLogger(__name__)

NumberedRow = tuple[int, list[str]]  # its number, or that of its first line, and its cells

ROWS_SAMPLED = 50
RUNS_ON = "a quote here runs on into the next rows. Double it, within quotes."

_SEPARATORS = "\t;,|"
_LINES_SAMPLED = 1000
_BLOCK_CHARACTERS = 2**20


class DelimitedText:
    """The `content` of a CSV or TSV file, with `samples` of its rows under each separator.

    It is in UTF-8, in UTF-16 with its byte order mark, or in Windows-1252. `name` is for messages,
    and `limit` is the most characters of a line or a cell.
    """

    def __init__(self, content: IO[bytes], name: object, limit: int | None = None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), limit or MAX_LINE_BYTES))
        self._content, self._name, self._limit = content, name, limit
        self._warn_once = cache(logger.warning)
        self._rest = self._lines()
        self._head = list(islice(self._rest, _LINES_SAMPLED))
        self.samples: Mapping[str, list[NumberedRow]] = {x: self._sample(x) for x in _SEPARATORS}

    @property
    def likeliest_separator(self) -> str:
        """The separator that parts the sampled rows best."""
        return max(self.samples, key=lambda separator: _fitness(self.samples[separator]))

    def rows(self, separator: str) -> Iterator[NumberedRow]:
        """Stream the numbered rows once, split at `separator`, less blank and `sep=` rows."""
        return _filled_rows(chain(self._head, self._rest), separator, self._name)

    def rows_again(self, separator: str) -> Iterator[NumberedRow]:
        """Rewind and stream the numbered rows, split at `separator`. This fails on a pipe."""
        self._content.seek(0)
        return _filled_rows(self._lines(), separator, self._name)

    def _lines(self) -> Iterator[str]:
        lines = numbered_lines(
            self._content, self._name, self._limit, warn_of_legacy=self._warn_once
        )
        return (line for _, line in lines)

    def _sample(self, separator: str) -> list[NumberedRow]:
        rows: list[NumberedRow] = []
        with suppress(InputError):  # under the wrong separator, quotes are in odd places
            for row in islice(_filled_rows(self._head, separator, self._name), ROWS_SAMPLED):
                rows.append(row)
        return rows


def regular_table(
    content: IO[bytes], name: object, separator: str, line: int, width: int
) -> pa.Table | None:
    """Return a CSV or TSV file's rows as columns of text, or None if any row is irregular.

    Arrow is fast, but passes over misplaced quotes and counts no lines. So it gets only text that
    it reads as `DelimitedText` does.

    Args:
        content: The file's bytes, from their start.
        name: The file's name, for messages.
        separator: The character between cells.
        line: The first line to read, from 1.
        width: The cells that each row must have.
    """
    quoted = r'"(?:[^"\r\n]|"")*"' if separator == "\t" else '"(?:[^"]|"")*"'
    cell = rf'(?:{quoted}| *(?:[^" {separator}\r\n][^{separator}\r\n]*)?)'
    well_quoted = rf"\A(?:{cell}[{separator}\r\n])*{cell}\z"
    types, tables = {str(at): pa.large_string() for at in range(width)}, []
    options = (
        pyarrow.csv.ReadOptions(use_threads=False, column_names=[*types], block_size=2**28),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=types),
    )
    with buffered(content) as reader, decoded(reader, name) as text:
        for _ in range(line - 1):
            text.readline()
        while block := text.read(_BLOCK_CHARACTERS):
            ends: list[str] = []
            n_quotes = block.count('"')
            while not ends or (n_quotes % 2 and len(ends) < _LINES_SAMPLED):  # within a cell
                ends.append(text.readline(_BLOCK_CHARACTERS))
                n_quotes += ends[-1].count('"')
                if len(ends[-1]) == _BLOCK_CHARACTERS:
                    return None
            try:
                data = "".join([block, *ends]).encode()
                if n_quotes and not pc.match_substring_regex(pa.scalar(data), well_quoted).as_py():
                    return None
                tables.append(pyarrow.csv.read_csv(pa.BufferReader(data), *options))
            except (UnicodeError, pa.ArrowInvalid):
                return None
    return pa.concat_tables(tables) if tables else None


def runs_on(cells: Sequence[str], separator: str, width: int) -> bool:
    """Whether a row's `cells` are really several rows, which two stray quotes have joined.

    `width` is the table's number of columns. It is False unless the `separator` is a tab.
    """
    if separator != "\t" or "\n" not in (row := "\t".join(cells)):
        return False
    widths = {line.count("\t") + 1 for line in row.split("\n")}
    return widths == {width} or (len(cells) > 1 and widths == {len(cells)})


def too_wide(cells: Sequence[str], separator: str, width: int) -> str:
    """Return the message for a row with over `width` cells, which says to quote the `separator`."""
    fix = f"Quote any cell with a {separator!r}"
    return f"{len(cells)} cells where the file has {width} columns. {fix}."


def _fitness(rows: Sequence[NumberedRow]) -> tuple[int, int]:
    """The right separator parts every row, and comes before any other, as ids hold none."""
    parted = [cells for _, cells in rows if len(cells) > 1]
    return len(parted), -sum(len(cells[0]) for cells in parted)


def _filled_rows(lines: Iterable[str], separator: str, name: object) -> Iterator[NumberedRow]:
    for line, cells in _rows(iter(lines), separator, name):
        if any(map(str.strip, cells)) and not (line == 1 and cells[0].startswith("sep=")):
            yield line, cells


def _rows(lines: Iterator[str], separator: str, name: object) -> Iterator[NumberedRow]:
    latest, line = "", 1
    watched = (latest := text for text in lines)
    reader = csv.reader(watched, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if separator != "\t" or reader.line_num != line or "expected after" not in str(error):
            cause = f"a quoted cell is not closed properly, or is too long ({error})"
            raise InputError(f"{name}, line {line}: {cause}.") from error
        # Programs write TSV without quoting, so there `"Low", an album` is just a text.
        for number, text in enumerate(chain([latest], lines), line):
            yield number, text.rstrip("\r\n").split("\t")
