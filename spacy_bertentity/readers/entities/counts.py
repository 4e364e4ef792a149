"""How common an entity is, from a number as people and spreadsheets write it."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

# These may also hold words, such as "daily", so only their numbers are taken.
COUNT_HEADINGS = ("frequency", "freq", "population", "popularity", "occurrences")

_NO_VALUE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", r"\n"}
_SPACERS = re.compile(r"(?<=\d)[\s'’_](?=\d{3}(?!\d))")
_NUMBERS = {  # by decimal mark. India groups by two, as in 12,34,567
    ".": re.compile(r"\+?([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+|(?=\.\d))(\.\d*)?(e[+-]?\d+)?", re.I),
    ",": re.compile(r"\+?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?(e[+-]?\d+)?", re.I),
}


def parse_count(value: Any, decimal_mark: str = ".") -> float:
    """0 for no value. `decimal_mark` settles a text such as "1,234", which reads either way.

    Raises `ValueError` for anything but a finite number of 0 or more.
    """
    if type(value) in (int, float) and 0 <= value < 2**63:  # which needs no slow checks
        return float(value)
    number = math.nan
    if isinstance(value, str):
        if value.strip().lower() in _NO_VALUE:
            return 0.0
        readings = _readings(value)
        number = readings.get(decimal_mark, next(iter(readings.values()), math.nan))
    elif value is None:
        return 0.0
    elif isinstance(value, Real | Decimal) and not isinstance(value, bool):
        number = float(Decimal(value) if isinstance(value, int) else value)  # which cannot overflow
        if math.isnan(number):  # a data frame's empty cell
            return 0.0
    if not 0 <= number < math.inf:
        raise ValueError(f'"count" must be a finite number of 0 or more, not {value!r:.60}.')
    return number


def count_or_zero(value: Any, decimal_mark: str = ".") -> float:
    """A count, for a column that may also hold words."""
    try:
        return parse_count(value, decimal_mark)
    except ValueError:
        return 0.0


def find_decimal_mark(cells: Iterable[str], separator: str) -> str:
    """That of a column's first number which can be read in only one way.

    Without one, a mark before three digits groups thousands if it is a comma, or if the file has
    semicolons, as spreadsheets write those where dots group thousands.
    """
    has_comma = False
    for cell in cells:
        if "," in cell or "." in cell:
            if len(readings := _readings(cell)) == 1:
                return next(iter(readings))
            has_comma |= bool(readings) and "," in cell
    return "," if separator == ";" and not has_comma else "."


def _readings(text: str) -> dict[str, float]:
    """The number under each decimal mark that the text allows."""
    text = _SPACERS.sub("", text.strip())
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    return {
        mark: float(text.replace("," if mark == "." else ".", "").replace(",", ".")) / scale
        for mark, number in _NUMBERS.items()
        if number.fullmatch(text)
    }
