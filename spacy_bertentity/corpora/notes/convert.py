"""A folder of linked Markdown notes or HTML pages to a corpus folder.

Each note is an entity, and each link between notes is a labelled mention. The corpus is the same
with any number of workers.
"""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from spacy_bertentity.corpora.notes.files import HTML, MARKDOWN, NoteFile, find_notes, is_html
from spacy_bertentity.corpora.notes.html import declared_language
from spacy_bertentity.corpora.notes.parse import BATCH_BYTES, parse_notes, read_source
from spacy_bertentity.corpora.wiki.convert import Wiki, WikiSettings, build_corpus
from spacy_bertentity.corpora.wiki.dump import find_shards, read_site
from spacy_bertentity.corpora.wiki.marks import MarkupError
from spacy_bertentity.corpora.wiki.report import Report
from spacy_bertentity.corpora.workers import available_cores
from spacy_bertentity.errors import InputError

logger = logging.getLogger(__name__)

_GOOD_COVERAGE = 0.5
_PAGES_ASKED_FOR_LANGUAGE = 5


def convert_notes(
    folder: Path,
    output: Path,
    settings: WikiSettings | None = None,
    *,
    workers: int = 0,
    ray: str = "",
) -> Report:
    """Convert a folder of notes, unless `output` holds these very notes under these settings.

    An interrupted run goes on where it stopped. HTML is tokenized in the language that its top
    pages declare, and Markdown as English, unless the settings name a language.

    Args:
        folder: The notes, at any depth.
        output: The corpus folder.
        settings: Which links and entities to keep.
        workers: The number of processes, or 0 to choose by the size and the cores.
        ray: The address of a Ray cluster to use in their place.

    Returns:
        What was kept and dropped.

    Raises:
        InputError: If the folder has no notes or no usable links, or a note cannot be decoded.
    """
    settings, files = settings or WikiSettings(), find_notes(folder)
    _check_kinds(folder, files)
    is_small = sum(file.size for file in files) < 2 * BATCH_BYTES
    workers = workers or (1 if is_small else available_cores())
    wiki = Wiki(
        name=str(folder),
        files=[["notes", len(files), hashlib.sha256(ascii(files).encode()).hexdigest()]],
        lang=_language(folder, files),
        base_url="",
        parse=lambda parsed: parse_notes(folder, files, parsed, workers, ray),
    )
    report = build_corpus(wiki, output, settings, workers, ray)
    _advise(report, settings)
    return report


def is_notes(path: Path) -> bool:
    """Whether `path` is a folder of notes, and not a file or a folder of MediaWiki dumps.

    Dumps may have a README beside them, and a site may have a sitemap in XML.
    """
    if not path.is_dir():
        return False
    try:
        shards = find_shards([path])
    except InputError:
        shards = []
    return not any(map(_is_dump, shards)) and len(find_notes(path)) > len(shards)


def _is_dump(path: Path) -> bool:
    try:
        read_site(path)
    except InputError:
        return False
    return True


def _check_kinds(folder: Path, files: Sequence[NoteFile]) -> None:
    if not files:
        suffixes = ", ".join(MARKDOWN + HTML)
        raise InputError(f"{folder} has no notes: no file that is not hidden ends in {suffixes}.")
    if 0 < (pages := sum(is_html(file.path) for file in files)) < len(files):
        logger.warning(
            "%s has both Markdown (%d) and HTML (%d) files, and all are read. If some were "
            "built from the others, name the folder of one kind.",
            *(folder, len(files) - pages, pages),
        )


def _language(folder: Path, files: Sequence[NoteFile]) -> str:
    """What the site's top pages declare. Markdown declares none."""
    pages = sorted((file.path for file in files if is_html(file.path)), key=len)
    for path in pages[:_PAGES_ASKED_FOR_LANGUAGE]:
        with suppress(MarkupError):
            if lang := declared_language(read_source(folder / path)):
                return lang
    return "en"


def _advise(report: Report, settings: WikiSettings) -> None:
    """The defaults suit an encyclopedia. Notes have fewer links, and many are on concepts."""
    size, coverage = report.coverage[-1]
    options = ["--entities all"] if settings.entities != "all" else []
    options += ["--min-links 1"] if settings.min_links > 1 else []
    if coverage < _GOOD_COVERAGE and options:
        logger.warning(
            "Only %.0f%% of the links lead to linkable notes, of which there are %d. Try %s.",
            *(100 * coverage, size, " ".join(options)),
        )
    if (missing := report.dropped_links.get("to a missing page", 0)) > report.kept_links:
        logger.warning("%d links lead to missing notes. --red-links keep keeps those.", missing)
