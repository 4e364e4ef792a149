"""The linker's training step: from a prepared batch to the head's and the encoder's gradients."""

import logging
from typing import Any

import torch
from thinc.api import set_dropout_rate
from thinc.types import Floats2d
from torch import Tensor

from spacy_bertentity.encoding.encoder import Encoder, embedded_shim
from spacy_bertentity.encoding.placement import split_rows, upload_nested
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.listening import is_listener
from spacy_bertentity.linker.loss import backprop_entities, backprop_gate
from spacy_bertentity.linker.model import join_vectors
from spacy_bertentity.linker.preparation import PreparedBatch

logger = logging.getLogger("spacy")


def backprop_batch(
    model: Encoder, head: Head, texts: Any, batch: PreparedBatch, drop: float, frozen: bool
) -> float:
    """Encode a batch, and add its gradients to the head and the encoder.

    Args:
        model: The linker's Thinc model.
        head: The classifier over the entities.
        texts: The docs, or their word pieces for the default encoder.
        batch: Their features and targets.
        drop: The encoder's dropout rate.
        frozen: Whether the encoder learns nothing.

    Returns:
        The loss.
    """
    if shim := embedded_shim(model.get_ref("encoder")):  # its vectors never leave the device
        tokens = shim.encode(texts, is_train=not frozen, dropout=drop)
        total, gradient = _backprop_head(head, tokens, batch)
        if tokens.requires_grad:  # not so if the encoder is frozen, or every doc is blank
            tokens.backward(gradient.to(tokens.device))
        return total.item()
    set_dropout_rate(model, drop)
    vectors, backprop = model(texts, not frozen or is_listener(model))
    loss, gradients = backprop_vectors(model, head, vectors, batch)
    if not frozen:
        backprop(gradients)
    elif is_listener(model):  # the transformer's other listeners wait for this call
        backprop([of_doc * 0 for of_doc in gradients])
    return loss


def backprop_vectors(
    model: Encoder, head: Head, vectors: list[Floats2d], batch: PreparedBatch
) -> tuple[float, list[Floats2d]]:
    """Add the head's gradients for a batch that has been encoded already.

    Args:
        model: The linker's Thinc model, whose ops make the result's arrays.
        head: The classifier over the entities.
        vectors: Each doc's token vectors.
        batch: The docs' features and targets.

    Returns:
        The loss, and its gradient for each doc's vectors.
    """
    loss, gradient = _backprop_head(head, join_vectors(vectors, head.table.rows.device), batch)
    return loss.item(), split_rows(gradient, [*map(len, vectors)], model.ops)


def _backprop_head(head: Head, tokens: Tensor, batch: PreparedBatch) -> tuple[Tensor, Tensor]:
    """Add the gradient of a batch's loss to the head. Return the loss, and its gradient for the
    token vectors, both on the head's device."""
    if widened := batch.n_widened:
        logger.info("%d gold mention(s) cut a token and were widened to its edges", widened)
    device = head.table.rows.device
    parts = batch.word_tokens, batch.gate, batch.entities
    word_tokens, gate, entities = upload_nested(parts, device)
    tokens = tokens.detach().to(device).requires_grad_()
    words, loss = tokens.index_select(0, word_tokens), tokens.new_zeros(())
    if gate is not None and head.gate is not None:
        features, truth, weight = gate
        loss += backprop_gate(head.gate(words, features), truth, weight)
    if entities is not None:
        mentions, priors, targets = entities
        queries = words if mentions is None else mentions.means(words)
        loss += backprop_entities(head, queries, priors, targets)
    return loss, torch.zeros_like(tokens) if tokens.grad is None else tokens.grad
