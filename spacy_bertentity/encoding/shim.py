"""A Hugging Face model inside a Thinc model: loading, freezing and saving it."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import srsly
import torch
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.hf_shim import HFShim
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import Optimizer
from transformers import AutoModel

from spacy_bertentity.encoding.adam import is_adam, step_adam, step_thinc
from spacy_bertentity.encoding.packed import PackedBert, is_plain_bert
from spacy_bertentity.encoding.pieces import PieceSplitter
from spacy_bertentity.encoding.placement import default_device, use_one_thread_if_forked
from spacy_bertentity.encoding.pooling import PoolingConfig, read_pooling_config
from spacy_bertentity.encoding.precision import (
    FloatLinear,
    Int8Linear,
    Precision,
    uses_bfloat16,
    uses_int8,
    with_cast_weights,
)
from spacy_bertentity.encoding.weights import load_transformer
from spacy_bertentity.errors import InputError
from spacy_bertentity.exact import is_exact

logger = logging.getLogger("spacy")

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_SETTINGS_A_LAYER = ("layer_types", "mlp_layer_types", "attention_window")
# Keys in the model's config, which is saved with it. One that lacks them goes on as it was trained.
_WHOLE_TEXT, _USAGE = "bertentity_splits_whole_text", "bertentity_usage"


class TransformerShim(HFShim):
    """Holds a Hugging Face model and its tokenizer, and faster copies of it for inference.

    Args:
        source: The model's name or folder, which is read only by `load_pretrained`.
        train_embeddings: Whether the embeddings learn.
        frozen_layers: How many of the lowest layers never learn.
        model_cls: The Hugging Face class to load it as.
    """

    def __init__(
        self,
        source: str,
        train_embeddings: bool = False,
        frozen_layers: int = 0,
        model_cls: Any = AutoModel,
    ) -> None:
        super().__init__(HFObjects(None, None, None), grad_scaler_config={}, model_cls=model_cls)
        self.source = source
        self.train_embeddings, self.frozen_layers = train_embeddings, frozen_layers
        self.layers: int | None = None  # of the pretrained model's that are kept, unless all
        self._copies: dict[Any, Any] = {}  # of the model, each laid out for one kind of inference

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_copies": {}}  # oneDNN's weights cannot go to another process

    @property
    def transformer(self) -> Any:
        """The Hugging Face model, or `None` until it is loaded."""
        return self._model

    @cached_property
    def splitter(self) -> PieceSplitter:
        """The model's tokenizer, set to split texts as it did in training."""
        whole_text = getattr(self._model.config, _WHOLE_TEXT, False)
        return PieceSplitter(self._hfmodel.tokenizer, whole_text)

    @property
    def pooling_config(self) -> PoolingConfig:
        """The pooling and the prefix with which the model embeds a sentence."""
        return PoolingConfig.from_config(getattr(self._model.config, _USAGE, {}))

    def runner(self, precision: Precision) -> Any:
        """Return the Hugging Face model to call under `autocast(precision)`."""
        use_one_thread_if_forked()
        if self._model.training or not uses_bfloat16(precision, self._model.device):
            return self._model
        if torch.bfloat16 not in self._copies:
            cast = with_cast_weights(self._model)
            if cast.device.type == "cpu" and cast._supports_sdpa:
                cast.set_attn_implementation("eager")  # the fused kernel is slow in bfloat16
            self._copies[torch.bfloat16] = cast
        return self._copies[torch.bfloat16]

    def packed(self, precision: Precision) -> PackedBert | None:
        """Return a faster stand-in for a BERT's inference on a CPU at `precision`, or `None`."""
        use_one_thread_if_forked()
        if self._model.training or is_exact():
            return None
        if precision not in self._copies:
            self._copies[precision] = self._pack(precision)
        return self._copies[precision]

    def _pack(self, precision: Precision) -> PackedBert | None:
        model, device = self._model, self._model.device
        if device.type != "cpu" or not is_plain_bert(model.config):
            return None
        if not uses_int8(precision, device) and uses_bfloat16(precision, device):
            return None
        linear = Int8Linear if uses_int8(precision, device) else FloatLinear
        return PackedBert(model.base_model, linear)

    def load_pretrained(self, window: int, **config: Any) -> None:
        """Load the model, unless it is there already, and check that it takes `window` pieces."""
        use_one_thread_if_forked()
        if self._model is None:
            self._load(config)
        check_window(self._model.config, window, self.source)

    def _load(self, config: dict[str, Any]) -> None:
        loader = SimpleNamespace(from_pretrained=partial(load_transformer, self.model_cls))
        with loading(self.source):
            self._hfmodel = huggingface_from_pretrained(self.source, {}, config, model_cls=loader)
            pooling_config = read_pooling_config(self.source)
        self._model = self._hfmodel.transformer.float()  # a checkpoint may be in half precision
        if self.layers is not None and self.layers < self._model.config.num_hidden_layers:
            _keep_lowest(self._model, self.layers)
        self._model.to(default_device())
        self._model.config.update({_WHOLE_TEXT: True, _USAGE: pooling_config._asdict()})
        if self.frozen_layers >= self._model.config.num_hidden_layers > 0:
            logger.warning("frozen_layers leaves no layer of '%s' to train.", self.source)
        elif self.frozen_layers and self._shares_layers():
            logger.warning("The layers of '%s' share weights, so none is frozen.", self.source)

    def _shares_layers(self) -> bool:
        """Whether the layers share their weights, as ALBERT's do."""
        found = (_LAYER_NUMBER.search(name) for name, _ in self._model.named_parameters())
        return len({layer[1] for layer in found if layer}) < self._model.config.num_hidden_layers

    def prepare(self, *, is_train: bool, dropout: float = 0.0) -> None:
        """Set the model's mode and, if `is_train`, its `dropout` and which weights are frozen."""
        if self._model.training != is_train:
            self._set_mode(is_train)
        if is_train:
            self._prepare_training(dropout)

    def _prepare_training(self, dropout: float) -> None:
        frozen = self.frozen_layers
        if 0 < frozen < self._model.config.num_hidden_layers and self._shares_layers():
            frozen = 0
        for name, weights in self._model.named_parameters():
            if layer := _LAYER_NUMBER.search(name):
                weights.requires_grad_(int(layer[1]) >= frozen)
            else:
                weights.requires_grad_(self.train_embeddings or "embed" not in name)
        for module in self._model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = dropout

    def _set_mode(self, is_train: bool) -> None:
        self._copies = {}
        self._model.train(is_train)
        if self.device.type == "cpu" and self._model._supports_sdpa:
            # On a CPU, fused attention is the faster forwards and much the slower backwards.
            self._model.set_attn_implementation("eager" if is_train else "sdpa")

    def finish_update(self, optimizer: Optimizer) -> None:
        """Step the weights that have a gradient with `optimizer`, and clear the gradients."""
        learnt = {
            (self.id, name): weights
            for name, weights in self._model.named_parameters()
            if weights.grad is not None
        }
        if learnt:
            self._copies = {}
        if is_adam(optimizer) and self.device.type in ("cpu", "cuda"):
            step_adam(optimizer, learnt)
        else:
            step_thinc(optimizer, learnt)
        # With zeros in place of no gradient, momentum would move a frozen encoder.
        self._model.zero_grad(set_to_none=True)

    def to_device(self, device_type: str, device_id: int) -> None:
        """Move the model to Thinc's `device_type` and `device_id`; drop its inference copies."""
        self._copies = {}
        super().to_device(device_type, device_id)

    def from_bytes(self, bytes_data: bytes) -> "TransformerShim":
        """Load the model and its tokenizer from `bytes_data`, and return the shim.

        Weights that are not safetensors raise an `InputError`.
        """
        use_one_thread_if_forked()
        _require_safetensors(srsly.msgpack_loads(bytes_data)["state"])
        super().from_bytes(bytes_data)
        self.__dict__.pop("splitter", None)
        if self._model is not None:
            self._model.to(default_device())
            self._set_mode(is_train=False)
        return self


def _require_safetensors(state: bytes) -> None:
    """`HFShim` hands any other weights to `torch.load`."""
    if state and (state[8:9] != b"{" or state.startswith(b"PK")):
        raise InputError("The encoder's weights are not in the safetensors format.")


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Within the block, turn a failure to load the encoder `source` into an `InputError`."""
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot load the encoder '{source}': {cause}") from error


def _keep_lowest(model: Any, layers: int) -> None:
    for module in list(model.modules()):
        if (
            isinstance(module, torch.nn.ModuleList)
            and len(module) == model.config.num_hidden_layers
        ):
            del module[layers:]
    for name, value in model.config.to_dict().items():
        if name in _SETTINGS_A_LAYER and isinstance(value, list):
            setattr(model.config, name, value[:layers])
    model.config.num_hidden_layers = layers


def check_window(config: Any, window: int, source: str) -> None:
    """Raise an `InputError` if the model `source`, by its `config`, cannot read `window` pieces."""
    # Some positions go to special pieces, and RoBERTa's kin keep two more unused.
    limit = getattr(config, "max_position_embeddings", window + 4) - 4
    if window > limit:
        raise InputError(f"The encoder '{source}' takes a window of at most {limit}.")
