"""One vector a token from a Hugging Face model, for texts of any length."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spacy_bertentity.encoding.packed import PackedBert
from spacy_bertentity.encoding.pieces import PieceSplitter, SplitText
from spacy_bertentity.encoding.placement import upload
from spacy_bertentity.encoding.precision import Precision, autocast
from spacy_bertentity.encoding.sequences import with_ready_mask
from spacy_bertentity.encoding.windows import Window, batch_windows, cut_windows


@dataclass(frozen=True)
class EncodingSettings:
    """How texts are cut into windows and batches, in word pieces, and at what precision."""

    window: int
    overlap: int
    piece_budget: int
    precision: Precision


class _WindowLayout(NamedTuple):
    """All texts' pieces end to end, and windows within each text."""

    ids: NDArray[np.int64]
    firsts: NDArray[np.int64]  # the token that each piece starts in
    reaches: NDArray[np.int64]  # how many tokens it is a part of
    windows: list[Window]

    def owners(self, pieces: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each pair of a place among `pieces` and a token that that piece is a part of."""
        places = np.repeat(np.arange(len(pieces)), self.reaches[pieces])
        return places, self.firsts[pieces][places] + np.arange(len(places)) - places.searchsorted(
            places
        )


class _Pass(NamedTuple):
    """A batch of windows, and which of the vectors that they give is added to which token."""

    ids: NDArray[np.int64]
    mask: NDArray[np.int64]
    places: NDArray[np.int64]
    tokens: NDArray[np.int64]


def encode_tokens(
    texts: Sequence[Sequence[str] | SplitText],
    transformer: Any,
    splitter: PieceSplitter,
    settings: EncodingSettings,
) -> Tensor:
    """Return a float32 vector for each token of all texts, end to end.

    These are the c_i = BERT(h)[i] in Section 3.1 of Broscheit (2019), but a token's is the mean of
    its word pieces'. A blank token's is zero.

    Args:
        texts: Each text's tokens with any space before them, or its word pieces.
        transformer: A Hugging Face model or a `PackedBert`.
        splitter: Its tokenizer.
        settings: The windows, the batches and the precision.
    """
    layout = _lay_out(texts, splitter, settings)
    device, n_tokens = transformer.device, sum(map(len, texts))
    is_packed = isinstance(transformer, PackedBert)
    batches = batch_windows(layout.windows, settings.piece_budget)
    passes = [_plan(batch, layout, splitter, is_packed) for batch in batches]
    _, owners = layout.owners(np.arange(len(layout.ids)))
    counts = np.bincount(owners, minlength=n_tokens).clip(1).astype(np.float32)[:, None]
    divisors, *arrays = upload([counts, *chain.from_iterable(passes)], device)
    width = transformer.width if is_packed else transformer.config.hidden_size
    sums, n_fields = torch.zeros(n_tokens, width, device=device), len(_Pass._fields)
    # Around the loop, so that weights are cast once.
    with nullcontext() if is_packed else autocast(settings.precision, device):
        for start in range(0, len(arrays), n_fields):
            ids, mask, places, tokens = arrays[start : start + n_fields]
            states = _flat_states(transformer, ids, mask).index_select(0, places)
            sums.index_add_(0, tokens, states.float())
    return sums.div_(divisors)


def _flat_states(transformer: Any, ids: Tensor, mask: Tensor) -> Tensor:
    inputs = {"input_ids": ids, "attention_mask": mask}
    if isinstance(transformer, PackedBert):
        return transformer.piece_states(inputs)
    return last_states(transformer, with_ready_mask(inputs, transformer)).flatten(0, 1)


def last_states(transformer: Any, inputs: dict[str, Tensor]) -> Tensor:
    """Return the last layer's vectors for padded `inputs`, from a `transformer`, packed or not."""
    if isinstance(transformer, PackedBert):
        return transformer.states(inputs)
    return transformer(**inputs).last_hidden_state


def _lay_out(
    texts: Sequence[Sequence[str] | SplitText], splitter: PieceSplitter, settings: EncodingSettings
) -> _WindowLayout:
    columns, windows = [np.zeros((3, 0), np.int64)], []
    n_pieces = n_tokens = 0
    for words in texts:
        text = words if isinstance(words, SplitText) else splitter.split_text(words)
        lasts = text.tokens if text.last_tokens is None else text.last_tokens
        columns.append(np.stack([text.ids, text.tokens + n_tokens, lasts - text.tokens + 1]))
        end = n_pieces + len(text.ids)
        windows += cut_windows(n_pieces, end, settings.window, settings.overlap)
        n_pieces, n_tokens = end, n_tokens + len(text)
    ids, firsts, reaches = np.hstack(columns)
    return _WindowLayout(ids, firsts, reaches, windows)


def _plan(
    batch: Sequence[Window], layout: _WindowLayout, splitter: PieceSplitter, is_packed: bool
) -> _Pass:
    lead, n_special = len(splitter.prefix), len(splitter.prefix) + len(splitter.suffix)
    width = n_special + max(window.size for window in batch)
    inputs = np.full((len(batch), width), splitter.padding, np.int64)
    mask, kept, cells, first = np.zeros_like(inputs), [], [], 0
    inputs[:, :lead] = splitter.prefix
    for row, (start, end, keep_start, keep_end) in enumerate(batch):
        after, length = lead + end - start, n_special + end - start
        inputs[row, lead:after], inputs[row, after:length] = layout.ids[start:end], splitter.suffix
        mask[row, :length] = 1
        kept.append(np.arange(keep_start, keep_end))
        cells.append(kept[-1] + (first + lead - start))
        first += length if is_packed else width
    places, tokens = layout.owners(np.concatenate(kept))
    return _Pass(inputs, mask, np.concatenate(cells)[places], tokens)
