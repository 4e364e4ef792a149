"""Whether a noun beside a name says that it is another kind of thing than its entity.

Static vectors compare nouns with a few examples of each kind, so "racehorse" is an animal.
"""

from collections.abc import Sequence

import numpy as np

from spacy_bertentity.arrays import Array, Table, group_max, ramp
from spacy_bertentity.candidates.index import NameIndex
from spacy_bertentity.candidates.types import ORGANISATION, PERSON, PLACE
from spacy_bertentity.model.vectors import unit
from spacy_bertentity.text.words import Words

_IS_OF_KIND, _MAY_BE_OF_KIND = (0.4, 0.5), (0.28, 0.38)  # cosines with the nearest example
_GROWN, _PLACES = ("plant", "animal", "food"), ("land", "settlement")
# Not what firms make, as "the film Netflix released" looks like "the film Titanic won".
_APPOSED = ("person", "plant", "animal", "vehicle", *_PLACES)
_LONGEST_PHRASE = 4  # words after a determiner


def kind_conflicts(index: NameIndex, words: Words, spans: Table, matches: Table) -> Array:
    """Return from 0 to 1 how far a noun beside each span contradicts its entity's description.

    A noun in apposition says what a name is: "the yacht Aurora", or "Aurora, a yacht,". One that
    follows does so for a landscape, as in "Delta river", and where the name is itself a plant, an
    animal or a food, as in "Orange groves".

    Args:
        index: The catalogue's names and descriptions.
        words: The batch's words.
        spans: The spans to judge.
        matches: One candidate for each span.
    """
    conflicts, kinds = np.zeros(len(spans.start)), [*index.analyzer.rules.kinds]
    is_selected = matches.is_name & words.is_title[spans.start]
    selected = np.flatnonzero(is_selected & (index.entities.description[matches.entity] >= 0))
    if not (kinds and len(selected)):
        return conflicts
    starts, afters = spans.start[selected], spans.after[selected]
    is_noun = words.is_lower & ~(words.is_stop | words.is_verb | words.is_attribute)
    # Each word's distance from the determiner that opens its phrase, if one does.
    places = np.arange(len(words))
    opening = np.maximum.accumulate(places * (words.is_stop | words.after_break | words.is_verb))
    is_in_phrase = words.is_determiner[opening] & (places - opening <= _LONGEST_PHRASE)
    closing = np.flatnonzero(words.after_break)
    last = closing[np.minimum(closing.searchsorted(afters, "right"), len(closing) - 1)] - 1
    has_noun = (
        is_in_phrase[starts - 1] & words.after_space[starts],
        is_in_phrase[last] & (opening[last] == afters) & words.after_comma[afters],
        words.after_space[afters] & (matches.type[selected] != PLACE),
    )
    nouns = np.stack([starts - 1, last, afters])
    positions, rows = np.nonzero(np.stack(has_noun) & is_noun[nouns])
    said = ramp(_cosines(index, words, nouns[positions, rows]), *_IS_OF_KIND)
    is_kept = said.any(1)
    if not is_kept.any():
        return conflicts
    said, follows, rows = said[is_kept], positions[is_kept, None] == 2, selected[rows[is_kept]]
    is_grown, is_land = np.isin(kinds, _GROWN), np.isin(kinds, "land")
    as_word = ramp(_cosines(index, words, spans.start[rows]), *_MAY_BE_OF_KIND)
    said *= np.where(
        follows, is_land + is_grown * as_word[:, is_grown].max(1)[:, None], np.isin(kinds, _APPOSED)
    )
    may_be, is_known = _described_kinds(index, matches[rows], kinds)
    is_known = np.maximum(is_known, follows[:, 0] * said[:, is_land].max(1))
    np.maximum.at(conflicts, rows, (said.max(1) - (said * may_be).max(1)) * is_known)
    return conflicts.round(4)


def _described_kinds(index: NameIndex, matches: Table, kinds: Sequence[str]) -> tuple[Array, Array]:
    """Which kinds any word of each description allows, and how surely its head noun has a kind."""
    forms, size = index.entities.description[matches.entity], len(matches.entity)
    words = index.analyzer.split(index.strings("forms", "text", forms))
    is_content = ~words.is_stop & ~words.is_end
    places = np.flatnonzero(is_content)
    cosines, owners = _cosines(index, words, places), words.text[places]
    may_be = np.zeros((size, len(kinds)))
    is_demonym = (words.is_title & words.is_adjective)[places]  # an "American" firm is no place
    np.maximum.at(may_be, owners[~is_demonym], ramp(cosines[~is_demonym], *_MAY_BE_OF_KIND))
    is_place = np.isin(kinds, _PLACES)
    may_be[:, is_place] = np.maximum(may_be[:, is_place].max(1), matches.type == PLACE)[:, None]
    may_be[matches.type == PERSON, kinds.index("person")] = 1
    ends = np.flatnonzero((~is_content | words.after_break)[places + 1])
    heads = ends[np.unique(owners[ends], return_index=True)[1]]
    is_known = group_max(owners[heads], ramp(cosines[heads].max(1), *_IS_OF_KIND), size)
    return may_be, np.maximum(is_known, np.isin(matches.type, [PLACE, PERSON, ORGANISATION]))


def _cosines(index: NameIndex, words: Words, places: Array) -> Array:
    """Return these nouns' cosines with each kind.

    A plural often has other word pieces, so the commoner number stands for a noun.
    """
    frequency = index.analyzer.frequencies.log_probability
    written = (words.strings[at].lower() for at in places.tolist())
    nouns = [max(word, word.removesuffix("s"), key=frequency) for word in written]
    return index.kind_cosines(unit(index.vectors.of_words(nouns)))
