"""The named features by which a mention's candidates are ranked, against one another and NIL."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import product, takewhile
from math import log, log1p
from operator import eq
from typing import NamedTuple

from spacy_bertentity.matching.candidates import Candidate, Similarity, Unmatched
from spacy_bertentity.matching.context import Context
from spacy_bertentity.matching.forms import Kind
from spacy_bertentity.matching.labels import kind_of_label
from spacy_bertentity.matching.lexicon import RARE
from spacy_bertentity.matching.spots import Spot
from spacy_bertentity.matching.weights import Feature, Values, values_of

_NEXT_WORDS = 3
_LONGEST_ACRONYM = 4
_SHORTEST_MISSPELT = 5


def name_values(candidate: Candidate, *, with_meaning: bool = True) -> Values:
    """The features that need no context. Without meaning, they need no transformer either."""
    termness, similarity = candidate.entity.termness, candidate.similarity
    values = values_of(ENTITY_FEATURES, candidate, termness)
    if similarity is None:
        return values | values_of(KEYED_FEATURES, candidate, termness)
    meaning = similarity.meaning if with_meaning else None
    meaning = (similarity.spelling + similarity.pieces) / 2 if meaning is None else meaning
    return values | values_of(SIMILAR_FEATURES, Near(candidate, similarity, meaning), termness)


def _numbers_differ(x: Candidate) -> bool:
    return bool(x.phrase.numbers - x.form.numbers and x.form.numbers - x.phrase.numbers)


ENTITY_FEATURES: Mapping[str, Feature[Candidate]] = {
    "n_names": Feature(-0.1, 0.2, lambda x: log(max(x.entity.n_names, 1))),
    "entity_links": Feature(0.3, 0.3, lambda x: log1p(x.catalogue.kb.entities.links[x.row])),
    "numbers_differ": Feature(-12.0, -10.0, _numbers_differ),
    "is_conjunct": Feature(-3.0, 0.4, lambda x: x.is_conjunct),
}


def _is_literal(x: Candidate) -> bool:
    written, listed = ([word.plain for word in own.written] for own in (x.phrase, x.form))
    return x.is_whole and written == listed


def _differs_as_acronym(x: Candidate) -> bool:
    """The "WHO" is not the "Who", though "TESLA" is "Tesla"."""
    phrase, form = x.phrase.words[0], x.form.words[0]
    return len(x.phrase.plain) <= _LONGEST_ACRONYM and phrase.is_acronym != form.is_acronym


def _is_ordinary_part(x: Candidate) -> float:
    shares = (x.catalogue.lexicon.lower_share(word.text) for word in x.phrase.content)
    return x.kind == Kind.PART and min(shares)


def _is_reordered(x: Candidate) -> bool:
    """Scott Adams is not Adam Scott, though "Voss, Lena" is Lena Voss."""
    is_inverted = any(mark in own.text for mark in ",(" for own in (x.form, x.phrase))
    return not (x.is_in_order or is_inverted)


def _is_id(x: Candidate) -> bool:
    return x.phrase.text == x.entity.id and not (x.is_whole or x.entity.id.isdigit())


def _is_last_word(x: Candidate) -> bool:
    return x.kind == Kind.PART and x.phrase.words[0].key != x.entity.first_key


def _prior(x: Candidate) -> float:
    """0 for an entity whose count is the mean."""
    return x.entity.log_prior + log(len(x.catalogue.kb.aliases.declared))


# Of a form that has the phrase's words
KEYED_FEATURES: Mapping[str, Feature[Candidate]] = {
    "is_name": Feature(1.4, 4.3, lambda x: x.is_whole),
    "is_main_name": Feature(1.6, 1.7, lambda x: x.is_whole and x.kind == Kind.NAME),
    "is_literal": Feature(2.3, 0.4, _is_literal),
    "is_inflected": Feature(-3.5, -1.2, lambda x: x.is_inflected),
    "is_reordered": Feature(-8.0, 0.0, _is_reordered),
    "differs_as_acronym": Feature(-2.2, -1.5, _differs_as_acronym),
    "is_demonym": Feature(1.1, 0.0, lambda x: x.is_derived),
    "is_named_conjunct": Feature(0.0, 3.4, lambda x: x.is_conjunct),
    "is_part": Feature(1.8, -0.3, lambda x: x.kind == Kind.PART),
    "is_ordinary_part": Feature(-4.3, -2.4, _is_ordinary_part),
    "is_last_word": Feature(-2.3, 1.1, _is_last_word),
    "is_initials": Feature(1.7, -1.0, lambda x: x.kind == Kind.INITIALS),
    "is_two_initials": Feature(
        -2.2, -3.0, lambda x: x.kind == Kind.INITIALS and len(x.form.plain) < 3
    ),
    "is_id": Feature(5.0, 5.0, _is_id),
    "crowding": Feature(-4.3, 0.8, lambda x: x.catalogue.crowding),
    "links": Feature(1.0, 1.0, lambda x: log1p(x.links)),
    "prior": Feature(0.5, 0.6, _prior),
}


class Near(NamedTuple):
    candidate: Candidate
    cosines: Similarity
    meaning: float

    def weighed(self, words: list[Unmatched]) -> float:
        return sum(own.by_meaning * self.candidate.catalogue.idf(own.word.key) for own in words)

    def rarest(self, words: list[Unmatched]) -> float:
        """Lookalikes differ in a word that is a name itself."""
        share = self.candidate.catalogue.lexicon.lower_share
        names = (own for own in words if own.word.text.isalpha())
        return max((own.by_letters * (1 - share(own.word.text)) for own in names), default=0.0)


def centred(cosine: float) -> float:
    """On the scale of the other features, so that one spread suits all weights."""
    return 5 * (cosine - 0.7)


def _shared_start(first: str, second: str) -> int:
    return len([*takewhile(bool, map(eq, first, second))])


def _differ_by_a_slip(first: str, second: str) -> bool:
    """One letter is added, lost or changed, or two have changed places."""
    start = _shared_start(first, second)
    end = _shared_start(first[start:][::-1], second[start:][::-1])
    one, other = first[start : len(first) - end], second[start : len(second) - end]
    is_slip = max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])
    return is_slip and len(second) >= _SHORTEST_MISSPELT


def _is_opposite(x: Near) -> bool:
    are_opposites = x.candidate.catalogue.analyzer.rules.are_opposites
    pairs = product(x.candidate.extra, x.candidate.missing)
    return any(are_opposites(one.word.plain, other.word.plain) for one, other in pairs)


def _codes_differ(x: Near) -> bool:
    """A "Pixel 8a" is no "Pixel 8"."""
    sides = x.candidate.extra, x.candidate.missing
    return all(any(not own.word.plain.isalpha() for own in side) for side in sides)


def _is_proper_name(x: Near) -> bool:
    """A term such as "Merkel cell tumor" is not what "Angela Merkel" means."""
    catalogue, words = x.candidate.catalogue, x.candidate.phrase.content
    if catalogue.analyzer.rules.capitalises_nouns or not all(own.text.istitle() for own in words):
        return False
    is_known = catalogue.lexicon.log_probability(words[0].text) > RARE
    return is_known and all(catalogue.lexicon.lower_share(own.text) < 0.3 for own in words)


def _is_misspelt(x: Near) -> float:
    """The two differ by a slip, in what is no word. In a crowd that is a coincidence."""
    extra, missing, catalogue = x.candidate.extra, x.candidate.missing, x.candidate.catalogue
    if len(extra) != 1 or len(missing) != 1:
        return 0.0
    written, meant = extra[0].word, missing[0].word
    is_word = max(map(catalogue.lexicon.log_probability, (written.text, written.plain))) > RARE
    is_typo = written.plain.isalpha() and _differ_by_a_slip(written.plain, meant.plain)
    return max(0.0, 1 - catalogue.crowding) if is_typo and not (is_word or _is_opposite(x)) else 0.0


def _adds_plain_words(x: Near) -> bool:
    """All of a name of several words, with no other name: "Kestrel electric kettle"."""
    is_complete = not x.candidate.missing and len(x.candidate.form.content) > 1
    return is_complete and all(own.word.text.islower() for own in x.candidate.extra)


def _described_words(x: Near) -> float:
    return x.weighed([own for own in x.candidate.extra if own.word.key in x.candidate.entity.words])


def _lacks_first_word(x: Near) -> float:
    first = x.candidate.phrase.content[0]
    return sum(own.by_meaning for own in x.candidate.extra if own.word is first)


def _missing_heads(x: Near) -> float:
    """Writers leave out words such as "syndrome" and "morphology"."""
    use = x.candidate.catalogue.use
    return sum(own.by_meaning * use(own.word.key).head_share for own in x.candidate.missing)


# Of a form that is only similar
SIMILAR_FEATURES: Mapping[str, Feature[Near]] = {
    "is_similar": Feature(-1.0, 2.7, lambda x: 1),
    "spelling": Feature(0.4, 1.2, lambda x: centred(x.cosines.spelling)),
    "pieces": Feature(0.4, 0.4, lambda x: centred(x.cosines.pieces)),
    "meaning": Feature(0.3, 0.7, lambda x: centred(x.meaning)),
    "best_spelling": Feature(
        0.0, 1.5, lambda x: 5 * (x.cosines.best_spelling - x.cosines.spelling)
    ),
    "mean_pieces": Feature(0.7, 0.3, lambda x: 5 * (x.cosines.mean_pieces - x.cosines.pieces)),
    "tuned_pieces": Feature(0.0, 0.5, lambda x: x.cosines.is_tuned * centred(x.cosines.pieces)),
    "tuned_mean_pieces": Feature(
        0.0, 0.4, lambda x: x.cosines.is_tuned * centred(x.cosines.mean_pieces)
    ),
    "tuned_spelling": Feature(
        0.0, -0.8, lambda x: x.cosines.is_tuned * centred(x.cosines.spelling)
    ),
    "is_near_main_name": Feature(0.2, 0.2, lambda x: x.candidate.kind == Kind.NAME),
    "is_opposite": Feature(-10.0, -10.0, _is_opposite),
    "codes_differ": Feature(-8.0, -1.0, _codes_differ),
    "is_proper_name": Feature(0.0, -5.0, _is_proper_name),
    "is_misspelt": Feature(10.0, 1.9, _is_misspelt),
    "extra_words": Feature(-2.1, 0.0, lambda x: x.weighed(x.candidate.extra)),
    "missing_words": Feature(-2.2, -1.1, lambda x: x.weighed(x.candidate.missing)),
    "extra_name": Feature(-1.8, 0.0, lambda x: x.rarest(x.candidate.extra)),
    "described_words": Feature(0.7, 1.3, _described_words),
    "lacks_first_word": Feature(-0.8, -0.8, _lacks_first_word),
    "missing_heads": Feature(0.1, 0.7, _missing_heads),
    "adds_plain_words": Feature(3.6, 0.0, _adds_plain_words),
    "is_more_specific": Feature(-0.1, 0.8, lambda x: not x.candidate.extra),
    "extra_number": Feature(
        -3.0, -0.5, lambda x: bool(x.candidate.phrase.numbers - x.candidate.form.numbers)
    ),
    "missing_number": Feature(
        -2.0, -0.9, lambda x: bool(x.candidate.form.numbers - x.candidate.phrase.numbers)
    ),
}


class Link(NamedTuple):
    """A candidate for one mention in its text."""

    spot: Spot
    candidate: Candidate
    context: Context
    topic: float = 0.0  # its description's cosine with the words around, less its namesakes' mean
    contradiction: float = 0.0  # of its description by "is a potter", beyond its namesakes'


def described_in_text(x: Link) -> float:
    """The idf of the rarest word that the text shares with a namesake's description."""
    own, keys = {word.key for word in x.spot.phrase.words}, x.spot.text.keys
    words = x.candidate.entity.words if x.candidate.is_keyed else {}
    return max((idf for key, idf in words.items() if key in keys and key not in own), default=0.0)


def described_next(x: Link) -> float:
    """The same for the next few words, here or at a repeat, as in "Paris, Texas"."""
    best, keys = 0.0, x.spot.text.keys
    for key, idf in x.candidate.entity.words.items() if x.candidate.is_keyed else ():
        places = keys.get(key, [])
        for end in x.context.ends_of(x.spot) if places else ():
            after = bisect_left(places, end)
            if after < len(places) and places[after] < end + _NEXT_WORDS:
                best = max(best, idf)
    return best


def _label_agreement(x: Link) -> int:
    kinds = kind_of_label(x.spot.label), kind_of_label(x.candidate.entity.type)
    return (1 if kinds[0] == kinds[1] else -1) if all(kinds) else 0


def _is_other_surname(x: Link) -> bool:
    is_doubtful = not x.candidate.is_whole and not x.context.is_named_elsewhere(x.spot, x.candidate)
    return is_doubtful and x.context.ends_longer_name(x.spot)


CONTEXT_FEATURES: Mapping[str, Feature[Link]] = {
    "named_elsewhere": Feature(
        2.5,
        1.2,
        lambda x: x.candidate.is_keyed and x.context.is_named_elsewhere(x.spot, x.candidate),
    ),
    "similar_named_elsewhere": Feature(
        2.8,
        1.1,
        lambda x: not x.candidate.is_keyed and x.context.is_named_elsewhere(x.spot, x.candidate),
    ),
    "is_other_surname": Feature(-2.2, 0.0, _is_other_surname),
    "lists_abbreviation": Feature(2.0, 0.7, lambda x: x.candidate.row in x.spot.abbreviated),
    "described_in_text": Feature(2.1, 1.3, described_in_text),
    "described_next": Feature(3.8, 1.1, described_next),
    "coherence": Feature(
        2.9, 0.2, lambda x: x.candidate.is_keyed and x.context.coherence(x.candidate)
    ),
    "topic": Feature(6.4, 8.3, lambda x: x.topic),
    "contradiction": Feature(-4.0, -1.0, lambda x: x.contradiction),
    "label_agrees": Feature(1.2, 1.0, lambda x: _label_agreement(x) > 0),
    "label_disagrees": Feature(-3.0, -3.0, lambda x: _label_agreement(x) < 0),
}

LINK_FEATURES = ENTITY_FEATURES, KEYED_FEATURES, SIMILAR_FEATURES, CONTEXT_FEATURES
