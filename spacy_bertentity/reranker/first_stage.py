"""Fusing the search's signals into one logit an entity."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from spacy_bertentity.reranker.features import COUNT_FEATURES, TEXT_FEATURES

_NIL_LOGIT = 9.0
_HIDDEN = 32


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
        """The names of the inputs that each parameter weighs, given those of the features."""
        return {"weights": [*text, *counts], "hidden.weight": [*text]}

    def forward(self, features: Tensor) -> Tensor:
        """For each pool of features, a logit for each of its rows, and then NIL's."""
        hidden = torch.tanh(self.hidden(features[..., : len(TEXT_FEATURES)]))
        logits = features @ self.weights + hidden @ self.correction
        return torch.cat([logits, self.nil.expand(*logits.shape[:-1], 1)], -1)
