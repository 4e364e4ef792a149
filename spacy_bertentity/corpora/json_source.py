"""Editing a valid JSON object as text, since parsing it would round its numbers to floats."""

import json
import re
from typing import Any

_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")  # which cannot be within a string
_GAP = re.compile(r"[\s{,]*")
_COLON = re.compile(r"\s*:\s*")
_DECODER = json.JSONDecoder()


def with_members(source: str, members: dict[str, Any]) -> str:
    """Append members to a JSON object's source, and return it on one line.

    Neither the object nor `members` may be empty.
    """
    opening = _LINE_BREAK.sub(" ", source).removesuffix("}").rstrip()
    return f"{opening}, {json.dumps(members, ensure_ascii=False).removeprefix('{')}"


def member_sources(source: str) -> dict[str, str]:
    """Map each key of a JSON object to the source text of its value, on one line."""
    members, end = {}, 0
    while source[start := _after(_GAP, source, end)] != "}":
        key, end = _DECODER.raw_decode(source, start)
        _, end = _DECODER.raw_decode(source, start := _after(_COLON, source, end))
        members[key] = _LINE_BREAK.sub(" ", source[start:end])
    return members


def _after(pattern: re.Pattern[str], source: str, at: int) -> int:
    match = pattern.match(source, at)
    assert match
    return match.end()
