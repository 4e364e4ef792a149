"""Entities from rows of text, with a header or without, whichever kind of file held them.

Without a header, the columns are id, name, description, aliases, type and url, and no id may have
two names.
"""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.delimited import (
    RUNS_ON,
    DelimitedText,
    NumberedRow,
    regular_table,
    runs_on,
    too_wide,
)
from spacy_bertentity.readers.entities import header
from spacy_bertentity.readers.entities.headings import FIELDS, REQUIRED
from spacy_bertentity.readers.entities.layout import (
    ColumnLayout,
    Mapped,
    describe_layouts,
    find_layout,
)
from spacy_bertentity.readers.entities.records import TEXT, Fields, among
from spacy_bertentity.readers.entities.source_file import Report, SourceFile
from spacy_bertentity.readers.messages import listed

logger = logging.getLogger(__name__)

_BATCH_ROWS = 2**14
_PLAIN_WIDTH = 3
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def read_delimited(file: SourceFile) -> Fields:
    """Read a CSV or TSV file's columns by entity field, such as "id" and "name".

    The separator is the one that shows a header, or else the one that parts the rows best.
    """
    text = DelimitedText(file.content, file.path)
    headers = [
        (found, separator)
        for separator, sample in text.samples.items()
        if (found := header.find_header(sample, file.columns)) and len(found[1]) > 1
    ]
    separator = min(headers)[1] if headers else text.likeliest_separator

    def regular(line: int, width: int) -> pa.Table | None:
        file.content.seek(0)
        return regular_table(file.content, file.path, separator, line, width)

    rows = partial(text.rows_again, separator)
    table = EntitySheet(str(file.path), text.samples[separator], rows, separator, regular)
    return table.fields(file.columns, file.report)


@dataclass(frozen=True)
class EntitySheet:
    """The rows of a CSV file or a worksheet, before their header is known."""

    name: str
    sample: Sequence[NumberedRow]  # the first rows
    rows: Callable[[], Iterable[NumberedRow]]  # all that are not blank
    separator: str = ""  # none in a workbook
    # The same rows from a line on, all at once, if each has the given width.
    regular: Callable[[int, int], pa.Table | None] = lambda line, width: None

    def fields(self, mapped: Mapped, report: Report) -> Fields:
        """Find the header, and return the columns below it by entity field.

        `mapped` has the headings that the user chose, and `report` is told which were taken.
        """
        (start, headings), layout = self._find_layout(mapped, report)
        width = len(layout.headings)
        first = next((number for number, _ in self.sample if number > start), None)
        table = self.regular(first, width) if first else None
        numbers = cache(lambda: [number for number, _ in self.rows() if number > start])
        if table is None:
            table, known = self._gathered(start, width)
            numbers = cache(lambda: known)
        at_id = layout.fields["id"]
        ids = pc.utf8_trim_whitespace(table[at_id])
        if (is_blank := _are(table, [""] * width, ids, at_id)).any():
            table, ids = table.filter(~is_blank), ids.filter(~is_blank)
        fix = "If the rows are synonyms, put a header such as id,name above them"
        fix = layout.if_repeated if headings else fix
        record = layout.record(table.columns)
        fields = Fields(
            record, self.name, self._unit, lambda at: numbers()[at], self.separator, fix
        )
        for text in (record[field] for field in REQUIRED if self.separator):
            if np.any(is_broken := np.asarray(pc.match_substring(text, "\n"))):
                is_parted = np.asarray(pc.match_substring(text, self.separator))
                fields.refuse(is_broken & is_parted, RUNS_ON)
        # Files that were joined end to end repeat their header.
        return fields.only(~_are(table, headings, ids, at_id)) if headings else fields

    @property
    def _unit(self) -> str:
        return "line" if self.separator else "row"

    @property
    def _where(self) -> str:
        return f"{self.name}, {self._unit}"

    def _find_layout(self, mapped: Mapped, report: Report) -> tuple[NumberedRow, ColumnLayout]:
        """Return the header, which is an empty row 0 if there is none, and its layout."""
        if found := header.find_header(self.sample, mapped):
            header.refuse_rows_above(self.sample, found, self._where)
            layout = header.layout_under(found, self.sample, mapped)
            report(f"{self.name}: {describe_layouts([layout])}.")
            return found, layout
        header.refuse_unmapped_header(self.sample, mapped, self._where)
        width = max(header.usual_width(self.sample), len(REQUIRED))
        fields = [*FIELDS][:width]
        if doubt := self._doubt_without_header(width):
            fix = f"Put a header above it, with headings such as {', '.join(FIELDS)}"
            place = f"{self._where} {self.sample[0][0]}"
            raise InputError(f"{place}: the table has no header, and {doubt}. {fix}.")
        say = logger.warning if width > _PLAIN_WIDTH else report
        say(f"{self.name} has no header, so its columns are {', '.join(fields)}.")
        if self.sample and header.could_be_header((first := self.sample[0])[1]):
            doubt = f"{listed(first[1])} is read as an entity. If it is a header, map its columns"
            logger.warning("%s %d: %s.", self._where, first[0], doubt)
        return (0, []), find_layout(fields + [""] * (width - len(fields)), {})

    def _doubt_without_header(self, width: int) -> str:
        """Why the columns cannot be the fields in their order, if they cannot."""
        for at, field in enumerate([*FIELDS, *[""] * width][1:width], 1):
            cells = [cell for _, row in self.sample if (cell := "".join(row[at : at + 1]).strip())]
            if cells and not field:
                return f"its {width} columns are too many to tell what they hold"
            if field == "name" and any(map(str.isdigit, "".join(x[0] for _, x in self.sample))):
                continue  # beside ids with digits, a number may well be a name
            is_no_url = field == "url" and not any("/" in cell or "." in cell for cell in cells)
            if cells and (is_no_url or all(map(_NUMBER.fullmatch, cells))):
                return f"column {at + 1}, with {listed(cells[:1])}, seems to hold no {field}"
        return ""

    def _gathered(self, start: int, width: int) -> tuple[pa.Table, list[int]]:
        """The rows after `start`, taken one by one, and their numbers."""
        rows = (self._fitted(row, width) for row in self.rows() if row[0] > start)
        schema, batches = pa.schema([("", TEXT)] * width), []
        numbers: list[int] = []
        while batch := [*islice(rows, _BATCH_ROWS)]:
            numbers += [number for number, cells in batch if any(map(str.strip, cells))]
            batches.append(pa.record_batch([*zip(*(x for _, x in batch), strict=True)], schema))
        return pa.Table.from_batches(batches, schema), numbers

    def _fitted(self, row: NumberedRow, width: int) -> NumberedRow:
        number, cells = row
        if runs_on(cells, self.separator, width):
            raise InputError(f"{self._where} {number}: {RUNS_ON}")
        if self.separator and any(cell.strip() for cell in cells[width:]):
            raise InputError(f"{self._where} {number}: {too_wide(cells, self.separator, width)}")
        return number, cells[:width] + [""] * (width - len(cells))


def _are(table: pa.Table, cells: Sequence[str], ids: pa.ChunkedArray, at_id: int) -> np.ndarray:
    """Which rows have just these cells. Their ids rule out nearly all."""
    is_same = np.asarray(pc.equal(ids, cells[at_id].strip())).copy()
    if len(rows := np.flatnonzero(is_same)):
        for column, cell in zip(table.filter(is_same).columns, cells, strict=True):
            is_same[rows] &= among(pc.utf8_trim_whitespace(column), [cell.strip()])
    return is_same
