"""How a sentence encoder was trained to be used, by its sentence-transformers files."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers.utils import cached_file

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.migrations.components import upgraded_usage

# E5 wants this before any text that is compared with its like, and says so only in its README.
_E5, _E5_PREFIX = re.compile(r"(?:^|[-_])e5[-_]"), "query: "
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")
_FLAG = re.compile(r"pooling_mode_(.+?)(?:_tokens?)?")


def _weighted_sum(states: Tensor, weights: Tensor) -> Tensor:
    return (states * weights[..., None]).sum(1)


# From a batch's states and its mask. The result is scaled to length 1, so a sum is a mean.
_POOLINGS: Mapping[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mean": _weighted_sum,
    "mean_sqrt_len": _weighted_sum,
    "weightedmean": lambda states, mask: _weighted_sum(states, mask * mask.cumsum(1)),
    "cls": lambda states, mask: states[:, 0],
    "lasttoken": lambda states, mask: _weighted_sum(states, mask.flip(1).cumsum(1).flip(1) == 1),
    "max": lambda states, mask: states.masked_fill(mask[..., None] == 0, -torch.inf).amax(1),
}


class PoolingConfig(NamedTuple):
    """An encoder's pooling, with any further modules after a "+", and what its texts start with."""

    pooling: str = "mean"
    prefix: str = ""

    @classmethod
    def from_config(cls, stored: Mapping[str, Any]) -> "PoolingConfig":
        """Read the pooling and the prefix that any release `stored` in a saved model's config."""
        usage = upgraded_usage(stored)
        return cls(usage["pooling"], usage["prefix"])

    def check(self, source: str) -> None:
        """Raise an `InputError` that names the encoder `source` if its pooling is unsupported."""
        if self.pooling not in _POOLINGS:
            raise InputError(
                f"The encoder '{source}' makes a sentence's vector by {self.pooling}, which is not "
                f"supported. Choose one that only pools, by one of {', '.join(_POOLINGS)}."
            )

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        """Reduce each sequence's `states` under its attention `mask` to one unnormalised vector."""
        return _POOLINGS[self.pooling](states, mask)


def read_pooling_config(source: str) -> PoolingConfig:
    """Read the pooling and the text prefix of `source`, a Hugging Face model or folder.

    Without sentence-transformers' files, they are the mean and no prefix.
    """
    modules = {x["type"].rpartition(".")[2]: x["path"] for x in _read(source, "modules.json")}
    pooling = _read(source, f"{modules.get('Pooling', '1_Pooling')}/config.json")
    modes = pooling.get("pooling_mode") or [
        flag[1] for key, is_on in pooling.items() if is_on and (flag := _FLAG.fullmatch(key))
    ]
    modes = [modes] if isinstance(modes, str) else modes or ["mean"]
    steps = [mode.removesuffix("_tokens") for mode in modes]
    steps += [module for module in modules if module not in _PLAIN_MODULES]
    settings = _read(source, "config_sentence_transformers.json")
    prefix = settings.get("prompts", {}).get(settings.get("default_prompt_name"), "")
    is_e5 = _E5.search(Path(source).name.lower())
    return PoolingConfig(" + ".join(steps), prefix or (_E5_PREFIX if is_e5 else ""))


def _read(source: str, name: str) -> Any:
    path = cached_file(
        source,
        name,
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )
    return json.loads(Path(path).read_bytes()) if path else {}
