"""The kinds of named thing that an NER's labels and entities' types both stand for.

Their numbers are stored with the forms, and so are part of the matcher's format.
"""

from collections.abc import Iterable

import numpy as np

from spacy_bertentity.arrays import Array

_LABELS = (
    "gpe loc location place fac city town village state province region country",
    "per person human",
    "org organization organisation company corporation business",
    "product brand work_of_art",
    "event",
)
_KINDS = {label: kind for kind, labels in enumerate(_LABELS, 1) for label in labels.split()}
PLACE, PERSON, ORGANISATION = _KINDS["place"], _KINDS["person"], _KINDS["org"]
# A product, a work or an event may have a common noun for its name.
ALWAYS_NAMED = np.array([PLACE, PERSON, ORGANISATION])


def named_kinds(labels: Iterable[str]) -> Array:
    """Return the number of each label's kind, and 0 for one such as `DISEASE` or `ENTITY`."""
    return np.array([_KINDS.get(label.lower(), 0) for label in labels], np.uint8)
