"""What a word is, and what is left of it without case, accents and inflection.

The name index stores keys of these forms, so they are part of the matcher's format.
"""

import re
import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

LONGEST_ACRONYM = 5  # letters; a longer word in capitals is mostly just written so

_START = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_JOINER = r"\p{Cf}+|(?<=\d)[.,](?=\d)|['’](?=(?:t|d|m|ll|re|ve)\b)"
_MARKUP = r"</?[a-z][\w:-]{0,30}(?:\s[\w\s:-]{1,60}=[^<>]{0,200})?\s?/?>|&#?\w{2,8};|https?://\S+|www\.\S+"
_ADDRESS = r"[\w.+-]{1,64}+@[\w-]+\.[\w.]+|[\w-]{1,64}+\.(?:com|org|net|io|gov|edu)/\S*"
# Splitting by it gives gaps and words by turns. Markup and addresses are parts of gaps.
WORD = regex.compile(
    r"(?=[^ ])([A-Za-z]++(?= )"  # most words, for a fraction of the time
    rf"|(?:{_MARKUP}|{_ADDRESS})(*SKIP)(*FAIL)"
    r"|(?:\p{Lu}\.)+\p{Lu}(?!\w)\.?"  # U.S.
    rf"|[\p{{Katakana}}ー]+|[{UNSPACED}]\p{{M}}*"
    rf"|{_START}{_LETTER}*(?:(?:{_JOINER}){_LETTER}+)*(?:\+{{1,2}}(?!\w)|#(?!\w))?)",
    regex.V1,
)
IS_UNSPACED = regex.compile(rf"[{UNSPACED}]")

_IGNORED = regex.compile(r"[\u0300-\u036f\ufe0f\p{Cf}]|(?<!\d)\.")
_GREEK = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "κ": "kappa"}
)
_PLURAL = re.compile(r"(?:(ies?)|(?:(?<=[sxz])|(?<=[cs]h))es?|(?<!s)s)$")
_GREEK_WORD = regex.compile(r"\p{Greek}{2}")


def plain_form(word: str) -> str:
    """Strip a word of case, accents, dots and invisible characters. A lone "α" becomes "alpha"."""
    if word.isascii() and word.isalnum():
        return word.lower()
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", word)).casefold().replace("’", "'")
    return plain if _GREEK_WORD.search(plain) else plain.translate(_GREEK)


def singular_form(plain: str) -> str:
    """Return what a plain word and its English plural share: "battery", "box" or "caus"."""
    return _PLURAL.sub(lambda x: "y" * bool(x[1]), plain) if len(plain) > 3 else plain


def is_acronym(word: str) -> bool:
    """Return whether a word has several letters, all capitals but for a plural's "s"."""
    return len(letters := word.removesuffix("s").rstrip(".")) > 1 and letters.isupper()
