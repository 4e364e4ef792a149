"""Evidence that a span is a mention at all, from its own words and its neighbours."""

from collections.abc import Callable
from math import log

import numpy as np

from spacy_bertentity.arrays import Array, ramp
from spacy_bertentity.candidates.forms import FormKind
from spacy_bertentity.candidates.retrieval import Route
from spacy_bertentity.candidates.spans import SpanReading
from spacy_bertentity.features.span_facts import SpanFacts
from spacy_bertentity.model.scorer import Feature, Features

_LIKELIEST_UNCOUNTED = log(1e-3)  # a small catalogue does not make its entities common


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
    """The "Morgan" of "Morgan Freeman" is short for nothing, nor the "Pixel" of "Pixel 9"."""
    has_code = x.has_after & x.after.is_code & ~x.after.is_lower
    return x.match.is_part * np.maximum(x.capital_before, x.capital_after | has_code)


def _is_letter(x: SpanFacts) -> Array:
    return (x.phrase.n_letters < 2) & ~x.first.is_unspaced


def _is_label(x: SpanFacts) -> Array:
    """A letter that is a name has a word such as "in" before it, or stands in a list."""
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
    """Letter for letter, which in a small catalogue is no coincidence unless it is a word."""
    is_word = x.is_one_word & (x.ordinariness > 0.1)
    is_same = x.match.is_name & (x.cased == x.form.cased) & ~is_word & (x.n_letters > 1)
    return is_same * max(0.0, 1 - x.index.crowding)


def _is_respaced(x: SpanFacts) -> Array:
    """There is "no table" in "notable", but there is "Exxon Mobil" in "ExxonMobil"."""
    n_spaces = x.sum(x.words.after_space) - x.first.after_space
    is_parted = x.match.is_respaced & (x.phrase.n_content > x.form.n_content) & (n_spaces > 0)
    return is_parted * x.lower_share


def _lacks_capitals(x: SpanFacts) -> Array:
    """People type "sql", but "was" is a word."""
    is_short = (x.n_letters < 3) | x.first.is_known & (x.index.crowding > 0)
    doubt = np.where(is_short & x.is_lower, 1.0, ramp(x.lower_share, 0.2, 0.5))
    is_written = x.first.is_alpha & (x.best.reading == SpanReading.WRITTEN)
    return doubt * (x.is_acronym_name & ~x.first.is_acronym & is_written)


def _goes_on_as_code(x: SpanFacts) -> Array:
    """Such as "SPC" in "SPC-A1", and "GM" in "GM.N"."""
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
