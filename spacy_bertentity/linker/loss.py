"""The sigmoid loss that both heads share, and the gate's."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from spacy_bertentity.encoding.placement import download, upload
from spacy_bertentity.linker.head import Head, add_cells
from spacy_bertentity.linker.networks import PriorFeatures
from spacy_bertentity.linker.table import QUERY_BLOCK


def choose_labels(positives: Tensor, logits: Tensor, top_entities: Tensor, budget: int) -> Tensor:
    """Return the sorted entities to train a batch against: gold ones and hard negatives.

    This is N_b in Section 4.2 of Broscheit (2019). Unlike in the paper, an entity's scores are
    summed as probabilities, as a sum of negative logits would rank the hardest negatives last.

    Args:
        positives: The gold entities, all of which are kept.
        logits: The logit of each of `top_entities`.
        top_entities: The likeliest entities for each token or mention.
        budget: The total up to which negatives are added.
    """
    positives = positives.unique()
    entities, position = top_entities.flatten().unique(return_inverse=True)
    totals = logits.new_zeros(len(entities)).index_add_(0, position, logits.flatten().sigmoid())
    ranked = entities[totals.argsort(descending=True, stable=True)]
    negatives = ranked[~torch.isin(ranked, positives)][: max(0, budget - len(positives))]
    return torch.cat([positives, negatives]).sort().values


class Targets(NamedTuple):
    """The labels y that are not 0, as (query, entity, value), and each query's weight."""

    query: Tensor
    entity: Tensor
    value: Tensor
    weight: Tensor


def backprop_entities(
    head: Head, vectors: Tensor, features: PriorFeatures, targets: Targets
) -> Tensor:
    """Add the entity loss's gradient to the head, its table and the source of `vectors`.

    Without a gate, this is the loss L in Section 4.2 of Broscheit (2019): the mean binary
    cross-entropy over the labels. Nil is one more label, whose target is what the others leave of
    1. With a gate it is the sum over the labels, which is on a par with the gate's loss.

    With the head's `context` setting, the loss also has a softmax term: the cross-entropy of the
    targets with a softmax over the labels, which makes a mention's candidates compete.

    Args:
        head: The classifier over the entities.
        vectors: A vector for each query, which is a token or a mention.
        features: The inputs of the queries' priors.
        targets: The queries' gold entities and their weights in the loss.

    Returns:
        The loss, as a detached scalar.
    """
    settings = head.settings
    terms = head.terms(vectors, features)
    has_nil = head.nil_row is not None
    is_approximate = [True] * len(vectors)
    top = head.top(
        terms, settings.negatives_per_token, is_approximate=is_approximate, search_all=True
    )
    positives, scores, top_entities = download([targets.entity, *top])
    chosen = choose_labels(positives, scores, top_entities, settings.label_budget - has_nil)
    (labels,) = upload([chosen], vectors.device)
    rows, total = head.label_rows(labels), vectors.new_zeros(())
    for start in range(0, len(vectors), QUERY_BLOCK):
        end = min(start + QUERY_BLOCK, len(vectors))
        logits = head.logits(terms.part(start, end), labels, rows)
        truth = _dense(targets, start, end, labels)
        if has_nil:
            logits = torch.cat([logits, head.nil_logits(vectors[start:end])[:, None]], 1)
            truth = torch.cat([truth, (1 - truth.sum(1, keepdim=True)).clamp(min=0)], 1)
        loss = cross_entropy(logits, truth, targets.weight[start:end, None], reduction="sum")
        loss = loss / logits.shape[1] if has_nil else loss
        if settings.context:  # a sigmoid alone would not make a mention's candidates compete
            loss = loss - (truth * logits.log_softmax(1)).sum(1) @ targets.weight[start:end]
        loss.backward(retain_graph=True)
        total += loss.detach()
    return total


def backprop_gate(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """Backpropagate and return the mention gate's binary cross-entropy of `logits` and `truth`.

    Each cell's loss is multiplied by its `weight`, and all are summed.
    """
    loss = cross_entropy(logits, truth, weight, reduction="sum")
    loss.backward(retain_graph=True)
    return loss.detach()


def _dense(targets: Targets, start: int, end: int, labels: Tensor) -> Tensor:
    inside = (targets.query >= start) & (targets.query < end)
    rows, values = (targets.query - start) * inside, targets.value * inside
    zeros = targets.value.new_zeros(end - start, len(labels))
    return add_cells(zeros, labels, rows, targets.entity, values)
