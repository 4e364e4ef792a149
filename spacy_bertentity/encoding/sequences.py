"""Running a Hugging Face model over many short sequences, in batches of a piece budget."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from spacy_bertentity.encoding.pieces import Pieces
from spacy_bertentity.encoding.placement import upload_nested
from spacy_bertentity.encoding.precision import Precision, autocast
from spacy_bertentity.encoding.windows import batch_by_size

Inputs = dict[str, Tensor]  # a model's keyword arguments

_TAKE_READY_MASKS = "bert", "roberta", "xlm-roberta", "distilbert", "electra"


class Batching(NamedTuple):
    """The most padded word pieces in one pass of an encoder, and the precision of that pass."""

    piece_budget: int
    precision: Precision


class PaddedSequences(NamedTuple):
    """Sequences in padded batches of similar lengths, which hold equal ones only once."""

    batches: list[Inputs]
    rows: Tensor  # for each sequence, its place among all the batches' rows

    @classmethod
    def of(cls, sequences: Sequence[Pieces], config: Any, piece_budget: int) -> "PaddedSequences":
        """Pad `sequences` in batches of `piece_budget` pieces, for a model with this `config`."""
        distinct = [*dict.fromkeys(sequences)]
        places = batch_by_size([len(sequence.ids) for sequence in distinct], piece_budget)
        batches = [[distinct[place] for place in batch] for batch in places]
        rows = {sequence: row for row, sequence in enumerate(x for y in batches for x in y)}
        wanted = torch.tensor([rows[sequence] for sequence in sequences])
        return cls([pad(batch, config) for batch in batches], wanted)

    def encode(self, precision: Precision, pool: Callable[[Inputs], Tensor]) -> Tensor:
        """Run `pool` on each batch at `precision`, and return a float32 row for each sequence."""
        with autocast(precision, self.rows.device):
            return torch.cat([pool(inputs).float() for inputs in self.batches])[self.rows]


def encode_sequences(
    sequences: Sequence[Pieces],
    transformer: Any,
    batching: Batching,
    pool: Callable[[Inputs], Tensor],
) -> Tensor:
    """Return a float32 row for each sequence. Equal sequences are encoded once.

    Args:
        sequences: The inputs, as word pieces.
        transformer: The Hugging Face model, whose config and device are used.
        batching: The size and the precision of a pass.
        pool: Runs the model on a padded batch, and returns a row for each of its sequences.
    """
    padded = PaddedSequences.of(sequences, transformer.config, batching.piece_budget)
    return upload_nested(padded, transformer.device).encode(batching.precision, pool)


def with_ready_mask(inputs: Inputs, transformer: Any) -> Inputs:
    """Return `inputs` with an additive attention mask, if `transformer` takes one on a GPU.

    Hugging Face would look for padding in a flat mask, and so wait for the device in every pass.
    """
    config, mask = transformer.config, inputs["attention_mask"]
    takes_it = config.model_type in _TAKE_READY_MASKS and not getattr(config, "is_decoder", False)
    if not (mask.is_cuda and takes_it):
        return inputs
    return inputs | {
        "attention_mask": (1.0 - mask[:, None, None]) * torch.finfo(torch.bfloat16).min
    }


def pad(batch: Sequence[Pieces], config: Any) -> Inputs:
    """Pad a `batch` on the right, and return the keyword arguments for a model with `config`."""
    shape = len(batch), max(len(sequence.ids) for sequence in batch)
    ids = np.full(shape, config.pad_token_id or 0, np.int64)
    mask, segments = np.zeros_like(ids), np.zeros_like(ids)
    for row, (pieces, first_segment) in enumerate(batch):
        ids[row, : len(pieces)], mask[row, : len(pieces)] = pieces, 1
        segments[row, first_segment : len(pieces)] = 1
    inputs = {"input_ids": ids, "attention_mask": mask}
    if getattr(config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = segments
    return {name: torch.from_numpy(array) for name, array in inputs.items()}
