"""Telling the Hugging Face folders that a command wrote from other models.

The mark is a file, as a key in `config.json` would pass to every model trained from this one.
"""

import json
from contextlib import suppress
from pathlib import Path

from spacy_bertentity.storage.guards import in_the_way
from spacy_bertentity.storage.meta import write_meta

_MARK, _FORMAT = "bertentity.json", 1
_FILES = (
    *("config.json", "generation_config.json", "model*.safetensors*", "tokenizer.json"),
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "vocab.txt"),
    *("vocab.json", "merges.txt", "*.model", "chat_template.jinja", _MARK),
)


def mark_encoder(folder: Path, command: str) -> None:
    """Record in a folder which command writes a model there.

    Call it before saving the model, so that a save that was cut short can be repeated.
    """
    folder.mkdir(parents=True, exist_ok=True)
    write_meta(folder / _MARK, {"format": _FORMAT, "command": command})


def is_written_by(folder: Path, command: str) -> bool:
    """Return whether `mark_encoder` has recorded this command in the folder."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return bool(json.loads((folder / _MARK).read_bytes())["command"] == command)
    return False


def check_encoder_output(folder: Path, command: str) -> None:
    """Raise `InputError` if a folder has a model's files that the command did not write."""
    folder = folder.resolve()
    taken = [path for pattern in _FILES for path in folder.glob(pattern)]
    if taken and not is_written_by(folder, command):
        raise in_the_way(taken[0])
