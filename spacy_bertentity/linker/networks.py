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
    """Lists of row numbers: their `members` end to end, and the place where each list starts."""

    members: Tensor
    firsts: Tensor

    def means(self, vectors: Tensor) -> Tensor:
        """Return the mean of each bag's rows of `vectors`, or zeros for an empty bag."""
        return embedding_bag(self.members, vectors, self.firsts, mode="mean")


class PriorFeatures(NamedTuple):
    """What the alias table and the document say about some queries, and about listed entities.

    A pair is a query with one of the entities that its aliases or longer names suggest.
    """

    query_features: Tensor
    pair_features: Tensor
    pair_query: Tensor
    pair_entity: Tensor
    # Whether the features alone score a pair. Only a head with a long tail has it.
    pair_is_rowless: Tensor | None


class Gate(nn.Module):
    """A mention detector over token vectors of `width`, and `n_features` of shape and aliases."""

    def __init__(self, width: int, n_features: int) -> None:
        super().__init__()
        self.from_vectors = nn.Linear(width, _GATE_HIDDEN)
        self.from_features = nn.Linear(n_features, _GATE_HIDDEN)
        self.output = nn.Linear(_GATE_HIDDEN, 2)

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        """Return two logits a token: that it is inside a mention, and that it then begins one.

        `vectors` and `features` each have a row a token.
        """
        hidden = self.from_vectors(vectors) + self.from_features(features)
        return self.output(nn.functional.gelu(hidden))


class Priors(nn.Module):
    """A network that turns features into a bias for each query, and a bonus for each candidate.

    A query has a vector of `width` and `n_query_features`. `pair_weights` are the initial weights
    of the features of its pair with a candidate.
    """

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
        """Return the names of each parameter's inputs, given the query and the pair features'."""
        queries = [*(f"summary:{n}" for n in range(_SUMMARY)), *(f"query:{name}" for name in query)]
        pairs = [f"pair:{name}" for name in pair]
        return {
            "pair_weights": pairs,
            "query_term.0.weight": queries,
            "pair_term.0.weight": [*queries, *pairs, "cosine", "frequency"],
        }

    def forward(
        self, vectors: Tensor, features: PriorFeatures, cosines: Tensor, frequency: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return what is added to the logits: each query's bias, and each pair's bonus.

        Args:
            vectors: A vector for each query, which is a token or a mention.
            features: The features of the queries, and of their pairs with candidates.
            cosines: For each pair, the cosine of the query's vector with the entity's.
            frequency: For each pair, the log link count of its entity.
        """
        queries = torch.cat([self.summarize(vectors).tanh(), features.query_features], 1)
        pairs = [queries[features.pair_query], features.pair_features]
        pairs += [cosines[:, None], frequency[:, None] / 4]
        bonus = features.pair_features @ self.pair_weights
        return self.query_term(queries)[:, 0], bonus + self.pair_term(torch.cat(pairs, 1))[:, 0]


def _starting_at_zero(n_inputs: int) -> nn.Module:
    output = nn.Linear(_HIDDEN, 1)
    nn.init.zeros_(output.weight)
    nn.init.zeros_(output.bias)
    return nn.Sequential(nn.Linear(n_inputs, _HIDDEN), nn.GELU(), output)
