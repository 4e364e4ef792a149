"""Decoding the words' labels into mentions: tables of a `start`, an `end` and a `confidence`."""

from operator import itemgetter

import numpy as np

from spacy_bertentity.arrays import Array, Table, group_max, group_sum, ranges
from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.linker.lookup import CandidateRows
from spacy_bertentity.mentions import disjoint
from spacy_bertentity.search.passage import TokenPassages

# Editors leave many names unlinked, so the gate's probabilities run low for real mentions.
_INSIDE_CUT, _SURE_INSIDE = 0.2, 0.5
# A run sheds edge words that are this much less likely than its likeliest word.
_EDGE_SHARE = 0.6
_MOST_ADDED_WORDS = 2


def gated_spans(inside: Array, begins: Array) -> Table:
    """Decode the gate's probabilities that each word is `inside` a mention and `begins` one.

    A span's confidence is under 1 where the gate is unsure, and scales its candidates' scores.
    """
    starts, ends = _runs(inside > _INSIDE_CUT, begins > 0.5)
    runs, words = ranges(starts, ends - starts)
    is_firm = inside[words] > _EDGE_SHARE * group_max(runs, inside[words], len(starts))[runs]
    runs, words, numbers = runs[is_firm], words[is_firm], np.arange(len(starts))
    starts, ends = words[runs.searchsorted(numbers)], words[runs.searchsorted(numbers + 1) - 1] + 1
    runs, words = ranges(starts, ends - starts)
    means = group_sum(runs, inside[words], len(starts)) / (ends - starts)
    return Table(start=starts, end=ends, confidence=np.minimum(means / _SURE_INSIDE, 1))


def equal_runs(entities: Array, begins: Array | bool = False) -> Table:
    """Return the runs of words with the same value in `entities`, as a table of spans.

    These are the mentions of Broscheit (2019). A word with `NO_ROW` is in none. A run is also cut
    at each word that `begins` marks.
    """
    starts, ends = _runs(entities != NO_ROW, (entities != np.roll(entities, 1)) | begins)
    return Table(start=starts, end=ends, confidence=np.ones(len(starts)))


def whole_names(passages: TokenPassages, found: Table) -> Table:
    """Return the spans `found` in `passages`, with lower-case ones widened to titles around them.

    The gate tells a name's extent by its capitals, so without them it finds "john" and "lennon".
    """
    spans = [*zip(found.start.tolist(), found.end.tolist(), found.confidence.tolist(), strict=True)]
    texts, words, numbers = (
        passages.surfaces(found.start, found.end),
        passages.words,
        passages.passage,
    )
    wider = {
        (start, end): confidence
        for (first, after, confidence), text in zip(spans, texts, strict=True)
        if text.islower()
        for start in range(
            max(first - _MOST_ADDED_WORDS, passages.edges[numbers[first]]), first + 1
        )
        for end in range(after, min(after + _MOST_ADDED_WORDS, passages.limits[first]) + 1)
        if (start, end) != (first, after) and all(map(str.isalpha, words[start:end]))
    }
    if not wider:
        return found
    starts, ends = np.array([*wider]).T
    titles = [text.title() for text in passages.surfaces(starts, ends)]
    candidates = CandidateRows(passages, numbers[starts], titles, len(titles))
    named = candidates.alias[candidates.is_name & ~passages.kb.are_concepts(candidates.entity)]
    widened = [(*edges, wider[edges]) for edges in map([*wider].__getitem__, np.unique(named))]
    longest_first = sorted(widened + spans, key=lambda span: span[0] - span[1])
    start, end, confidence = np.array(sorted(disjoint(longest_first, itemgetter(0, 1)))).T
    return Table(start=start.astype(np.int64), end=end.astype(np.int64), confidence=confidence)


def _runs(inside: Array, begins: Array) -> tuple[Array, Array]:
    continues = inside & ~begins & np.append(False, inside)[:-1]
    ends = np.flatnonzero(inside & ~np.append(continues, False)[1:]) + 1
    return np.flatnonzero(inside & ~continues), ends
