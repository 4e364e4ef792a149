"""A batch's passages with their word vectors, end to end in one matrix, and its mentions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

import numpy as np
import torch
from spacy.tokens import Span
from torch import Tensor

from spacy_bertentity.gold import ENTITY
from spacy_bertentity.linker.features import FeatureExtractor
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.longer_names import LongerNames
from spacy_bertentity.linker.networks import Features
from spacy_bertentity.linker.token_features import token_features
from spacy_bertentity.mentions import Mention
from spacy_bertentity.search.names import Ranking
from spacy_bertentity.search.passage import Passage, Range


@dataclass
class BatchMention:
    """A mention on its way through the linker. A batch's are one list, whatever their docs."""

    passage: int  # its number in the batch
    words: Range
    text: str  # empty if it has no visible word
    mention: Mention  # as it will leave, once it has its candidates
    ranking: Ranking = field(default_factory=list)  # best first


class Batch:
    """Several passages that the encoder has read, as the head needs them."""

    def __init__(self, head: Head, passages: Sequence[Passage], token_vectors: Tensor) -> None:
        self.head, self.passages, self.device = head, passages, token_vectors.device
        self.lengths = [len(passage) for passage in passages]
        self.offsets = list(accumulate(self.lengths, initial=0))[:-1]
        firsts = accumulate((len(passage.doc) for passage in passages), initial=0)
        tokens = [passage.tokens + first for passage, first in zip(passages, firsts, strict=False)]
        self.vectors = token_vectors[torch.from_numpy(np.concatenate(tokens)).to(self.device)]

    def given(self, passage: int, span: Span, mention: Mention) -> BatchMention:
        """Place a given mention by the characters of its span, whose doc may have other tokens."""
        start, end = self.passages[passage].cover(span.start_char, span.end_char)
        text = self.passages[passage].surface(start, end) if start < end else ""
        return BatchMention(passage, (start, end), text, mention)

    def detected(self, passage: int, words: Range, confidence: float = 1.0) -> BatchMention:
        """A new mention of these words of a passage."""
        start, last = self.passages[passage].tokens[[words[0], words[1] - 1]].tolist()
        mention = Mention(start, last + 1, ENTITY, False, [], confidence)
        return BatchMention(passage, words, self.passages[passage].surface(*words), mention)

    def gate_logits(self) -> Tensor:
        """For each word: whether it is inside a mention, and whether it begins one."""
        assert self.head.gate is not None
        features = np.concatenate([token_features(passage) for passage in self.passages])
        return self.head.gate(self.vectors, torch.from_numpy(features).to(self.device))

    def mention_vectors(self, mentions: Sequence[BatchMention]) -> Tensor:
        """Each mention's mean vector, whose logits are the mean of its words' logits."""
        words = [[self.offsets[m.passage] + word for word in range(*m.words)] for m in mentions]
        members = self._indices([word for mention in words for word in mention])
        firsts = self._indices(list(accumulate(map(len, words), initial=0))[:-1])
        return torch.nn.functional.embedding_bag(members, self.vectors, firsts, mode="mean")

    def mention_features(
        self, mentions: Sequence[BatchMention], names: Sequence[LongerNames]
    ) -> Features:
        """The priors' features for these mentions, given each passage's longer names."""
        extractor = FeatureExtractor(self.head.settings.priors, len(self.head.table))
        for number, own in groupby(mentions, lambda mention: mention.passage):
            extractor.add(self.passages[number], [m.text for m in own], names[number])
        return extractor.features(self.device)

    def word_features(self, names: Sequence[LongerNames]) -> Features:
        """The priors' features for every word, as a head without a gate has words for queries."""
        extractor = FeatureExtractor(self.head.settings.priors, len(self.head.table))
        if self.head.settings.priors:
            for passage, longer in zip(self.passages, names, strict=True):
                extractor.add(passage, passage.word_surfaces(), longer)
        return extractor.features(self.device)

    def _indices(self, values: list[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)
