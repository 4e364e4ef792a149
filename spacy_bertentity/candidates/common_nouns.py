"""Telling terms, such as "seizure", from proper names, as the two are written so differently.

A catalogue's letter case says little, as many write terms in Title Case. What counts is how
ordinary text writes the words.

Descriptions and the rest of the catalogue count too. Only the type of a place, a person or an
organisation forces a proper name.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from spacy_bertentity.arrays import Array, Table, among, group_sum, ramp
from spacy_bertentity.candidates.types import ALWAYS_NAMED
from spacy_bertentity.text.phrases import Phrases
from spacy_bertentity.text.words import Analyzer

_ORDINARY_SHARE, _PROPER_SHARE = 0.7, 0.4  # of a word's uses that are in lower case
_SOMETIMES_LOWER = 0.25
_SURE_NAME = -0.85  # a vote by a type, a description or a legal form is under this
_LONG_COMPOUND = 12
_SMALL_CATALOGUE = 30  # in which a name's own vote counts for about as much as the others'


def term_votes(spellings: Table, names: Phrases, analyzer: Analyzer) -> Array:
    """Score each name from -1 for a proper name to 1 for a term, by the analyzer's language.

    `spellings` has each name's `entity`, its `type`, and whether it `is_description`.
    """
    words, is_description = names.words, spellings.is_description
    is_word = words.is_alpha & (words.n_letters > 2) & (words.stem > 0)
    is_ordinary = is_word & (words.lower_share > _ORDINARY_SHARE)
    is_proper = is_word & words.is_known & (words.lower_share < _PROPER_SHARE)
    n_words, n_ordinary, n_proper = map(names.sum, (is_word, is_ordinary, is_proper))
    has_lower = names.sum(is_word & words.is_lower & ~is_proper) > 0
    stops = np.flatnonzero(words.is_stop & ~words.is_conjunction | words.is_end)
    first_stop = stops[stops.searchsorted(names.start, "right").clip(max=len(stops) - 1)]
    opening = Phrases(words, names.start, np.minimum(names.end, first_stop))  # "A chain" of stores
    entities = np.unique(spellings.entity, return_inverse=True)[1]
    is_described, is_named_kind = (
        group_sum(entities, is_description & flags, 0)[entities] > 0
        for flags in (True, opening.sum(words.is_named_kind) > 0)
    )
    is_all_ordinary = (n_ordinary == n_words) & (n_words > 0)
    is_lower = (words.is_lower & is_word & ~is_proper)[names.start]
    is_inverted = (names.sum(words.after_comma) > 0) & ~is_description
    rules: list[tuple[Array, Any]] = [
        (among(spellings.type, ALWAYS_NAMED), -1.0),
        (names.sum(words.is_legal_form & ~words.is_first) > 0, -0.9),
        (is_inverted & (n_ordinary > 0) & (n_proper == 0), 1.0),  # "Stone, Kidney"
        (is_lower & is_all_ordinary & (n_words == 1), 0.9),  # as a program's name may be
        (is_lower, 1.0),
        (
            np.full(len(names), analyzer.rules.capitalises_nouns),
            np.where(names.sum(words.n_letters >= _LONG_COMPOUND) > 0, 0.4, -0.2),
        ),
        (has_lower, np.where(is_ordinary[names.end - 1], 0.9, 0.4)),
        (is_named_kind, -0.9),
        (is_all_ordinary, np.where(is_described & (n_words == 1), 0.2, 0.7)),
        (spellings.type > 0, -0.8),
        (n_proper > 0, np.where(n_ordinary > 0, -0.2, -0.8)),
        (n_ordinary > 0, 0.2),
        ((names.end - names.start == 1) & ~words.is_title[names.start], -0.5),  # a symbol
    ]
    conditions, values = [rule[0] for rule in rules], [rule[1] for rule in rules]
    return np.select(conditions, values, 0.0).astype(np.float32)


def term_probability(forms: Table, is_main: Array) -> Array:
    """Return the probability that each form is a term, and not a proper name.

    Unless its `vote` is certain, a form follows the majority of the main names (`is_main`).
    """
    main = forms[is_main]
    majority = 3 * (main.vote.sum() - 1) / (0.1 * np.count_nonzero(main.vote) + 4)
    # "Beagle" and "Poppy" are often capitalised, but few proper names are often in lower case.
    is_word = (main.lower_share > _SOMETIMES_LOWER) & (main.vote > _SURE_NAME)
    majority += 10 * ramp(is_word.sum() / (len(is_word) + 3), 0.5, 0.7)
    weight = 4 * _SMALL_CATALOGUE / (len(is_word) + _SMALL_CATALOGUE)
    return np.where(abs(forms.vote) == 1, forms.vote > 0, expit(majority + weight * forms.vote))
