"""Writing CSV in which users' text stays text."""

import csv
import json
import re
from collections.abc import Sequence
from typing import Any, TextIO

_FORMULA = re.compile(r"[\t\r\n]|[\s\x00]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-\d+([.,]\d+)?([eE][-+]?\d+)?")


class Numeral(float):
    """A number that is written with exactly the digits that it came with."""

    def __init__(self, digits: str) -> None:
        self._digits = digits

    def __str__(self) -> str:
        return self._digits


def write_row(values: Sequence[Any], out: TextIO, separator: str = ",") -> None:
    """Write `values` to `out` as a CSV row with `separator`, quoting text and escaping formulas."""
    # All text is quoted, as a spreadsheet may also part cells at other separators than ours.
    writer = csv.writer(out, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, values))


def _cell(value: Any) -> Any:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value
