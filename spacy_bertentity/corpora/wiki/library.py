"""A dump's own template pages, kept on disk for the workers: English Wikipedia has a million."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from spacy_bertentity.corpora.wiki.braces import Tree, parse_braces
from spacy_bertentity.corpora.wiki.marks import MarkupError, without_invisibles
from spacy_bertentity.corpora.wiki.site import TEMPLATE, Site
from spacy_bertentity.corpora.wiki.tags import strip_extension_tags
from spacy_bertentity.storage import replacing

MAX_TEMPLATE_CHARACTERS = 20_000

_CACHED = 20_000
_MAX_REDIRECTS = 3
_ONLY_INCLUDED = re.compile(r"<onlyinclude>(.*?)(?:</onlyinclude>|\Z)", re.S)
_NOT_INCLUDED = re.compile(
    r"<noinclude\s*>.*?(?:</noinclude\s*>|\Z)|</?includeonly\s*>", re.S | re.I
)


def included_source(wikitext: str) -> str | None:
    """Return what a template's `wikitext` puts on other pages, or None if too long or broken."""
    source = "".join(_ONLY_INCLUDED.findall(wikitext)) or wikitext
    source = _NOT_INCLUDED.sub("", source)
    try:
        source = strip_extension_tags(without_invisibles(source))
    except MarkupError:
        return None
    return source if len(source) <= MAX_TEMPLATE_CHARACTERS else None


def template_id(title: str, site: Site) -> str:
    """Return the id of a template's `title` on a `site`: "Cite_web" for "Template:cite web"."""
    return site.page_id(title.partition(":")[2] if site.namespace(title) == TEMPLATE else title)


def write_library(path: Path, templates: Iterable[tuple[str, str | None, str | None]]) -> None:
    """Store each template's id, source and redirect in an SQLite file at `path`."""
    with replacing(path) as draft, closing(sqlite3.connect(draft)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("CREATE TABLE templates (id TEXT PRIMARY KEY, source TEXT, redirect TEXT)")
        db.executemany("INSERT OR REPLACE INTO templates VALUES (?, ?, ?)", templates)
        db.commit()


class TemplateLibrary:
    """The templates that are stored in the SQLite file at `path`.

    `find` gives one's parsed source by id, after redirects, or None.
    """

    def __init__(self, path: Path) -> None:
        # Immutable, so that no lock is asked of a network disk.
        self._db = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
        self.find = lru_cache(_CACHED)(self._find)

    def close(self) -> None:
        """Close the file."""
        self._db.close()

    def _find(self, template: str) -> Tree | None:
        query = "SELECT source, redirect FROM templates WHERE id = ?"
        for _ in range(_MAX_REDIRECTS + 1):
            source, redirect = self._db.execute(query, [template]).fetchone() or (None, None)
            if redirect is None:
                return None if source is None else parse_braces(source)
            template = redirect
        return None
