"""Refusing an output that would destroy an input, or any other file of the user's."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.earlier import PIPELINE_ENTRIES, VOCAB_FILES, pipeline_entries

CORPUS_ENTRIES = (
    *("corpus.json", "kb", "train", "dev", "test"),
    *("heldout_train_seen", "heldout_train_unseen"),
)

_Identity = tuple[int, int]  # a device and an inode, which all names of a file share


def refuse_overwriting(
    output: Path, *inputs: Path | str | None, entries: Iterable[str] | None = None
) -> None:
    """Raise `InputError` if replacing `output` would lose a file of an input, under any name.

    A folder as the output counts as replaced whole, unless `entries` names what is replaced in it.
    A pipeline or a corpus as an input has only the files that were saved as part of it. Any other
    folder has all that is in it, but for an output folder below it. An input that is empty or not
    on the disk, such as a model's name, is ignored.
    """
    place = _real(output)
    replaced = [place] if entries is None else [place / name for name in entries]
    overwritten = {identity for path in replaced for identity, _ in _files(path, set())}
    if not overwritten:
        return
    for given in filter(None, inputs):
        for identity, file in _input_files(Path(given), place):
            if identity in overwritten:
                part = "" if file == Path(given) else f"{file}, which is part of "
                raise InputError(
                    f"Writing {output} would overwrite {part}the input {given}. "
                    "Name another output."
                )


def saved_entries(folder: Path) -> tuple[str, ...]:
    """Return the names that a pipeline or a corpus takes up in its folder. Any other has none."""
    is_corpus = _status(folder / CORPUS_ENTRIES[0])
    return pipeline_entries(folder) or (CORPUS_ENTRIES if is_corpus else ())


def check_pipeline_output(folder: Path, components: Iterable[str] = ()) -> None:
    """Raise `InputError` if saving these components' pipeline to a folder would overwrite others.

    Only an earlier pipeline's files may be replaced. Saving checks this too, file by file, but only
    once the work is done.
    """
    folder = _real(folder)
    if folder.exists() and not folder.is_dir():
        raise FileExistsError(f"{folder} is a file, not a folder.")
    for name in sorted({*PIPELINE_ENTRIES, *components} - {*pipeline_entries(folder)}):
        path = folder / name
        is_shared = name == "vocab" and path.is_dir() and not path.is_symlink()
        for taken in [path / file for file in VOCAB_FILES] if is_shared else [path]:
            if taken.exists():
                raise in_the_way(taken)


def in_the_way(path: Path) -> InputError:
    """Return the error for a user's file at `path` that a save would overwrite."""
    return InputError(
        f"Saving would overwrite {path}, which is no part of an earlier save. "
        "Move it, or name another output."
    )


def files_at_top(folder: Path) -> list[str]:
    """Return the names in a folder that saving a Hugging Face model there may write over."""
    return [path.name for path in _real(folder).glob("*") if path.is_file()]


def is_same_file(first: Path, second: Path) -> bool:
    """Return whether `first` and `second` lead to one file or folder, or will once it is written.

    A device such as /dev/null keeps nothing, and so is the same as nothing.
    """
    first, second = _real(first), _real(second)
    one, other = _status(first), _status(second)
    if one and other:
        return os.path.samestat(one, other) and (S_ISREG(one.st_mode) or S_ISDIR(one.st_mode))
    return first == second


def _input_files(path: Path, output: Path) -> Iterator[tuple[_Identity, Path]]:
    if names := saved_entries(path):
        for name in names:
            yield from _files(path / name, set())
        return
    skipped = set()
    if (status := _status(output)) and _status(path) and _real(path) in output.parents:
        skipped.add((status.st_dev, status.st_ino))
    yield from _files(path, skipped)


def _files(path: Path, skipped: set[_Identity]) -> Iterator[tuple[_Identity, Path]]:
    """Follows links. Each folder joins the `skipped` ones, so that a circle of links ends."""
    if status := _status(path):
        identity = status.st_dev, status.st_ino
        if S_ISREG(status.st_mode):
            yield identity, path
        elif S_ISDIR(status.st_mode) and identity not in skipped:
            skipped.add(identity)
            for child in sorted(path.glob("*")):
                yield from _files(child, skipped)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except (OSError, ValueError):
        return None


def _real(path: Path) -> Path:
    """Also sees through `new/..`, which leads somewhere once a command has made `new`."""
    return Path(os.path.realpath(path))
