"""Saving a whole pipeline at once, and checking a saved one. The package imports this early."""

from os import W_OK, PathLike, access
from pathlib import Path
from typing import TYPE_CHECKING

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.atomic import unused, updating_folder
from spacy_bertentity.storage.checksums import digests, verify_checksums
from spacy_bertentity.storage.earlier import CHECKSUMS, earlier_pipeline, pipeline_entries
from spacy_bertentity.storage.guards import check_pipeline_output
from spacy_bertentity.storage.meta import read_meta, write_meta

if TYPE_CHECKING:
    from spacy.language import Language

_ASSEMBLED = "assembled.json"


def save_pipeline(nlp: "Language", path: str | PathLike[str]) -> None:
    """Write a pipeline to a folder, which holds the old one or the new one whenever this stops.

    Unlike `nlp.to_disk`, it leaves out the words of the texts that `nlp` has read.

    Args:
        nlp: The pipeline.
        path: The folder. Files in it that are no part of the old pipeline are kept.

    Raises:
        InputError: If the save would write over such a file.

    Example:
        >>> save_pipeline(nlp, "shop")
        >>> nlp = spacy.load("shop")
    """
    _save(nlp, Path(path))


def save_beside_earlier(nlp: "Language", output: Path) -> None:
    """Save `nlp` to `output` atomically, and keep a pipeline there as `OUTPUT.earlier-N`."""
    whole = output.resolve()
    beside = whole.parent if access(whole.parent, W_OK) else whole
    kept = unused(beside / f"{whole.name}.earlier") if pipeline_entries(output) else None
    _save(nlp, output, kept)
    if kept and kept.exists():
        print(f"The earlier pipeline is now in {kept}")


def save_assembled(nlp: "Language", output: Path) -> None:
    """Save an assembled `nlp` to `output`, over an earlier one that nobody has changed since.

    Any other pipeline in the folder may hold a user's edits, and is kept as `OUTPUT.earlier-N`.
    """
    marker = output / _ASSEMBLED
    if marker.exists() and read_meta(marker, 1).get("digests") == _fingerprint(output):
        _save(nlp, output)
    else:
        save_beside_earlier(nlp, output)
    write_meta(marker, {"format": 1, "digests": _fingerprint(output)})


def _fingerprint(folder: Path) -> list[str]:
    ours = sorted(folder.glob(f"[!.]*/{CHECKSUMS}"))
    return digests([folder / "config.cfg", folder / "tokenizer", *ours])


def check_output(nlp: "Language", path: Path) -> None:
    """Raise `InputError` now, and not after long work, if `nlp` cannot be saved to `path`."""
    check_pipeline_output(path, [name for name, pipe in nlp.components if hasattr(pipe, "to_disk")])


def verify_pipeline(path: str | PathLike[str]) -> list[str]:
    """Check every byte of our components' saved files against their checksums.

    Args:
        path: The pipeline's folder.

    Returns:
        The names of the components that were checked.

    Raises:
        InputError: If a file is damaged, or no component has checksums.

    Example:
        >>> save_pipeline(nlp, "shop")
        >>> verify_pipeline("shop")
        ['bert_entity_linker']
    """
    folders = sorted(file.parent for file in Path(path).glob(f"[!.]*/{CHECKSUMS}"))
    if not folders:
        raise InputError(
            f"{path} has no component with checksums. If it is a pipeline of an earlier release, "
            "load it and save it again."
        )
    for folder in folders:
        verify_checksums(folder, fully=True)
    return [folder.name for folder in folders]


def _save(nlp: "Language", path: Path, keep_as: Path | None = None) -> None:
    from spacy_bertentity.storage.strings import write_without_texts

    check_output(nlp, path)
    with updating_folder(path, earlier_pipeline, keep_as=keep_as) as folder:
        write_without_texts(nlp, folder)
