"""Short texts as word pieces and as vectors, the way that sentence encoders are trained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spacy_bertentity.encoding.sequences import Batching, encode_sequences
from spacy_bertentity.encoding.shim import TransformerShim

EMBEDDED_PIECES = 32


@dataclass(frozen=True)
class SentenceEncoder:
    shim: TransformerShim
    batching: Batching

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        return self.shim.splitter.starts_of(texts, EMBEDDED_PIECES)

    def piece_vectors(self) -> NDArray[np.float32]:
        """The input embeddings, which cost nothing to look up."""
        return self.shim.transformer.get_input_embeddings().weight.detach().cpu().numpy()

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """For each text, the mean of its pieces' last states, as a unit vector."""
        self.shim.prepare(is_train=False)
        pieces = [*map(self.shim.splitter.single, self.pieces(texts))]
        sums = encode_sequences(pieces, self.shim.transformer, self.batching, self._sum_pieces)
        return torch.nn.functional.normalize(sums).cpu().numpy()

    def _sum_pieces(self, inputs: dict[str, Tensor]) -> Tensor:
        states = self.shim.runner(self.batching.precision)(**inputs).last_hidden_state.float()
        return (states * inputs["attention_mask"][..., None]).sum(1)
