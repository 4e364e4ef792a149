"""Two encoders side by side, under one of transformers' BERT heads.

These are the ensembles of Section 5.1 of Broscheit (2019).
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertConfig
from transformers.modeling_outputs import BaseModelOutputWithPooling

from spacy_bertentity.encoding.shim import check_window, loading
from spacy_bertentity.encoding.weights import load_transformer
from spacy_bertentity.errors import InputError
from spacy_bertentity.papers.downstream.tasks import RESULT
from spacy_bertentity.storage import read_meta, reading

_FORMAT = 1


class Ensemble(nn.Module):
    """Several encoders (`members`) side by side, in place of the `bert` of a transformers head."""

    def __init__(self, members: Sequence[Any]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, input_ids: Tensor, **inputs: Any) -> BaseModelOutputWithPooling:
        """Run every encoder on `input_ids` and the other inputs, and concatenate the outputs."""
        given = {name: value for name, value in inputs.items() if isinstance(value, Tensor)}
        given.pop("num_items_in_batch", None)  # Trainer's note for the loss
        outputs = [member(input_ids, **given) for member in self.members]
        pooled = [x.get("pooler_output", x.last_hidden_state[:, 0]) for x in outputs]
        states = [x.last_hidden_state for x in outputs]
        return BaseModelOutputWithPooling(torch.cat(states, -1), torch.cat(pooled, -1))


def load_encoder(name: str, length: int) -> tuple[Any, Any]:
    """Return the named encoder and its tokenizer, after checking that it takes `length` pieces."""
    if Path(name, "config.cfg").exists():
        raise InputError(f"{name} is a pipeline. Give what `bertentity export` makes of it.")
    if Path(name, RESULT).exists():
        raise InputError(f"{name} is a task's model, not an encoder.")
    with loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name)
        model = load_transformer(AutoModel, name, dtype=torch.float32)
    check_window(model.config, length, name)
    return model, tokenizer


def build_ensemble(head: Any, names: Sequence[str], length: int, n_labels: int) -> tuple[Any, Any]:
    """Return a model with a new head on several encoders, and the tokenizer that they share.

    Args:
        head: A transformers class, such as `BertForMultipleChoice`.
        names: The encoders' Hugging Face models or folders.
        length: The most word pieces in an input.
        n_labels: The number of the head's outputs.
    """
    members, tokenizers = zip(*(load_encoder(name, length) for name in names), strict=True)
    if any(other.get_vocab() != tokenizers[0].get_vocab() for other in tokenizers[1:]):
        raise InputError(f"An ensemble needs one tokenizer, and {' and '.join(names)} differ.")
    config = BertConfig(
        hidden_size=sum(member.config.hidden_size for member in members),
        # The head's own BERT is thrown away, so it is as small as can be.
        num_hidden_layers=0,
        num_attention_heads=1,
        vocab_size=1,
    )
    config.update({"format": _FORMAT, "members": [x.config.to_dict() for x in members]})
    config.num_labels = n_labels
    model = head(config)
    model.bert = Ensemble(members)
    return model, tokenizers[0]


def load_ensemble(folder: Path | str) -> Any:
    """Load the model that `bertentity downstream` wrote for any task but translation.

    Args:
        folder: The command's output.

    Returns:
        The transformers model, in evaluation mode.

    Raises:
        InputError: If its files are damaged or of a newer format.
    """
    saved = read_meta(Path(folder, "config.json"), _FORMAT)
    with reading(folder):
        model = getattr(transformers, saved["architectures"][0])(BertConfig.from_dict(saved))
        configs = (AutoConfig.for_model(**member) for member in saved["members"])
        model.bert = Ensemble([AutoModel.from_config(config) for config in configs])
        model.load_state_dict(load_file(Path(folder, "model.safetensors")))
    return model.eval()
