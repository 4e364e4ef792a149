"""Texts as one table with a row for each word, whatever spaCy's tokens are."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import Stemmer
from spacy.attrs import NORM
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.util import get_lang_class

from spacy_bertentity.arrays import Array, Table, group_sum, prefix_sums, ramp
from spacy_bertentity.caches import RecordCache
from spacy_bertentity.kb.keys import keys_of
from spacy_bertentity.text.frequencies import RARE, Frequencies
from spacy_bertentity.text.languages import rules_for
from spacy_bertentity.text.normalizing import (
    IS_UNSPACED,
    WORD,
    is_acronym,
    plain_form,
    singular_form,
)

END = "\uffff"  # a word after each text, so that every word has neighbours and no name spans two

_CACHED_STRINGS = 200_000
_SHORTEST_STEMMED = _SHORTEST_ROOT = 3
_RAREST_ADVERB = 5.5  # the log of how much rarer it may be than its adjective
_HEADLINE_WORDS = 4
_BREAK = re.compile(r"[,;:.!?()\[\]{}<>|\"“”„«»—•\t。，、；：！？（）]|--| [-–] |\n\s*\n")
_POSSESSIVE = re.compile(r"S(?<=\w['’]S)\b")  # any other "S" is a letter, as in "protein S"
_OPENING = re.compile(r"[.!?:\"“„—|•>\n\t。！？]|--| - ")


def _columns(**names_by_type: str) -> np.dtype:
    return np.dtype([(n, kind) for kind, names in names_by_type.items() for n in names.split()])


# The integers are keys of a word's forms. Most flags say whether it is in a list of its language's
# `Rules`: `is_linking` for "of", `is_named_kind` for "company", and `starts_names` for "new".
# `is_attribute` is for "severe", `takes_dot` for "Dr", and `is_unspaced` for scripts like Chinese.
_WORD_COLUMNS = _columns(
    uint64="letters stem plain singular folded cased root",
    float32="frequency lower_frequency lower_share",
    int32="n_letters",
    bool="is_lower is_capitalised is_title is_acronym is_alpha is_number is_code is_stop is_known "
    "is_legal_form is_linking is_article is_verb is_attribute is_adjective is_letter_word "
    "is_honorific is_conjunction is_named_kind is_unspaced takes_dot ends_in_s "
    "starts_names is_determiner ends_in_plus is_possessive is_end",
)
# Of the gap before a word. No name spans one that `is_broken`; `is_opening` is before a sentence.
_GAP_COLUMNS = _columns(
    uint64="mark",
    bool="is_broken is_opening after_space after_hyphen after_dot "
    "after_comma after_dash after_bracket after_newline after_joiner after_symbol "
    "after_ampersand",
)


class Normal(NamedTuple):
    """A word's normal forms."""

    plain: str
    stem: str  # the same as `plain` for a function word
    is_content: bool


class Words(Table):
    """The words of some texts, with the columns `text` (its number), `start` and `end`.

    It is made of `parts`, which are gaps and words by turns, and their `records`. Those give the
    other columns: keys and traits of the word (`_WORD_COLUMNS`), and of the gap before it
    (`_GAP_COLUMNS`). A function word's `stem` is 0.
    """

    def __init__(self, texts: Sequence[str], parts: list[str], *records: Array) -> None:
        self.texts, self._records = texts, records
        self.strings, self.gaps = parts[1::2], parts[::2]
        self.text = prefix_sums(self.is_end)[:-1]
        edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
        self.text_starts = np.append(0, edges[1::2][self.is_end])
        self.start = edges[::2] - self.text_starts[self.text]
        self.end = edges[1::2] - self.text_starts[self.text]

    def __len__(self) -> int:
        return len(self.strings)

    def __getattr__(self, column: str) -> Any:
        for records in vars(self).get("_records", ()):
            if column in records.dtype.fields:
                return vars(self).setdefault(column, records[column].copy())
        raise AttributeError(column)

    def bounds(self) -> tuple[Array, Array]:
        """Return the row of each text's first word, and the row after its last."""
        ends = np.flatnonzero(self.is_end)
        return np.append(0, ends + 1)[:-1], ends

    def cover(self, texts: Array, start_chars: Array, end_chars: Array) -> tuple[Array, Array]:
        """Return the start and end rows of the words at `start_chars:end_chars` of the `texts`."""
        offsets, wanted = self.text_starts[self.text], self.text_starts[texts]
        starts = (self.end + offsets).searchsorted(start_chars + wanted, "right")
        return starts, np.maximum(starts, (self.start + offsets).searchsorted(end_chars + wanted))

    def surfaces(self, starts: Array, ends: Array) -> list[str]:
        """Return the text of each run of words `starts:ends`, as it is written."""
        columns = self.text[starts], self.start[starts], self.end[ends - 1] * (ends > starts)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [self.texts[text][start:end] for text, start, end in rows]

    @cached_property
    def is_first(self) -> Array:
        """Whether each word is the first of its text."""
        return previous(self.is_end)

    @cached_property
    def after_break(self) -> Array:
        """Whether punctuation parts each word from the one before. The dot of "St." does not."""
        is_broken = self.is_broken & ~(self.after_dot & previous(self.takes_dot))
        return is_broken | self.is_first | self.is_end

    @cached_property
    def is_forced_capital(self) -> Array:
        """Whether a word would have a capital anyway, at a sentence's start or in a headline."""
        opens = self.is_opening | self.is_first
        # The words before the dot of "Acme Tool Works Inc. said" are no headline.
        sentence = (opens & (~self.is_lower | self.after_newline) | self.is_first).cumsum()
        is_long = (self.stem > 0) & (self.n_letters > 2) & self.is_alpha
        n_long, n_lower, n_upper, n_words = (
            group_sum(sentence, flags, 0)
            for flags in (is_long, is_long & self.is_lower, self.is_acronym, self.is_alpha)
        )
        is_title = (n_long >= _HEADLINE_WORDS) & (n_lower == 0)
        return opens | (is_title | (n_words > 1) & (n_upper >= n_words))[sentence]

    @cached_property
    def commonness(self) -> Array:
        """How familiar each word is: 1 if most people know it, and 0 if they have never seen it."""
        return ramp(np.maximum(self.lower_frequency, self.frequency), -17, -13)

    @cached_property
    def in_uncased_text(self) -> Array:
        """Whether each word's text has no capitalised word at all."""
        return group_sum(self.text, self.is_capitalised, 0)[self.text] == 0


def previous(column: Array) -> Array:
    """Return each word's predecessor's value in a column. The first follows the last `END`."""
    return np.concatenate([column[-1:], column[:-1]])


class Analyzer:
    """Splits texts into `Words`, by the rules and frequencies of `lang` and any `word_counts`."""

    def __init__(self, lang: str, word_counts: Mapping[str, int]) -> None:
        self.lang, self.rules = lang, rules_for(lang)
        self.frequencies = Frequencies(lang, word_counts)
        defaults = get_lang_class(lang).Defaults
        self.stop_words, self._exceptions = defaults.stop_words, defaults.tokenizer_exceptions
        self._words = RecordCache(_WORD_COLUMNS, self._word_records)
        self._gaps = RecordCache(_GAP_COLUMNS, lambda gaps: [*map(_gap_record, gaps)])
        self.normal = lru_cache(_CACHED_STRINGS)(self._normal)
        patterns = self.rules.verbs, self.rules.adjective_endings, self.rules.noun_endings
        self._verb, self._adjective, self._noun = (re.compile(x or "(?!)") for x in patterns)
        try:
            self._stemmer = Stemmer.Stemmer(lang, 0)
        except KeyError:
            self._stemmer = None

    def split(self, texts: Sequence[str], *, are_names: bool = False) -> Words:
        """Split texts into one table of words, in which `END` follows each text.

        With `are_names`, a text of marks alone, such as "!!!", counts as one word.
        """
        parts: list[str] = []
        for text in texts:
            pieces = WORD.split(_POSSESSIVE.sub("s", text) if "S" in text else text)
            is_marks = are_names and len(pieces) == 1 and text.strip(f" {END}")
            parts += ["", text, ""] if is_marks else pieces
            parts.append(END)
        return Words(texts, parts, self._words(parts[1::2]), self._gaps(parts[::2]))

    def name_words(self, name: str) -> list[str]:
        """Return a name's content words, less its legal form. A name that has none keeps all."""
        words = WORD.findall(name) or name.split()
        content = [word for word in words if self.normal(word).is_content]
        while len(content) > 1 and self._is_legal_form(content[-1]):
            content.pop()
        return content or words

    @cached_property
    def clipped_names(self) -> dict[str, str]:
        """The full names of the abbreviations that spaCy knows, as "California" for "Calif"."""
        norms = ((text, tokens[0].get(NORM, "")) for text, tokens in self._exceptions.items())
        return {text[:-1]: norm for text, norm in norms if text[-1] == "." and norm.istitle()}

    def _normal(self, word: str) -> Normal:
        plain = plain_form(word)
        could_be_acronym = len(word) <= 2 and word.isupper() and plain != "of"  # "AT&T"
        if plain in self.rules.function_words and not could_be_acronym:
            return Normal(plain, plain, False)
        stem = self.rules.variants.get(plain, plain)
        if len(stem) > 2 and word[:-1].isupper() and word[-1] == "s":  # an acronym's plural
            stem = stem[:-1]
        elif self._stemmer and len(stem) > _SHORTEST_STEMMED and stem.isalpha():
            stem = self._stemmer.stemWord(self.rules.respelt(stem))
        return Normal(plain, stem, True)

    def _is_legal_form(self, word: str) -> bool:
        plain = self.normal(word).plain
        return plain in self.rules.legal_forms and (len(plain) <= 3 or not word.islower())

    def _is_attribute(self, word: str) -> bool:
        """Whether ordinary text has an adverb of it, and seldom a plural: "severe", "mild"."""
        frequency = self.frequencies.log_probability
        adverbs = (
            word.removesuffix(old) + new
            for old, new in self.rules.adverb_endings
            if word.endswith(old) and (not old or len(word) - len(old) > _SHORTEST_ROOT)
        )
        least = max(RARE, frequency(f"{word}s"), frequency(word) - _RAREST_ADVERB)
        return max(map(frequency, adverbs), default=RARE) > least

    def _word_records(self, words: list[str]) -> list[tuple[Any, ...]]:
        normals = [*map(self.normal, words)]
        letters = keys_of([normal.plain for normal in normals]).tolist()
        return [*map(self._word_record, words, normals, letters)]

    def _word_record(self, word: str, normal: Normal, letters: int) -> tuple[Any, ...]:
        word = word if word.isascii() else unicodedata.normalize("NFKC", word)
        rules, frequencies, (plain, stem, is_content) = self.rules, self.frequencies, normal
        is_alpha, is_known = plain.isalpha(), frequencies.is_known(word)
        adjective = is_alpha and self._adjective.search(plain, _SHORTEST_ROOT)
        ending = adjective or (is_alpha and self._noun.search(plain, _SHORTEST_ROOT))
        return (
            letters,
            hash_string(stem) * is_content,
            hash_string(plain),
            hash_string(stem if stem.isdigit() else rules.respelt(singular_form(plain)))
            * is_content,
            hash_string(word.casefold()),
            hash_string(word),
            hash_string(plain[: ending.start()] if ending else plain),
            frequencies.log_probability(word),
            frequencies.log_probability(word.lower()),
            frequencies.lower_share(word),
            len(plain),
            word.islower(),
            word[0].isupper(),
            word.istitle() and is_alpha and len(plain) > 1,
            is_acronym(word),
            is_alpha,
            plain[:1].isdigit() and not word.lower().islower(),
            len(stem) == 1 or not stem.isalpha(),
            word.lower() in self.stop_words or not is_content,
            is_known,
            self._is_legal_form(word),
            plain in rules.linking_words,
            plain in rules.articles,
            word.islower() and bool(self._verb.fullmatch(plain)),
            is_known and is_alpha and self._is_attribute(plain),
            bool(adjective),
            word in rules.one_letter_words,
            plain in rules.titles,
            plain in rules.conjunctions and not is_content,
            plain in rules.named_kinds,
            not word.isascii() and bool(IS_UNSPACED.match(word)),
            word[0].isupper() and (len(word) == 1 or f"{word}." in self._exceptions),
            plain.endswith("s") and word != "S" and plain not in self.stop_words,
            plain in rules.name_starts,
            plain in rules.determiners,
            word.endswith("+") and len(word.rstrip("+")) > 1,
            word == "s",
            word == END,
        )


@cache
def analyzer_for(lang: str) -> Analyzer:
    """Return the language's shared analyzer, which has no counts from a user's texts."""
    return Analyzer(lang, {})


def _gap_record(gap: str) -> tuple[Any, ...]:
    gap = gap[:-1] if gap.endswith((" .", "(.", "<.")) else gap  # as ".NET" has
    mark, is_broken = gap.strip(), bool(_BREAK.search(gap))
    return (
        hash_string(mark) * is_broken,
        is_broken,
        bool(_OPENING.search(gap)),
        gap == " ",
        gap in ("-", "‐", "–"),
        mark == ".",
        mark.endswith(","),
        gap.endswith((" - ", " – ")),
        mark.endswith("("),
        "\n" in gap,
        mark in ("", ",", "&", "'", "’"),
        gap[-1:] in ("°", "$", "%", "_", "=", "\\") and gap[0] != " ",
        mark == "&",
    )
