"""Hard negative mining: which entities a batch is scored against."""

import torch
from torch import Tensor


def choose_labels(positives: Tensor, logits: Tensor, suspects: Tensor, budget: int) -> Tensor:
    """The paper's N_b, sorted: every positive, then the hardest negatives up to `budget`.

    `suspects` are each query's top entities and `logits` their logits. They are summed as
    probabilities: a sum of negative logits would rank the hardest negatives last.
    """
    positives = positives.unique()
    entities, position = suspects.flatten().unique(return_inverse=True)
    totals = logits.new_zeros(len(entities)).index_add_(0, position, logits.flatten().sigmoid())
    ranked = entities[totals.argsort(descending=True, stable=True)]
    negatives = ranked[~torch.isin(ranked, positives)][: max(0, budget - len(positives))]
    return torch.cat([positives, negatives]).sort().values
