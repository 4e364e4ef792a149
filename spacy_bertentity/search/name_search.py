"""Finding entities by a name that someone has typed, perhaps wrongly or in part."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.columns import numbers
from spacy_bertentity.kb.keys import loose_keys
from spacy_bertentity.search.trigrams import TrigramIndex

LONGEST_QUERY = 1000  # characters
_LEAST_COSINE = 0.1
_LOOSE_NAME, _ANCHOR, _MOST_SIMILAR = 0.99, 0.9, 0.98  # the scores of matches by keys, and a cap


class NameSearch:
    """Searches a KB's entities by id, by alias, and by the letter trigrams of their names."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        is_name = numbers(kb.aliases.table, "is_name") > 0
        self._rows = numbers(kb.aliases.table, "entity")[is_name]
        self._index = TrigramIndex(_plain(kb.aliases.table["alias"].filter(is_name)))

    def search(self, query: str, k: int) -> list[tuple[int, float]]:
        """Return the rows and scores of the `k` best entities for `query`, ties by frequency."""
        entities, scores = self._kb.entities, self._by_spelling(query, k)
        for row, score in self._by_keys(query):
            scores[row] = max(score, scores.get(row, 0.0))
        scores.pop(NO_ROW, None)
        order = sorted(
            scores, key=lambda r: (-scores[r], -entities.counts[r], -entities.links[r], r)
        )
        return [(row, scores[row]) for row in order[:k]]

    def _by_keys(self, query: str) -> list[tuple[int, float]]:
        exact, (loose,) = (
            self._kb.aliases.lookup(query),
            self._kb.aliases.loose(loose_keys([query])),
        )
        return [
            *((row, 1.0) for row in (*self._kb.entities.rows([query]), *exact.named)),
            *((row, _LOOSE_NAME) for row in loose.named),
            *((row, _ANCHOR * prior) for row, prior in loose.ranked()),
        ]

    def _by_spelling(self, query: str, k: int) -> dict[int, float]:
        (cosines,) = self._index.cosines_of(_plain(pa.array([query], pa.large_string())))
        names, wanted = np.flatnonzero(cosines > _LEAST_COSINE), 4 * k
        while True:  # until the best names are those of enough entities
            least = np.partition(cosines[names], -wanted)[-wanted] if wanted < len(names) else 0
            best = names[cosines[names] >= least]
            best = best[np.argsort(cosines[best])]  # so that an entity's best name comes last
            scores = np.minimum(cosines[best].astype(float).round(4), _MOST_SIMILAR)
            found = dict(zip(self._rows[best].tolist(), scores.tolist(), strict=True))
            if len(found) >= k or wanted >= len(names):
                return found
            wanted *= 4


def _plain(names: pa.Array | pa.ChunkedArray) -> list[str]:
    """Without case, accents or punctuation."""
    folded = pc.utf8_lower(pc.utf8_normalize(names, "NFKD"))
    folded = pc.replace_substring_regex(folded, r"[\x{300}-\x{36f}'’.]", "")
    return pc.replace_substring_regex(folded, r"[^\pL\pM\pN]+", " ").to_pylist()
