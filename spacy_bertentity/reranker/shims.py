"""The three parts of the Thinc model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load
from thinc.api import Optimizer
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from spacy_bertentity.encoding.decay import Decay, TorchHeadShim
from spacy_bertentity.encoding.pieces import Pieces
from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.encoding.sequences import (
    Batching,
    PaddedSequences,
    encode_sequences,
    with_ready_mask,
)
from spacy_bertentity.encoding.shim import TransformerShim
from spacy_bertentity.encoding.weights import FeatureColumns, dump_weights
from spacy_bertentity.errors import InputError
from spacy_bertentity.reranker.features import COUNT_FEATURES, TEXT_FEATURES
from spacy_bertentity.reranker.network import FirstStage, Network
from spacy_bertentity.reranker.settings import ReaderSettings
from spacy_bertentity.storage.migrations import weights as unnamed

_ENCODED: ContextVar[dict[Pieces, Tensor] | None] = ContextVar("encoded", default=None)


@contextmanager
def encoding_once() -> Iterator[None]:
    """Within the block, cache the reader's encodings. Its weights must not change there."""
    token = _ENCODED.set({})
    try:
        yield
    finally:
        _ENCODED.reset(token)


class ReaderShim(TransformerShim):
    """The reader's encoder, with its ranking head.

    Args:
        source: The Hugging Face model's name or folder.
        batching: The size and the precision of a pass.
        train_embeddings: Whether the embeddings learn.
        frozen_layers: How many of the lowest layers never learn.
    """

    def __init__(
        self, source: str, batching: Batching, train_embeddings: bool, frozen_layers: int
    ) -> None:
        super().__init__(
            source, train_embeddings, frozen_layers, AutoModelForSequenceClassification
        )
        self.batching = batching

    def load_pretrained(self, window: int, **config: Any) -> None:
        """Load the model with `config` unless it is there, and check that it takes `window` pieces.

        From then on it also returns its last layer's vectors.
        """
        super().load_pretrained(window, **config)
        base = self.transformer.base_model
        if _pass_on_last_layer not in base._forward_hooks.values():
            base.register_forward_hook(_pass_on_last_layer)

    def encode(self, sequences: Sequence[Pieces]) -> Tensor:
        """Return a row for each sequence: its [CLS] vector, and then the ranking head's logit.

        The vector is P for a paragraph of a description, and Q for one of the mention's document,
        in Equations 3 and 13 of Tang et al. (2021).
        """
        if (known := _ENCODED.get()) is None:
            return self._encode(sequences)
        if new := [sequence for sequence in sequences if sequence not in known]:
            known.update(zip(new, self._encode(new), strict=True))
        return torch.stack([known[sequence] for sequence in sequences])

    def encode_padded(self, sequences: PaddedSequences) -> Tensor:
        """Return the [CLS] vectors and logits of sequences that are on the device already."""
        return sequences.encode(self.batching.precision, self._vector_and_logit)

    def _encode(self, sequences: Sequence[Pieces]) -> Tensor:
        return encode_sequences(sequences, self.transformer, self.batching, self._vector_and_logit)

    def _vector_and_logit(self, inputs: dict[str, Tensor]) -> Tensor:
        if packed := self.packed(self.batching.precision):
            first, model = packed.first_states(inputs), self.transformer
            return torch.cat([first, model.classifier(model.bert.pooler(first[:, None]))], 1)
        output = self.runner(self.batching.precision)(**with_ready_mask(inputs, self.transformer))
        return torch.cat([output.hidden_states[-1][:, 0], output.logits], 1)


def _pass_on_last_layer(module: Any, inputs: Any, output: Any) -> None:
    """`output_hidden_states` would do this with hooks that cannot go to a spawned process."""
    output.hidden_states = (output.last_hidden_state,)


class EmbedderShim(TransformerShim):
    """The search's sentence encoder, which never learns, so that the index stays valid.

    `source` is its name or folder, and `batching` the size and the precision of a pass.
    """

    def __init__(self, source: str, batching: Batching) -> None:
        super().__init__(source)
        self.batching = batching

    def load_pretrained(self, window: int, **config: Any) -> None:
        """Load the model with `config` unless it is there; check its pooling and `window` size."""
        super().load_pretrained(window, **config)
        self.pooling_config.check(self.source)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each text."""
        return SentenceEncoder(self, self.batching).embed(texts)


class NetworkShim(TorchHeadShim):
    """The first stage and the reader that `settings` describe, over the reader's `encoder`.

    They have a separate optimiser, as they need higher rates than Thinc's one for everything.
    """

    def __init__(self, settings: ReaderSettings, encoder: TransformerShim) -> None:
        super().__init__()
        self.settings, self._encoder = settings, encoder
        self.network: Network | None = None
        self._optimizer: torch.optim.Adam | None = None

    def build(self) -> Network:
        """Make and return a new network that fits the encoder, which must be loaded."""
        transformer = self._encoder.transformer
        shape = transformer.config.hidden_size, transformer.config.num_attention_heads
        self.network = Network(self.settings, *shape).to(transformer.device)
        self._optimizer, self.decay = None, Decay()
        return self.network

    def optimizers(self) -> list[torch.optim.Optimizer]:
        """Return one Adam, with a group for the reader's layers and one for the first stage."""
        assert self.network is not None
        head = [*self.network.reader.parameters(), self.network.relevance_weights]
        groups = [{"params": head}, {"params": [*self.network.first_stage.parameters()]}]
        self._optimizer = self._optimizer or torch.optim.Adam(groups)
        return [self._optimizer]

    def finish_update(self, optimizer: Optimizer) -> None:
        """Step the new layers, at rates that follow the decay of the encoder's optimizer."""
        if self.network is None:
            return
        decay, (adam,) = self.decay.follow(optimizer.learn_rate), self.optimizers()
        rates = self.settings.head_rate, self.settings.first_stage_rate
        for group, rate in zip(adam.param_groups, rates, strict=True):
            group["lr"] = rate * decay
        adam.step()
        adam.zero_grad()

    def to_bytes(self) -> bytes:
        """Serialise the network's weights, with the names of the first stage's features."""
        weights = {} if self.network is None else self.network.state_dict()
        return dump_weights(weights, _columns(TEXT_FEATURES, COUNT_FEATURES))

    def from_bytes(self, data: bytes) -> "NetworkShim":
        """Build the network, load the weights in `data` by feature name, and return the shim."""
        try:
            if load(data):  # the encoder's shim comes first, so it is loaded by now
                wanted = _columns(TEXT_FEATURES, COUNT_FEATURES)
                earlier = _columns(unnamed.FIRST_STAGE_TEXT, unnamed.FIRST_STAGE_COUNTS)
                self._load_weights(self.build(), data, wanted, earlier)
        except RuntimeError as error:
            raise InputError(
                "The saved weights are of another reader than the config's."
            ) from error
        return self


def _columns(text: Iterable[str], counts: Iterable[str]) -> FeatureColumns:
    return {
        f"first_stage.{name}": names for name, names in FirstStage.columns(text, counts).items()
    }
