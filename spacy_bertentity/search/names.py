"""Finding and ranking the entities that a user added, by their names, which takes no training."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import xp2torch

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import DECLARED, Senses
from spacy_bertentity.linker.decoding import Detection
from spacy_bertentity.linker.inference import Ranking
from spacy_bertentity.linker.model import Encoder
from spacy_bertentity.search.passage import Passage
from spacy_bertentity.search.vectors import Embed, VectorTable

# The score of an alias's likeliest entity, if the alias has countless senses and if it has one.
_SHARED_ALIAS, _SOLE_ALIAS = 0.5, 0.95
# Similar names share this much with NIL, by a softmax over cosines in which NIL has a fixed one.
_SIMILAR, _NIL_COSINE, _TEMPERATURE = 0.5, 0.6, 0.04
_TEXTS_AT_ONCE = 64


@dataclass(frozen=True)
class NameMatcher:
    kb: KnowledgeBase
    vectors: VectorTable | None
    embed: Embed
    n_learnt: int  # the entities before this row are known to a trained head

    def detect(self, passage: Passage, learnt: list[Detection]) -> list[Detection]:
        """A declared alias is a mention, unless the head found a longer alias around it."""
        if not len(self.kb.aliases.declared):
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
        """For each text, and whether it was given. Only a given one is worth a guess at an entity
        with a similar name, and only if it is no alias."""
        if not len(self.kb.aliases.declared):
            return [[] for _ in mentions]
        senses = {text: self.kb.aliases.closest(text) for text in {text for text, _ in mentions}}
        unknown = {text for text, found in senses.items() if not found.named and not found.links}
        similar = self._similar(sorted(unknown & {text for text, given in mentions if given}), k)
        return [
            similar[text] if given and text in similar else self._by_alias(senses[text])
            for text, given in mentions
        ]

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
        for part in minibatch(texts, _TEXTS_AT_ONCE):
            for text, signal in zip(
                part, self.vectors.search(self.embed(part), among, k), strict=True
            ):
                rows = np.sort(signal.best)
                weights = np.exp((signal.at(rows).astype(float) - _NIL_COSINE) / _TEMPERATURE)
                scores = _SIMILAR * weights / (1 + weights.sum())
                rankings[text] = list(zip(rows.tolist(), scores.tolist(), strict=True))
        return rankings


def embed_names(model: Encoder, names: Sequence[str]) -> NDArray[np.float32]:
    scratch = Vocab()  # keeps the names out of the pipeline's vocabulary
    vectors = model.predict([Doc(scratch, words=name.split()) for name in names])
    means = torch.stack([xp2torch(words).mean(0) for words in vectors])
    return torch.nn.functional.normalize(means).cpu().numpy()


def _words(text: str) -> list[str]:
    """Keys ignore spaces, but "no table" is not "notable"."""
    plain = unicodedata.normalize("NFKC", text)
    return re.findall(r"\w+", "".join(c for c in plain if c.isprintable() or c.isspace()))
