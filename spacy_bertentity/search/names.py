"""Finding and ranking added entities by their exact names, for `matching = "exact"`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import DECLARED, Senses
from spacy_bertentity.search.passage import Detection, Passage
from spacy_bertentity.search.terms import words_of
from spacy_bertentity.search.vectors import Embed, VectorTable

Ranking = list[tuple[int, float]]  # entities' rows and their probabilities

# The score of an alias's likeliest entity, if the alias has countless senses and if it has one.
_SHARED_ALIAS, _SOLE_ALIAS = 0.5, 0.95
# Similar names share this much with NIL, by a softmax over cosines in which NIL has a fixed one.
_SIMILAR, _NIL_COSINE, _TEMPERATURE = 0.5, 0.6, 0.04
_TEXTS_AT_ONCE = 64
# A first-stage logit gains this many times what a name's cosine has above the least.
_BONUS_WEIGHT, _LEAST_COSINE = 40, 0.7
# Whatever the encoder thinks, "Emerson" is this like each Emerson's name, and no other name is
# more like a text that is an alias.
_CLOSE = 0.85


@dataclass(frozen=True)
class NameMatcher:
    """What the names of a KB's added entities say about mentions, for either pipe."""

    kb: KnowledgeBase
    vectors: VectorTable | None
    embed: Embed
    n_learnt: int = 0  # the entities before this row are known to a trained head
    is_used: bool = True  # if not, it finds nothing, as `matching/` has taken its place

    def detect(self, passage: Passage, learnt: list[Detection]) -> list[Detection]:
        """The `learnt` detections, and each declared alias that is inside no longer one."""
        if self._is_idle:
            return learnt
        matches, found = passage.matches, {detection.words for detection in learnt}
        ranges = list(zip(matches.starts.tolist(), matches.ends.tolist(), strict=True))
        is_declared = matches.is_name == DECLARED
        for index in np.flatnonzero(is_declared):
            spellings = self.kb.aliases.declared_spellings(matches.keys[index])
            is_declared[index] = _words(passage.surface(*ranges[index])) in map(_words, spellings)
        chosen = matches.longest(is_declared | np.array([r in found for r in ranges], bool))
        named = [Detection(ranges[index], 1.0) for index in chosen if is_declared[index]]
        taken = {word for detection in named for word in range(*detection.words)}
        return sorted(named + [d for d in learnt if taken.isdisjoint(range(*d.words))])

    def rank(self, mentions: Sequence[tuple[str, bool]], k: int) -> list[Ranking]:
        """The likely entities for each pair of a text and whether it was given.

        Only a given text that is no alias is worth a guess among the `k` most similar names.
        """
        if self._is_idle:
            return [[] for _ in mentions]
        senses = {text: self.kb.aliases.closest(text) for text in {text for text, _ in mentions}}
        unknown = {text for text, found in senses.items() if not found.named and not found.links}
        similar = self._similar(sorted(unknown & {text for text, given in mentions if given}), k)
        return [
            similar[text] if given and text in similar else self._by_alias(senses[text])
            for text, given in mentions
        ]

    def bonus(
        self, text: str, rows: NDArray[np.int64], cosines: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """What names add to the logits of candidates, from the cosine of each one's nearest name.

        A catalogue's entities are mostly called by something like a name that it lists, whereas a
        wiki's links have any text. So for added entities, names count for more than training says.
        """
        bonus = np.zeros(len(rows), np.float32)
        if self._is_idle:
            return bonus
        added = np.flatnonzero([*map(self.kb.is_added, rows)])
        cosines, words = cosines[added], set(words_of(text))
        if words and not text.islower():
            names = self.kb.entities.values("name", rows[added].tolist())
            cosines[np.array([words < set(words_of(name)) for name in names], bool)] = _CLOSE
        if named := self.kb.aliases.closest(text).named:
            cosines = np.where(np.isin(rows[added], list(named)), 1, np.minimum(cosines, _CLOSE))
        bonus[added] = _BONUS_WEIGHT * np.maximum(cosines - _LEAST_COSINE, 0)
        return bonus

    @property
    def _is_idle(self) -> bool:
        return not (self.is_used and len(self.kb.aliases.declared))

    def _by_alias(self, senses: Senses) -> Ranking:
        # A choice among senses that the head has learnt is left to it.
        learnt = [entity for entity in senses.links if entity < self.n_learnt]
        named = senses.named.difference(learnt if len(learnt) > 1 else ())
        counts = {e: senses.links[e] + 1 for e in sorted(named) if self.kb.is_added(e)}
        most = max(counts.values(), default=1)
        prior = most / max(senses.links.total() + len(senses.named), 1)
        best = _SHARED_ALIAS + (_SOLE_ALIAS - _SHARED_ALIAS) * prior
        return [(entity, best * count / most) for entity, count in counts.items()]

    def _similar(self, texts: Sequence[str], k: int) -> dict[str, Ranking]:
        if self.vectors is None:
            return {}
        added = self.kb.aliases.declared
        among, rankings = range(added[0], added[-1] + 1), {}
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = texts[start : start + _TEXTS_AT_ONCE]
            for text, signal in zip(
                part, self.vectors.search(self.embed(part), among, k), strict=True
            ):
                rows = np.sort(signal.best)
                weights = np.exp((signal.at(rows).astype(float) - _NIL_COSINE) / _TEMPERATURE)
                scores = _SIMILAR * weights / (1 + weights.sum())
                rankings[text] = list(zip(rows.tolist(), scores.tolist(), strict=True))
        return rankings


def _words(text: str) -> list[str]:
    """Keys ignore spaces, but "no table" is not "notable"."""
    plain = unicodedata.normalize("NFKC", text)
    return re.findall(r"\w+", "".join(c for c in plain if c.isprintable() or c.isspace()))
