"""Checks for an encoder that listens to a shared `transformer` component."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc, Token
from spacy_transformers import TransformerData
from spacy_transformers.layers import TransformerListener
from thinc.api import Model, to_numpy

from spacy_bertentity.errors import InputError


def is_listener(model: Model) -> bool:
    """Return whether the model gets its vectors from a shared `transformer` component."""
    return bool(_listeners(model))


def require_transformer(model: Model, docs: Sequence[Doc], name: str, *, is_train: bool) -> None:
    """Raise an `InputError` if a transformer that the model listens to left any word unread.

    The listener would return zeros, which link to nonsense. That happens if the transformer did not
    run, or if a window that counts tokens has more word pieces than its model takes.

    Args:
        model: The component's model, which need not have a listener.
        docs: The batch.
        name: The component's name, for the message.
        is_train: Whether this is a training step.
    """
    for listener in _listeners(model):
        was_sent_batch = is_train and listener._batch_id is not None
        stored = [getattr(doc._, "trf_data", None) for doc in docs]
        outputs: list[Any] = (listener._outputs or []) if was_sent_batch else stored
        upstream = "transformer" if listener.upstream_name == "*" else listener.upstream_name
        if any(output is None for output in outputs):
            raise InputError(
                f"'{name}' listens to '{upstream}', which did not run. Enable it and place it "
                f"before '{name}'; if it is frozen, list it in training.annotating_components."
            )
        for word in filter(None, map(_word_cut_off, docs, outputs)):
            raise InputError(
                f"'{name}' listens to '{upstream}', which left out the text from {word.text!r:.60} "
                f"at character {word.idx:,}, as a window has more word pieces than its model "
                "takes. Lower `window` and `stride` in its `get_spans`."
            )


def _word_cut_off(doc: Doc, output: TransformerData) -> Token | None:
    """The first without pieces that follows a window's last piece, where [SEP] would have been."""
    lengths, pieces = to_numpy(output.align.lengths), to_numpy(output.align.dataXd).ravel()
    if not len(pieces) or len(lengths) != len(doc):
        return None
    is_last = (pieces + 1) % output.wordpieces.input_ids.shape[1] == 0
    for last in np.repeat(np.arange(len(doc)), lengths)[is_last].tolist():
        word = next((token for token in doc[last + 1 :] if not token.is_space), None)
        if word is not None and not lengths[word.i]:
            return word
    return None


def _listeners(model: Model) -> list[TransformerListener]:
    return [node for node in model.walk() if isinstance(node, TransformerListener)]
