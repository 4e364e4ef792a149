"""The only pass over a dump itself: its shards, side by side, to batches of raw pages on disk.

No page can be rendered before the end, where a template or a newer revision of it may be.

Each worker decompresses a piece: some streams of a multistream dump, or some blocks of any other
.bz2 file in UTF-8, so one such file can use every core. Any other shard is one piece.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from spacy_bertentity.corpora.wiki.blocks import Section, sections_of
from spacy_bertentity.corpora.wiki.dump import RawPage, kind_of, namespace_of, raw_page
from spacy_bertentity.corpora.wiki.library import included_source, template_id, write_library
from spacy_bertentity.corpora.wiki.records import (
    DumpRecord,
    read_part_records,
    read_records,
    read_section_records,
)
from spacy_bertentity.corpora.wiki.site import TEMPLATE, Site
from spacy_bertentity.corpora.wiki.streams import DumpPart, is_multistream, parts_of
from spacy_bertentity.corpora.workers import SUFFIX, once, run_jobs
from spacy_bertentity.errors import InputError
from spacy_bertentity.storage import replacing

logger = logging.getLogger(__name__)

# A batch later becomes one shard of each split.
BATCH_CHARACTERS = 4_000_000

_SCHEMA = pa.schema(
    {
        "title": pa.string(),
        "wikitext": pa.string(),
        "redirect": pa.string(),
        "number": pa.int64(),
        "is_too_long": pa.bool_(),
        "has_links": pa.bool_(),
        "timestamp": pa.string(),
        "revision": pa.int64(),
        "characters": pa.int64(),
    }
)
_NEWEST_FIRST = """row_number() OVER (
    PARTITION BY title
    ORDER BY timestamp DESC, revision DESC, filename DESC, file_row_number DESC)"""
_ROWS = "read_parquet(?, filename = true, file_row_number = true)"
_SUPERSEDED = f"SELECT filename, file_row_number FROM {_ROWS} QUALIFY {_NEWEST_FIRST} > 1"
# In the order in which graph.sql holds pages out, so that dev and test come from the same ones.
_CHOSEN = f"""
    SELECT filename, file_row_number FROM {_ROWS} QUALIFY {_NEWEST_FIRST} = 1 AND redirect IS NULL
    ORDER BY NOT has_links, md5(replace(title, ' ', '_')) LIMIT {{}}"""
_SCOPED_TITLES = "SELECT DISTINCT title FROM read_parquet(?) WHERE contains(title, '::')"


@dataclass(frozen=True)
class _RawFile:
    path: Path
    site: Site
    cut_from: Path | None = None  # the shard, if the file is of one of its sections
    superseded: frozenset[int] = frozenset()  # the rows of which there is a newer revision
    chosen: frozenset[int] | None = None  # the rows that are parsed whole, if not all

    def pages(self, start: int = 0, end: int | None = None) -> Iterator[tuple[RawPage, bool]]:
        table = pq.read_table(self.path, use_threads=False)[start:end]
        columns = (table[name].to_pylist() for name in RawPage._fields)
        for row, page in enumerate(map(RawPage, *columns), start):
            if row not in self.superseded:
                yield page, self.chosen is None or row in self.chosen


@dataclass(frozen=True)
class RawBatch:
    """A run of unparsed pages on disk, which one job parses."""

    rows: list[tuple[_RawFile, int, int | None]]  # files of one shard, each with a start and an end

    @property
    def site(self) -> Site:
        """The wiki that the pages belong to."""
        return self.rows[0][0].site

    def pages(self) -> Iterator[tuple[RawPage, bool]]:
        """Yield each page, and whether it is to be parsed whole and not only skimmed."""
        for file, start, end in self.rows:
            yield from file.pages(start, end)


@dataclass
class Unpacked:
    """A dump's batches of articles, its templates, and counts of its other pages."""

    batches: list[RawBatch] = field(default_factory=list)
    library: Path | None = None  # of the templates, if there are any
    unread_pages: Counter[str] = field(default_factory=Counter)  # by namespace or other cause


@dataclass(frozen=True)
class _Piece:
    """What one worker decompresses: a whole shard, or some of its streams or blocks."""

    source: Path | DumpPart | Section
    size: int
    site: Site
    result_file: Path

    def file(self, kind: str, number: int) -> Path:
        return self.result_file.with_suffix(f".{number:06}.{kind}.parquet")


def unpack(
    shards: dict[Path, Site], folder: Path, workers: int, ray: str = "", max_pages: int = 0
) -> Unpacked:
    """Decompress a dump into batches of raw pages, with each page's newest revision.

    Args:
        shards: The dump's files, each with its wiki's settings.
        folder: The folder for the batches.
        workers: The number of processes.
        ray: The address of a Ray cluster to use in their place.
        max_pages: How many articles are chosen to be parsed whole, or 0 for all. Those with links
            come first, by a hash of the title.

    Returns:
        The batches, the file of templates, and counts of the pages that are not read.
    """
    folder.mkdir(exist_ok=True)
    folder, found = folder.resolve(), Unpacked()
    articles: list[_RawFile] = []
    templates: list[_RawFile] = []
    for piece, result in _unpack_shards(shards, folder, workers, ray):
        found.unread_pages.update(result["unread"])
        cut_from = piece.source.path if isinstance(piece.source, Section) else None
        for kind, files in ("articles", articles), ("templates", templates):
            paths = (piece.file(kind, number) for number in range(result[kind]))
            files += [_RawFile(path, piece.site, cut_from) for path in paths]
    with duckdb.connect(config={"memory_limit": "1GB", "temp_directory": f"{folder}/tmp"}) as db:
        db.execute("SET enable_progress_bar = false")
        articles, templates = _newest(articles, db), _newest(templates, db)
        articles = _with_scoped_titles(articles, db)
        if max_pages:
            chosen = _rows_by_file(_CHOSEN.format(max_pages), articles, db)
            articles = [replace(file, chosen=rows) for file, rows in chosen]
    found.unread_pages["older revisions"] = sum(len(file.superseded) for file in articles)
    found.batches = list(_batches(articles))
    if templates:
        found.library = folder / "templates.sqlite"
        if not found.library.exists():
            write_library(found.library, _sources(templates))
    return found


def _unpack_shards(
    shards: dict[Path, Site], folder: Path, workers: int, ray: str
) -> list[tuple[_Piece, dict[str, Any]]]:
    """Return each piece with its result. A shard with a section that fails is read whole.

    That finds the true fault, if there is one: compressed data may look like a block's start by
    chance, and a comment may hold a <page>.
    """
    uncut: set[Path] = set()
    while True:
        pieces, done = list(_pieces(shards, folder, uncut)), []
        with closing(_unpack_all(pieces, workers, ray)) as results:
            for piece, result in zip(pieces, results, strict=True):
                if result is None:
                    break
                done.append((piece, result))
            else:
                return done
        assert isinstance(piece.source, Section)
        logger.warning("%s cannot be read in sections, so it is read whole.", piece.source.path)
        uncut.add(piece.source.path)


def _pieces(shards: dict[Path, Site], folder: Path, uncut: set[Path]) -> Iterator[_Piece]:
    for number, (shard, site) in enumerate(shards.items()):
        path, receipt = shard.absolute(), folder / f"{number:04}{SUFFIX}"
        if is_multistream(shard):
            for part in parts_of(shard.resolve()):
                name = f"{number:04}-{part.start:013}{SUFFIX}"
                yield _Piece(part, part.end - part.start, site, folder / name)
        elif path not in uncut and not receipt.exists() and (sections := sections_of(path)):
            for section in sections:
                name = f"{number:04}-{section.start:013}-{section.end:013}{SUFFIX}"
                yield _Piece(section, section.end - section.start, site, folder / name)
        else:
            yield _Piece(path, shard.stat().st_size, site, receipt)


def _unpack_all(
    pieces: Sequence[_Piece], workers: int, ray: str
) -> Generator[dict[str, Any] | None, None, None]:
    size = sum(piece.size for piece in pieces)
    with tqdm(desc="Reading", total=size, unit="B", unit_scale=True, disable=None) as bar:
        if len(pieces) == 1:
            yield _unpack_once(pieces[0], bar.update)
            return
        for piece, result in zip(pieces, run_jobs(_unpack_once, pieces, workers, ray), strict=True):
            bar.update(piece.size)
            yield result


def _unpack_once(
    piece: _Piece, on_progress: Callable[[int], Any] | None = None
) -> dict[str, Any] | None:
    """None for a section that cannot be read by itself."""

    def write(records: Iterable[DumpRecord]) -> dict[str, Any]:
        return once(piece.result_file, partial(_write_batches, piece, records))

    if isinstance(piece.source, DumpPart):
        return write(read_part_records(piece.source))
    if isinstance(piece.source, Path):
        return write(read_records(piece.source, on_progress))
    try:
        return write(read_section_records(piece.source))
    except InputError:
        return None


def _write_batches(piece: _Piece, records: Iterable[DumpRecord]) -> dict[str, Any]:
    articles, templates = (_BatchWriter(partial(piece.file, k)) for k in ("articles", "templates"))
    unread = Counter[str]()
    for record in records:
        if (kind := kind_of(record, piece.site)) == "article":
            articles.add(record)
        elif kind:
            unread[kind] += 1
            if namespace_of(record, piece.site) == TEMPLATE:
                templates.add(record)
    return {"articles": articles.close(), "templates": templates.close(), "unread": unread}


class _BatchWriter:
    """Cuts pages into numbered files."""

    def __init__(self, file: Callable[[int], Path]) -> None:
        self._file, self._files, self._characters = file, 0, 0
        self._rows: list[tuple[Any, ...]] = []

    def add(self, record: DumpRecord) -> None:
        page = raw_page(record)
        characters = len(page.wikitext) + len(page.title)
        self._rows.append((*page, "[[" in page.wikitext, *record.age, characters))
        self._characters += characters
        if self._characters >= BATCH_CHARACTERS:
            self.close()

    def close(self) -> int:
        if self._rows:
            table = pa.table(list(zip(*self._rows, strict=True)), schema=_SCHEMA)
            with replacing(self._file(self._files)) as draft:
                pq.write_table(table, draft, compression="zstd", use_dictionary=False)
            self._files, self._characters, self._rows = self._files + 1, 0, []
        return self._files


def _batches(files: Iterable[_RawFile]) -> Iterator[RawBatch]:
    for cut_from, group in groupby(files, lambda file: file.cut_from):
        if cut_from:
            yield from _joined(group)
        else:
            yield from (RawBatch([(file, 0, None)]) for file in group)


def _joined(files: Iterable[_RawFile]) -> Iterator[RawBatch]:
    """The batches of a shard that is read whole, so that no corpus depends on where it was cut."""
    rows: list[tuple[_RawFile, int, int | None]] = []
    characters = 0
    for file in files:
        start, sizes = 0, pq.read_table(file.path, columns=["characters"])[0].to_pylist()
        for end, size in enumerate(sizes, 1):
            characters += size
            if characters >= BATCH_CHARACTERS:
                yield RawBatch([*rows, (file, start, end)])
                rows, characters, start = [], 0, end
        if start < len(sizes):
            rows.append((file, start, None))
    if rows:
        yield RawBatch(rows)


def _newest(files: list[_RawFile], db: duckdb.DuckDBPyConnection) -> list[_RawFile]:
    return [replace(file, superseded=rows) for file, rows in _rows_by_file(_SUPERSEDED, files, db)]


def _rows_by_file(
    sql: str, files: list[_RawFile], db: duckdb.DuckDBPyConnection
) -> list[tuple[_RawFile, frozenset[int]]]:
    rows = defaultdict(set)
    for path, row in _query(sql, files, db):
        rows[Path(path).name].add(row)
    return [(file, frozenset(rows[file.path.name])) for file in files]


def _with_scoped_titles(files: list[_RawFile], db: duckdb.DuckDBPyConnection) -> list[_RawFile]:
    titles = [title for (title,) in _query(_SCOPED_TITLES, files, db)]
    sites = {
        site: replace(site, scoped_titles=frozenset(map(site.page_id, titles)))
        for site in {file.site for file in files}
    }
    return [replace(file, site=sites[file.site]) for file in files]


def _query(sql: str, files: list[_RawFile], db: duckdb.DuckDBPyConnection) -> list[Any]:
    return db.execute(sql, [[str(file.path) for file in files]]).fetchall() if files else []


def _sources(files: Iterable[_RawFile]) -> Iterator[tuple[str, str | None, str | None]]:
    for file in files:
        for page, _ in file.pages():
            redirect = page.redirect and template_id(page.redirect, file.site)
            source = None if redirect or page.is_too_long else included_source(page.wikitext)
            yield template_id(page.title, file.site), source, redirect or None
