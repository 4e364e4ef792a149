"""Offsets that other programs counted in other units, or on another form of the text.

Offsets should count characters from 0, without the end. Also tried, alone and together, are UTF-16
units or UTF-8 bytes, other line ends, and composed or decomposed accents. So is counting from 1, or
from the first word.
"""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, product
from typing import Any, Literal, NamedTuple

CharacterRange = tuple[int, int]

_CHARACTERS = "characters"
_FROM_ONE = "from 1, or a byte order mark as a character"
_FROM_FIRST_WORD = "from after the white space or byte order mark that the text starts with"
_UTF16, _UTF8 = "utf-16-le", "utf-8"
_DESCRIPTIONS = {
    _UTF16: "UTF-16 units, as JavaScript and Java do, so that an emoji is two",
    _UTF8: "UTF-8 bytes",
    "\n": "a Windows line end as one character",
    "\r\n": "each line end as two characters, as on Windows",
    "NFC": "a letter and its accent as one character (NFC), where the text has two",
    "NFD": "a letter and its accent as two characters (NFD), where the text has one",
}
_LINE_END = re.compile(r"\r\n?|\n")
_LEAD = re.compile(r"[\s\ufeff]+")
_PAST_16_BITS = re.compile("[\U00010000-\U0010ffff]")
# A full stop may be an abbreviation's, unless its word is long or has a letter outside ASCII.
_STRAY_END = re.compile(r"([\s,;:(\[\u3001\u3002\uff08\uff0c]|(\w{5}|[^\x00-\x7f]\w{0,3})\.)\Z")
_STRAY_START = re.compile(r"[\s,;:)\]\u3001\u3002\uff09\uff0c]|\.(?!\w)")


class _Counting(NamedTuple):
    """How the text differed when its offsets were counted. `None` is for no difference."""

    line_end: str | None
    form: Literal["NFC", "NFD"] | None
    encoding: str | None

    def __str__(self) -> str:
        return ", and ".join(_DESCRIPTIONS[way] for way in self if way)

    def width(self, piece: str) -> int:
        if self.line_end and _LINE_END.fullmatch(piece):
            return len(self.line_end)
        piece = unicodedata.normalize(self.form, piece) if self.form else piece
        if not self.encoding:
            return len(piece)
        return len(piece.encode(self.encoding, "surrogatepass")) // len("a".encode(self.encoding))


def whole(offset: Any) -> int:
    """Return an offset as an integer, also from 4.0 or "4", as tables write it."""
    if not (digits := re.fullmatch(r"\s*(-?\d+)(\.0*)?\s*", str(offset))):
        raise ValueError(f"a span's start and end must be whole numbers, not {offset!r:.60}.")
    return int(digits[1])


def from_utf16(text: str, spans: list[CharacterRange]) -> list[CharacterRange]:
    """Convert spans of `text` from UTF-16 units to characters, unless they fit better as is."""
    if not _PAST_16_BITS.search(text):
        return spans
    moved = [_in_characters(text, *span, _Counting(None, None, _UTF16)) or span for span in spans]
    return min(moved, spans, key=lambda edges: sum(_count_bad_edges(text, span) for span in edges))


def _interpretations(text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    """Each way of counting in which the offsets fit, with the characters that they then mean."""
    if 0 <= start < end <= len(text):
        yield _CHARACTERS, start, end
    for counting in _countings(text):
        if edges := _in_characters(text, start, end, counting):
            yield str(counting), *edges
    if 1 <= start < end <= len(text) + 1:
        yield _FROM_ONE, start - 1, end - 1
    lead = found.end() if (found := _LEAD.match(text)) else 0
    if lead and 0 <= start < end <= len(text) - lead:
        yield _FROM_FIRST_WORD, start + lead, end + lead


def find_quoted(text: str, parts: Sequence[CharacterRange], quoted: str) -> CharacterRange | None:
    """Return the outer character offsets of a mention's `parts` in `text`, or None.

    The parts may count characters, bytes or other units. The way that best gives the `quoted` words
    is taken, and the result is None if no way gives them.
    """
    first, *others = parts
    later = [{unit: edges for unit, *edges in _interpretations(text, *part)} for part in others]
    likenesses: tuple[Callable[[str], object], ...] = (str, _spaced, _words)
    for likeness in likenesses:
        for unit, start, end in _interpretations(text, *first):
            found = [[start, end], *(edges[unit] for edges in later if unit in edges)]
            joined = " ".join(text[slice(*edges)] for edges in found)
            if len(found) == len(parts) and likeness(joined) == likeness(quoted) != []:
                return min(map(min, found)), max(map(max, found))
    return None


def refuse_misquoted(text: str, start: int, end: int, quoted: str) -> None:
    """Raise `ValueError`, with any likely cause, if a span's characters are not its quoted words.

    Args:
        text: The whole text.
        start: The character offset of the span's start.
        end: The offset just after it.
        quoted: The words that the file gives for it.
    """
    words = _spaced(quoted)
    if _spaced(text[start:end]) == words:
        return
    found = _interpretations(text, start, end)
    units = [unit for unit, a, b in found if _spaced(text[a:b]) == words]
    cause = _advice(units) if units else ""
    raise ValueError(f"{start}:{end} is {text[start:end]!r}, not {quoted!r}.{cause}")


def refuse_miscounted(text: str, spans: Sequence[CharacterRange]) -> None:
    """Raise `ValueError` if spans have odd edges in `text`, and fit better in other units."""
    if not any(faults := [_count_bad_edges(text, span) for span in spans]):
        return
    moved: dict[str, list[CharacterRange]] = {}
    for span in spans:
        for unit, start, end in _interpretations(text, *span):
            moved.setdefault(unit, []).append((start, end))
    totals = {
        unit: sum(_count_bad_edges(text, edges) for edges in found)
        for unit, found in moved.items()
        if len(found) == len(spans)
    }
    best = min(totals, key=totals.__getitem__, default="")
    if not best or totals[best] >= sum(faults):
        return
    for (start, end), edges, before in zip(spans, moved[best], faults, strict=True):
        found, meant = text[start:end], text[slice(*edges)]
        is_trimmed = end <= len(text) and found.strip() == meant  # as padding is anyway
        if before and not is_trimmed and not _count_bad_edges(text, edges):
            cause = _advice([unit for unit in totals if moved[unit] == moved[best]])
            fix = "If they do, add the span's words to it."
            raise ValueError(f"{start}:{end} is {found!r}, but may mean {meant!r}.{cause} {fix}")


def _spaced(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).split()


def _words(text: str) -> list[str]:
    """Formats quote a mention with other spaces and punctuation, as they cannot hold them all."""
    return _spaced("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text))


def _advice(units: Sequence[str]) -> str:
    """Of the ways of counting that fit, those that do not just add to another."""
    simplest = (unit for n, unit in enumerate(units) if not any(u in unit for u in units[:n]))
    causes = "; or ".join(simplest)
    return f" The offsets seem to count {causes}. They must count the text's characters, from 0."


@lru_cache(maxsize=1)
def _countings(text: str) -> list[_Counting]:
    """Those that make a difference in the text, the simplest first."""
    ends = set(_LINE_END.findall(text))
    differs = {
        "\n": "\r\n" in ends,
        "\r\n": bool(ends - {"\r\n"}),
        "NFC": not unicodedata.is_normalized("NFC", text),
        "NFD": not unicodedata.is_normalized("NFD", text),
        _UTF16: bool(_PAST_16_BITS.search(text)),
        _UTF8: not text.isascii(),
    }
    choices: list[list[Any]] = [
        [None, *filter(differs.get, ways)]
        for ways in (("\n", "\r\n"), ("NFC", "NFD"), (_UTF16, _UTF8))
    ]
    countings = (_Counting(*ways) for ways in product(*choices) if any(ways))
    return sorted(countings, key=lambda counting: -counting.count(None))


def _in_characters(text: str, start: int, end: int, counting: _Counting) -> CharacterRange | None:
    counts = _counts(text, counting)
    first, last = bisect_left(counts, start), bisect_left(counts, end)
    fits = first < last <= len(text) and (counts[first], counts[last]) == (start, end)
    return (first, last) if fits else None


@lru_cache(maxsize=26)  # all the countings of one text
def _counts(text: str, counting: _Counting) -> Sequence[int]:
    """The units before each character, and in all. Of joined characters, the last has them."""
    widths, start, width = [0] * len(text), 0, lru_cache(maxsize=None)(counting.width)
    for end in range(1, len(text) + 1):
        is_line_end = counting.line_end and text.startswith("\r\n", end - 1)
        if not is_line_end and not (counting.form and _is_attached(text[end : end + 1])):
            widths[end - 1], start = width(text[start:end]), end
    return array("L", accumulate(widths, initial=0))


def _is_attached(character: str) -> bool:
    """An accent, or the vowel or last consonant of a decomposed Korean syllable."""
    is_jamo = "\u1160" <= character <= "\u11ff"
    return is_jamo or (character > "\x7f" and unicodedata.category(character)[0] == "M")


def _count_bad_edges(text: str, span: CharacterRange) -> int:
    """How many of the edges cut a word, or take in what follows one. Outside the text, both do."""
    start, end = span
    if not 0 <= start < end <= len(text):
        return 2
    strays = _STRAY_START.match(text, start, end), _STRAY_END.search(text, max(start, end - 6), end)
    return sum(bool(stray) or _cuts(text, edge) for edge, stray in zip(span, strays, strict=True))


def _cuts(text: str, edge: int) -> bool:
    if not 0 < edge < len(text):
        return False
    follows_letter = _is_letter(text[edge - 1]) or _is_attached(text[edge - 1])
    return _is_attached(text[edge]) or (follows_letter and _is_letter(text[edge]))


def _is_letter(character: str) -> bool:
    """In Chinese, Japanese and Korean, a mention may well end in a run of letters."""
    return character.isalnum() and unicodedata.east_asian_width(character) != "W"
