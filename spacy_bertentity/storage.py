"""What every stored format shares: a version, and files that are replaced, never rewritten."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly
from thinc.api import Model

from spacy_bertentity.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which then takes the place of `path`.

    Whoever has the old file memory-mapped keeps reading the old contents.
    """
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.touch()
        usual_mode = draft.stat().st_mode
        yield draft
        draft.chmod(usual_mode)  # safetensors makes its files private, whatever the umask
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_meta(path: Path, meta: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        # Unlike srsly's, the standard library's JSON gives floats back unchanged.
        draft.write_text(json.dumps(dict(meta), indent=2, ensure_ascii=False), "utf-8")


def read_meta(path: Path, version: int) -> dict[str, Any]:
    try:
        meta = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is missing or is not valid JSON.") from error
    return check_version(meta, version, path)


def load_model(model: Model, data: bytes | Path, source: Path | str) -> None:
    try:
        # Unlike `Model.from_disk`, this frees the file's bytes before the weights are built.
        model.from_dict(srsly.msgpack_loads(data.read_bytes() if isinstance(data, Path) else data))
    except ValueError as error:
        raise InputError(f"{source} is damaged or does not fit the config: {error}") from error


def check_version(meta: Any, version: int, source: Path | str) -> dict[str, Any]:
    """Earlier versions pass too: each reader supplies what they lack."""
    found = meta.get("format") if isinstance(meta, dict) else None
    if type(found) is not int or not 1 <= found <= version:
        raise InputError(
            f"{source} has format version {found}, but this release of spacy-bertentity "
            f"reads up to version {version}."
        )
    return dict(meta)
