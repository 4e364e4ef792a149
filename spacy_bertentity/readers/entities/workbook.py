"""Entities on a sheet of an Excel workbook.

A formula gives its saved result. An id, name or alias is read as it is shown, so 12 in the format
"P-"0000 is P-0012.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.delimited import ROWS_SAMPLED, NumberedRow
from spacy_bertentity.readers.entities.header import apparent_header, find_header, layout_under
from spacy_bertentity.readers.entities.headings import REQUIRED
from spacy_bertentity.readers.entities.records import Fields
from spacy_bertentity.readers.entities.source_file import SourceFile
from spacy_bertentity.readers.entities.table import EntitySheet
from spacy_bertentity.readers.messages import at_place, listed

MAX_UNPACKED_BYTES = 1_000_000_000

_CellReader = Callable[[Any], str]

_MAX_ROWS = 2**20  # Excel's own limit
# XML parsers raise kinds of SyntaxError, and openpyxl the rest, for parts that are odd or missing.
_DAMAGE = (BadZipFile, zlib.error, SyntaxError, OSError, LookupError, TypeError, ValueError)

_UNSEEN = re.compile(r"[_*].|\[\w*\]")  # padding, and colours
_TOKEN = re.compile(rf'"[^"]*"|\\.|{_UNSEEN.pattern}|.')
_DIGITS = ("0", "#")


def read_workbook(file: SourceFile) -> Fields | tuple[()]:
    """Read an Excel `file`'s one visible sheet of entities, as columns by entity field.

    The result is an empty tuple if no sheet has cells.
    """
    try:
        with closing(_open(file)) as book:
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            tables = {sheet.title: _table(sheet, file) for sheet in sheets}
            chosen = _chosen(tables, file)
            return chosen[0].fields(file.columns, file.report) if chosen else ()
    except InputError:
        raise
    except _DAMAGE as error:
        cause = f"is damaged, has a password, or is no .xlsx file ({error})"
        raise InputError(f"{file.path} {cause}.") from error


def _open(file: SourceFile, *, data_only: bool = True) -> Any:
    try:
        from openpyxl import load_workbook
    except ImportError as error:
        extra = 'pip install "spacy-bertentity[xlsx]"'
        raise InputError(f"Reading {file.path} needs openpyxl: {extra}") from error
    with ZipFile(file.content) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            cause = f"unpacks to more than {MAX_UNPACKED_BYTES:,} bytes"
            raise InputError(f'{file.path} {cause}. Save it as "CSV UTF-8".')
    return load_workbook(file.content, read_only=True, data_only=data_only, keep_links=False)


def _chosen(tables: dict[str, EntitySheet], file: SourceFile) -> list[EntitySheet]:
    """The sheet of entities, if any has cells. Others may be a cover or notes."""
    headed = [title for title, table in tables.items() if find_header(table.sample, file.columns)]
    if len(headed) > 1:
        fix = "Hide all but one, or map a heading that only one has"
        raise InputError(f"{file.path} has entities on the sheets {listed(headed)}. {fix}.")
    if headed and file.columns:
        return [tables[headed[0]]]
    likely = [
        sheet for title, sheet in tables.items() if title in headed or apparent_header(sheet.sample)
    ]
    return (likely or [table for table in tables.values() if table.sample])[:1]


def _table(sheet: Any, file: SourceFile) -> EntitySheet:
    sheet.reset_dimensions()  # some programs state wrong ones, which would hide rows
    sample = list(islice(_rows(sheet, _text), ROWS_SAMPLED))
    # A sheet stores no empty cells at a row's end. Nor has it any left of an indented table.
    first = min((next(at for at, x in enumerate(cells) if x) for _, cells in sample), default=0)
    width = max((len(cells) for _, cells in sample), default=0)
    sample = [(number, (cells + [""] * width)[first:width]) for number, cells in sample]
    start, headings = find_header(sample, file.columns) or (0, [*REQUIRED])
    layout = layout_under((start, headings), sample, file.columns)
    naming = [*layout.aliases, *(at for field, at in layout.fields.items() if field in REQUIRED)]
    text = _exact_text(sheet.title, file, start, {first + at + 1 for at in naming})
    rows = ((number, cells[first:]) for number, cells in _rows(sheet, text))
    return EntitySheet(f'{file.path}, sheet "{sheet.title}"', sample, lambda: rows)


def _exact_text(title: str, file: SourceFile, start: int, columns: set[int]) -> _CellReader:
    """Reads these columns below row `start` as they are shown, since they hold ids and names."""
    formulas = cache(lambda: _formulas(title, file))

    def text(cell: Any) -> str:
        if getattr(cell, "column", 0) not in columns or cell.row <= start or cell.data_type != "n":
            return _text(cell)
        with at_place(f'{file.path}, sheet "{title}", row {cell.row}'):
            if cell.value is None and cell.coordinate in formulas():
                fix = "Open the workbook in a spreadsheet program, and save it"
                raise ValueError(f"the formula in {cell.coordinate} has no saved result. {fix}.")
            is_plain = cell.value is None or cell.number_format.lower() in ("general", "@")
            return _text(cell) if is_plain else _as_shown(cell.value, cell.number_format)

    return text


def _formulas(title: str, file: SourceFile) -> set[str]:
    """Their coordinates. openpyxl gives either formulas or their results."""
    with closing(_open(file, data_only=False)) as book:
        book[title].reset_dimensions()
        rows = islice(book[title].iter_rows(), _MAX_ROWS)
        return {cell.coordinate for row in rows for cell in row if cell.data_type == "f"}


def _rows(sheet: Any, text: _CellReader) -> Iterator[NumberedRow]:
    for number, row in enumerate(islice(sheet.iter_rows(), _MAX_ROWS), 1):
        cells = [*map(text, row)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _text(cell: Any) -> str:
    """As a CSV would have it, so a 7 that is shown as 007 is "007"."""
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        is_padded = re.fullmatch("0+", cell.number_format)
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return "" if value is None else str(value).strip()


def _as_shown(number: float, number_format: str) -> str:
    """Format a number as its cell shows it. Raises `ValueError` if that rounds or groups it."""
    tokens = [
        token for token in _TOKEN.findall(number_format + ";") if not _UNSEEN.fullmatch(token)
    ]
    tokens = tokens[: tokens.index(";")]  # the rest is for negative numbers
    point = tokens.index(".") if "." in tokens else len(tokens)
    digits = f"{number:.{tokens[point:].count('0')}f}"
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    is_other = "#" in tokens[point:] or {*tokens} & {*",%?/Ee["}
    if is_other or not places or number < 0 or float(digits) != number:
        cause = f"{number} has the format {number_format}, so it is shown as something else"
        raise ValueError(f"{cause}. Make the cell a text.")
    digits = digits.replace(".", "").zfill(tokens.count("0"))
    shown = [token.strip('"').removeprefix("\\") for token in tokens]
    for at in reversed(places):
        taken = len(digits) if at == places[0] else 1
        shown[at], digits = digits[-taken:], digits[:-taken]
    return "".join(shown).strip()
