"""The default encoder: an embedded spacy-transformers model, read in word-piece windows."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc
from thinc.api import Model, xp2torch
from thinc.types import Floats2d

from spacy_bertentity.encoding.pieces import SplitText
from spacy_bertentity.encoding.placement import split_rows
from spacy_bertentity.encoding.precision import Precision, check_precision
from spacy_bertentity.encoding.shim import TransformerShim
from spacy_bertentity.encoding.tokens import EncodingSettings, encode_tokens
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.keys import exact_form

Encoder = Model[list[Doc], list[Floats2d]]


def build_encoder(
    name: str = "sentence-transformers/all-MiniLM-L6-v2",
    window: int = 160,
    overlap: int = 32,
    piece_budget: int = 2048,
    precision: Precision = "auto",
    train_embeddings: bool = False,
    frozen_layers: int = 0,
    layers: int = 0,
    static: bool = False,
) -> Encoder:
    """Build `spacy_bertentity.WindowedEncoder.v1`, which gives a vector for each token.

    A text of any length is read in overlapping windows. The model is saved with the pipeline.

    Args:
        name: A Hugging Face model or folder.
        window: The most word pieces in a window.
        overlap: The word pieces that neighbouring windows share.
        piece_budget: The most padded word pieces in one pass.
        precision: "auto" is bfloat16 where the hardware has it, and else float32. "bfloat16" and
            "float32" force one. "int8" is for inference with a BERT on an x86 CPU, and is otherwise
            the same as "auto".
        train_embeddings: Whether the embeddings learn.
        frozen_layers: How many of the lowest layers never learn.
        layers: How many of the pretrained model's lowest layers are kept, or 0 for all. It does not
            cut a saved pipeline's.
        static: Whether no layer is kept, so that a word piece's vector is its embedding.

    Returns:
        The Thinc model, from docs to an array of token vectors for each.

    Raises:
        InputError: If `layers` is negative, `overlap` is not under `window`, or the precision is
            unknown.
    """
    if layers < 0:
        raise InputError(f"layers is a number of the encoder's layers, or 0 for all; not {layers}.")
    if not 0 <= overlap < window:
        raise InputError(f"The encoder's overlap ({overlap}) must be under its window ({window}).")
    check_precision(precision)
    settings = EncodingSettings(window, overlap, piece_budget, precision)
    return Model(
        "windowed_encoder",
        _forward,
        init=_init,
        dims={"nO": None},
        attrs={"dropout_rate": 0.0},
        shims=[
            EncoderShim(
                name, settings, train_embeddings, frozen_layers, 0 if static else layers or None
            )
        ],
    )


class EncoderShim(TransformerShim):
    """The linker's Hugging Face model, with the settings by which it reads texts in windows.

    Args:
        source: The model's name or folder.
        settings: The windows, the batches and the precision.
        train_embeddings: Whether the embeddings learn.
        frozen_layers: How many of the lowest layers never learn.
        layers: How many of the lowest layers are kept, or `None` for all.
    """

    def __init__(
        self,
        source: str,
        settings: EncodingSettings,
        train_embeddings: bool,
        frozen_layers: int,
        layers: int | None = None,
    ) -> None:
        super().__init__(source, train_embeddings, frozen_layers)
        self.settings, self.layers = settings, layers

    def encode(
        self, docs: Sequence[Doc | SplitText], *, is_train: bool, dropout: float
    ) -> torch.Tensor:
        """Return each token's vector, for all `docs`. `is_train` adds `dropout` and a gradient."""
        self.prepare(is_train=is_train, dropout=dropout)
        texts = [doc if isinstance(doc, SplitText) else spaced_words(doc) for doc in docs]
        runner = self.packed(self.settings.precision) or self.runner(self.settings.precision)
        with torch.set_grad_enabled(is_train):
            return encode_tokens(texts, runner, self.splitter, self.settings)


def spaced_words(doc: Doc) -> list[str]:
    """Return each token of `doc` as text with any space before it, or "" if it is invisible."""
    orths, spaces = doc.to_array([ORTH, SPACY]).reshape(-1, 2).T.tolist()
    texts = {orth: doc.vocab.strings[int(orth)] for orth in set(orths)}
    visible = {orth: text for orth, text in texts.items() if exact_form(text)}
    words, space = [], ""
    for orth, has_space in zip(orths, spaces, strict=True):
        text = visible.get(orth)
        words.append(space + text if text else "")
        space = " " if has_space or not text else ""
    return words


def embedded_shim(encoder: Encoder) -> EncoderShim | None:
    """Return the shim of the default encoder, or `None` for any other, such as a listener."""
    shim = encoder.shims[0] if encoder.shims else None
    return shim if isinstance(shim, EncoderShim) else None


def _init(model: Encoder, X: Any = None, Y: Any = None) -> None:
    shim = _shim(model)
    shim.load_pretrained(shim.settings.window)
    model.set_dim("nO", shim.transformer.config.hidden_size)


def _forward(
    model: Encoder, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]:
    vectors = _shim(model).encode(docs, is_train=is_train, dropout=model.attrs["dropout_rate"])

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        if vectors.requires_grad:  # not so if every doc is blank
            vectors.backward(xp2torch(model.ops.xp.concatenate(gradients), device=vectors.device))
        return docs

    return split_rows(vectors.detach(), [*map(len, docs)], model.ops), backprop


def _shim(model: Encoder) -> EncoderShim:
    (shim,) = model.shims
    assert isinstance(shim, EncoderShim)
    return shim
