"""Replacing a file or a folder whole, or not at all.

A folder is written beside the old one and then swapped with it, under a lock that makes a second
saver wait. So it can be saved over while it is loaded, and the disk needs room for both.

Linux and macOS swap two folders in one step. Some network disks take two renames. After a kill
between those, the old folder is `.NAME.swapped-out`, where readers find it and from where the next
save puts it back.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from spacy_bertentity.storage.earlier import EarlierSave
from spacy_bertentity.storage.guards import in_the_way
from spacy_bertentity.storage.locks import LOCK, taking_turns

_DRAFT, _OLD = ".draft", ".swapped-out"  # `.NAME.old` may be a user's backup
_INSIDE = "save"  # names the lock and the draft of a folder that cannot be renamed

_WORKING_FOLDER = -100  # AT_FDCWD
_SWAP = 2  # Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write a file to, which then takes the place and the mode of `path`.

    Whoever has the old file memory-mapped keeps reading the old contents.
    """
    draft = _hidden(path, _DRAFT)
    try:
        draft.touch()
        mode = (path if path.exists() else draft).stat().st_mode
        yield draft
        _flush(draft)
        draft.chmod(mode)  # safetensors makes its files private, whatever the umask
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path, *, keep_as: Path | None = None) -> Iterator[Path]:
    """Yield a path at which to make a folder, which then takes the place of `path`.

    The old folder is deleted, or becomes `keep_as`. Savers of one path take turns.
    """
    draft = _hidden(path, _DRAFT)
    with taking_turns(path):
        recover_folder(path)
        try:
            yield draft
            _flush_folder(draft)
            if path.exists():
                shutil.copymode(path, draft)
                _swap(draft.rename(keep_as) if keep_as else draft, path)
            else:
                draft.rename(path)
        finally:
            recover_folder(path)


@contextmanager
def updating_folder(
    path: Path, read_earlier: Callable[[Path], EarlierSave], *, keep_as: Path | None = None
) -> Iterator[Path]:
    """Yield a folder to fill, which then replaces `path` but keeps the user's own files in it.

    `read_earlier` tells which files an earlier save wrote. A save that would write over any other
    is refused, and changes nothing. The old folder is deleted, or becomes `keep_as`.

    The working folder, a mount point, and a folder whose parent is read-only cannot be renamed.
    Their entries are replaced one by one, once all are written. A full disk then leaves the old
    contents, and a kill during the moves leaves a mix that is refused on loading.
    """
    path = path.resolve()
    if path.exists() and not path.is_dir():
        raise FileExistsError(f"{path} is a file, not a folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not _is_movable(path):
        with _replacing_entries(path, read_earlier, keep_as) as draft:
            yield draft
        return
    with replacing_folder(path, keep_as=keep_as) as draft:
        draft.mkdir()
        yield draft
        if path.exists():
            _carry_over(path, draft, read_earlier(path))


@contextmanager
def _replacing_entries(
    path: Path, read_earlier: Callable[[Path], EarlierSave], keep_as: Path | None
) -> Iterator[Path]:
    draft = _hidden(path / _INSIDE, _DRAFT)
    with taking_turns(path / _INSIDE):
        _delete(draft)
        draft.mkdir()
        try:
            yield draft
            _flush_folder(draft)
            earlier = read_earlier(path)
            old = {entry.name for entry in path.iterdir() if entry.name in earlier.entries}
            # In the order of writing, which puts a component's version before its other files.
            written = sorted(draft.iterdir(), key=lambda entry: entry.stat().st_mtime_ns)
            _carry_over(path, draft, earlier, only={*old, *(entry.name for entry in written)})
            if keep_as:
                _link_tree(path, keep_as, lambda inner: inner.parts[0] not in old)
            for new in dict.fromkeys([*written, *draft.iterdir()]):
                _move_in(new, path / new.name)
                old.discard(new.name)
            for name in old:
                (path / name).rename(unused(draft / name))
        finally:
            _delete(draft)


def _move_in(new: Path, path: Path) -> None:
    if path.is_dir():
        recover_folder(path)
        _swap(new, path)
    else:
        new.replace(path)


def recover_folder(path: Path) -> None:
    """Undo a replacement of `path` that was cut short, and delete what it left behind."""
    if (whole := last_whole(path)) != path:
        whole.rename(path)
    for suffix in (_DRAFT, _OLD):
        _delete(_hidden(path, suffix))


def last_whole(path: Path) -> Path:
    """Return where to read the folder `path`, which an interrupted swap may have set aside."""
    return old if not path.exists() and (old := _hidden(path, _OLD)).exists() else path


def unused(stem: Path | str) -> Path:
    """Return the first of `STEM-1`, `STEM-2` and so on that does not exist."""
    return next(path for number in count(1) if not (path := Path(f"{stem}-{number}")).exists())


def _swap(new: Path, path: Path) -> None:
    if not exchange(new, path):
        old = path.rename(_hidden(path, _OLD))
        new.rename(path)
        old.rename(new)


def _is_movable(folder: Path) -> bool:
    """Whether a folder may be renamed. Swapping the working one would strand the user's shell."""
    is_in_use = Path.cwd().is_relative_to(folder) or os.path.ismount(folder)
    return not is_in_use and os.access(folder.parent, os.W_OK)


def _carry_over(
    old: Path, new: Path, earlier: EarlierSave, only: Container[str] | None = None
) -> None:
    """Link the user's files into the new folder: all, or those in `only` these entries."""

    def is_skipped(inner: Path) -> bool:
        if (only is not None and inner.parts[0] not in only) or _is_leftover(inner, earlier):
            return True
        source, target = old / inner, new / inner
        is_in_save = inner.parts[0] in earlier.entries
        if source.is_dir() and not source.is_symlink():
            if is_in_save and all(is_skipped(inner / child.name) for child in source.iterdir()):
                return True
            if target.is_file():
                raise in_the_way(source)
            return False
        if target.exists() and not is_in_save:
            raise in_the_way(source)
        return target.exists() or inner in earlier.files

    _link_tree(old, new, is_skipped)


def _link_tree(old: Path, new: Path, is_skipped: Callable[[Path], bool]) -> None:
    def skipped(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_skipped(Path(folder, name).relative_to(old))]

    shutil.copytree(
        old, new, symlinks=True, ignore=skipped, copy_function=_link, dirs_exist_ok=True
    )


def _delete(folder: Path) -> None:
    """What will not go, such as a network disk's open files, is renamed to free its path."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # a user's read-only folder may be in it
        for inner, _, _ in os.walk(folder):
            with suppress(OSError):
                Path(inner).chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        with suppress(OSError):
            folder.rename(unused(folder))


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every disk has hard links
        shutil.copy2(source, target)


def _is_leftover(path: Path, earlier: EarlierSave) -> bool:
    stem = path.stem.removeprefix(".")
    is_ours = stem in earlier.entries or stem == _INSIDE
    return is_ours and path.name in (f".{stem}{_DRAFT}", f".{stem}{LOCK}")


def _is_new_file(path: Path) -> bool:
    """Whether this save wrote the file. A user's was carried over, and may be read-only."""
    is_unshared = path.is_file() and not path.is_symlink() and path.stat().st_nlink == 1
    return is_unshared and os.access(path, os.W_OK)


def _flush_folder(folder: Path) -> None:
    for file in filter(_is_new_file, folder.rglob("*")):
        _flush(file)


def _flush(path: Path) -> None:
    """Sync a file, or after a power cut its rename may be on the disk and its contents not."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _hidden(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}{suffix}")


def exchange(first: Path, second: Path) -> bool:
    """Swap the paths `first` and `second` at once. Return False if the system or disk cannot."""
    if sys.platform == "win32":
        return False
    libc, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(_WORKING_FOLDER, one, _WORKING_FOLDER, other, _SWAP) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _SWAP) == 0
