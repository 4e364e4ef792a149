"""The sigmoid loss that both heads share, and the gate's."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from spacy_bertentity.encoding.placement import download, upload
from spacy_bertentity.linker.head import Head, add_cells
from spacy_bertentity.linker.negatives import choose_labels
from spacy_bertentity.linker.networks import Features
from spacy_bertentity.linker.table import QUERY_BLOCK


class Targets(NamedTuple):
    """The labels y that are not 0, as (query, entity, value), and each query's weight."""

    query: Tensor
    entity: Tensor
    value: Tensor
    weight: Tensor


def backprop_entities(head: Head, vectors: Tensor, evidence: Features, targets: Targets) -> Tensor:
    """Add the loss's gradient to the head and to whatever `vectors` came from; return the loss.

    Without a gate, Nil is one more label, and the loss is the paper's mean over the labels.
    With one it is their sum, which is on a par with the gate's loss.
    """
    settings = head.settings
    terms = head.terms(vectors, evidence)
    has_nil = head.nil_row is not None
    hasty = [True] * len(vectors)
    hardest = head.top(terms, settings.negatives_per_token, hasty=hasty, search_all=True)
    positives, scores, suspects = download([targets.entity, *hardest])
    chosen = choose_labels(positives, scores, suspects, settings.label_budget - has_nil)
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
        if settings.context:  # a sigmoid alone would not set a mention's senses against each other
            loss = loss - (truth * logits.log_softmax(1)).sum(1) @ targets.weight[start:end]
        loss.backward(retain_graph=True)
        total += loss.detach()
    return total


def backprop_gate(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    loss = cross_entropy(logits, truth, weight, reduction="sum")
    loss.backward(retain_graph=True)
    return loss.detach()


def _dense(targets: Targets, start: int, end: int, labels: Tensor) -> Tensor:
    inside = (targets.query >= start) & (targets.query < end)
    rows, values = (targets.query - start) * inside, targets.value * inside
    zeros = targets.value.new_zeros(end - start, len(labels))
    return add_cells(zeros, labels, rows, targets.entity, values)
