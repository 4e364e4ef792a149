"""All that a reranker learns besides its encoder."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from spacy_bertentity.encoding.placement import upload_nested
from spacy_bertentity.reranker.features import COUNT_FEATURES, TEXT_FEATURES
from spacy_bertentity.reranker.readers import READERS, Paragraphs
from spacy_bertentity.reranker.settings import ReaderSettings

_NIL_LOGIT = 9.0
_HIDDEN = 32

# What the encoder's own logits first count for: with the mention alone, and with its context.
_RELEVANCE_WEIGHTS = (0.2, 0.1)


class FirstStage(nn.Module):
    """A linear model of the features, with a small correction from those of the text.

    Link counts enter only linearly, so that a model trained without any can serve a wiki.
    """

    def __init__(self) -> None:
        super().__init__()
        features = [*TEXT_FEATURES.values(), *COUNT_FEATURES.values()]
        self.weights = nn.Parameter(torch.tensor([feature.weight for feature in features]))
        self.nil = nn.Parameter(torch.tensor([_NIL_LOGIT]))
        self.hidden = nn.Linear(len(TEXT_FEATURES), _HIDDEN)
        self.correction = nn.Parameter(torch.zeros(_HIDDEN))

    @staticmethod
    def columns(text: Iterable[str], counts: Iterable[str]) -> dict[str, list[str]]:
        """Return the names of each parameter's inputs, given the text and the count features'."""
        return {"weights": [*text, *counts], "hidden.weight": [*text]}

    def forward(self, features: Tensor) -> Tensor:
        """Return a logit for each row of each pool's features, and then one for NIL."""
        hidden = torch.tanh(self.hidden(features[..., : len(TEXT_FEATURES)]))
        logits = features @ self.weights + hidden @ self.correction
        return torch.cat([logits, self.nil.expand(*logits.shape[:-1], 1)], -1)


class Places(NamedTuple):
    """Which of the encoded sequences are one candidate's."""

    alone: Sequence[int]  # the mention without context, against the first paragraph
    entity: Sequence[int]
    document: Sequence[int]


class PaddedPlaces(NamedTuple):
    """Many candidates' `Places`, with a row for each that is filled up with -1."""

    alone: Tensor
    entity: Tensor
    document: Tensor

    @classmethod
    def of(cls, places: Sequence[Places]) -> "PaddedPlaces":
        """Stack the places of some candidates into padded tensors."""
        return cls(*map(_padded, zip(*places, strict=True)))


class Network(nn.Module):
    """The first stage, and the reader's layers over the encoder's outputs.

    `settings` choose the reader, which has `heads` attention heads over vectors of `width`.

    With `use_relevance`, a score also has two logits of the encoder's ranking head: for the mention
    alone against the first paragraph, and for the context against the best one. Unless it is the
    whole score, the reader's output starts at zero, so an untrained reranker ranks by its search
    and by what the encoder already knew.
    """

    def __init__(self, settings: ReaderSettings, width: int, heads: int) -> None:
        super().__init__()
        self.settings = settings
        self.first_stage = FirstStage()
        self.reader = READERS[settings.reader](width, heads)
        self.relevance_weights = nn.Parameter(torch.tensor(_RELEVANCE_WEIGHTS))
        if settings.add_first_stage or settings.use_relevance:
            nn.init.zeros_(self.reader.output.weight)
            nn.init.zeros_(self.reader.output.bias)

    def forward(self, encoded: Tensor, places: Sequence[Places] | PaddedPlaces) -> Tensor:
        """Return each candidate's score, from the rows of `encoded` that its `places` name.

        A row of `encoded` is a sequence's [CLS] vector, and then the ranking head's logit.
        """
        if not isinstance(places, PaddedPlaces):
            places = upload_nested(PaddedPlaces.of(places), encoded.device)
        alone, entity, document = (Paragraphs(encoded[rows], rows >= 0) for rows in places)
        scores = self.reader(_vectors(entity), _vectors(document))
        if self.settings.use_relevance:
            relevance = torch.stack([_best_logit(alone), _best_logit(entity)], 1)
            scores = scores + relevance @ self.relevance_weights
        return scores


def _padded(places: Sequence[Sequence[int]]) -> Tensor:
    most = max(1, *map(len, places))
    return torch.tensor([[*rows, *[-1] * (most - len(rows))] for rows in places])


def _vectors(paragraphs: Paragraphs) -> Paragraphs:
    return paragraphs._replace(vectors=paragraphs.vectors[..., :-1])


def _best_logit(paragraphs: Paragraphs) -> Tensor:
    return paragraphs.vectors[..., -1].masked_fill(~paragraphs.present, -torch.inf).amax(1)
