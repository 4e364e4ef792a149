"""The gated head's two small networks."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

_HIDDEN = 64
_GATE_HIDDEN = 256
_SUMMARY = 16


class Bags(NamedTuple):
    """Lists of numbers, end to end."""

    members: Tensor
    firsts: Tensor

    def means(self, vectors: Tensor) -> Tensor:
        """Of each bag's rows of `vectors`. An empty bag's is zero."""
        return embedding_bag(self.members, vectors, self.firsts, mode="mean")


class _PriorFeatureFields(NamedTuple):
    query_features: Tensor
    pair_features: Tensor
    pair_query: Tensor
    pair_entity: Tensor


class PriorFeatures(_PriorFeatureFields):
    """What the dictionary and the document say about some queries, and about listed entities.

    A pair is a query with one of the entities that its aliases or longer names suggest.
    """

    # Whether the features alone score a pair. Only a head with a long tail has it.
    pair_is_rowless: Tensor | None = None


class Gate(nn.Module):
    """Two logits a token: it is inside a mention; if so, it begins one."""

    def __init__(self, width: int, n_features: int) -> None:
        super().__init__()
        self.from_vectors = nn.Linear(width, _GATE_HIDDEN)
        self.from_features = nn.Linear(n_features, _GATE_HIDDEN)
        self.output = nn.Linear(_GATE_HIDDEN, 2)

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        hidden = self.from_vectors(vectors) + self.from_features(features)
        return self.output(nn.functional.gelu(hidden))


class Priors(nn.Module):
    """Turns features into terms of the logits: one for each query, one for each pair."""

    def __init__(self, width: int, n_query_features: int, pair_weights: list[float]) -> None:
        super().__init__()
        self.frequency_weight = nn.Parameter(torch.tensor(0.3))
        self.pair_weights = nn.Parameter(torch.tensor(pair_weights))
        # What a longer name is worth depends on the kind of mention, which its vector tells.
        self.summarize = nn.Linear(width, _SUMMARY)
        self.query_term = _starting_at_zero(_SUMMARY + n_query_features)
        self.pair_term = _starting_at_zero(_SUMMARY + n_query_features + len(pair_weights) + 2)

    @staticmethod
    def columns(query: Sequence[str], pair: Sequence[str]) -> dict[str, list[str]]:
        """The names of the inputs that each parameter weighs, given those of the features."""
        queries = [*(f"summary:{n}" for n in range(_SUMMARY)), *(f"query:{name}" for name in query)]
        pairs = [f"pair:{name}" for name in pair]
        return {
            "pair_weights": pairs,
            "query_term.0.weight": queries,
            "pair_term.0.weight": [*queries, *pairs, "cosine", "frequency"],
        }

    def forward(
        self, vectors: Tensor, evidence: PriorFeatures, likeness: Tensor, frequency: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The terms. `likeness` is each pair's cosine, and `frequency` its entity's log count."""
        queries = torch.cat([self.summarize(vectors).tanh(), evidence.query_features], 1)
        pairs = [queries[evidence.pair_query], evidence.pair_features]
        pairs += [likeness[:, None], frequency[:, None] / 4]
        bonus = evidence.pair_features @ self.pair_weights
        return self.query_term(queries)[:, 0], bonus + self.pair_term(torch.cat(pairs, 1))[:, 0]


def _starting_at_zero(n_inputs: int) -> nn.Module:
    output = nn.Linear(_HIDDEN, 1)
    nn.init.zeros_(output.weight)
    nn.init.zeros_(output.bias)
    return nn.Sequential(nn.Linear(n_inputs, _HIDDEN), nn.GELU(), output)
