"""Short texts as word pieces and as vectors, the way that sentence encoders are trained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spacy_bertentity.encoding.placement import upload_nested
from spacy_bertentity.encoding.precision import autocast
from spacy_bertentity.encoding.sequences import (
    Batching,
    encode_sequences,
    pad,
    with_ready_mask,
)
from spacy_bertentity.encoding.shim import TransformerShim
from spacy_bertentity.encoding.tokens import last_states
from spacy_bertentity.encoding.windows import batch_by_size

EMBEDDED_PIECES = 32
_SPECIAL_PIECES = 4


@dataclass(frozen=True)
class SentenceEncoder:
    """Embeds short texts, such as names, with a component's transformer."""

    shim: TransformerShim
    batching: Batching

    def check(self) -> None:
        """Refuse an encoder that cannot make a vector of a text, and load its tokenizer."""
        self.shim.pooling_config.check(self.shim.source)
        self.pieces([])

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the word pieces of each text, cut to the length that is embedded."""
        return self.shim.splitter.starts_of(texts, EMBEDDED_PIECES)

    def word_pieces(self, words: Sequence[str]) -> list[list[int]]:
        """Return each word's pieces, as it has them after a space."""
        return self.shim.splitter.of_words(words)

    def piece_vectors(self) -> Tensor:
        """Return the model's input embeddings, a row for each word piece, on the host."""
        return self.shim.transformer.get_input_embeddings().weight.detach().cpu()

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each text, by the encoder's pooling and after its prefix."""
        self.check()
        self.shim.prepare(is_train=False)
        prefix = self.shim.pooling_config.prefix
        pieces = [*map(self.shim.splitter.single, self.pieces([prefix + text for text in texts]))]
        vectors = encode_sequences(pieces, self.shim.transformer, self.batching, self._pool)
        return torch.nn.functional.normalize(vectors).cpu().numpy()

    @torch.no_grad()
    def embed_marked(self, passages: Sequence[tuple[str, str, str]]) -> NDArray[np.float32]:
        """Return two unit vectors for each passage: of its whole text, and of its mention.

        Each of the `passages` is the text before a mention, the mention, and the text after it.
        """
        self.check()
        self.shim.prepare(is_train=False)
        splitter, transformer = self.shim.splitter, self.shim.transformer
        sequences, edges = [], []
        for before, middle, after in passages:
            spaced = (" " if before.endswith(" ") else "") + middle
            parts = self.shim.pooling_config.prefix + before.rstrip(), spaced, after
            left, inside, right = splitter.starts_of(parts, 2 * EMBEDDED_PIECES)
            left, inside = left[-EMBEDDED_PIECES:], inside[:EMBEDDED_PIECES]
            room = transformer.config.max_position_embeddings - _SPECIAL_PIECES
            sequences.append(splitter.single([*left, *inside, *right][:room]))
            edges.append((start := len(splitter.prefix) + len(left), start + len(inside)))
        sizes = [len(sequence.ids) for sequence in sequences]
        batches = [*batch_by_size(sizes, self.batching.piece_budget)]
        padded = [
            (
                pad([sequences[place] for place in batch], transformer.config),
                torch.tensor([edges[place] for place in batch]),
            )
            for batch in batches
        ]
        vectors = []
        for inputs, marked in upload_nested(padded, transformer.device):
            with autocast(self.batching.precision, transformer.device):
                states = self._states(inputs)
            starts, ends = marked.T[..., None]
            places = torch.arange(states.shape[1], device=states.device)
            middles = (states * ((starts <= places) & (places < ends))[..., None]).sum(1)
            vectors.append(
                torch.stack(
                    [self.shim.pooling_config.pool(states, inputs["attention_mask"]), middles], 1
                )
            )
        order = np.argsort(np.concatenate(batches))
        return torch.nn.functional.normalize(torch.cat(vectors), dim=2).cpu().numpy()[order]

    def _pool(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.shim.pooling_config.pool(self._states(inputs), inputs["attention_mask"])

    def _states(self, inputs: dict[str, Tensor]) -> Tensor:
        shim, precision = self.shim, self.batching.precision
        inputs = with_ready_mask(inputs, shim.transformer)
        return last_states(shim.packed(precision) or shim.runner(precision), inputs).float()
