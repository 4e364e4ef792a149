"""From a batch's supervision to the head's targets and gradients."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.linker.batch import Batch
from spacy_bertentity.linker.loss import Targets, backprop_entities, backprop_gate
from spacy_bertentity.linker.supervision import GoldMention, Supervision

Label = dict[int, float]  # y for one query: entity to probability

_NEVER_A_NAME, _ALWAYS_A_NAME = 0.01, 0.25  # link probabilities of a capitalised alias


def backprop_batch(batch: Batch, supervision: Sequence[Supervision]) -> float:
    """Add the gradient of a batch's loss to the head and the word vectors; return the loss."""
    if not len(batch.vectors):
        return 0.0
    if batch.head.gate is None:
        return _backprop_words(batch, supervision)
    return _backprop_gate(batch, supervision) + _backprop_mentions(batch, supervision)


def _backprop_words(batch: Batch, supervision: Sequence[Supervision]) -> float:
    """The paper's loss: the mean over each fragment's words, averaged over the fragments."""
    labels: list[Label] = []
    weights: list[float] = []
    for example in supervision:
        example_labels, weight = _word_labels(example)
        labels += example_labels
        weights += (weight / max(len(weight), 1) / len(supervision)).tolist()
    features = batch.word_features([example.names for example in supervision])
    targets = _targets(labels, weights, batch.device)
    return backprop_entities(batch.head, batch.vectors, features, targets)


def _word_labels(example: Supervision) -> tuple[list[Label], NDArray[np.float32]]:
    labels: list[Label] = [{}] * len(example.passage)
    weight = example.outside_weight.copy()
    for (start, end), entities, _ in example.weak:
        labels[start:end], weight[start:end] = [entities] * (end - start), 1
    for mention in example.mentions:
        start, end = mention.words
        labels[start:end] = [_label(mention)] * (end - start)
        weight[start:end] = mention.entity is not None
    return labels, weight


def _backprop_mentions(batch: Batch, supervision: Sequence[Supervision]) -> float:
    left_out = (None,) if batch.head.settings.reject else (None, NO_ROW)
    gold = [(n, own) for n, example in enumerate(supervision) for own in example.mentions]
    gold = [(passage, own) for passage, own in gold if own.entity not in left_out]
    if not gold:
        return 0.0
    mentions = [batch.detected(passage, own.words) for passage, own in gold]
    features = batch.mention_features(mentions, [example.names for example in supervision])
    targets = _targets([_label(own) for _, own in gold], [1 / len(gold)] * len(gold), batch.device)
    return backprop_entities(batch.head, batch.mention_vectors(mentions), features, targets)


def _backprop_gate(batch: Batch, supervision: Sequence[Supervision]) -> float:
    unsure_weight = batch.head.settings.unsure_weight
    parts = [_gate_labels(example, unsure_weight) for example in supervision]
    truth, weight = (torch.from_numpy(np.concatenate(p)) for p in zip(*parts, strict=True))
    # By the mention, as the entity loss is.
    n_mentions = max(sum(len(example.mentions) for example in supervision), len(truth) / 20, 1)
    return backprop_gate(
        batch.gate_logits(), truth.to(batch.device), weight.to(batch.device) / n_mentions
    )


def _gate_labels(
    example: Supervision, unsure_weight: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Targets and weights for (inside, begins). Only words inside a mention teach `begins`."""
    truth, weight = np.zeros((2, len(example.passage), 2), np.float32)
    weight[:, 0] = example.outside_weight
    name_starts = {mention.words[0] for mention in example.mentions}
    marks = []
    for (start, end), entities, is_whole_name in example.weak:
        inside = sum(entities.values())
        # Right before a name, a capital is that of a title: "President [[Barack Obama]]".
        if example.passage.words[end - 1][0].isupper() and end not in name_starts:
            inside = _name_probability(inside)
        marks.append(((start, end), inside, 1 if is_whole_name else unsure_weight))
    for (start, end), inside, trust in marks + [(m.words, 1, 1) for m in example.mentions]:
        truth[start:end], weight[start:end] = (inside, 0), (trust, trust * inside)
        truth[start : start + 1, 1] = 1
    return truth, weight


def _name_probability(link_probability: float) -> float:
    """Editors link "U.S." one time in 25 and "January" one in 1,000; only the first is a name."""
    scale = np.log([_NEVER_A_NAME, _ALWAYS_A_NAME])
    return float(np.interp(np.log(link_probability + 1e-9), scale, [0, 1]))


def _label(mention: GoldMention) -> Label:
    return {} if mention.entity is None or mention.entity == NO_ROW else {mention.entity: 1.0}


def _targets(labels: Sequence[Label], weights: Sequence[float], device: torch.device) -> Targets:
    cells = [(query, entity) for query, label in enumerate(labels) for entity in label]
    query, entity = torch.tensor(cells, dtype=torch.long, device=device).reshape(-1, 2).T
    values = [value for label in labels for value in label.values()]
    return Targets(
        query, entity, torch.tensor(values, device=device), torch.tensor(weights, device=device)
    )
