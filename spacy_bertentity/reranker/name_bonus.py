"""A catalogue's entities are mostly called by something like a name that it lists, whereas a
wiki's links have any text. So for added entities, names count for more than training says."""

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.search.terms import words_of

_WEIGHT, _LEAST_COSINE = 40, 0.7
# Whatever the encoder thinks, "Emerson" is this like each Emerson's name, and no other name is
# more like a text that is an alias.
_CLOSE = 0.85


def name_bonus(
    kb: KnowledgeBase, text: str, rows: NDArray[np.int64], cosines: NDArray[np.float32]
) -> NDArray[np.float32]:
    """For each row, from the cosine of its nearest name."""
    bonus = np.zeros(len(rows), np.float32)
    if not len(kb.aliases.declared):
        return bonus
    added = np.flatnonzero([*map(kb.is_added, rows)])
    likeness, words = cosines[added], set(words_of(text))
    if words and not text.islower():
        names = kb.entities.values("name", rows[added].tolist())
        likeness[np.array([words < set(words_of(name)) for name in names], bool)] = _CLOSE
    if named := kb.aliases.closest(text).named:
        likeness = np.where(np.isin(rows[added], list(named)), 1, np.minimum(likeness, _CLOSE))
    bonus[added] = _WEIGHT * np.maximum(likeness - _LEAST_COSINE, 0)
    return bonus
