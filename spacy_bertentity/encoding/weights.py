"""Loading pretrained weights, and storing those whose columns go by their features' names."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import srsly
import torch
from safetensors.torch import load, save
from thinc.api import Model
from torch import Tensor

from spacy_bertentity.errors import InputError

# For each parameter that weighs features, the names along its last axis.
FeatureColumns = Mapping[str, Sequence[str]]

_KEY = "features"


def dump_weights(weights: Mapping[str, Tensor], columns: FeatureColumns) -> bytes:
    """Serialise `weights` as safetensors, with their `columns`' feature names in the header."""
    named = {name: list(columns[name]) for name in weights if name in columns}
    return save({name: tensor.cpu() for name, tensor in weights.items()}, {_KEY: json.dumps(named)})


def parse_weights(data: bytes) -> tuple[dict[str, Tensor], FeatureColumns | None]:
    """Return the weights in safetensors `data`, and their features' names or `None`."""
    weights = load(data)
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    names = header.get("__metadata__", {}).get(_KEY)
    return weights, json.loads(names) if names else None


def align_columns(weights: Tensor, stored: Sequence[str], wanted: Sequence[str]) -> Tensor:
    """Return `weights` with their columns reordered from the `stored` features to the `wanted`.

    A new feature gets zeros. A stored one that is not wanted raises an `InputError`.
    """
    if unknown := sorted(set(stored) - set(wanted)):
        raise InputError(
            f"The model has the feature '{unknown[0]}', which this release of spacy-bertentity "
            "lacks. Install a later one."
        )
    places = {name: place for place, name in enumerate(stored)}
    padded = torch.nn.functional.pad(weights, (0, 1))
    return padded[..., [places.get(name, len(stored)) for name in wanted]].contiguous()


def load_model(model: Model, data: bytes | Path, source: Path | str) -> None:
    """Fill a Thinc `model` from `data`, its bytes or its file. An error names `source`."""
    try:
        # Unlike `Model.from_disk`, this frees the file's bytes before the weights are built.
        model.from_dict(srsly.msgpack_loads(data.read_bytes() if isinstance(data, Path) else data))
    except ValueError as error:
        raise InputError(f"{source} is damaged or does not fit the config: {error}") from error


def load_transformer(model_cls: Any, source: str, **options: Any) -> Any:
    """Load `source`, a Hugging Face model or folder, as `model_cls` with torch's kernels only.

    `options` go to `from_pretrained`. By default, transformers fetches code from the Hugging Face
    Hub and runs it, as soon as a model on a GPU changes between training and inference.
    """
    return model_cls.from_pretrained(source, use_kernels=False, **options)
