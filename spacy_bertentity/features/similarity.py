"""Evidence that a phrase names an entity whose names all differ from it."""

import numpy as np

from spacy_bertentity.arrays import Array, ramp
from spacy_bertentity.candidates.forms import FormKind
from spacy_bertentity.features.alignment import Alignment, Side
from spacy_bertentity.model.scorer import Feature, Features


def centred(cosines: Array) -> Array:
    """On the scale of the other features, so that one spread suits all weights."""
    return 5 * (cosines - 0.7)


def _has_code(side: Side) -> Array:
    return side.most(side.is_unmatched & side.is_code)


def _lacked(side: Side) -> Array:
    return side.total(side.idf * side.distance)


def _lacks_head(x: Alignment) -> Array:
    """Unless the catalogue's names often go without that word."""
    listed, is_head = x.listed, x.listed.stem == x.form.head[x.listed.pair]
    return listed.most(listed.distance * is_head * (1 - ramp(listed.optional_share, 0, 0.5)))


def _missing_share(x: Alignment) -> Array:
    return 3 * _lacked(x.listed) / (x.listed.total(x.listed.idf) + 0.1)


def _length(x: Alignment) -> Array:
    return np.log(x.written.total(None).clip(1) / 2)


def _strange_share(x: Alignment) -> Array:
    written = x.written
    return written.total(written.distance * written.is_strange) / written.total(None).clip(1)


def _is_swapped(x: Alignment) -> Array:
    return 1 - np.maximum(*(side.most(side.by_swaps) for side in (x.written, x.listed)))


def _is_proper_name(x: Alignment) -> Array:
    """A term such as "Merkel cell tumor" is not what "Angela Merkel" means."""
    queries, words = x.queries, x.queries.words
    is_proper = words.is_title & (words.lower_share < 0.3)
    is_name = (queries.least(is_proper * 1.0) > 0) & words.is_known[queries.start]
    return is_name[x.matches.phrase] & (not x.index.analyzer.rules.capitalises_nouns)


def _extends_model(x: Alignment) -> Array:
    """All of a name with a number, and then a word with a capital: "Pixel 8 Pro"."""
    written, words = x.written, x.queries.words
    last = words[x.queries.end[x.matches.phrase] - 1]
    is_model = x.listed.most(x.listed.is_code) > 0
    is_complete = is_model & (x.listed.most(x.listed.is_unmatched) == 0)
    is_added = written.most(written.is_unmatched & (written.stem == last.stem[written.pair])) > 0
    return is_complete & is_added & last.is_title & (x.form.n_content > 1)


def _adds_plain_words(x: Alignment) -> Array:
    """All of a name of several words, with no other name: "Kestrel electric kettle"."""
    is_complete = (x.listed.most(x.listed.is_unmatched) == 0) & (x.form.n_content > 1)
    return is_complete & (x.written.most(x.written.is_unmatched & ~x.written.is_lower) == 0)


SIMILAR_FEATURES: Features = {
    "similar spelling": {
        "is_similar": Feature("it is no listed name", -1.0, 1.5, lambda x: 1),
        "is_searched": Feature("only a search found the name", -0.1, -1.0, lambda x: x.is_searched),
        "spelling": Feature("how alike the spelling is", 0.7, 0.1, lambda x: centred(x.spelling)),
        "trigrams": Feature(
            "how many rare runs of letters they share",
            0.4,
            0.8,
            lambda x: centred(x.matches.trigrams) * x.is_searched,
        ),
        "is_near_main_name": Feature(
            "it is like the main name", 0.2, 0.2, lambda x: x.form.kind == FormKind.NAME
        ),
        "is_misspelt": Feature(
            "it is the name with a slip",
            9.0,
            2.0,
            lambda x: (x.differs_by_a_slip & ~x.has_opposites) * max(0, 1 - x.index.crowding),
        ),
    },
    "similar meaning": {
        "meaning": Feature("how alike the meaning is", 0.9, 0.4, lambda x: centred(x.meaning)),
    },
    "differing words": {
        "extra_words": Feature("it has other words", -1.7, -0.1, lambda x: _lacked(x.written)),
        "missing_words": Feature("it lacks words", -1.7, -0.7, lambda x: _lacked(x.listed)),
        "extra_name": Feature(
            "it has another proper name",
            -1.8,
            -0.1,
            lambda x: x.written.most(x.written.by_letters * (1 - x.written.lower_share)),
        ),
        "lacks_head": Feature("it lacks the name's head", -0.1, -0.1, _lacks_head),
        "missing_share": Feature("it lacks much of the name", -0.1, -0.5, _missing_share),
        "length": Feature("a long phrase is often a paraphrase", 0.2, 0.5, _length),
        "strange_words": Feature(
            "neither the language nor the catalogue has its words", -0.1, -1.5, _strange_share
        ),
        "is_swapped": Feature("its other words often stand for the name's", 0.1, 1.5, _is_swapped),
        "adds_plain_words": Feature("it only adds ordinary words", 3.6, 0.1, _adds_plain_words),
    },
    "contradictions": {
        "codes_differ": Feature(
            "they have different numbers or codes",
            -10.0,
            -8.0,
            lambda x: _has_code(x.written) * _has_code(x.listed),
        ),
        "extra_code": Feature("it adds a number", -2.0, -0.5, lambda x: _has_code(x.written)),
        "missing_code": Feature("it lacks a number", -2.0, -0.9, lambda x: _has_code(x.listed)),
        "extends_model": Feature("it adds a name to a model's", -9.0, -6.0, _extends_model),
        "is_opposite": Feature("it says the opposite", -10.0, -10.0, lambda x: x.has_opposites),
        "is_proper_name": Feature("it is a proper name", 0.0, -5.0, _is_proper_name),
    },
}
