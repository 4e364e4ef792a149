"""Control characters that carry a page's structure from one step of rendering to the next.

With these in the text, each step can edit it freely, and offsets are counted once, at the end.
"""

import re

LINK_START = "\x01"
LINK_END = "\x02"
BOLD = "\x03"  # Switches bold on or off.
GAP = "\x04"  # Stands for removed markup, which ends a link's trail or a run of apostrophes.
BREAK = "\x05"  # Ends a paragraph.
ITEM = "\x06"  # Starts a list item.
HEADING = "\x07"  # Starts a heading.
HOLE = "\x08"  # Stands for a template whose text is unknown.

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_ANY_MARK = re.compile(f"[{LINK_START}-{HOLE}]")


class MarkupError(ValueError):
    """A page is too broken to render. The message says how."""


def without_invisibles(source: str) -> str:
    """Drop the characters of `source` that print nothing, which may pass for structure marks."""
    return _INVISIBLE.sub("", source)


def without_marks(text: str) -> str:
    """Return `text` without the control characters that stand for a page's structure."""
    return _ANY_MARK.sub("", text)
