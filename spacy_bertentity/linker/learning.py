"""From a prepared batch to the head's gradients."""

import logging
from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc, Span
from torch import Tensor

from spacy_bertentity import gold
from spacy_bertentity.encoding.placement import upload
from spacy_bertentity.kb import NIL
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.loss import backprop_entities, backprop_gate
from spacy_bertentity.linker.preparation import PreparedBatch

logger = logging.getLogger("spacy")


def backprop_prepared(head: Head, tokens: Tensor, batch: PreparedBatch) -> tuple[Tensor, Tensor]:
    """Add the gradient of a batch's loss to the head. Return the loss, and its gradient for the
    token vectors, both on the head's device."""
    if widened := batch.n_widened:
        logger.info("%d gold mention(s) cut a token and were widened to its edges", widened)
    device = head.table.rows.device
    parts = batch.word_tokens, batch.gate, batch.entities
    uploaded = iter(upload([*_arrays(parts)], device))
    word_tokens, gate, entities = (_rebuilt(part, uploaded) for part in parts)
    tokens = tokens.detach().to(device).requires_grad_()
    words, loss = tokens.index_select(0, word_tokens), tokens.new_zeros(())
    if gate is not None and head.gate is not None:
        features, truth, weight = gate
        loss += backprop_gate(head.gate(words, features), truth, weight)
    if entities is not None:
        mentions, evidence, targets = entities
        queries = words if mentions is None else mentions.means(words)
        loss += backprop_entities(head, queries, evidence, targets)
    return loss, torch.zeros_like(tokens) if tokens.grad is None else tokens.grad


def _arrays(value: Any) -> Iterator[Any]:
    """Those in nested tuples, and in their attributes."""
    if isinstance(value, tuple):
        for part in (*value, *getattr(value, "__dict__", {}).values()):
            yield from _arrays(part)
    elif isinstance(value, Tensor | np.ndarray):
        yield value


def _rebuilt(value: Any, tensors: Iterator[Tensor]) -> Any:
    """An array or a named tuple, with the next `tensors` in place of its `_arrays`."""
    if not isinstance(value, tuple):
        return next(tensors) if isinstance(value, Tensor | np.ndarray) else value
    rebuilt = type(value)(*(_rebuilt(part, tensors) for part in value))
    for name, part in getattr(value, "__dict__", {}).items():
        setattr(rebuilt, name, _rebuilt(part, tensors))
    return rebuilt


def fill_in(reference: Doc, detected: Sequence[Span], taught: Container[str]) -> None:
    """Mark in a reference what a linker `detected` there, apart from the `taught` entities.

    Whoever annotates those leaves other names unmarked, which would teach that they are none.
    """
    marked = {token.i for span in gold.gold_mentions(reference) for token in span}
    unread = {token.i for token in reference if not token.ent_iob}
    known, unsure = [], set()
    for found in detected:
        edges = found.start_char, found.end_char
        span = reference.char_span(*edges, found.label_, found.kb_id_, alignment_mode="expand")
        if span is None:
            continue
        tokens = set(range(span.start, span.end))
        if found.kb_id_ in taught:
            unsure |= tokens & unread
        elif found.kb_id_ == NIL:  # a name, as far as it knows, though of nothing that it knows
            unsure |= tokens
        elif marked.isdisjoint(tokens):
            known.append(span)
    missing, outside = (
        [reference[i : i + 1] for i in tokens - marked] for tokens in (unsure, unread - unsure)
    )
    reference.set_ents([], missing=missing, outside=outside, default="unmodified")
    reference.spans[gold.IMPLIED] = [*reference.spans.get(gold.IMPLIED, ()), *known]
