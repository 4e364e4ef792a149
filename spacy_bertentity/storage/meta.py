"""The JSON file that states a format's version, and the errors of reading stored files."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.atomic import replacing


@contextmanager
def reading(source: Path | str) -> Iterator[None]:
    """Turn whatever a stored file makes its parser raise into an error that names `source`.

    A fault of the system, such as a denied permission or a full disk, is not called damage.
    """
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        if isinstance(error, FileNotFoundError) and str(source) in str(error):
            raise InputError(f"{source} is missing or incomplete: {error}") from error
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot load {source}: {error}") from error
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{source} is damaged, or has files of another ({cause}).") from error


def write_meta(path: Path, meta: Mapping[str, Any]) -> None:
    """Write `meta` as a JSON file, which replaces any at `path` whole or not at all."""
    with replacing(path) as draft:
        # Unlike srsly's, the standard library's JSON gives floats back unchanged.
        draft.write_text(json.dumps(dict(meta), indent=2, ensure_ascii=False), "utf-8")


def read_meta(path: Path, version: int) -> dict[str, Any]:
    """Load the JSON at `path`. Raise `InputError` unless its format is `version` or earlier."""
    with reading(path):
        try:
            meta = json.loads(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError) as error:
            raise InputError(f"{path} is missing or is not valid JSON.") from error
    return check_version(meta, version, path)


def check_version(meta: Any, version: int, source: Path | str) -> dict[str, Any]:
    """Return a copy of `meta`, or raise `InputError` unless its format is from 1 to `version`.

    The error names `source`. Whoever reads an earlier format supplies what it lacks.
    """
    found = meta.get("format") if isinstance(meta, dict) else None
    if type(found) is not int or not 1 <= found <= version:
        raise InputError(
            f"{source} has format version {found}, but this release of spacy-bertentity "
            f"reads up to version {version}."
        )
    return dict(meta)
