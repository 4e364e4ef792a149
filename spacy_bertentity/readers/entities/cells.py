"""Texts, lists and further values, from cells as people and programs fill them."""

import ast
import csv
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from numbers import Integral
from typing import Any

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


def cell_text(value: Any, field: str) -> str:
    """Empty for no value. Raises `ValueError` for what is neither text nor a whole number."""
    if type(value) is str and value.isprintable():  # nearly always, and then it has no surrogate
        return value.strip()
    if _is_absent(value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))  # pandas turns a column of whole numbers with a gap into floats
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise ValueError(f'"{field}" must be text, not {value!r:.60}.')
    if re.search("[\ud800-\udfff]", str(value)):
        raise ValueError(f'"{field}" holds half of a surrogate pair, which is no character.')
    return str(value).strip()


def optional_text(value: Any, field: str) -> str:
    """Empty also for "N/A" and the like."""
    text = cell_text(value, field)
    return "" if text in BLANKS or text == "NA" else text


def split_aliases(aliases: Any) -> list[Any]:
    """Commas do not part aliases, as names such as "Smith, John" have them."""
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


def storable(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not empty, as they come back from JSON."""
    kept = {}
    for heading, value in values.items():
        if type(value) not in (str, int, float):
            value = json.loads(json.dumps(value, default=_as_json, skipkeys=True))
        if not _is_absent(value) and value != "":
            kept[heading] = value
    return kept


def _as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    if isinstance(value, date | time):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else str(value)


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)  # a data frame's NaN
