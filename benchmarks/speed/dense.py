"""The paper's model written plainly: float32, and every word piece against the whole table.

A training step mines each piece's top 20 entities, and trains on at most 10,240 labels.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import embedding

from benchmarks.speed.bare import Calls

LABEL_BUDGET = 10_240

_NEGATIVES = 20


@torch.no_grad()
def link(encoder: torch.nn.Module, table: Tensor, calls: Calls, block: int = 0) -> None:
    """With a `block` of rows at a time, the logits stay in the cache, and that is quicker."""
    for inputs in calls:
        pieces = _pieces(encoder, inputs)
        for rows in table.split(block or len(table)):
            (pieces @ rows.T).max(1)


class Trainer:
    """Each piece's first nominee stands in for its label, which changes no cost."""

    def __init__(self, encoder: torch.nn.Module, table: Tensor) -> None:
        self.encoder, self.table = encoder, table
        self.optimizers = (
            torch.optim.Adam(encoder.parameters(), 1e-5),
            torch.optim.SparseAdam([table]),
        )

    def step(self, calls: Calls) -> None:
        pieces = [_pieces(self.encoder, inputs) for inputs in calls]
        with torch.no_grad():
            nominees = torch.cat(
                [(part @ self.table.T).topk(_NEGATIVES).indices for part in pieces]
            )
        labels = nominees.unique()[:LABEL_BUDGET]
        logits = torch.cat(pieces) @ embedding(labels, self.table, sparse=True).T
        cross_entropy(logits, (nominees[:, :1] == labels).float()).backward()
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()


def _pieces(encoder: torch.nn.Module, inputs: dict[str, Tensor]) -> Tensor:
    return encoder(**inputs).last_hidden_state[inputs["attention_mask"].bool()]
