"""Texts, lists, counts and further values, from cells as people and programs fill them."""

import ast
import csv
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from spacy_bertentity.kb.keys import initials, trimmed

# What programs write for no value. Case matters, as "Null" and "Nan" are names.
NULLS = frozenset({"N/A", "#N/A", "NULL", r"\N", "<NA>", "#REF!", "#VALUE!", "#NAME?"})
# These may be an id or a name, but are no alias or description.
BLANKS = NULLS | {"", "-", "–", "—", "n/a", "null", "None", "NaN", "nan"}

_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
# As Python, numpy and R print lists of texts. numpy has no commas, and wraps lines.
_LIST = re.compile(rf"(?:c?\(|[\[{{])(?:{_ITEM.pattern}|np\.str_\(|None|nan|[\s,)])*+[\]}}]?")
# As Postgres, Java and YAML print them, with quotes only where they are needed.
_BARE_LIST = re.compile(r"\{[^{}|;\r\n]*\}|\[[^\[\]|;\r\n]*\]|\{.*\"\}|\{\".*\}")
_EMPTY_LISTS = ("character(0)", "logical(0)", "list()", "set()")
PRINTED_LIST = r"^(?:c?\(|[\[{]|(?:character|logical|list|set)\()"  # how one may start
# No list is parted within "1,2-diol" or "10,000", nor before "Inc.".
_COMMA = re.compile(r"(?i)(?:(?<!\d),|,(?!\d))(?! (?:inc|ltd|llc|jr)\b)")

# These may also hold words, such as "daily", so only their numbers are taken.
COUNT_HEADINGS = ("frequency", "freq", "population", "popularity", "occurrences")

_NO_VALUE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", r"\n"}
_SPACERS = re.compile(r"(?<=\d)[\s'’_](?=\d{3}(?!\d))")
_NUMBERS = {  # by decimal mark. India groups by two, as in 12,34,567
    ".": re.compile(r"\+?([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+|(?=\.\d))(\.\d*)?(e[+-]?\d+)?", re.I),
    ",": re.compile(r"\+?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?(e[+-]?\d+)?", re.I),
}


def cell_text(value: Any, field: str) -> str:
    """Return a cell's `value` as stripped text, which is empty for None or NaN.

    Raises `ValueError`, naming the `field`, for what is neither text nor a whole number.
    """
    if type(value) is str and value.isprintable():  # nearly always, and then it has no surrogate
        return value.strip()
    if is_absent(value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))  # pandas turns a column of whole numbers with a gap into floats
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise ValueError(f'"{field}" must be text, not {value!r:.60}.')
    if re.search("[\ud800-\udfff]", str(value)):
        raise ValueError(f'"{field}" holds half of a surrogate pair, which is no character.')
    return str(value).strip()


def split_aliases(aliases: Any) -> list[Any]:
    """Return the items of `aliases`, which is a list, a list printed in a cell, or a text.

    Bars part a text, or else semicolons, and so do line breaks. Commas do not, as in "Smith, John".
    """
    aliases = aliases.tolist() if hasattr(aliases, "tolist") else aliases
    if isinstance(aliases, list | tuple):
        return list(aliases)
    if isinstance(aliases, set | frozenset):
        return sorted(aliases, key=str)
    text = cell_text(aliases, "aliases")
    if text in BLANKS or text in _EMPTY_LISTS:
        return []
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(text))
    if _LIST.fullmatch(text):
        with suppress(ValueError, SyntaxError):
            return [*map(ast.literal_eval, _ITEM.findall(text))]
    if text.startswith(("['", '["')):
        raise ValueError(f"the list {text:.60} is cut short, or its quotes do not match.")
    if _BARE_LIST.fullmatch(text):
        with suppress(csv.Error):
            return next(csv.reader([text[1:-1]], escapechar="\\", skipinitialspace=True))
    return re.split(r"[|\n]" if "|" in text else r"[;\n]", text)


def alias_texts(aliases: Any) -> list[str]:
    """Split `aliases`, a list or a cell's text, into its items, each as stripped text."""
    return [cell_text(alias, "aliases") for alias in split_aliases(aliases)]


def commas_as_bars(cell: str) -> str:
    """Replace the commas between a cell's items by bars, but not those in a name or number."""
    return _COMMA.sub("|", cell)


def is_comma_list(cell: str, kb_id: str, name: str) -> bool | None:
    """Whether a cell with commas holds several aliases, or None if that cannot be told.

    The entity's `kb_id` and `name` are the evidence. "IBM, Big Blue" is a list, by the initials.
    "Smith, John" only turns the name round.
    """
    parts = [part.strip() for part in _COMMA.split(cell)]
    words = [{*re.findall(r"\w+", part.casefold())} for part in parts]
    named = {*re.findall(r"\w+", name.casefold())}
    if len(parts) == 1 or (set().union(*words) <= named and sum(map(len, words)) <= len(named)):
        return False
    short = {kb_id, initials(name), initials(trimmed(name)), name if name.isupper() else ""} - {""}
    n_named = sum(len(part & named) for part in words)  # one name would say each word once
    is_long = n_named > len(named) or (len(parts) > 2 and not n_named)
    is_tight = re.search(r"\w\w,[^\W\d]\w", cell)
    return True if short & {*parts} - {name.title()} or is_long or is_tight else None


def as_json(value: Any) -> Any:
    """Return a stand-in for a value that JSON has no type for, such as a date's ISO text."""
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    if isinstance(value, date | time):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else str(value)


def is_absent(value: Any) -> bool:
    """Whether a value is None or NaN."""
    return value is None or (isinstance(value, float) and value != value)  # a data frame's NaN


def parse_count(value: Any, decimal_mark: str = ".") -> float:
    """Return the number in a cell, or 0 for no value.

    It may be grouped, a percentage, or have an exponent. `decimal_mark` settles a text such as
    "1,234", which reads either way. Raises `ValueError` for anything but a finite number of 0 or
    more.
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
    """Return the number in `value`, or 0 if it has none. `decimal_mark` settles "1,234"."""
    try:
        return parse_count(value, decimal_mark)
    except ValueError:
        return 0.0


def find_decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Return the decimal mark of the first number among `cells` that reads only one way.

    Without one, a mark before three digits groups thousands if it is a comma, or if the file's
    `separator` is a semicolon, as spreadsheets write those where dots group thousands.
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
