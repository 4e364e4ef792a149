"""Which of a folder's files are notes, and the ids that they get."""

import os
import posixpath
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.lines import without_surrogates

MARKDOWN = (".md", ".markdown", ".mdx")
HTML = (".html", ".htm", ".xhtml")
MAX_NOTES = 1_000_000  # their names are all in memory

# Hidden files, and what editors, archivers and site generators keep beside the pages.
_IGNORED_FOLDERS = (".*", "__macosx", "node_modules", "_modules", "_sources", "_static")
_LOGSEQ_BACKUPS = ("bak", "version-files")
_IGNORED_FILES = (".*", "*.excalidraw.md", "404.html", "genindex*.html", "py-modindex.html")


class NoteFile(NamedTuple):
    """A note's path, with the size and time that tell whether it has changed."""

    path: str  # inside the folder, with forward slashes
    size: int
    modified: int


def is_html(path: str) -> bool:
    """Whether a path has the suffix of an HTML page."""
    return path.lower().endswith(HTML)


def is_note(path: str) -> bool:
    """Whether a path has the suffix of a Markdown note or an HTML page."""
    return path.lower().endswith(MARKDOWN + HTML)


def find_notes(folder: Path) -> list[NoteFile]:
    """List a folder's notes at any depth, sorted by path, without hidden and generated files."""
    if not folder.is_dir():
        raise InputError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}.")
    notes = sorted(islice(_walk(folder), MAX_NOTES + 1))
    if len(notes) > MAX_NOTES:
        raise InputError(f"{folder} has more than {MAX_NOTES:,} notes, which is the limit.")
    return notes


def _walk(folder: Path) -> Iterator[NoteFile]:
    root = folder.resolve()
    seen = {root}
    for parent, folders, names in os.walk(root, onerror=_refuse, followlinks=True):
        backups = _LOGSEQ_BACKUPS if Path(parent).name == "logseq" else ()
        inner = [Path(parent, name) for name in _without(_IGNORED_FOLDERS + backups, folders)]
        folders[:] = [path.name for path in inner if _is_new(path, root, seen)]
        for name in _without(_IGNORED_FILES, list(filter(is_note, names))):
            if (path := Path(parent, name)).is_file():
                stat = path.stat()
                yield NoteFile(path.relative_to(root).as_posix(), stat.st_size, stat.st_mtime_ns)


def _without(patterns: tuple[str, ...], names: list[str]) -> list[str]:
    return [name for name in sorted(names) if not any(fnmatch(name.lower(), p) for p in patterns)]


def _is_new(folder: Path, root: Path, seen: set[Path]) -> bool:
    """False for a symbolic link to notes that are read under another path."""
    real = folder.resolve()
    if real in seen or real in root.parents or (folder.is_symlink() and root in real.parents):
        return False
    seen.add(real)
    return True


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be read: {error.strerror}.")


def without_suffix(path: str) -> str:
    """Drop a note's suffix from a path, but no other: "Node.js" is a whole name."""
    return path.rpartition(".")[0] if is_note(path) else path


def composed(path: str) -> str:
    """Return a path in NFC, as macOS stores accents apart from their letters.

    Bytes of a file's name that are not UTF-8 become U+FFFD.
    """
    return unicodedata.normalize("NFC", without_surrogates(path))


def note_name(path: str) -> str:
    """Return the file name in `path` without its suffix, or its folder's for an index.html."""
    return posixpath.basename(_page_path(path))


def note_ids(paths: Sequence[str]) -> dict[str, str]:
    """Map each path to its note's id.

    That is the note's name or, where that is shared, its path, with its suffix as a last resort.
    """
    ids = {path: note_name(path) for path in paths}
    for longer in (_page_path, without_surrogates):
        uses = Counter(ids.values())
        ids = {path: id_ if uses[id_] == 1 else longer(path) for path, id_ in ids.items()}
    return ids


def _page_path(path: str) -> str:
    """A site's "orlo/index.html" is the page "orlo"."""
    page = composed(without_suffix(path))
    return page.removesuffix("/index") if is_html(path) else page
