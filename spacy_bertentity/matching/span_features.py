"""The named features by which a spot is taken for a mention, or for ordinary words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log, log1p

import numpy as np

from spacy_bertentity.matching.candidates import Candidate
from spacy_bertentity.matching.catalogue import WordUse
from spacy_bertentity.matching.context import Context
from spacy_bertentity.matching.forms import Kind, head_of
from spacy_bertentity.matching.lexicon import RARE
from spacy_bertentity.matching.link_features import Link, centred, described_in_text, described_next
from spacy_bertentity.matching.spots import Spot, termhood
from spacy_bertentity.matching.text import Text
from spacy_bertentity.matching.weights import Feature
from spacy_bertentity.matching.words import Word

_LIKELIEST_UNCOUNTED = log(1e-3)  # a small catalogue does not make its entities common
_UNUSED = WordUse(0, 0.0, 0.0)


@dataclass
class SpanFacts:
    spot: Spot
    context: Context
    rivals: Sequence[Spot]  # the spots that overlap it
    given: Sequence[Spot]  # the overlapping given ones
    affinities: Mapping[
        str, float
    ]  # how typical of mentions the user's texts show each word feature to be

    def __post_init__(self) -> None:
        self.text: Text = self.spot.text
        self.best: Candidate = self.spot.best
        self.catalogue = self.best.catalogue
        self.link = Link(self.spot, self.best, self.context)
        self.names = [own for own in self.rivals if own.best.is_whole and own.probability > 0.1]
        self.words = self.spot.phrase.content

    @cached_property
    def is_lower(self) -> bool:
        """Whether it lacks a capital that the name has."""
        return self.spot.written.islower() and not self.best.form.text.islower()

    @cached_property
    def shows_capital(self) -> bool:
        """Whether it has a capital that only a name would have there."""
        if self.catalogue.analyzer.rules.capitalises_nouns:
            return False
        forced, spot = self.text.forced_capitals, self.spot
        places = range(spot.start, spot.end)
        return any(not forced[at] and not self.text.words[at].text.islower() for at in places)

    @cached_property
    def ordinariness(self) -> float:
        """How usual it is to write all of its words in lower case."""
        return min(self.catalogue.lexicon.lower_share(word.text) for word in self.words)

    @cached_property
    def frequency(self) -> float:
        """The log probability of its words in ordinary text, as far as their case shows."""
        probability = self.catalogue.lexicon.log_probability
        total = 0.0
        for word in self.spot.phrase.content:
            own = probability(word.text)
            total += own if self.shows_capital else max(own, probability(word.plain))
        return max(total, RARE)

    @cached_property
    def is_ordinary(self) -> float:
        """Near 1 for a common word whose case does not mark it as a name."""
        share = min(1.0, max(0.0, (self.ordinariness - 0.3) / 0.3))
        return 0.0 if self.shows_capital else share * min(1.0, (self.frequency - RARE) / 6)

    @property
    def before(self) -> Word | None:
        """The word before, unless punctuation parts the two."""
        return None if self.text.breaks[self.spot.start] else self.text.words[self.spot.start - 1]

    @property
    def after(self) -> Word | None:
        return None if self.text.breaks[self.spot.after] else self.text.words[self.spot.after]

    def use(self, word: Word | None) -> WordUse:
        return self.catalogue.use(word.key) if word and word.key else _UNUSED


def _surprise(x: SpanFacts) -> float:
    """Bayes' rule: a name is likely a mention if its entity is common and its words are not."""
    prior = x.best.entity.log_prior
    prior = (
        prior if x.catalogue.kb.entities.counts[x.best.row] else min(prior, _LIKELIEST_UNCOUNTED)
    )
    return float(np.clip(prior - x.frequency - 3, -8, 3)) / 4


def _capital_before(x: SpanFacts) -> float:
    place = x.spot.start - 1
    if not (
        x.before
        and x.before.key
        and x.text.is_capitalised(place)
        and x.text.is_capitalised(place + 1)
    ):
        return 0.0
    is_forced = x.text.forced_capitals[place]
    return 1 - x.catalogue.lexicon.lower_share(x.before.text) if is_forced else 1.0


def _capital_after(x: SpanFacts) -> bool:
    place = x.spot.after
    is_name = x.after and x.after.key and x.text.is_capitalised(place)
    return bool(is_name) and not x.text.forced_capitals[place] and x.spot.after == x.spot.end


def _is_subject(x: SpanFacts) -> bool:
    """A singular noun with no article before a verb, as in "Visa raised", is a name."""
    return bool(x.after and x.text.analyzer.rules.is_verb(x.after.plain)) and not x.is_lower


def _adds_punctuation(x: SpanFacts) -> bool:
    """Or reorders the letters of a script without spaces."""
    text, spot = x.text, x.spot
    if x.best.is_keyed and not x.best.is_in_order and "" in text.gaps[spot.start + 1 : spot.end]:
        return True
    gaps = [
        text.gaps[place].strip()
        for place in range(spot.start + 1, spot.end)
        if text.breaks[place] and not {place, place - 1} & text.brackets
    ]
    return bool(gaps) and not (
        x.best.is_in_order and all(gap and gap in x.best.form.text for gap in gaps)
    )


def _is_respaced(x: SpanFacts) -> bool:
    """ "no table" is not "notable"."""
    return (
        x.best.is_keyed
        and len(x.best.phrase.content) > len(x.best.form.content)
        and " " in x.spot.written
    )


def _is_paraphrase(x: SpanFacts) -> float:
    """One word has taken the place of one like it, as "tumor" may of "neoplasm"."""
    return len(x.best.extra) == len(x.best.missing) == 1 and 1 - x.best.extra[0].by_meaning


def _length(spot: Spot) -> int:
    return spot.end - spot.start


def _inner_names(x: SpanFacts) -> list[Spot]:
    return [own for own in x.names if x.spot.start <= own.start and own.end <= x.spot.end]


def _around(spot: Spot, others: Sequence[Spot]) -> list[Spot]:
    longer = (own for own in others if _length(own) > _length(spot))
    return [own for own in longer if own.start <= spot.start and spot.end <= own.after]


def _longer_rival(x: SpanFacts) -> float:
    return max((own.first_confidence for own in _around(x.spot, x.rivals)), default=0.0)


def _is_acronym(x: SpanFacts) -> bool:
    return len(x.words) == 1 and x.best.form.words[0].is_acronym and len(x.words[0].plain) <= 5


def _similar(x: SpanFacts) -> bool:
    return not x.best.is_keyed


def _has_conjunction(x: SpanFacts) -> bool:
    own = {word.plain for word in x.best.form.words}
    return any(
        not word.key and word.plain not in (*own, "of", "the", "s") for word in x.best.phrase.words
    )


SPAN_FEATURES: Mapping[str, Feature[SpanFacts]] = {
    "bias": Feature(1.0, 0.4, lambda x: 1),
    "link": Feature(0.9, 3.2, lambda x: log(min(sum(x.spot.probabilities), 1) + 0.01)),
    "surprise": Feature(2.2, 0.8, _surprise),
    "crowding": Feature(1.0, -1.6, lambda x: x.catalogue.crowding),
    "frequency": Feature(1.3, -0.4, lambda x: (x.frequency - RARE) / 6),
    "links": Feature(0.0, 0.0, lambda x: x.best.is_keyed and log1p(x.best.links)),
    "n_names": Feature(-0.1, -0.1, lambda x: log(max(x.best.entity.n_names, 1))),
    "is_one_word": Feature(-1.2, 0.0, lambda x: len(x.words) == 1),
    "is_short": Feature(-0.8, -0.3, lambda x: len(x.spot.phrase.plain) < 3),
    "is_number": Feature(-6.0, -6.0, lambda x: all(word.stem.isdigit() for word in x.words)),
    "is_stop_word": Feature(
        -3.1,
        -4.0,
        lambda x: all(
            word.plain in x.catalogue.lexicon.stop_words and not word.is_acronym for word in x.words
        ),
    ),
    # Case
    "is_lower": Feature(-2.6, 0.5, lambda x: x.is_lower and not x.text.is_uncased),
    "is_ordinary": Feature(-4.1, -0.9, lambda x: x.is_ordinary),
    "is_ordinary_subject": Feature(4.5, 0.4, lambda x: _is_subject(x) and x.is_ordinary),
    "is_ordinary_capitalised": Feature(
        -1.0, -0.2, lambda x: x.shows_capital and len(x.words) == 1 and x.ordinariness
    ),
    "is_lower_elsewhere": Feature(
        -0.8,
        -0.6,
        lambda x: (
            not x.spot.written.islower()
            and all(word.singular in x.text.lower_case for word in x.words)
        ),
    ),
    "is_acronym": Feature(-1.2, -0.2, _is_acronym),
    "lacks_capitals": Feature(-2.1, -5.0, lambda x: _is_acronym(x) and not x.words[0].is_acronym),
    # How it differs from the name
    "is_alias": Feature(-0.9, -0.1, lambda x: x.best.kind == Kind.ALIAS),
    "is_part": Feature(-2.0, -2.9, lambda x: x.best.kind == Kind.PART),
    "is_initials": Feature(-1.1, -2.9, lambda x: x.best.kind == Kind.INITIALS),
    "is_demonym": Feature(-1.4, 0.0, lambda x: x.best.is_derived),
    "is_conjunct": Feature(-5.0, 0.0, lambda x: x.best.is_conjunct),
    "is_inflected": Feature(-1.3, -0.9, lambda x: x.best.is_inflected),
    "is_reordered": Feature(
        -1.7, -0.1, lambda x: x.best.is_keyed and not x.best.is_derived and not x.best.is_in_order
    ),
    "is_respaced": Feature(-4.1, -4.0, lambda x: _is_respaced(x) and x.ordinariness),
    "adds_punctuation": Feature(-8.0, -8.0, _adds_punctuation),
    "adds_function_word": Feature(-1.6, -1.3, _has_conjunction),
    "has_legal_form": Feature(2.6, 0.0, lambda x: x.spot.after > x.spot.end),
    "is_abbreviation": Feature(1.1, 0.3, lambda x: x.spot.is_abbreviation),
    "abbreviates_mention": Feature(
        0.0, 1.0, lambda x: x.spot.is_abbreviation and x.context.is_named_elsewhere(x.spot, x.best)
    ),
    "closeness": Feature(0.3, 0.5, lambda x: _similar(x) and min(x.best.logit or 0.0, 8.0) / 2),
    "is_tuned": Feature(0.0, 0.0, lambda x: bool(x.best.similarity and x.best.similarity.is_tuned)),
    "is_paraphrase": Feature(0.0, 1.0, _is_paraphrase),
    "is_similar": Feature(-2.3, -3.1, _similar),
    "spelling": Feature(
        0.3, 0.0, lambda x: centred(x.best.similarity.spelling) if x.best.similarity else 0
    ),
    "pieces": Feature(
        0.6, 0.0, lambda x: centred(x.best.similarity.pieces) if x.best.similarity else 0
    ),
    "extra_words": Feature(-0.6, -0.7, lambda x: sum(own.by_meaning for own in x.best.extra)),
    "missing_words": Feature(-0.9, 0.0, lambda x: sum(own.by_meaning for own in x.best.missing)),
    # Its edges
    "capital_before": Feature(-2.0, -0.5, _capital_before),
    "capital_after": Feature(-2.1, -0.7, _capital_after),
    "hyphen_before": Feature(0.0, -2.2, lambda x: x.text.gaps[x.spot.start] == "-"),
    "hyphen_after": Feature(-0.1, -1.0, lambda x: x.text.gaps[x.spot.after] == "-"),
    "is_in_code": Feature(
        -4.7,
        0.0,
        lambda x: (
            x.text.gaps[x.spot.after] == "."
            and x.spot.written.isupper()
            and x.spot.after < len(x.text.words)
        ),
    ),
    "number_after": Feature(-1.7, -1.1, lambda x: bool(x.after and x.after.plain[:1].isdigit())),
    "is_inside_name": Feature(-3.7, -1.4, lambda x: bool(_around(x.spot, x.names))),
    "is_inside_given": Feature(-6.0, -3.0, lambda x: bool(_around(x.spot, x.given))),
    "longer_rival": Feature(-2.8, -2.2, _longer_rival),
    "shorter_rival": Feature(
        0.2,
        0.6,
        lambda x: max(
            (own.first_confidence for own in x.rivals if _around(own, [x.spot])), default=0.0
        ),
    ),
    "extends_name": Feature(
        0.0, 0.3, lambda x: _similar(x) and any(own.end == x.spot.end for own in _inner_names(x))
    ),
    "runs_past_name": Feature(
        0.7,
        -1.1,
        lambda x: _similar(x) and any(own.start == x.spot.start for own in _inner_names(x)),
    ),
    "head_share": Feature(-0.7, 1.9, lambda x: x.use(head_of(x.spot.phrase)).head_share),
    "head_names": Feature(-0.9, 0.4, lambda x: log1p(x.use(head_of(x.spot.phrase)).names) / 5),
    "lone_word_names": Feature(
        0.1, -0.5, lambda x: len(x.words) == 1 and log1p(x.use(x.words[0]).names) / 5
    ),
    "first_is_optional": Feature(
        -0.1, 1.6, lambda x: _similar(x) and x.use(x.words[0]).optional_share
    ),
    "least_termhood": Feature(
        0.5, 0.4, lambda x: _similar(x) and min(termhood(word, x.catalogue) for word in x.words) / 3
    ),
    "before_is_optional": Feature(-0.1, 0.0, lambda x: x.use(x.before).optional_share),
    "before_termhood": Feature(
        -0.1,
        -0.8,
        lambda x: (
            bool(x.before and x.before.key)
            and max(termhood(x.before or x.words[0], x.catalogue), 0) / 3
        ),
    ),
    "after_is_head": Feature(-0.6, -1.1, lambda x: x.use(x.after).head_share),
    # The user's other texts
    "neighbours": Feature(
        0.0,
        0.3,
        lambda x: sum(
            x.affinities.get(own, 0.0) for own in x.text.neighbours(x.spot.start, x.spot.after)
        ),
    ),
    "usual_neighbours": Feature(1.0, -0.4, lambda x: x.affinities.get(phrase_feature(x.spot), 0.0)),
    # The rest of the text
    "named_elsewhere": Feature(0.9, 0.0, lambda x: x.context.is_named_elsewhere(x.spot, x.best)),
    "mention_elsewhere": Feature(
        1.0, 1.0, lambda x: not x.is_lower and x.context.confidence_elsewhere(x.spot)
    ),
    "ends_longer_name": Feature(
        -1.6,
        -0.6,
        lambda x: (
            x.context.ends_longer_name(x.spot) and not x.context.is_named_elsewhere(x.spot, x.best)
        ),
    ),
    "described_in_text": Feature(0.8, -0.6, lambda x: described_in_text(x.link)),
    "described_next": Feature(0.8, 0.4, lambda x: described_next(x.link)),
    "coherence": Feature(1.3, 0.1, lambda x: x.context.coherence(x.best)),
}


def phrase_feature(spot: Spot) -> str:
    return f"phrase:{' '.join(spot.phrase.stems)}"


def word_features(x: SpanFacts) -> Iterator[str]:
    """Features of particular words. They have weights only once a matcher is fitted."""
    yield from (*x.text.neighbours(x.spot.start, x.spot.after), phrase_feature(x.spot))
    yield from (
        f"first:{x.words[0].stem}",
        f"last:{x.words[-1].stem}",
        f"entity:{x.best.entity.id}",
    )
    yield from (f"word:{word.stem}" for word in x.words)
