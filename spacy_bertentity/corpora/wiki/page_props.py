"""Stream Wikidata ids, disambiguation marks and short descriptions from a wiki's `page_props`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy_bertentity.corpora.wiki.files import open_dump
from spacy_bertentity.errors import InputError

# The table under its own name makes ids QIDs. Under this one, they stay titles.
KEEPING_TITLES = "page_props.titles.sql.gz"
_ITEM, _DISAMBIGUATION, _SHORT_DESCRIPTION = "wikibase_item", "disambiguation", "wikibase-shortdesc"

_CREATE = re.compile(rb"CREATE TABLE (?:IF NOT EXISTS )?`?page_props\b")
_INSERT = re.compile(rb"INSERT INTO `?page_props\b")
# Quotes inside values are escaped, so no value can pass for the start of a row.
_ROW = rb"\((\d+),'(%b)',(?:_binary )?'((?:[^'\\]++|\\.)*+)'[,)]"
_ESCAPE = re.compile(rb"\\[0nrtZ]|\\(.)")  # a control character, or a quote or backslash


def page_props_among(dumps: Iterable[Path]) -> Path | None:
    """Return the page_props table in the folders `dumps`, or None. One that gives QIDs wins."""
    folders, names = list(dumps), ("*page_props.sql.gz", f"*{KEEPING_TITLES}")
    paths = (path for name in names for folder in folders for path in sorted(folder.glob(name)))
    return next(paths, None)


def gives_wikidata_ids(path: Path) -> bool:
    """Whether the page_props table at `path` has the file name that makes ids QIDs."""
    return not path.name.endswith(KEEPING_TITLES)


def read_used_props(path: Path) -> Iterator[tuple[int, str, str]]:
    """Yield (page id, property, value) from the page_props table at `path`, for a conversion.

    Those are disambiguation marks, short descriptions and, if the file's name asks for them, QIDs.
    """
    ids = [_ITEM] if gives_wikidata_ids(path) else []
    return read_page_props(path, [*ids, _DISAMBIGUATION, _SHORT_DESCRIPTION])


def read_page_props(path: Path, properties: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Yield (page id, property, value) for these properties, from the SQL dump at `path`."""
    row = re.compile(_ROW % "|".join(map(re.escape, properties)).encode())
    with open_dump(path) as (content, _):
        for line in _insert_lines(content, path):
            for number, name, value in row.findall(line):
                text = _ESCAPE.sub(lambda escape: escape[1] or b" ", value)
                yield int(number), name.decode(), text.decode(errors="replace")


def _insert_lines(lines: Iterable[bytes], path: Path) -> Iterator[bytes]:
    """The lines of the table's INSERT statements. A line holds one row, or about a megabyte."""
    has_table = in_insert = False
    for line in lines:
        if in_insert or _INSERT.match(line):
            has_table = True
            in_insert = not line.rstrip().endswith(b");")
            yield line
        elif _CREATE.match(line):
            has_table = True
    if not has_table:
        raise InputError(f"{path} is not an SQL dump of the page_props table.")
    if in_insert:
        raise InputError(f"{path} is truncated: it ends inside an INSERT statement.")
