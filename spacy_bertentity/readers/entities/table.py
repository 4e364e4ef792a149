"""Entities from rows of text, with a header or without, whichever kind of file held them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.delimited import RUNS_ON, runs_on
from spacy_bertentity.readers.entities.cells import NULLS
from spacy_bertentity.readers.entities.counts import find_decimal_mark
from spacy_bertentity.readers.entities.header import (
    Row,
    could_be_header,
    find_header,
    refuse_rows_above,
    refuse_unmapped_header,
    usual_width,
)
from spacy_bertentity.readers.entities.headings import FIELDS, REQUIRED
from spacy_bertentity.readers.entities.layout import (
    Layout,
    Mapped,
    find_layout,
    positional_layout,
)
from spacy_bertentity.readers.entities.messages import what_was_taken
from spacy_bertentity.readers.entities.source_file import Report
from spacy_bertentity.readers.messages import listed

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    name: str
    sample: Sequence[Row]  # the first rows
    rows: Iterable[Row]  # all that are not blank
    separator: str = ""  # none in a workbook

    def records(self, mapped: Mapped, report: Report) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row's number, and its cells by field."""
        (start, headings), layout = self._find_layout(mapped, report)
        # Files that were joined end to end repeat their header.
        rows = (row for row in self.rows if row[0] > start and row[1] != headings)
        body = [self._fitted(row, len(layout.headings)) for row in rows]
        if not headings:
            self._refuse_shared_ids(body)
        _clear_placeholders([cells for _, cells in body], layout)
        counted = [layout.fields["count"]] if "count" in layout.fields else layout.counts
        marks = {
            at: find_decimal_mark((cells[at] for _, cells in body), self.separator)
            for at in counted
        }
        for number, cells in body:
            try:
                record = layout.record(cells, marks)
                if {"\n", self.separator} <= set(record["id"] + record["name"]):
                    raise ValueError(RUNS_ON)
            except ValueError as error:
                raise InputError(f"{self._where} {number}: {error}") from error
            yield number, record

    @property
    def _unit(self) -> str:
        return "line" if self.separator else "row"

    @property
    def _where(self) -> str:
        return f"{self.name}, {self._unit}"

    def _find_layout(self, mapped: Mapped, report: Report) -> tuple[Row, Layout]:
        """With the header, which is an empty row 0 if there is none."""
        if header := find_header(self.sample, mapped):
            refuse_rows_above(self.sample, header, self._where)
            layout = find_layout(header[1], mapped)
            report(f"{self.name}: {what_was_taken([layout])}.")
            return header, layout
        refuse_unmapped_header(self.sample, mapped, self._where)
        width = max(usual_width(self.sample), len(REQUIRED))
        report(f"{self.name} has no header, so its columns are {', '.join([*FIELDS][:width])}.")
        if self.sample and could_be_header((first := self.sample[0])[1]):
            doubt = f"{listed(first[1])} is read as an entity. If it is a header, map its columns"
            logger.warning("%s %d: %s.", self._where, first[0], doubt)
        return (0, []), positional_layout(width)

    def _refuse_shared_ids(self, rows: Sequence[Row]) -> None:
        """Tables of synonyms have a header, so without one a second name is likelier a slip."""
        firsts: dict[str, tuple[int, str]] = {}
        for number, (kb_id, name, *_) in rows:
            at, first = firsts.setdefault(kb_id, (number, name))
            if kb_id and name and name != first:
                cause = f"the id {listed([kb_id])} is a duplicate of {self._unit} {at}'s"
                fix = "If the rows are synonyms, put a header such as id,name above them"
                raise InputError(f"{self._where} {number}: {cause}. {fix}.")

    def _fitted(self, row: Row, width: int) -> Row:
        number, cells = row
        if runs_on(cells, self.separator, width):
            raise InputError(f"{self._where} {number}: {RUNS_ON}")
        if self.separator and any(cell.strip() for cell in cells[width:]):
            cause = f"{len(cells)} cells where the file has {width} columns"
            fix = f"Quote any cell with a {self.separator!r}"
            raise InputError(f"{self._where} {number}: {cause}. {fix}.")
        return number, [*map(str.strip, cells[:width]), *[""] * (width - len(cells))]


def _clear_placeholders(rows: list[list[str]], layout: Layout) -> None:
    """R writes "NA" for no value. As one entity's alias, it may be Namibia's code."""
    required = {layout.fields[field] for field in REQUIRED}
    placeholders = dict.fromkeys(required, NULLS)
    for at in set(layout.aliases) - required:
        if len({cells[layout.fields["id"]] for cells in rows if cells[at] == "NA"}) > 1:
            placeholders[at] = frozenset({"NA"})
    for at, texts in placeholders.items():
        for cells in rows:
            if cells[at] in texts:
                cells[at] = ""
