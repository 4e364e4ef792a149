"""Whether a noun beside a name says that it is another kind of thing than its entity.

Static vectors compare nouns with a few examples of each kind, so "racehorse" is an animal.
"""

import numpy as np

from spacy_bertentity.arrays import Array, Table, ramp
from spacy_bertentity.candidates.index import NameIndex
from spacy_bertentity.candidates.types import named_kinds
from spacy_bertentity.model.vectors import unit
from spacy_bertentity.text.words import Words

_IS_OF_KIND, _MAY_BE_OF_KIND = (0.4, 0.5), (0.28, 0.38)  # cosines with the nearest example
_GROWN = ("plant", "animal", "food")
_ORDINARY_SHARE = 0.15


def kind_conflicts(index: NameIndex, words: Words, spans: Table, matches: Table) -> Array:
    """From 0 to 1 for each pair of a span and a match that has a description.

    A noun before a name says what it is, as in "the yacht Aurora". One after it does so only for
    a place, as in "Delta river", or if the name is itself a word, as in "Orange groves".
    """
    conflicts, kinds = np.zeros(len(spans.start)), [*index.analyzer.rules.kinds]
    is_due = matches.is_name & words.is_title[spans.start]
    is_due &= index.entities.description[matches.entity] >= 0
    if not (kinds and is_due.any()):
        return conflicts
    is_noun = words.is_lower & ~(words.is_stop | words.is_verb | words.is_attribute)
    before, after = spans.start - 1, spans.after
    has_article = words.is_article[before - 1] | words.is_article.take(before - 2, mode="wrap")
    has_before = is_due & is_noun[before] & words.after_space[spans.start] & has_article
    types = matches.type
    has_after = (
        is_due & is_noun[after] & words.after_space[after] & (types != named_kinds(["place"]))
    )
    rows = np.append(np.flatnonzero(has_before), np.flatnonzero(has_after))
    places = np.append(before[has_before], after[has_after])
    # A plural often has other word pieces, so the commoner number stands for the noun.
    frequency, written = index.analyzer.frequencies.log_probability, words.strings
    nouns = [max(written[at], written[at].removesuffix("s"), key=frequency) for at in places]
    said = ramp(index.kind_cosines(unit(index.vectors.of_words(nouns))), *_IS_OF_KIND)
    is_word = words.lower_share[spans.start[rows]] > _ORDINARY_SHARE
    can_follow = np.isin(kinds, "place") | np.isin(kinds, _GROWN) & is_word[:, None]
    said *= can_follow | (places == before[rows])[:, None]
    rows, said = rows[said.any(1)], said[said.any(1)]
    if len(rows):
        shares, vectors = index.topic_words(matches.entity[rows])
        cosines = index.kind_cosines(vectors)
        described = np.stack([cosines[row].max(0, initial=0) for row in shares.tolil().rows])
        described[(types[rows, None] == named_kinds(kinds)) & (types[rows, None] > 0)] = 1
        agreement = (said * ramp(described, *_MAY_BE_OF_KIND)).max(1)
        is_known = ramp(described.max(1), *_IS_OF_KIND)
        np.maximum.at(conflicts, rows, (said.max(1) - agreement) * is_known)
    return conflicts.round(4)
