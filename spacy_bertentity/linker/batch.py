"""A batch's passages with their word vectors, end to end in one matrix."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from spacy_bertentity.linker.features import FeatureExtractor
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.longer_names import LongerNames
from spacy_bertentity.linker.networks import Features
from spacy_bertentity.linker.token_features import token_features
from spacy_bertentity.search.passage import Passage, Range


class Batch:
    def __init__(self, head: Head, passages: Sequence[Passage], token_vectors: Tensor) -> None:
        self.head, self.passages, self.device = head, passages, token_vectors.device
        self.lengths = [len(passage) for passage in passages]
        self.offsets = list(accumulate(self.lengths, initial=0))[:-1]
        firsts = accumulate((len(passage.doc) for passage in passages), initial=0)
        tokens = [passage.tokens + first for passage, first in zip(passages, firsts, strict=False)]
        self.vectors = token_vectors[torch.from_numpy(np.concatenate(tokens)).to(self.device)]

    def gate_logits(self) -> Tensor:
        assert self.head.gate is not None
        features = np.concatenate([token_features(passage) for passage in self.passages])
        return self.head.gate(self.vectors, torch.from_numpy(features).to(self.device))

    def pool(self, mentions: Sequence[Sequence[Range]]) -> Tensor:
        """Each mention's mean vector, whose logits are the mean of its words' logits."""
        words = [
            range(offset + start, offset + end)
            for offset, ranges in zip(self.offsets, mentions, strict=True)
            for start, end in ranges
        ]
        members = self._indices([word for mention in words for word in mention])
        firsts = self._indices(list(accumulate(map(len, words), initial=0))[:-1])
        return torch.nn.functional.embedding_bag(members, self.vectors, firsts, mode="mean")

    def mention_evidence(
        self, mentions: Sequence[Sequence[Range]], names: Sequence[LongerNames]
    ) -> Features:
        collector = FeatureExtractor(self.head.settings.priors, len(self.head.table))
        for passage, ranges, longer in zip(self.passages, mentions, names, strict=True):
            collector.add(passage, [passage.surface(*words) for words in ranges], longer)
        return collector.evidence(self.device)

    def word_evidence(self, names: Sequence[LongerNames]) -> Features:
        """For a head without a gate, whose queries are single words."""
        collector = FeatureExtractor(self.head.settings.priors, len(self.head.table))
        if self.head.settings.priors:
            for passage, longer in zip(self.passages, names, strict=True):
                collector.add(passage, passage.word_surfaces(), longer)
        return collector.evidence(self.device)

    def _indices(self, values: list[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)
