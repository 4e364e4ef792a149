"""From a label or two a word to mentions."""

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.kb.keys import exact_keys
from spacy_bertentity.search.passage import Detection, Passage, Range, disjoint

# Editors leave many names unlinked, so the gate's probabilities run low for real mentions.
_INSIDE_CUT, _SURE_INSIDE = 0.2, 0.5
# A run sheds edge words that are this much less likely than its likeliest word.
_EDGE_SHARE = 0.6
_MOST_ADDED_WORDS = 2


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


def whole_names(passage: Passage, detections: list[Detection]) -> list[Detection]:
    """Widen lower-case detections to the titles around them. Capitals are what the gate tells a
    name's extent by, so without them it finds "john" and "lennon"."""
    lower = [own for own in detections if passage.surface(*own.words).islower()]
    wider = {
        (start, end): confidence
        for (first, after), confidence in lower
        for start in range(max(first - _MOST_ADDED_WORDS, 0), first + 1)
        for end in range(after, min(after + _MOST_ADDED_WORDS, len(passage)) + 1)
        if (start, end) != (first, after) and all(map(str.isalpha, passage.words[start:end]))
    }
    titles = passage.kb.aliases.exact(exact_keys(passage.surface(*own).title() for own in wider))
    found = [Detection(*pair) for pair, own in zip(wider.items(), titles, strict=True) if own.named]
    longest_first = sorted(found + detections, key=lambda own: own.words[0] - own.words[1])
    return sorted(disjoint(longest_first, lambda own: own.words))


def _runs(inside: NDArray[np.bool_], begins: NDArray[np.bool_]) -> list[Range]:
    continues = inside & ~begins & np.append(False, inside)[:-1]
    starts = np.flatnonzero(inside & ~continues)
    ends = np.flatnonzero(inside & ~np.append(continues, False)[1:]) + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
