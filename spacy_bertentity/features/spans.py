"""Evidence that a span is a mention at all, from its own words and its neighbours.

A proper name that is an ordinary word needs support: a capital inside a sentence, a legal form, a
verb after it, or a clearer mention elsewhere.
"""

from collections.abc import Callable
from functools import cached_property
from math import log

import numpy as np

from spacy_bertentity.arrays import Array, Table, ramp
from spacy_bertentity.candidates.forms import FormKind, head_words
from spacy_bertentity.candidates.retrieval import Route
from spacy_bertentity.candidates.spans import SpanReading, WordPassages
from spacy_bertentity.features.names import NameMatches
from spacy_bertentity.model.scorer import Evidence, Feature, Features
from spacy_bertentity.text.frequencies import RARE
from spacy_bertentity.text.normalizing import LONGEST_ACRONYM
from spacy_bertentity.text.phrases import Phrases

_COMMON = RARE + 6  # the log probability from which a word counts as wholly common
_LIKELIEST_UNCOUNTED = log(1e-3)  # a small catalogue does not make its entities common


class SpanFacts(Phrases):
    """Detected spans, with their neighbours and their best candidates.

    `first`, `before` and `after` are words, `phrase` is what was looked up, and `match`, `form` and
    `entity` are the best candidate's. `best.any` is the probability that any candidate is right.
    """

    def __init__(
        self,
        passages: WordPassages,
        spans: Table,
        matches: NameMatches,
        best: Table,
        evidence: Evidence,
    ) -> None:
        """Gather what the features of mention detection read.

        Args:
            passages: The batch's words.
            spans: The detected spans.
            matches: The names that were found for the batch's phrases.
            best: Each span's best candidate, with its row of `matches` as `match`.
            evidence: The features of the `matches`.
        """
        super().__init__(passages.words, spans.start, spans.end)
        self.passages, self.index, self.span, self.best = passages, passages.index, spans, best
        self.matches, self.match, self._evidence = matches, matches[best.match], evidence
        self.phrase, self.form = matches.written[best.match], matches.listed[best.match]
        self.entity = self.index.entities[self.match.entity]
        self.before, self.after = self.words[spans.start - 1], self.words[spans.after]
        self.first = self.words[spans.start]
        # Whether no punctuation parts it from the word on each side.
        self.has_before, self.has_after = ~self.first.after_break, ~self.after.after_break
        self.is_one_word = self.phrase.n_content <= 1
        self.is_listed = ~self.match.is_similar

    @cached_property
    def head(self) -> Table:
        """The catalogue's statistics of the phrase's head word, from `NameIndex.uses`."""
        queries = self.matches.queries
        return self.index.uses(queries.words.stem[head_words(queries)[self.match.phrase]])

    @cached_property
    def shows_capital(self) -> Array:
        """Whether the span has a capital that only a name would have there."""
        words, rules = self.words, self.index.analyzer.rules
        is_telling = ~(words.is_lower | words.is_number | words.is_forced_capital & words.is_alpha)
        is_telling |= words.is_acronym & ~self._in_capitals
        return (self.sum(is_telling & ~(words.is_title & rules.capitalises_nouns))) > 0

    @cached_property
    def frequency(self) -> Array:
        """The log probability of the span's words in ordinary text, as far as their case shows."""
        words = self.words
        in_any_case = np.maximum(words.frequency, words.lower_frequency).astype(float)
        sums = self.sum(words.frequency.astype(float)), self.sum(in_any_case)
        return np.maximum(np.where(self.shows_capital, *sums).round(4), RARE)

    @cached_property
    def lacks_capital(self) -> Array:
        """Whether the span is in lower case, while the name has a capital."""
        return self.is_lower & ~self.form.is_lower

    @cached_property
    def ordinariness(self) -> Array:
        """How far the span is a common word whose case does not mark it as a name, from 0 to 1."""
        # A firm is written about so much that "apple" is in lower case only a third of the time.
        share = np.where(
            self.is_lower, ramp(self.lower_share, 0.2, 0.35), ramp(self.lower_share, 0.2, 0.6)
        )
        return share * ramp(self.frequency, RARE, _COMMON) * ~self.shows_capital

    @cached_property
    def typicality(self) -> Array:
        """How near an ordinary word's everyday meaning is to the catalogue's subject."""
        selected = np.flatnonzero(self.ordinariness * self.form.term_probability > 0.01)
        cosines = np.zeros(len(self))
        if len(selected):
            phrases, which = np.unique(self.match.phrase[selected], return_inverse=True)
            cosines[selected] = (self.matches.queries.vectors(phrases) @ self.index.centre)[which]
        return cosines

    @cached_property
    def is_stop_word(self) -> Array:
        """Whether the span is one stop word, with no capital that marks it as a name."""
        is_marked = self.shows_capital & (self.first.stem > 0) & (self.index.crowding == 0)  # "Go"
        is_stop = self.first.is_stop & ~self.first.is_acronym & (self.end - self.start == 1)
        return is_stop & ~is_marked

    @cached_property
    def is_acronym_name(self) -> Array:
        """Whether the matched name is a short acronym."""
        return self.form.is_acronym & (self.form.n_letters <= LONGEST_ACRONYM) & self.is_listed

    @cached_property
    def capital_before(self) -> Array:
        """How surely a capitalised name precedes the span, as "Nikola" does in "Nikola Tesla"."""
        before = self.before
        is_name = self.has_before & before.is_title & (before.stem > 0) & ~before.is_honorific
        is_by_chance = before.is_forced_capital * ~before.starts_names * before.lower_share
        return is_name * self.first.is_title * (1 - is_by_chance)

    @cached_property
    def capital_after(self) -> Array:
        """Whether a capitalised word follows the span, as "Freeman" does "Morgan"."""
        after = self.after
        is_name = self.has_after & after.is_title & (after.stem > 0) & ~after.is_forced_capital
        return is_name & (self.span.after == self.end)

    def of_best(self, feature: str) -> Array:
        """Return the value that a name or similarity feature has for each span's best candidate."""
        return self._evidence.values[self._evidence.names.index(feature), self.best.match]

    @cached_property
    def _in_capitals(self) -> Array:
        """For each word, whether its whole sentence is in capitals or in title case."""
        words, is_within = self.words, self.words.is_forced_capital & ~self.words.is_opening
        return is_within & ~words.is_first | np.append((is_within & ~words.is_end)[1:], False)


def _surprise(x: SpanFacts) -> Array:
    """Bayes' rule: a name is likely a mention if its entity is common and its words are not."""
    uncounted = min(-log(x.index.n_entities), _LIKELIEST_UNCOUNTED)
    prior = np.where(x.entity.has_count, x.entity.log_prior, uncounted)
    surprise = (prior - x.frequency - 3).clip(-8, 5) / 4
    return np.minimum(surprise, surprise * (1 - x.capital_before))  # unless it ends another name


def _stands_as_name(x: SpanFacts) -> Array:
    """A noun with no article before a verb, as in "Visa raised", or alone, as in a list."""
    has_verb = x.has_after & (x.after.is_verb | x.after.is_possessive)
    is_item = (~x.has_before | x.first.after_newline) & (~x.has_after | x.after.after_newline)
    return x.ordinariness * ~x.is_lower * ~x.is_stop_word * (has_verb | is_item)


def _is_part_of_other_name(x: SpanFacts) -> Array:
    """Whether a part of a name continues as another name, as in "Morgan Freeman" or "Pixel 9"."""
    has_code = x.has_after & x.after.is_code & ~x.after.is_lower
    return x.match.is_part * np.maximum(x.capital_before, x.capital_after | has_code)


def _is_letter(x: SpanFacts) -> Array:
    return (x.phrase.n_letters < 2) & ~x.first.is_unspaced


def _is_label(x: SpanFacts) -> Array:
    """Whether a letter is a mere label. A name follows a word such as "in", or is in a list."""
    follows_word = x.has_before & (x.before.is_stop | x.before.is_verb)
    is_item = x.first.after_comma & (x.before.n_letters > 1) | x.first.is_first
    return _is_letter(x) & (~(follows_word | is_item) | x.after.after_dot & x.after.is_title)


def _is_other_model(x: SpanFacts) -> Array:
    return x.capital_after & x.words.is_code[x.end - 1] & ~x.is_one_word & ~x.is_lower


def _is_attribute(x: SpanFacts) -> Array:
    """An adjective that is listed, as opposed to one of a listed noun, such as "renal"."""
    is_so = x.is_one_word & x.first.is_attribute & (x.match.route != Route.ROOT) & ~x.shows_capital
    # In "file a brief" it is a noun.
    has_article = x.has_before & (x.before.is_article | x.before.is_letter_word)
    is_so &= ~has_article | x.has_after & ~x.after.is_stop & ~x.after.is_verb
    return is_so * (1 - ramp(x.index.attribute_share, 0.1, 0.3))


def _adds_punctuation(x: SpanFacts) -> Array:
    is_as_listed = (x.phrase.marks == x.form.marks) & x.match.is_in_order
    has_conjunction = x.sum(x.words.is_conjunction) > 0
    return (x.phrase.marks > 0) & ~is_as_listed | has_conjunction & _adds_function_word(x)


def _adds_function_word(x: SpanFacts) -> Array:
    added = x.phrase.function_words
    return (added > 0) & (added != x.form.function_words) & ~x.form.has_ampersand


def _is_as_listed(x: SpanFacts) -> Array:
    """Whether the span is the name letter for letter and no word, in a small catalogue."""
    is_word = x.is_one_word & (x.ordinariness > 0.1)
    is_same = x.match.is_name & (x.cased == x.form.cased) & ~is_word & (x.n_letters > 1)
    return is_same * max(0.0, 1 - x.index.crowding)


def _is_respaced(x: SpanFacts) -> Array:
    """How far the span splits a name into ordinary words, as "no table" does "notable"."""
    n_spaces = x.sum(x.words.after_space) - x.first.after_space
    is_parted = x.match.is_respaced & (x.phrase.n_content > x.form.n_content) & (n_spaces > 0)
    return is_parted * x.lower_share


def _lacks_capitals(x: SpanFacts) -> Array:
    """How much it matters that an acronym lacks its capitals: little for "sql", much for "was"."""
    is_short = (x.n_letters < 3) | x.first.is_known & (x.index.crowding > 0)
    doubt = np.where(is_short & x.is_lower, 1.0, ramp(x.lower_share, 0.2, 0.5))
    is_written = x.first.is_alpha & (x.best.reading == SpanReading.WRITTEN)
    return doubt * (x.is_acronym_name & ~x.first.is_acronym & is_written)


def _goes_on_as_code(x: SpanFacts) -> Array:
    """Whether the span is the start of a code, as "SPC" is in "SPC-A1", and "GM" in "GM.N"."""
    after = x.after
    is_unspaced = after.start == x.words.end[x.span.after - 1] + 1
    is_stuck = after.after_hyphen | after.after_dot & is_unspaced
    # A listed name that follows is no code, as in "JAK2-STAT3".
    is_stuck &= ~(x.index.keys.has(after.stem) & (after.n_letters > 2) & ~after.is_number)
    return is_stuck & ~after.is_lower & ~after.is_title & ~after.is_end & ~x.is_lower


def _follows_first_name(x: SpanFacts) -> Array:
    is_unlisted = x.passages.uses.n_names[x.start - 1] == 0
    return (x.capital_before > 0) * is_unlisted * ramp(1 - x.before.lower_share, 0.5, 0.9)


def _is_scrambled(x: SpanFacts) -> Array:
    """Letters of a script without spaces are in another order than the name's."""
    return x.first.is_unspaced & ~x.match.is_in_order


def _is_form(kind: FormKind) -> Callable[[SpanFacts], Array]:
    return lambda x: x.match.is_keyed & (x.form.kind == kind)


SPAN_FEATURES: Features = {
    "base": {
        "is_proposed": Feature("it is like a name", 1.0, 1.5, lambda x: 1),
        "link": Feature(
            "how well it fits an entity", 1.0, 1.0, lambda x: np.log(x.best.any + 0.01)
        ),
    },
    "common words": {
        "surprise": Feature("how much commoner the entity is than the words", 1.5, 0.3, _surprise),
        "is_one_word": Feature("it is one word", -0.8, 0.0, lambda x: x.is_one_word),
        "is_short": Feature(
            "it has two letters or one", -0.9, -1.0, lambda x: x.phrase.n_letters < 3
        ),
        "is_letter": Feature("it is one letter", -0.3, -2.0, _is_letter),
        "is_label": Feature(
            'it is a letter that labels something, as in "grade C"', -3.0, -3.0, _is_label
        ),
        "is_number": Feature(
            "it is a number",
            -6.0,
            -6.0,
            lambda x: (x.sum(~x.words.is_number) == 0) & (x.n_letters < 5),
        ),
        "is_stop_word": Feature("it is a stop word", -3.0, -4.0, lambda x: x.is_stop_word),
    },
    "everyday meaning": {
        "is_ordinary": Feature("it is an ordinary word", -4.0, -1.2, lambda x: x.ordinariness),
        "is_typical": Feature(
            "its everyday meaning is of the catalogue's subject",
            0.0,
            1.2,
            lambda x: x.ordinariness * ramp(x.typicality, 0, 0.4) * 2,
        ),
        "is_attribute": Feature('it is an adjective, such as "severe"', -0.1, -3.0, _is_attribute),
        "is_kind": Feature(
            "it is the word that ends very many names",
            -0.1,
            -2.5,
            lambda x: x.is_one_word * ramp(x.head.kind_share, 0.03, 0.05),
        ),
        "is_ordinary_variant": Feature(
            "it is an ordinary word, and no listed name",
            -0.5,
            -0.5,
            lambda x: x.ordinariness * (~x.match.is_name | x.match.is_inflected),
        ),
    },
    "letter case": {
        "lacks_capital": Feature(
            "it lacks the name's capital",
            -1.5,
            0.0,
            lambda x: x.lacks_capital & ~x.first.in_uncased_text,
        ),
        "is_lower_word": Feature(
            "it lacks the name's capital, and is a word without it",
            -2.0,
            0.0,
            lambda x: x.lacks_capital * x.lower_share,
        ),
        "stands_as_name": Feature("it stands where a name would", 4.5, 0.3, _stands_as_name),
        "is_capitalised_word": Feature(
            "it is an ordinary word with a capital",
            -0.9,
            -0.8,
            lambda x: x.shows_capital * x.is_one_word * x.lower_share,
        ),
        "is_as_listed": Feature("it is the name letter for letter", 1.2, 0.5, _is_as_listed),
        "is_acronym": Feature("the name is an acronym", -0.8, -1.0, lambda x: x.is_acronym_name),
        "lacks_capitals": Feature(
            "the name is an acronym, and it is not", -3.0, -5.0, _lacks_capitals
        ),
    },
    "kind of name": {
        "is_long_name": Feature(
            "it is a listed name of several words",
            0.3,
            0.5,
            lambda x: x.match.is_name & ~x.is_one_word,
        ),
        "is_alias": Feature("it is only an alias", -0.4, 0.0, _is_form(FormKind.ALIAS)),
        "is_cut": Feature("it lacks the name's ending", -0.3, -1.0, _is_form(FormKind.UNQUALIFIED)),
        "is_part": Feature("it is only a part of the name", -1.8, -3.0, lambda x: x.match.is_part),
        "is_only_initials": Feature("it is only initials", -0.8, -3.0, _is_form(FormKind.INITIALS)),
        "is_derived": Feature(
            "it is an adjective", -1.5, 0.0, lambda x: x.match.route == Route.ROOT
        ),
        "has_other_ending": Feature(
            "it has another ending", -1.5, -1.2, lambda x: x.match.is_inflected
        ),
        "has_other_order": Feature(
            "its words are turned round", -1.3, -0.1, lambda x: ~x.match.is_in_order
        ),
        "has_slip": Feature(
            "it is misspelt", -0.5, -1.0, lambda x: x.best.reading == SpanReading.CORRECTED
        ),
        "is_respaced": Feature("it is spaced otherwise", -4.0, -3.3, _is_respaced),
        "is_scrambled": Feature("its letters are in another order", -10.0, -10.0, _is_scrambled),
        "adds_punctuation": Feature(
            "punctuation or a conjunction parts its words", -8.0, -8.0, _adds_punctuation
        ),
        "lacks_particle": Feature(
            'it lacks the "in" of "check-in"',
            -6.0,
            -6.0,
            lambda x: x.is_one_word & (x.form.function_words > 0) & (x.phrase.function_words == 0),
        ),
        "adds_function_word": Feature(
            'it has a word such as "in"', -5.0, -1.0, _adds_function_word
        ),
    },
    "neighbours": {
        "has_legal_form": Feature(
            "it has a legal form",
            2.7,
            0.0,
            lambda x: (x.span.after > x.end) & x.index.has_companies,
        ),
        "is_company": Feature(
            "it has a legal form, and the catalogue has no companies",
            -5.0,
            -5.0,
            lambda x: (x.span.after > x.end) & (not x.index.has_companies),
        ),
        "capital_before": Feature("a name comes before it", -2.5, -0.6, lambda x: x.capital_before),
        "capital_after": Feature("a name follows it", -2.2, -0.6, lambda x: x.capital_after),
        "follows_first_name": Feature(
            "a first name comes before it", -1.5, 0.0, _follows_first_name
        ),
        "is_part_of_other_name": Feature(
            "it is part of another name", -8.0, -3.0, _is_part_of_other_name
        ),
        "hyphen_before": Feature(
            "a hyphen comes before it", -0.3, -1.5, lambda x: x.first.after_hyphen
        ),
        "goes_on_as_code": Feature("it is the start of a code", -5.0, -4.0, _goes_on_as_code),
        "is_other_model": Feature(
            'it goes on as another model, as in "Pixel 8 Pro"', -4.0, -3.0, _is_other_model
        ),
        "is_unit": Feature(
            "it is stuck to a sign such as °",
            -6.0,
            -6.0,
            lambda x: x.first.after_symbol & (x.n_letters < 3),
        ),
        "head_after": Feature(
            "a word that ends many names follows it",
            0.0,
            -1.0,
            lambda x: x.has_after * x.passages.uses.head_share[x.span.after],
        ),
    },
    # Annotators differ on these, so they count only once a user's annotations have taught them.
    "conventions": {
        "annotations": Feature("annotations have it", 0.0, 0.0, lambda x: np.log1p(x.match.links)),
        "head_share": Feature("names often end so", 0.0, 0.0, lambda x: 3 * x.head.head_share),
        "is_generic": Feature(
            "it is one word that many names have",
            0.0,
            0.0,
            lambda x: x.is_one_word * np.log1p(x.head.n_names) / 3,
        ),
        "hyphen_after": Feature("a hyphen follows it", 0.0, 0.0, lambda x: x.after.after_hyphen),
        "first_is_optional": Feature(
            "names often start with its first word, or without",
            0.0,
            0.0,
            lambda x: 3 * x.match.is_similar * x.passages.uses.optional_share[x.start],
        ),
    },
    "variants": {
        "is_variant": Feature("it is no listed name", -2.0, -3.3, lambda x: x.match.is_similar),
        "closeness": Feature(
            "how close it is to the name",
            0.2,
            0.4,
            lambda x: x.match.is_similar * x.best.logit.clip(-4, 8) / 2,
        ),
        "adds_words": Feature("it has other words", -0.5, -0.5, lambda x: x.of_best("extra_words")),
        "lacks_words": Feature("it lacks words", -1.0, -0.5, lambda x: x.of_best("missing_words")),
        "has_synonym": Feature(
            "the catalogue has such words for each other",
            0.0,
            2.5,
            lambda x: x.of_best("is_swapped"),
        ),
        "is_headless": Feature(
            "it lacks the name's head",
            0.0,
            -1.5,
            lambda x: (
                x.of_best("lacks_head") + x.match.is_part * (x.form.kind == FormKind.FIRST_PART)
            ),
        ),
    },
}
