"""Which note a link leads to."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from spacy_bertentity.corpora.notes.files import (
    composed,
    is_html,
    is_note,
    note_ids,
    note_name,
    without_suffix,
)

_ELSEWHERE = re.compile(r"//|www\.|[a-z][a-z\d+.-]*:(?! |%20)", re.I)
_FILE = re.compile(r"\.[a-z][a-z\d]{0,4}$|\.7z$", re.I)
# A wikilink has no suffix to go by, and "Node.js" may be a note that is yet to be written.
_ATTACHMENT = re.compile(
    r"\.(?:avif|bmp|gif|jpe?g|png|svg|webp|flac|m4a|mp[34]|og[gv]|wav|webm|mkv|mov|pdf|canvas|base"
    r"|excalidraw|docx?|xlsx?|pptx?|csv|txt|zip)$",
    re.I,
)
_FOLDER_PAGES = ("index", "_index", "readme")


class Destination(NamedTuple):
    """The note that a link leads to, or the reason why the link is dropped."""

    id: str = ""  # of a note, which may be missing
    is_section: bool = False
    dropped: str = ""  # why there is none


class Resolver:
    """Finds which of the notes at `paths` a link leads to, whatever its letter case.

    A wikilink goes by a note's path or name, or else by an alias that only one note has. A URL is
    relative to its note, and may leave out the suffix or a folder's index page. Call `add` for
    every note before the first `resolve`.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self.ids = note_ids(paths)
        self.left_out: set[str] = set()
        self.originals: dict[str, str] = {}  # by the paths of their copies
        self._by_path = _grouped(paths, whole=True)
        self._by_name = _grouped(paths, whole=False)
        self._by_alias: defaultdict[str, set[str]] = defaultdict(set)
        self._rooted: set[str] = set()
        self._taken = set(map(_fold, self.ids.values()))
        self._missing: dict[str, str] = {}

    def add(self, path: str, names: Iterable[str], urls: Iterable[str]) -> None:
        """Record the other `names` of the note at `path`, and the `urls` that it links to."""
        for name in filter(None, [note_name(path), *names]):
            self._by_alias[_loosely(name)].add(path)
        self._rooted.update(_split_url(url)[0] for url in urls if re.match("/[^/]", url))

    def resolve(self, source: str, address: str, is_wikilink: bool = False) -> Destination:
        """Return where a link in the note at the path `source` leads.

        `address` is a URL or, with `is_wikilink`, a wikilink's target.
        """
        if not is_wikilink and _ELSEWHERE.match(address.strip()):
            return Destination(dropped="to another site")
        written, section = _split_wikilink(address) if is_wikilink else _split_url(address)
        if is_wikilink and "#" in address[1:] and (whole := self._aliased(address)):
            return self._destination(whole)  # as in Logseq's [[C#]]
        found = self._find(source, written, is_wikilink) if written else source
        if found == source and (section or not written):
            return Destination(dropped="to a section of the same page")
        if found:
            return self._destination(found, bool(section))
        if len(self._by_alias.get(_loosely(without_suffix(written)), ())) > 1 and is_wikilink:
            return Destination(dropped="to an alias of several notes")
        if (_ATTACHMENT if is_wikilink else _FILE).search(written) and not is_note(written):
            return Destination(dropped="to a file that is no note")
        return Destination(self._missing_id(source, written), bool(section))

    def _destination(self, path: str, is_section: bool = False) -> Destination:
        if path in self.left_out:
            return Destination(dropped="to a page that is left out")
        return Destination(self.ids[self.originals.get(path, path)], is_section)

    def _find(self, source: str, written: str, is_wikilink: bool) -> str | None:
        if is_wikilink and not written.startswith(("./", "../")):
            return self._named(source, written) or self._aliased(written)
        if found := self._at(self._locate(source, written)):
            return found
        if is_html(source) or written.startswith(("./", "../")):
            return None
        return self._named(source, written)  # Obsidian shortens Markdown's links too

    def _locate(self, source: str, written: str) -> str:
        if written.startswith("/"):
            return posixpath.normpath(f"{written}/".removeprefix(self._site_root).lstrip("/"))
        return posixpath.normpath(posixpath.join(posixpath.dirname(source), written))

    def _at(self, path: str) -> str | None:
        """The note at this path, whatever its case and suffix, or the page of this folder."""
        pages = (posixpath.normpath(f"{path}/{page}") for page in _FOLDER_PAGES)
        for place in (path, *pages):
            if found := self._by_path.get(_key(place)):
                return min(found, key=lambda note: _differences(note, place))
        return None

    def _named(self, source: str, written: str) -> str | None:
        """As in Obsidian: the whole path, else a note in the source's folder, else the shortest."""
        key, folder = _key(written).lstrip("/"), source[: source.rfind("/") + 1]
        namesakes = self._by_name.get(posixpath.basename(key), [])

        def rank(note: str) -> tuple[int, ...]:
            is_far = not note.startswith(folder)
            return _key(note) != key, is_far, *_differences(note, written), len(note)

        matches = (note for note in namesakes if f"/{_key(note)}".endswith(f"/{key}"))
        return min(matches, key=rank, default=None)

    def _aliased(self, name: str) -> str | None:
        notes = self._by_alias.get(_loosely(without_suffix(name)), set())
        return min(notes) if len(notes) == 1 else None

    @cached_property
    def _site_root(self) -> str:
        """Where the folder is served, such as "/docs/": the prefix that resolves the most links."""
        votes = Counter(
            url[: slash.end()]
            for url in self._rooted
            for slash in re.finditer("/(?=.)", url)
            if self._at(posixpath.normpath(url[slash.end() :]))
        )
        best = min(votes, key=lambda root: (-votes[root], len(root), root), default="/")
        return best if 2 * votes[best] > len(self._rooted) else "/"

    def _missing_id(self, source: str, written: str) -> str:
        """One id for all spellings of a missing note, and never that of a note that is there."""
        path = composed(self._locate(source, written))
        name = note_name(path)
        id_ = f"/{path}" if _fold(name) in self._taken or not name.strip(".") else name
        return self._missing.setdefault(_fold(id_), id_)


def _split_wikilink(target: str) -> tuple[str, str]:
    path, _, section = target.partition("#")
    return path.strip(), section


def _split_url(url: str) -> tuple[str, str]:
    path, _, section = url.strip().partition("#")
    return unquote(path.partition("?")[0]).replace("\\", "/"), section


def _grouped(paths: Iterable[str], whole: bool) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[_key(path if whole else posixpath.basename(path))].append(path)
    return dict(groups)


def _differences(note: str, written: str) -> tuple[bool, bool]:
    """Whether a link departs from a note's path in letter case, and in its suffix."""
    note, written = composed(note), composed(written)
    return not without_suffix(note).endswith(without_suffix(written)), not note.endswith(written)


def _key(path: str) -> str:
    return _fold(without_suffix(path))


def _fold(name: str) -> str:
    return " ".join(composed(name).lower().split())


def _loosely(name: str) -> str:
    """GitHub's wikis keep the page "Iron Oar" as Iron-Oar.md."""
    return _fold(re.sub("[-_]", " ", name))
