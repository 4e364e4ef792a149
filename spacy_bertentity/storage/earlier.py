"""Telling what an earlier save wrote in a folder from what its user has put there."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

CHECKSUMS = "checksums.json"
PIPELINE_ENTRIES = ("meta.json", "config.cfg", "tokenizer", "vocab")
VOCAB_FILES = ("strings.json", "vectors", "vectors.cfg", "key2row", "lookups.bin")

# What spaCy's components write, and ours did before they listed their files.
_UNLISTED_FILES = (
    *("cfg", "model", "moves", "trees", "patterns", "patterns.jsonl", "lookups/lookups.bin"),
    *("kb/contents", "kb/strings.json", "*/*.arrow", "table.safetensors"),
)


class EarlierSave(NamedTuple):
    """What a save left in a folder.

    A new save may write over anything in its `entries`, but deletes only its `files`.
    """

    entries: Collection[str] = ()  # names at the top of the folder
    files: Collection[Path] = ()  # relative to the folder


def pipeline_entries(folder: Path) -> tuple[str, ...]:
    """Return the names that a pipeline takes up in its folder, or none if it holds no pipeline."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        meta = json.loads((folder / "meta.json").read_bytes())
        if (folder / "config.cfg").is_file() and "spacy_version" in meta:
            return (*PIPELINE_ENTRIES, *map(str, meta["components"]))
    return ()


def earlier_pipeline(folder: Path) -> EarlierSave:
    """Return what saving a pipeline wrote in a folder, which is nothing if it holds none."""
    if not (entries := pipeline_entries(folder)):
        return EarlierSave()
    files = {*map(Path, entries), *(Path("vocab", name) for name in VOCAB_FILES)}
    for name in entries[len(PIPELINE_ENTRIES) :]:
        files.update(name / file for file in component_files(folder / name))
    return EarlierSave(entries, files)


def component_files(folder: Path) -> set[Path]:
    """Return the files that a component is known to have written, relative to its folder."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        listed = json.loads((folder / CHECKSUMS).read_bytes())["files"]
        return {Path(CHECKSUMS), *map(Path, listed)}
    return {path.relative_to(folder) for name in _UNLISTED_FILES for path in folder.glob(name)}
