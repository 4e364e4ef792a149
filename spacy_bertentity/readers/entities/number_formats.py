"""A number as a workbook shows it, in the formats that ids are given."""

import re

_UNSEEN = re.compile(r"[_*].|\[\w*\]")  # padding, and colours
_TOKEN = re.compile(rf'"[^"]*"|\\.|{_UNSEEN.pattern}|.')
_DIGITS = ("0", "#")


def as_shown(number: float, number_format: str) -> str:
    """Such as "P-0012" for 12. Raises `ValueError` for other formats, or one that rounds."""
    tokens = [own for own in _TOKEN.findall(number_format + ";") if not _UNSEEN.fullmatch(own)]
    tokens = tokens[: tokens.index(";")]  # the rest is for negative numbers
    point = tokens.index(".") if "." in tokens else len(tokens)
    digits = f"{number:.{tokens[point:].count('0')}f}"
    places = [at for at, own in enumerate(tokens) if own in _DIGITS]
    is_other = "#" in tokens[point:] or {*tokens} & {*",%?/Ee["}
    if is_other or not places or number < 0 or float(digits) != number:
        cause = f"{number} has the format {number_format}, so it is shown as something else"
        raise ValueError(f"{cause}. Make the cell a text.")
    digits = digits.replace(".", "").zfill(tokens.count("0"))
    shown = [own.strip('"').removeprefix("\\") for own in tokens]
    for at in reversed(places):
        taken = len(digits) if at == places[0] else 1
        shown[at], digits = digits[-taken:], digits[:-taken]
    return "".join(shown).strip()
