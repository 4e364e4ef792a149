"""Spots: the stretches of a text that may be mentions."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log

from spacy_bertentity.matching.candidates import Candidate
from spacy_bertentity.matching.catalogue import Catalogue
from spacy_bertentity.matching.text import Text
from spacy_bertentity.matching.words import KEY_BITS, Name, Word, joined_key
from spacy_bertentity.search.passage import Range

_MOST_WORDS, _MOST_JOINED_WORDS, _MOST_VARIANT_WORDS = 16, 5, 7
_MOST_ADDED_WORDS = 2
_WORDS_A_NAME = 4
_LEAST_HEAD_SHARE = 0.15
_TECHNICAL = -14.0  # the log probability of a word that ordinary text seldom has


@dataclass(eq=False)
class Spot:
    text: Text
    start: int  # in words
    end: int
    is_given: bool = False
    label: str = ""  # an NER's
    as_given: str = ""  # needed if it has marks, and no words
    candidates: list[Candidate] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)  # of each, if it is a mention
    confidence: float = 1.0  # that it is one
    first_confidence: float = 0.0  # the same, before the text's other spots were known
    abbreviated: Container[int] = ()  # the entities that list its abbreviation as an alias

    @cached_property
    def written(self) -> str:
        return self.text.surface(self.start, self.end) or self.as_given

    @cached_property
    def phrase(self) -> Name:
        """What is looked up: its words, with abbreviations written out."""
        return self.text.analyzer.name(self.text.expanded(self.start, self.end) or self.as_given)

    @property
    def words(self) -> Sequence[Word]:
        return self.text.words[self.start : self.end]

    @property
    def probability(self) -> float:
        return max(self.probabilities, default=0.0)

    @property
    def best(self) -> Candidate:
        return self.candidates[self.probabilities.index(self.probability)]

    @cached_property
    def is_abbreviation(self) -> bool:
        """Whether it is all one abbreviation whose long form is known."""
        return self.text.abbreviations.get(self.start, (None,))[0] == self.end

    @cached_property
    def after(self) -> int:
        """The word after it and any legal form, as in "Fernwick & Co"."""
        text, after = self.text, self.end
        for place in range(self.end, min(self.end + 4, len(text.words))):
            word = text.words[place]
            if text.gaps[place].strip() not in ("", ",", "&", "'", "’", "." * (word.text == "com")):
                break
            if text.analyzer.is_legal_form(word) and (
                not word.text.islower() or len(word.text) == 3
            ):
                after = place + 1
            elif word.plain not in ("and", "s"):
                break
        return after

    def characters(self) -> Range:
        """Its offsets, with whatever the best name has around its words, as "Yahoo!" has."""
        text, form = self.text, self.best.form
        start, end = text.starts[self.start], text.ends[self.end - 1]
        before = form.text.partition(form.content[0].text)[0]
        start -= len(before) * text.text.endswith(before, 0, start)
        ending = form.text.rpartition(form.content[-1].text)[2].partition(" ")[0].rstrip(",")
        if _plain(text.text[end : end + len(ending)]) == _plain(ending):
            end += len(ending)
        if self.after > self.end:
            end = text.ends[self.after - 1]
        last = text.words[self.after - 1]
        if text.has_own_dot(end) and not last.text.isupper():  # "Inc.", but not "vitamin C."
            end += 1
        is_open = text.text.count("(", start, end) > text.text.count(")", start, end)
        return start, end + (is_open and text.text[end : end + 1] == ")")


def _plain(text: str) -> str:
    return text.replace("’", "'").lower()


def named_ranges(text: Text, catalogue: Catalogue) -> list[Range]:
    """The runs of words that have the key of a form, abbreviations and possible demonyms."""
    runs = [*_runs(text), *_runs_of_expanded(text)]
    is_known = catalogue.has_keys([key for _, key in runs]).tolist()
    found = [words for (words, _), known in zip(runs, is_known, strict=True) if known]
    found += [(start, end) for start, (end, _) in text.abbreviations.items()]
    for place, word in enumerate(text.words):
        if word.text[0].isupper() and any(text.analyzer.rules.homelands(word.text)):
            found.append((place, place + 1))
    return sorted(set(found))


def _runs(text: Text) -> Iterator[tuple[Range, int]]:
    words = text.words
    for start, first in enumerate(words):
        bag, is_letter = 0, len(first.plain) == 1 and first.text.islower()
        is_article = is_letter and text.gaps[start + 1] == " "  # "a U.S. firm" is not in "AUS"
        for end in (
            range(start + 1, min(start + _MOST_WORDS, len(words)) + 1) if not is_article else ()
        ):
            last = words[end - 1]
            bag += last.key
            if first.key and last.key:
                yield (start, end), bag & KEY_BITS
            is_whole = (first.key and last.key) or not (bag or first.text.islower())
            if end - start <= _MOST_JOINED_WORDS and is_whole:
                yield (start, end), joined_key(words[start:end])


def _runs_of_expanded(text: Text) -> Iterator[tuple[Range, int]]:
    """ "G6PD deficiency" is found by the words that the abbreviation stands for."""
    if not text.abbreviations:
        return
    keys = [word.key for word in text.words]
    for start, (end, long_form) in text.abbreviations.items():
        keys[start:end] = [text.analyzer.name(long_form).bag, *[0] * (end - start - 1)]
    for place in text.brackets:
        keys[place] = 0
    for start in filter(keys.__getitem__, range(len(keys))):
        bag = 0
        for end in range(start + 1, min(start + _MOST_WORDS, len(keys)) + 1):
            bag += keys[end - 1]
            if keys[end - 1]:
                yield (start, text.abbreviations.get(end - 1, (end,))[0]), bag & KEY_BITS


def variant_ranges(text: Text, catalogue: Catalogue) -> Iterator[Range]:
    """Phrases of the catalogue's own vocabulary, which may be terms that it does not list."""
    words = text.words
    is_term = [_is_term_word(text, place, catalogue) for place in range(len(words))]
    is_head = [catalogue.use(word.key).head_share > _LEAST_HEAD_SHARE for word in words]
    for start in filter(is_term.__getitem__, range(len(words))):
        has_head = False  # before a function word
        for last in range(start + 1, min(start + _MOST_VARIANT_WORDS, len(words))):
            is_bracket = last in text.brackets or last - 1 in text.brackets
            if (text.breaks[last] and not is_bracket) or (words[last].key and not is_term[last]):
                break
            if not words[last].key:
                has_head |= is_head[last - 1] and words[last].plain == "of"
            elif (has_head or is_head[last]) and last not in text.brackets:
                yield start, last + 1


def company_ranges(text: Text, names: Iterable[Spot]) -> Iterator[Range]:
    """Names that go on up to a legal form, as "Uber Technologies Inc" does after "Uber"."""
    for name in names:
        for last in range(name.end, min(name.end + _MOST_ADDED_WORDS, len(text.words) - 1)):
            if text.breaks[last] or not text.is_capitalised(last) or name.after > name.end:
                break
            if Spot(text, name.start, last + 1).after > last + 1:
                yield name.start, last + 1


def _is_term_word(text: Text, place: int, catalogue: Catalogue) -> bool:
    word = text.words[place]
    if not word.key or (word.plain in catalogue.lexicon.stop_words and word.text.islower()):
        return False
    return place in text.abbreviations or termhood(word, catalogue) > 0


def termhood(word: Word, catalogue: Catalogue) -> float:
    """The log of how much commoner a word is in the catalogue's names than in ordinary text."""
    general = catalogue.lexicon.log_probability(word.plain)
    if n_names := catalogue.use(word.key).names:
        return log(n_names / (_WORDS_A_NAME * len(catalogue.forms))) - general
    return 0.1 if general < _TECHNICAL and word.text.islower() else -1.0
