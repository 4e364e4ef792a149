"""Abbreviations that a text defines in brackets, after Schwartz and Hearst (2003)."""

from collections.abc import Sequence

from spacy_bertentity.matching.words import Word

_LONGEST = 10
_MOST_OF_LONG_FORM = 0.6  # "TSLA" is a code for "Tesla", and saves a writer nothing


def looks_abbreviated(text: str) -> bool:
    has_capitals = sum(map(str.isupper, text)) > 1 or (text[:1].isupper() and len(text) <= 3)
    return 2 <= len(text) <= _LONGEST and text[0].isalnum() and has_capitals


def long_form_length(short: str, before: Sequence[Word]) -> int:
    """How many of the last words `before` the bracket the short form stands for; 0 for none."""
    letters = [char for char in short.casefold() if char.isalnum()]
    before = before[-min(len(letters) + 5, 2 * len(letters)) :]
    if short[-1] == "s":
        letters.pop()
    length = _by_initials(letters, before) or _by_letters(letters, before)
    long_letters = sum(len(word.plain) for word in before[len(before) - length :])
    return length if len(letters) <= _MOST_OF_LONG_FORM * long_letters else 0


def _by_initials(letters: list[str], before: Sequence[Word]) -> int:
    """In any order, as many come from Latin or French: "myotonic dystrophy (DM)"."""
    content = [place for place, word in enumerate(before) if word.key][-len(letters) :]
    is_match = sorted(before[place].plain[:1] for place in content) == sorted(letters)
    return len(before) - content[0] if is_match else 0


def _by_letters(letters: list[str], before: Sequence[Word]) -> int:
    """The letters in order, of which the first starts a word."""
    text = " " + " ".join(word.plain for word in before)
    place = len(text)
    for letter in [*reversed(letters[1:]), " " + letters[0]]:
        if (place := text.rfind(letter, 0, place)) < 0:
            return 0
    return text.count(" ", place)
