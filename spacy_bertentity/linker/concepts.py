"""Finding a wiki's common nouns in a text, by how much more they are linked than written.

This needs no training, as the language's word frequencies say how often a phrase is written. In a
language without a frequency table, every phrase that spells an alias is found, unless it starts or
ends with a stop word.
"""

import numpy as np

from spacy_bertentity.arrays import Array, Table, group_sum, prefix_sums, ramp, ranges
from spacy_bertentity.kb.aliases import leftmost_longest
from spacy_bertentity.linker.lookup import Alias, AliasLookup
from spacy_bertentity.search.passage import TokenPassages
from spacy_bertentity.text.frequencies import RARE
from spacy_bertentity.text.words import Analyzer

_LONGEST_CONCEPT = 4  # words
_LINKED_SHARE = np.log([0.002, 0.03])  # of its uses, from which a phrase may be a mention, and is


def find_concepts(passages: TokenPassages, analyzer: Analyzer, is_taken: Array) -> Table:
    """Find disjoint spans of `passages` that spell an alias in any case and are often linked.

    `analyzer` has the language's stop words and frequencies. `is_taken` marks the words of other
    mentions, which no span includes. Returns a table of `start`, `end` and `confidence`.
    """
    words = [word.lower() for word in passages.words]
    is_edge = np.array([x.isalpha() and x not in analyzer.stop_words for x in words], bool)
    firsts = np.flatnonzero(is_edge & ~is_taken)
    counts = np.minimum(passages.limits[firsts] - firsts, _LONGEST_CONCEPT)
    owners, ends = ranges(firsts + 1, counts)
    is_mark = np.array([word != "-" and not word[-1].isalnum() for word in words], bool)
    starts, n_barred = firsts[owners], prefix_sums(is_taken | is_mark)
    is_due = is_edge[ends - 1] & (n_barred[ends] == n_barred[starts])
    starts, ends = starts[is_due], ends[is_due]
    texts = [text.lower() for text in passages.surfaces(starts, ends)]
    lookup = AliasLookup(passages, passages.passage[starts], texts)
    # Capitals aside, many a phrase is the title of a song. Its links are no sign of a concept.
    links = lookup.total[Alias.EXACT] + 0.5 * lookup.is_named[Alias.LOOSE]
    runs, places = ranges(starts, ends - starts)
    frequencies = np.array([*map(analyzer.frequencies.log_probability, words)])
    frequency = np.maximum(group_sum(runs, frequencies[places], len(starts)), RARE)
    uses = passages.kb.expected_uses(frequency)
    confidence = ramp(np.log(links / uses + 1e-12), *_LINKED_SHARE)
    chosen = leftmost_longest(starts, ends, confidence > 0)
    return Table(start=starts[chosen], end=ends[chosen], confidence=confidence[chosen])
