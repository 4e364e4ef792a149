"""What only a whole site tells about an HTML page: its name, and whether it repeats others."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from spacy_bertentity.corpora.notes.files import is_html
from spacy_bertentity.corpora.notes.prose import Note

_SEPARATOR = re.compile(r" (?:[|–—·•»-]|::) ")
_ANY_SEPARATOR = re.compile(rf"{_SEPARATOR.pattern}|: | (?=\()")  # these two are in names too
_SECTION_NUMBER = re.compile(r"^(?:\d+\.)+ ")
_MIN_PAGES = 3  # that share a part of their titles, or their heading, if that is the site's name
_MAX_NOINDEX = 0.9  # of the pages
_MIN_PARAGRAPH = 20  # characters


class HtmlSite:
    """Names a site's HTML pages and finds the redundant ones, by comparing them all.

    Call `add` for every note before any other method. Markdown notes are left as they are.
    """

    def __init__(self) -> None:
        self._n_pages = self._n_noindex = 0
        self._headings: Counter[str] = Counter()
        self._title_ends: Counter[str] = Counter()
        self._originals: dict[tuple[bool, int], str] = {}
        self._bodies: set[int] = set()  # the hash of each page's paragraphs
        self._lengths: defaultdict[int, set[int]] = defaultdict(set)  # in paragraphs, by the first

    def add(self, path: str, note: Note) -> None:
        """Record the title, heading and text fingerprints of the `note` at `path`."""
        if not is_html(path) or note.redirect or note.skipped:
            return
        self._n_pages += 1
        self._n_noindex += note.is_noindex
        self._headings[note.name] += 1
        for separator in _ANY_SEPARATOR.finditer(note.title):
            self._title_ends.update(
                [note.title[separator.start() :], note.title[: separator.end()]]
            )
        key = _fingerprint(note)
        self._originals[key] = min(path, self._originals.get(key, path), key=_rank_as_original)
        if paragraphs := _paragraphs(note):
            self._bodies.add(hash(paragraphs))
            self._lengths[paragraphs[0]].add(len(paragraphs))

    def name(self, path: str, note: Note) -> tuple[str, list[str]]:
        """Return the name and aliases of the `note` at `path`.

        They come from its heading or else from its title, without the site's name.
        """
        if not is_html(path):
            return note.name, note.aliases
        title, site_name = self._split_title(note.title)
        names_site = note.name == site_name or self._is_common(self._headings[note.name])
        name = _SECTION_NUMBER.sub("", (title if names_site else note.name) or title or note.name)
        subject, dash, _ = name.partition(" — ")  # "gzip — Support for gzip files"
        return name, [subject] if dash else []

    def why_left_out(self, path: str, note: Note) -> str:
        """Return why the `note` at `path` is neither an entity nor training text, or ""."""
        # A private or outdated site marks all its pages, and then the mark says nothing of one.
        if note.is_noindex and self._n_noindex <= _MAX_NOINDEX * self._n_pages:
            return "marked noindex"
        return "made of other pages" if is_html(path) and self._is_compilation(note) else ""

    def original(self, path: str, note: Note) -> str:
        """Return the path of the page that `note` is a copy of, or else its own `path`."""
        return self._originals[_fingerprint(note)] if is_html(path) and note.text else path

    def _is_compilation(self, note: Note) -> bool:
        """Whether most of a page is the whole text of several others, as in a view for printing."""
        paragraphs, repeated, bodies = _paragraphs(note), set[int](), set()
        for start, paragraph in enumerate(paragraphs):
            for length in self._lengths.get(paragraph, ()):
                body = paragraphs[start : start + length]
                if len(body) == length < len(paragraphs) and hash(body) in self._bodies:
                    repeated.update(range(start, start + length))
                    bodies.add(hash(body))
        return len(bodies) > 1 and 2 * len(repeated) > len(paragraphs)

    def _split_title(self, title: str) -> tuple[str, str]:
        """The page's part and the site's, which comes last unless most titles start with it."""
        for end in self._site_names:
            if (page := title.removesuffix(end).removeprefix(end)) != title:
                return page, end.strip(" |–—·•»-:()")
        if separators := list(_SEPARATOR.finditer(title)):
            return title[: separators[-1].start()], ""
        return title, ""

    @cached_property
    def _site_names(self) -> list[str]:
        """What most titles start or end with, separator included, the longest first."""
        ends = (end for end, uses in self._title_ends.items() if self._is_common(uses))
        return sorted(ends, key=lambda end: (not end.startswith(" "), -len(end)))

    def _is_common(self, uses: int) -> bool:
        return uses >= _MIN_PAGES and 2 * uses > self._n_pages


def _fingerprint(note: Note) -> tuple[bool, int]:
    return note.is_noindex, hash((note.title, note.text))


def _rank_as_original(path: str) -> tuple[bool, int, str]:
    """A book's front page is a copy of its first chapter, and not the other way round."""
    return path.rpartition("/")[2].startswith("index."), len(path), path


def _paragraphs(note: Note) -> tuple[int, ...]:
    """The hashes of the longer lines. A view for printing may number the headings anew."""
    lines = (_SECTION_NUMBER.sub("", line) for line in note.text.split("\n"))
    return tuple(hash(line) for line in lines if len(line) >= _MIN_PARAGRAPH)
