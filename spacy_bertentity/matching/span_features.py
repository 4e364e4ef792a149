"""The named features by which a spot alone is taken for a mention, or for ordinary words."""

from collections.abc import Iterator, Mapping
from math import log, log1p

from spacy_bertentity.matching.forms import Kind
from spacy_bertentity.matching.lexicon import RARE
from spacy_bertentity.matching.span_facts import SpanFacts
from spacy_bertentity.matching.spots import Spot
from spacy_bertentity.matching.weights import Feature, Values, ramp, values_of

_LIKELIEST_UNCOUNTED = log(1e-3)  # a small catalogue does not make its entities common


def span_values(spot: Spot) -> Values:
    facts = SpanFacts(spot)
    table = LISTED_SPAN_FEATURES if facts.best.is_keyed else VARIANT_SPAN_FEATURES
    termness = facts.best.entity.termness
    return values_of(SPAN_FEATURES, facts, termness) | values_of(table, facts, termness)


def _surprise(x: SpanFacts) -> float:
    """Bayes' rule: a name is likely a mention if its entity is common and its words are not."""
    prior = x.best.entity.log_prior
    if not x.catalogue.kb.entities.counts[x.best.row]:
        prior = min(prior, _LIKELIEST_UNCOUNTED)
    return max(-8, min(prior - x.frequency - 3, 3)) / 4


def _is_stop_word(x: SpanFacts) -> bool:
    stop_words = x.catalogue.lexicon.stop_words
    is_marked = x.shows_capital and x.words[0].key and not x.catalogue.crowding  # as "Go" may be
    return not is_marked and all(w.plain in stop_words and not w.is_acronym for w in x.words)


def _is_ordinary_subject(x: SpanFacts) -> float:
    """A singular noun with no article before a verb, as in "Visa raised", is a name.

    So is a word that stands alone, as a list's items do.
    """
    if x.is_lower or not x.words[0].key:
        return 0.0
    has_verb = x.after and x.text.analyzer.rules.is_verb(x.after.plain)
    edges = x.spot.start, x.spot.after
    is_item = all(x.text.breaks[at] or "\n" in x.text.gaps[at] for at in edges)
    is_item = is_item and not _is_stop_word(x)
    return x.ordinariness if has_verb or is_item else 0.0


def _is_ordinary_capitalised(x: SpanFacts) -> float:
    return x.shows_capital and x.is_one_word and x.lower_share


def _is_lower_elsewhere(x: SpanFacts) -> bool:
    has_capital = not x.spot.written.islower()
    return has_capital and all(word.singular in x.text.lower_case for word in x.words)


def _adds_punctuation(x: SpanFacts) -> bool:
    text, spot = x.text, x.spot
    places = (place for place in range(spot.start + 1, spot.end) if text.breaks[place])
    gaps = [text.gaps[at].strip() for at in places if text.brackets.isdisjoint((at - 1, at))]
    are_the_names = x.best.is_in_order and all(gap and gap in x.best.form.text for gap in gaps)
    return bool(gaps) and not are_the_names


def _adds_function_word(x: SpanFacts) -> bool:
    """Other than one that turns a name round, as in "impairment of hearing"."""
    added = {word.plain for word in x.best.phrase.words if not word.key}
    added -= x.text.analyzer.rules.linking_words
    is_written_out = len(added) == 1 and "&" in x.best.form.text
    return bool(added and added - {word.plain for word in x.best.form.words}) and not is_written_out


def _capital_before(x: SpanFacts) -> float:
    text, place = x.text, x.spot.start - 1
    if x.before and x.before.key and text.is_capitalised(place) and text.is_capitalised(place + 1):
        return 1 - text.forced_capitals[place] * x.catalogue.lexicon.lower_share(x.before.text)
    return 0.0


def _capital_after(x: SpanFacts) -> bool:
    place = x.spot.end
    is_capital = x.after and x.after.key and x.spot.after == place and x.text.is_capitalised(place)
    return bool(is_capital) and not x.text.forced_capitals[place]


def _is_in_code(x: SpanFacts) -> bool:
    """Such as "GM" in "GM.N"."""
    has_suffix = x.text.gaps[x.spot.after] == "." and x.spot.after < len(x.text.words)
    return has_suffix and x.spot.written.isupper()


def _term_before(x: SpanFacts) -> float:
    return max(x.catalogue.termhood(x.before), 0) / 3 if x.before and x.before.key else 0.0


SPAN_FEATURES: Mapping[str, Feature[SpanFacts]] = {
    "bias": Feature(0.9, -0.1, lambda x: 1),
    "link": Feature(1.0, 2.6, lambda x: log(sum(x.spot.probabilities) + 0.01)),
    "surprise": Feature(2.1, 0.8, _surprise),
    "crowding": Feature(1.0, -1.6, lambda x: x.catalogue.crowding),
    "frequency": Feature(1.4, -0.6, lambda x: (x.frequency - RARE) / 6),
    "is_one_word": Feature(-1.2, 0.0, lambda x: x.is_one_word),
    "is_abbreviation": Feature(1.1, 0.0, lambda x: x.spot.is_abbreviation),
    "head_share": Feature(-0.7, 2.1, lambda x: x.head.head_share),
    "head_names": Feature(-1.0, 0.4, lambda x: log1p(x.head.names) / 5),
    "adds_punctuation": Feature(-8.0, -8.0, _adds_punctuation),
    "adds_function_word": Feature(-5.0, -1.4, _adds_function_word),
    "is_conjunct": Feature(-5.0, 0.1, lambda x: x.best.is_conjunct),
    # Case
    "is_lower": Feature(-1.7, 0.6, lambda x: x.is_lower and not x.text.is_uncased),
    "is_ordinary": Feature(-4.0, -0.6, lambda x: x.ordinariness),
    "is_ordinary_subject": Feature(4.6, 0.5, _is_ordinary_subject),
    "is_ordinary_capitalised": Feature(-0.9, -0.4, _is_ordinary_capitalised),
    "is_lower_elsewhere": Feature(-0.7, -0.5, _is_lower_elsewhere),
    # Edges
    "has_legal_form": Feature(2.7, 0.0, lambda x: x.spot.after > x.spot.end),
    "capital_before": Feature(-2.1, -0.6, _capital_before),
    "capital_after": Feature(-2.2, -0.6, _capital_after),
    "hyphen_before": Feature(0.0, -2.4, lambda x: x.text.gaps[x.spot.start] == "-"),
    "hyphen_after": Feature(-0.2, -0.9, lambda x: x.text.gaps[x.spot.after] == "-"),
    "number_after": Feature(-1.9, -0.9, lambda x: bool(x.after and x.after.plain[:1].isdigit())),
    "before_termhood": Feature(0.2, -0.7, _term_before),
    "after_is_head": Feature(-0.4, -1.0, lambda x: x.use(x.after).head_share),
}


def _is_as_listed(x: SpanFacts) -> float:
    """Letter for letter, which in a small catalogue is no coincidence unless it is a word."""
    is_word = x.is_one_word and x.ordinariness > 0.1
    written, listed = ([word.text for word in own] for own in (x.words, x.best.form.content))
    is_same = x.best.is_whole and written == listed
    return max(0.0, 1 - 2 * x.catalogue.crowding) if is_same and not is_word else 0.0


def _is_respaced(x: SpanFacts) -> float:
    """There is "no table" in "notable", but there is "Exxon Mobil" in "ExxonMobil"."""
    is_split = len(x.best.phrase.content) > len(x.best.form.content) and " " in x.spot.written
    return is_split and x.lower_share


def _lacks_capitals(x: SpanFacts) -> float:
    """People type "sql", but "was" is a word."""
    if not x.is_acronym or x.words[0].is_acronym:
        return 0.0
    return (
        1.0 if len(x.words[0].plain) < 3 or x.catalogue.crowding else ramp(x.lower_share, 0.2, 0.5)
    )


def _is_part_of_other_name(x: SpanFacts) -> float:
    """The "Morgan" of "Morgan Freeman" is short for nothing."""
    return x.best.kind == Kind.PART and max(_capital_after(x), _capital_before(x))


def _follows_first_name(x: SpanFacts) -> float:
    """As "Tesla" does in "Nikola Tesla"."""
    if not (x.before and x.before.text.istitle() and _capital_before(x)) or x.use(x.before).names:
        return 0.0
    return ramp(1 - x.catalogue.lexicon.lower_share(x.before.text), 0.5, 0.9)


def _is_scrambled(x: SpanFacts) -> bool:
    """In a script without spaces, what changes places is letters."""
    return not x.best.is_in_order and "" in x.text.gaps[x.spot.start + 1 : x.spot.end]


# Of a spot that has a form's words
LISTED_SPAN_FEATURES: Mapping[str, Feature[SpanFacts]] = {
    "is_as_listed": Feature(1.2, 1.5, _is_as_listed),
    "links": Feature(0.0, 0.0, lambda x: log1p(x.best.links)),  # only annotations can teach it
    "is_alias": Feature(-0.7, -0.3, lambda x: x.best.kind == Kind.ALIAS),
    "is_part": Feature(-1.8, -3.3, lambda x: x.best.kind == Kind.PART),
    "is_part_of_other_name": Feature(-8.0, -8.0, _is_part_of_other_name),
    "follows_first_name": Feature(-1.5, 0.0, _follows_first_name),
    "is_initials": Feature(-0.8, -3.0, lambda x: x.best.kind == Kind.INITIALS),
    "is_demonym": Feature(-1.5, 0.0, lambda x: x.best.is_derived),
    "is_inflected": Feature(-1.2, -1.2, lambda x: x.best.is_inflected),
    "is_reordered": Feature(-1.3, 0.0, lambda x: not x.best.is_in_order),
    "is_scrambled": Feature(-8.0, -8.0, _is_scrambled),
    "is_respaced": Feature(-4.0, -3.3, _is_respaced),
    "is_short": Feature(-0.9, -0.4, lambda x: len(x.spot.phrase.plain) < 3),
    "is_number": Feature(-6.0, -6.0, lambda x: all(word.plain.isdigit() for word in x.words)),
    "is_stop_word": Feature(-3.1, -4.0, _is_stop_word),
    "is_acronym": Feature(-1.1, -0.3, lambda x: x.is_acronym),
    "lacks_capitals": Feature(-2.1, -5.0, _lacks_capitals),
    "is_in_code": Feature(-4.8, 0.0, _is_in_code),
    "lone_word_names": Feature(0.0, -0.6, lambda x: x.is_one_word and log1p(x.head.names) / 5),
}


def _is_paraphrase(x: SpanFacts) -> float:
    """One word has taken the place of one like it, as "tumor" may of "neoplasm"."""
    return len(x.best.extra) == len(x.best.missing) == 1 and 1 - x.best.extra[0].by_meaning


def _least_termhood(x: SpanFacts) -> float:
    return min(map(x.catalogue.termhood, x.words)) / 3


# Of a spot that is only similar to a form
VARIANT_SPAN_FEATURES: Mapping[str, Feature[SpanFacts]] = {
    "is_similar": Feature(-1.9, -3.7, lambda x: 1),
    "closeness": Feature(0.2, 0.2, lambda x: min(x.best.logit or 0.0, 8.0) / 2),
    "is_paraphrase": Feature(0.0, 1.9, _is_paraphrase),
    "extra_words": Feature(-0.5, -0.5, lambda x: sum(own.by_meaning for own in x.best.extra)),
    "missing_words": Feature(-1.0, 0.0, lambda x: sum(own.by_meaning for own in x.best.missing)),
    "first_is_optional": Feature(0.0, 1.4, lambda x: x.use(x.words[0]).optional_share),
    "least_termhood": Feature(0.3, 0.4, _least_termhood),
}


def phrase_feature(spot: Spot) -> str:
    return f"phrase:{' '.join(spot.phrase.stems)}"


def word_features(spot: Spot) -> Iterator[str]:
    """Features of particular words, which have weights only once annotations have taught them."""
    stems = spot.phrase.stems
    yield from (*spot.neighbours, phrase_feature(spot), f"entity:{spot.best.entity.id}")
    yield from (f"first:{stems[0]}", f"last:{stems[-1]}", *(f"word:{stem}" for stem in stems))
