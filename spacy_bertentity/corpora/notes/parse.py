"""A folder's notes to the batches of pages that the link graph reads.

A link may name any note's alias, so all notes are read before the first link is resolved.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import webencodings
from tqdm import tqdm

from spacy_bertentity.corpora.notes.files import NoteFile, composed, is_html, note_name
from spacy_bertentity.corpora.notes.html import declared_encoding, read_html
from spacy_bertentity.corpora.notes.logseq import is_in_graph
from spacy_bertentity.corpora.notes.markdown import read_markdown
from spacy_bertentity.corpora.notes.prose import Note
from spacy_bertentity.corpora.notes.resolver import Resolver
from spacy_bertentity.corpora.notes.site import HtmlSite
from spacy_bertentity.corpora.wiki.marks import MarkupError
from spacy_bertentity.corpora.wiki.markup import Article, SectionLink, WikiLink
from spacy_bertentity.corpora.wiki.parse import (
    ParseCounts,
    article_columns,
    batch_file,
    write_batch,
)
from spacy_bertentity.corpora.wiki.types.page import lead_type
from spacy_bertentity.corpora.wiki.types.phrases import type_of_property
from spacy_bertentity.corpora.workers import SUFFIX, once, run_jobs
from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.lines import numbered_lines

MAX_NOTE_BYTES = 10_000_000

logger = logging.getLogger(__name__)

BATCH_BYTES = 2_000_000


def read_note(file: Path) -> Note:
    """Read a Markdown or HTML file. One past a limit has no text, and `skipped` says why."""
    warnings: list[str] = []
    try:
        source = read_source(file, warnings.append)
        if is_html(file.name):
            note = read_html(source)
        else:
            note = read_markdown(source, file.name, is_in_graph(file))
    except MarkupError as error:
        return Note(skipped=str(error))
    causes = [warning.removeprefix(f"{file}, ").removesuffix(".") for warning in warnings]
    note.warning = "; ".join(filter(None, [note.warning, *causes]))
    return note


def read_source(file: Path, warn: Callable[[str], None] = lambda warning: None) -> str:
    """Return a note `file`'s text, from its declared encoding, or else UTF-8 or marked UTF-16.

    What should be UTF-8 may also be Windows-1252, of which `warn` is told.

    Raises:
        MarkupError: If the file is too large.
        InputError: If it cannot be opened or decoded.
    """
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_NOTE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_NOTE_BYTES:
        raise MarkupError(f"it is larger than {MAX_NOTE_BYTES:,} bytes")
    encoding = declared_encoding(data) if is_html(file.name) else webencodings.UTF8
    try:
        return webencodings.decode(data, encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        if encoding.name == "utf-8":
            with suppress(InputError):  # whose advice is for a spreadsheet
                lines = numbered_lines(BytesIO(data), file, warn_of_legacy=warn)
                return "".join(line for _, line in lines)
        line = error.object.count(b"\n", 0, error.start) + 1
        fix = "Save it so, or declare its encoding" if is_html(file.name) else "Save it so"
        cause = f"the text is not {encoding.name.upper()}"
        raise InputError(f"{file}, line {line}: {cause}. {fix}.") from error


@dataclass(frozen=True)
class _NoteBatch:
    """The notes that one job reads, and the folder for its result."""

    number: int
    source: Path
    paths: list[str]
    output: Path


def parse_notes(
    source: Path, files: Sequence[NoteFile], output: Path, workers: int, ray: str = ""
) -> ParseCounts:
    """Read notes, resolve their links, and write them as batches of parsed pages.

    Args:
        source: The folder of notes.
        files: The notes in it to read.
        output: The folder for the batches.
        workers: The number of processes.
        ray: The address of a Ray cluster to use in their place.

    Returns:
        The number of batches, and the pages and links that were dropped.
    """
    output.mkdir(exist_ok=True)
    batches = [
        _NoteBatch(number, source.resolve(), paths, output.resolve())
        for number, paths in enumerate(_grouped(files))
    ]
    resolver, counts = Resolver([file.path for file in files]), ParseCounts(batches=len(batches))
    site = HtmlSite()
    results = run_jobs(_read_once, batches, workers, ray)
    for notes in tqdm(results, "Parsing", len(batches), unit="batch", disable=None):
        for path, note in notes.items():
            site.add(path, note)
            _report_faults(composed(path), note, counts)
    for batch in batches:
        for path, note in _read_once(batch).items():
            if cause := site.why_left_out(path, note):
                resolver.left_out.add(path)
                counts.unread_pages[cause] += 1
            elif (original := site.original(path, note)) != path:
                resolver.originals[path] = original
                counts.unread_pages["copies of other pages"] += 1
            else:
                urls = (url for _, _, url, is_wikilink in note.references if not is_wikilink)
                name, aliases = site.name(path, note)
                resolver.add(path, [name, *aliases], urls)
    for batch in batches:
        rows = [
            _row(path, note, site, resolver, counts.dropped_links)
            for path, note in _read_once(batch).items()
            if path not in resolver.left_out and path not in resolver.originals
        ]
        write_batch(output, batch.number, rows)
    return counts


def _grouped(files: Sequence[NoteFile]) -> Iterator[list[str]]:
    paths, size = list[str](), 0
    for file in files:
        if size >= BATCH_BYTES:
            yield paths
            paths, size = [], 0
        paths.append(file.path)
        size += file.size
    yield paths


def _read_once(batch: _NoteBatch) -> dict[str, Note]:
    def read() -> dict[str, Any]:
        return {"notes": [asdict(read_note(batch.source / path)) for path in batch.paths]}

    stored = once(batch_file(batch.output, batch.number).with_suffix(SUFFIX), read)
    return {path: Note(**note) for path, note in zip(batch.paths, stored["notes"], strict=True)}


def _report_faults(path: str, note: Note, counts: ParseCounts) -> None:
    if note.warning:
        logger.warning("%s, %s.", path, note.warning)
    if note.skipped:
        counts.skipped_pages.append(f'"{path}": {note.skipped}')
        logger.warning("Skipped the page %s", counts.skipped_pages[-1])


def _row(
    path: str, note: Note, site: HtmlSite, resolver: Resolver, dropped: Counter[str]
) -> dict[str, Any]:
    title = resolver.ids[path]
    if note.redirect:
        to = resolver.resolve(path, note.redirect)
        # One that leads out of the folder is stored as the shortest loop, as a wiki's is.
        return {"title": title, "redirect": to.id or title, "is_section": to.is_section}
    links = []
    for start, end, address, is_wikilink in note.references:
        destination = resolver.resolve(path, address, is_wikilink)
        if destination.dropped:
            dropped[destination.dropped] += 1
        else:
            kind = SectionLink if destination.is_section else WikiLink
            links.append(kind(start, end, destination.id))
    article = Article(note.text, links, note.bold_names, note.lead, False, Counter())
    name, aliases = site.name(path, note)
    name = name or note_name(path).replace("_", " ")
    label = type_of_property(note.type) or lead_type(name, note.lead)
    columns = {"title": title, "name": name, "aliases": aliases, "type": label}
    return columns | article_columns(article)
