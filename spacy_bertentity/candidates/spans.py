"""Which runs of a batch's words may be mentions, and which phrases are looked up for each.

A span is a run of at most `_MOST_WORDS` words. It is looked up as it is written, and once more for
each way of rewriting it (a `SpanReading`).
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spacy_bertentity.arrays import Array, Table, among, prefix_sums, ranges
from spacy_bertentity.candidates.index import SHORTEST_MISSPELT, NameIndex
from spacy_bertentity.text.abbreviations import Abbreviations, Rewrites, find_definitions
from spacy_bertentity.text.phrases import MOST_LEGAL_WORDS, Phrases
from spacy_bertentity.text.words import Words, previous

Runs = tuple[Array, Array]  # their first words, and those after their last

_MOST_WORDS, _MOST_JOINED_WORDS, _MOST_VARIANT_WORDS = 32, 5, 6
_MOST_ADDED_WORDS = 2
_APPOSITION = re.compile(r" ?\(((?:[^(),;]|\([^()]*\)){1,60})[),;]")
_LEAST_HEAD_SHARE = 0.15
_TECHNICAL = -14.0  # the log probability of a word that ordinary text seldom has


class SpanReading(IntEnum):
    """How a span's words become the phrase that is looked up."""

    WRITTEN = 0
    EXPANDED = 1  # with its abbreviations written out
    CORRECTED = 2  # without a slip in its spelling
    CONJUNCT = 3  # as the first of the things that it joins
    APPOSED = 4  # as what a bracket puts beside it: "lead (Pb)"


class GivenSpan(NamedTuple):
    """A mention that is to be linked whatever its words, by its text's number and offsets."""

    text: int
    start: int
    end: int
    label: str = ""


class PhraseQuery(NamedTuple):
    """A phrase to look up. If it `is_compared`, names that differ from it are candidates too."""

    text: str
    is_compared: bool
    is_given: bool


class WordPassages:
    """A batch's words, with what the catalogue and the texts' own definitions say of each."""

    def __init__(
        self, words: Words, index: NameIndex, abbreviations: Abbreviations, senses: pa.Table | None
    ) -> None:
        """Look the words up, and find their abbreviations and misspellings.

        Args:
            words: The batch's words.
            index: The catalogue's names.
            abbreviations: Finds the uses of short forms.
            senses: The fitted sense vectors of ambiguous names, if there are any.
        """
        self.words, self.index, self.senses = words, index, senses
        self.uses = index.uses(words.stem)
        definitions = find_definitions(words, index.analyzer)
        self.in_definition = np.zeros(len(words), bool)
        for start, end, *_ in definitions:
            self.in_definition[start:end] = True
        self.abbreviations = abbreviations.uses(words, definitions)
        self.corrections = self._corrections()

    @cached_property
    def termhood(self) -> Array:
        """The log of how much commoner each word is in the names than in ordinary text."""
        words, is_used = self.words, self.uses.n_names > 0
        unused = np.where((words.lower_frequency < _TECHNICAL) & words.is_lower, 0.1, -1.0)
        return np.where(is_used, self.uses.log_share - words.lower_frequency, unused)

    @cached_property
    def long_form_end(self) -> Array:
        """For each word that starts an abbreviation, the index after that abbreviation; else 0."""
        ends = np.zeros(len(self.words), np.int64)
        ends[self.abbreviations.start] = self.abbreviations.end
        return ends

    @cached_property
    def after_legal_form(self) -> Array:
        """For each word, the one after any legal form that starts there, as "& Co" does."""
        words, places = self.words, np.arange(len(self.words))
        is_legal = words.is_legal_form & (words.after_joiner | words.after_dot & words.is_lower)
        is_legal &= ~np.append(words.after_hyphen[1:], False) | ~words.is_lower  # "co-treatment"
        is_link = words.after_joiner & words.is_conjunction | words.is_possessive
        if self.index.term_share > 0.5:
            is_legal &= words.is_title | words.is_acronym & ~words.after_comma
        after, is_open = places.copy(), np.ones(len(words), bool)
        for step in range(MOST_LEGAL_WORDS if is_legal.any() else 0):
            here = np.minimum(places + step, len(words) - 1)
            is_open &= (is_legal | is_link)[here] & ~words.is_first[here]
            after = np.where(is_open & is_legal[here], here + 1, after)
        return after

    def _corrections(self) -> Rewrites:
        words, index = self.words, self.index
        is_long = words.is_alpha & (words.n_letters >= SHORTEST_MISSPELT) & (index.crowding < 1)
        is_unknown = ~words.is_known & (self.uses.n_names == 0) & (words.is_lower | words.is_title)
        has_plus = words.ends_in_plus & (self.uses.n_names == 0)  # "CD4+"
        places = np.flatnonzero(is_long & is_unknown | has_plus)
        written = [words.strings[place] for place in places.tolist()]
        meant = {word: self._meant(word) for word in set(written)}
        texts = [*map(meant.__getitem__, written)]
        places = places[np.array([*map(bool, texts)], bool)]
        return Rewrites(places, places + 1, [*filter(None, texts)])

    def _meant(self, word: str) -> str:
        if word.endswith("+"):
            return word.rstrip("+")
        correction = self.index.correction(self.index.analyzer.normal(word).plain)
        return correction.title() if word.istitle() else correction


def propose_spans(passages: WordPassages, given: Sequence[GivenSpan], *, variants: bool) -> Table:
    """Return the `given` spans, and then each other run of the passages that may be a mention.

    With `variants`, those include runs that are no listed name. `after` is the word after a span
    and its legal form. A span `is_variant` if it is to be compared with names that differ from it.
    """
    words, size = passages.words, len(passages.words) + 1
    listed = _distinct(size, *_listed_runs(passages))
    others = _distinct(size, *_variant_runs(passages, listed)) if variants else listed[:0]
    keys = np.union1d(listed, others)
    start, end = keys // size, keys % size
    is_sound = _has_sound_edges(passages, start, end)
    texts, first, last = np.array([each[:3] for each in given], np.int64).reshape(-1, 3).T
    given_start, given_end = words.cover(texts, first, last)
    start, end = np.append(given_start, start[is_sound]), np.append(given_end, end[is_sound])
    is_given = np.arange(len(start)) < len(given)
    spans = Phrases(words, start, end)
    spans.is_given, spans.text = is_given, words.text[start]
    spans.after = np.where(is_given, end, passages.after_legal_form[end])
    spans.is_variant = np.append(is_given[: len(given)], among(keys[is_sound], others))
    spans.is_abbreviation = (passages.long_form_end[start] == end) & (end > start)
    return spans


def phrase_lookups(
    passages: WordPassages, spans: Table, given: Sequence[GivenSpan]
) -> tuple[Table, list[PhraseQuery]]:
    """Return a table of each `span`, `reading` and `phrase` number, and the distinct phrases.

    The spans are runs of the passages' words, and the first of them are the `given` mentions.
    """
    words, rules = passages.words, passages.index.analyzer.rules
    written = words.surfaces(spans.start, spans.after)
    written[: len(given)] = [words.texts[text][start:end] for text, start, end, _ in given]
    further = [
        *_rewritten(passages, spans, passages.abbreviations, SpanReading.EXPANDED),
        *_rewritten(passages, spans, passages.corrections, SpanReading.CORRECTED),
    ]
    for span, text in enumerate(written[: len(given)]):
        if first := rules.first_conjunct(text):
            further.append((span, SpanReading.CONJUNCT, first))
    further += _apposed(words, given)
    texts = written + [text for _, _, text in further]
    owners, reading = np.array([each[:2] for each in further], np.int64).reshape(-1, 2).T
    rows = np.append(np.arange(len(written)), owners)
    reading = np.append(np.full(len(written), SpanReading.WRITTEN), reading)
    # Only the long form of an abbreviation is compared with names that differ from it.
    is_expanded = among(rows, rows[reading == SpanReading.EXPANDED]) & (
        reading == SpanReading.WRITTEN
    )
    is_compared = spans.is_variant[rows] & ~is_expanded & (reading != SpanReading.APPOSED)
    # Equal words that are looked up otherwise are another phrase, or texts would affect each other.
    keys = [*zip(texts, is_compared.tolist(), spans.is_given[rows].tolist(), strict=True)]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    phrase = np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))
    return Table(span=rows, reading=reading, phrase=phrase), [*map(PhraseQuery._make, numbers)]


def _apposed(words: Words, given: Sequence[GivenSpan]) -> Iterator[tuple[int, SpanReading, str]]:
    """Yield the other name of each given mention that is followed by a bracket or fills one."""
    names = [(number, words.texts[number][start:end]) for number, start, end, _ in given]
    beside: dict[tuple[int, str], str] = {}
    for (number, name), mention in zip(names, given, strict=True):
        if bracket := _APPOSITION.match(words.texts[number], mention.end):
            beside.setdefault((number, name.lower()), bracket[1])
            beside.setdefault((number, bracket[1].lower()), name)
    for span, (number, name) in enumerate(names):
        if other := beside.get((number, name.lower())):
            yield span, SpanReading.APPOSED, other


def _distinct(size: int, *runs: Runs) -> Array:
    return np.unique(np.concatenate([start * size + end for start, end in runs]))


def _runs(may_start: Array, may_go_on: Array, most: int) -> Runs:
    """Return every run of at most `most` words that the two masks allow."""
    starts, stops = np.flatnonzero(may_start), np.flatnonzero(~may_go_on)
    reach = stops[stops.searchsorted(starts, "right")] - starts
    owners, ends = ranges(starts + 1, np.minimum(reach, most))
    return starts[owners], ends


def _listed_runs(passages: WordPassages) -> Iterator[Runs]:
    """Yield the runs that have a form's key, as written or rewritten, and all abbreviations."""
    words, index = passages.words, passages.index
    is_content = (words.stem > 0) & ~words.is_end
    start, end = _runs(~words.is_end & ~words.is_possessive, ~words.is_end, _MOST_JOINED_WORDS)
    runs = Phrases(words, start, end)
    is_found = index.keys.has(runs.joined) & ~words.is_possessive[end - 1]
    is_edged = is_found & ~(is_content[start] & is_content[end - 1])  # "In Bruges", not "on set"
    is_plain = (runs.bag == 0) & words.is_capitalised[start]
    is_found[is_edged] = (index.keys.has(runs.bag) | is_plain)[is_edged]
    yield start[is_found], end[is_found]
    yield _bags(index, words.stem, (passages.uses.n_names > 0) | (words.stem == 0))
    start = np.flatnonzero(words.is_adjective)
    start = start[index.roots.has(words.root[start])]
    yield start, start + 1
    yield passages.abbreviations[:2]
    for rewrites in (passages.abbreviations, passages.corrections):
        if rewrites.texts:
            yield _rewritten_bags(passages, rewrites)


def _bags(index: NameIndex, stems: Array, is_used: Array) -> Runs:
    start, end = _runs(is_used & (stems > 0), is_used, _MOST_WORDS)
    sums = prefix_sums(stems)
    is_found = (stems[end - 1] > 0) & index.keys.has(sums[end] - sums[start])
    return start[is_found], end[is_found]


def _rewritten_bags(passages: WordPassages, rewrites: Rewrites) -> Runs:
    """Return the runs that match a name once they are rewritten, as "G6PD deficiency" may."""
    words, distinct = passages.words, {text: n for n, text in enumerate({*rewrites.texts})}
    bags = Phrases.of_names(passages.index.analyzer, [*distinct]).bag
    stems, is_used = words.stem.copy(), (passages.uses.n_names > 0) | (words.stem == 0)
    inside = ranges(rewrites.start, rewrites.end - rewrites.start)[1]
    stems[inside], is_used[inside] = 0, True
    stems[rewrites.start] = bags[[distinct[text] for text in rewrites.texts]]
    stems[passages.in_definition] = 0
    start, end = _bags(passages.index, stems, is_used)
    return start, np.maximum(end, passages.long_form_end[end - 1])


def _variant_runs(passages: WordPassages, listed: Array) -> Iterator[Runs]:
    """Phrases that may be names which the catalogue does not list."""
    words, size = passages.words, len(passages.words) + 1
    yield passages.abbreviations[:2]
    # A name that goes on up to a legal form, as "Uber Technologies Inc" does after "Uber".
    start, end = listed // size, listed % size
    for _ in range(_MOST_ADDED_WORDS):
        goes_on = words.is_title[end] & ~words.after_break[end] & ~words.is_legal_form[end]
        start, end = start[goes_on], end[goes_on] + 1
        is_company = passages.after_legal_form[end] > end
        yield start[is_company], end[is_company]
    if passages.index.term_share > 0.2:
        yield _term_runs(passages)


def _term_runs(passages: WordPassages) -> Runs:
    """Words of the catalogue's own subject, around one that is often the head of its names."""
    words, in_definition = passages.words, passages.in_definition
    is_term = (passages.termhood > 0) & ~(words.is_stop & words.is_lower) & (words.stem > 0)
    is_term = (is_term | (passages.long_form_end > 0)) & ~words.is_end
    is_joined = ~words.after_break | in_definition | previous(in_definition)
    may_go_on = (is_term | words.is_linking) & is_joined & ~words.is_end
    start, end = _runs(is_term, may_go_on, _MOST_VARIANT_WORDS)
    is_head = passages.uses.head_share > _LEAST_HEAD_SHARE
    links = prefix_sums(previous(is_head) & words.is_linking)  # as "lack" has in "lack of iron"
    has_head = is_head[end - 1] | (links[end] > links[start])
    is_whole = ~words.after_hyphen[start] & ~words.after_hyphen[end] & ~in_definition[end - 1]
    is_kept = (end - start > 1) & is_term[end - 1] & has_head & is_whole
    return start[is_kept], end[is_kept]


def _has_sound_edges(passages: WordPassages, start: Array, end: Array) -> Array:
    """Rule out runs with an article at an edge, or "a U.S. firm" would hold the name AUS."""
    words, in_definition = passages.words, passages.in_definition
    is_article = words.is_letter_word & np.append(words.after_space[1:], False)
    ends_in_article = is_article[end - 1] & ~words.in_uncased_text[start]
    leaves_bracket = in_definition[start] & ~in_definition[end - 1]
    return ~(is_article[start] | ends_in_article | leaves_bracket)


def _rewritten(
    passages: WordPassages, spans: Table, rewrites: Rewrites, reading: SpanReading
) -> Iterator[tuple[int, SpanReading, str]]:
    """Yield the rewritten text of each span with such words, less a bracket that defines one."""
    words, firsts = passages.words, rewrites.start.searchsorted(spans.start)
    afters = rewrites.end.searchsorted(spans.end, "right")
    rows = np.flatnonzero(afters > firsts)
    starts, ends = words.start[rewrites.start].tolist(), words.end[rewrites.end - 1].tolist()
    is_definition = passages.in_definition[rewrites.start].tolist()
    columns = rows, spans.text[rows], words.start[spans.start[rows]], firsts[rows], afters[rows]
    lasts = words.end[spans.end[rows] - 1].tolist()
    for span, number, done, first, after, last in zip(*map(list, columns), lasts, strict=True):
        text, parts = words.texts[number], list[str]()
        for place in range(first, after):
            if is_definition[place] and done < starts[place]:
                parts.append(text[done : starts[place]].rstrip("( "))
                done = ends[place] + (text[ends[place] : ends[place] + 1] == ")")
            else:
                parts += [text[done : starts[place]], rewrites.texts[place]]
                done = ends[place]
        yield span, reading, "".join(parts) + text[done:last]
