"""The text of the common templates that stand inside sentences.

These plain approximations stand in where a dump lacks the template, or writes it in Lua.
"""

import re
from collections.abc import Callable


class Arguments:
    """A template's argument `values`, by name or by position from 1. A missing one is empty."""

    def __init__(self, values: dict[str, str]) -> None:
        self._values = values
        self.positional = [value for name, value in values.items() if name.isdecimal() and value]

    def __getitem__(self, name: str | int) -> str:
        return self._values.get(str(name), "")


Template = Callable[[Arguments], str]

_SYMBOLS = {
    "nbsp|spaces|space|thinsp": " ",
    "ndash|en dash|--": "–",
    "mdash|em dash": "—",
    "snd|spnd|sndash|spaced ndash|spaced en dash": " – ",
    "·|dot|•|bull|middot": " · ",
    "'|`": "&#39;",
    "'s": "&#39;s",
    "=": "&#61;",
    "!": "|",
    "end|end box|s-end": "\n|}",
}
_RANGES = {"-": "–", "–": "–", "to(-)": " to ", "and(-)": " and ", "x": " × ", "+/-": " ± "}
_RANGES |= {word: f" {word} " for word in ("to", "and", "or", "by", "×", "±")}
_UNITS = {"C": "°C", "F": "°F", "km2": "km²", "m2": "m²", "m3": "m³", "sqmi": "sq mi"}
_NUMBER = re.compile(r"[-−+]?[\d.,/+]+")
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*")
_MONTH_NAMES = (
    "January February March April May June July August September October November December"
)
_MONTHS = {str(number): name for number, name in enumerate(_MONTH_NAMES.split(), start=1)}


def find_inline_template(name: str) -> Template | None:
    """Return the stand-in for a common template, by its lower-case name, or None."""
    return _first if name.startswith("lang-") else _TEMPLATES.get(name)


def _first(arguments: Arguments) -> str:
    return arguments[1] or arguments["text"]


def _last(arguments: Arguments) -> str:
    return arguments["text"] or "".join(arguments.positional[1:][-1:])


def _second(arguments: Arguments) -> str:
    return arguments[2] or arguments["text"]


def _convert(arguments: Arguments) -> str:
    """The measure as written, without its conversion: "3–5 km", "6 ft 2 in"."""
    text, *rest = arguments.positional[:9] or [""]
    while len(rest) > 1 and rest[0] in _RANGES:
        text, rest = text + _RANGES[rest[0]] + rest[1], rest[2:]
    has_two_units = len(rest) > 2 and _NUMBER.fullmatch(rest[1])
    return " ".join([text, *(_UNITS.get(word, word) for word in rest[: 3 if has_two_units else 1])])


def _nihongo(arguments: Arguments) -> str:
    name, *others = arguments.positional[:3] or [""]
    return f"{name} ({', '.join(others)})" if others else name


def _interlanguage(arguments: Arguments) -> str:
    # The older form puts the language first.
    return arguments["lt"] or arguments[2 if _LANGUAGE.fullmatch(arguments[1]) else 1]


def _date(arguments: Arguments) -> str:
    month = _MONTHS.get(arguments[2].lstrip("0"))
    return f"{arguments[3].lstrip('0')} {month} {arguments[1]}".strip() if month else arguments[1]


def _written_date(arguments: Arguments) -> str:
    """A whole date and perhaps its format, or else a day, a month and a year."""
    is_whole = len(arguments[1]) > 3
    return arguments[1] if is_whole else " ".join(filter(None, (arguments[n] for n in (1, 2, 3))))


def _fraction(arguments: Arguments) -> str:
    parts = arguments.positional
    if len(parts) == 1:
        return f"1/{parts[0]}"
    return " ".join([*parts[:-2], "/".join(parts[-2:])])


def _constant(text: str) -> Template:
    return lambda _: text


def _prefixed(prefix: str, template: Template = _first) -> Template:
    return lambda arguments: prefix + template(arguments)


def _as_of(arguments: Arguments) -> str:
    return arguments["alt"] or f"{'as' if arguments['lc'] else 'As'} of {_date(arguments)}"


_GROUPS: dict[str, Template] = {
    "nowrap|nobr|nobreak|small|smaller|big|larger|sic|em|strong|abbr|tooltip|sc|smallcaps"
    "|small caps|nobold|noitalic|unicode|polytonic|formatnum|sub|sup|mvar|var|code"
    "|flag|flagcountry|keypress|linktext|nihongo2": _first,
    "lang|langx|rtl-lang|script|color|colour": _second,
    "transl|transliteration": _last,
    "convert|cvt": _convert,
    "nihongo|nihongo3|nihongo foot": _nihongo,
    "ill|illm|interlanguage link|interlanguage link multi": _interlanguage,
    "birth date|birth date and age|death date|death date and age|start date|end date": _date,
    "date": _written_date,
    "frac|sfrac|fraction": _fraction,
    "as of": _as_of,
    "circa|c.": _prefixed("c. "),
    "us$|usd": _prefixed("US$"),
    "w|wp|wps": lambda arguments: arguments[2] or arguments[1],
    "sortname|ship": lambda arguments: f"{arguments[1]} {arguments[2]}",
    **{ship: _prefixed(f"{ship.upper()} ") for ship in ("hms", "hmas", "uss", "sms", "ss", "rms")},
    **{names: _constant(text) for names, text in _SYMBOLS.items()},
}
_TEMPLATES = {name: show for names, show in _GROUPS.items() for name in names.split("|")}
