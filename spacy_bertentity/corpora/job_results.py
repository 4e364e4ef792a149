"""Jobs that a rerun skips, as each leaves its result in a file once its other files are whole."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from spacy_bertentity.storage import read_meta, write_meta

SUFFIX, _FORMAT = ".receipt", 1


def once(receipt: Path, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if not receipt.exists():
        write_meta(receipt, {"format": _FORMAT, "result": work()})
    return read_meta(receipt, _FORMAT)["result"]


def n_done(folder: Path) -> int:
    return sum(1 for _ in folder.rglob(f"*{SUFFIX}"))
