"""From a label or two a word to mentions."""

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.search.passage import Detection, Range

# Editors leave many names unlinked, so the gate's probabilities run low for real mentions.
_INSIDE_CUT, _SURE_INSIDE = 0.2, 0.5
# A run sheds edge words that are this much less likely than its likeliest word.
_EDGE_SHARE = 0.6


def gated_spans(inside: NDArray[np.float32], begins: NDArray[np.float32]) -> list[Detection]:
    """Runs of words inside a mention, cut wherever one begins."""
    detections = []
    for first, after in _runs(inside > _INSIDE_CUT, begins > 0.5):
        firm = first + np.flatnonzero(inside[first:after] > _EDGE_SHARE * inside[first:after].max())
        start, end = int(firm[0]), int(firm[-1]) + 1
        confidence = min(1.0, float(inside[start:end].mean()) / _SURE_INSIDE)
        detections.append(Detection((start, end), confidence))
    return detections


def equal_runs(entities: NDArray[np.int64]) -> list[Detection]:
    """The paper's spans: runs of words with the same entity, Nil being `NO_ROW`."""
    changes = entities != np.roll(entities, 1)
    return [Detection(words, 1.0) for words in _runs(entities != NO_ROW, changes)]


def _runs(inside: NDArray[np.bool_], begins: NDArray[np.bool_]) -> list[Range]:
    continues = inside & ~begins & np.append(False, inside)[:-1]
    starts = np.flatnonzero(inside & ~continues)
    ends = np.flatnonzero(inside & ~np.append(continues, False)[1:]) + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
