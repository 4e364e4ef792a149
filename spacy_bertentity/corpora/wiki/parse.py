"""A dump's pages to Parquet files of plain text and unresolved links."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from spacy_bertentity.corpora.wiki.dump import RawPage, read_site
from spacy_bertentity.corpora.wiki.expansion import Templates
from spacy_bertentity.corpora.wiki.library import TemplateLibrary
from spacy_bertentity.corpora.wiki.markup import (
    Article,
    MarkupError,
    SectionLink,
    link_trail,
    render,
)
from spacy_bertentity.corpora.wiki.records import MAX_PAGE_CHARACTERS
from spacy_bertentity.corpora.wiki.site import Site, decode_entities
from spacy_bertentity.corpora.wiki.tags import strip_extension_tags
from spacy_bertentity.corpora.wiki.types.page import page_type
from spacy_bertentity.corpora.wiki.unpack import RawBatch, unpack
from spacy_bertentity.corpora.wiki.walker import is_elsewhere
from spacy_bertentity.corpora.workers import SUFFIX, once, run_jobs
from spacy_bertentity.storage import replacing

logger = logging.getLogger(__name__)

_LINK = pa.struct(
    {
        "start": pa.int32(),
        "end": pa.int32(),
        "target": pa.string(),
        "anchor": pa.string(),
        "is_section": pa.bool_(),
    }
)
_SCHEMA = pa.schema(
    {
        "batch": pa.int32(),
        "place": pa.int32(),  # in the batch
        "title": pa.string(),
        "number": pa.int64(),
        "name": pa.string(),  # if it is not the title
        "aliases": pa.list_(pa.string()),
        "redirect": pa.string(),
        "is_section": pa.bool_(),  # whether the redirect leads to one
        "is_disambiguation": pa.bool_(),
        "is_skimmed": pa.bool_(),  # it has no text, and its links no offsets
        "lead": pa.string(),
        "type": pa.string(),
        "bold_names": pa.list_(pa.string()),
        "text": pa.string(),
        "links": pa.list_(_LINK),
    }
)

_FOOT_CHARACTERS = 3000
_FOOT_MARK = re.compile(r"^\{\{[^{}\n]*+\}\}|__\w+__", re.M)
_PLAIN_LINK = re.compile(r"\[\[([^\[\]|{}<>\n]++)(?:\|([^\[\]{}<>\n]*+))?\]\]")
_CACHED_TITLES = 200_000


@dataclass(frozen=True)
class _ParsingJob:
    number: int
    folder: Path
    raw: RawBatch
    library: Path | None


@dataclass
class ParseCounts:
    """How many batches parsing wrote, and what it left out."""

    batches: int = 0
    skipped_pages: list[str] = field(default_factory=list)
    dropped_links: Counter[str] = field(default_factory=Counter)
    unread_pages: Counter[str] = field(default_factory=Counter)  # by namespace or other cause


def batch_file(folder: Path, number: int) -> Path:
    """Return the path in `folder` of a numbered batch of parsed pages."""
    return folder / f"{number:06}.parquet"


def write_batch(folder: Path, number: int, pages: Iterable[dict[str, Any]]) -> None:
    """Write parsed pages to a numbered Parquet file in `folder`.

    Each page has a "title", which is its id, and a "redirect" or an article's columns.
    """
    rows = [page | {"batch": number, "place": place} for place, page in enumerate(pages)]
    with replacing(batch_file(folder, number)) as draft:
        pq.write_table(pa.Table.from_pylist(rows, _SCHEMA), draft)


def parse_shards(
    shards: Sequence[Path],
    folder: Path,
    workers: int,
    ray: str,
    namespaces: Sequence[str],
    max_pages: int,
) -> ParseCounts:
    """Parse a dump's articles into batches of plain text and unresolved links.

    Args:
        shards: The dump's files.
        folder: The folder for the batches.
        workers: The number of processes.
        ray: The address of a Ray cluster to use in their place, or empty.
        namespaces: Further namespaces that hold articles, by name or number.
        max_pages: How many pages are parsed whole, or 0 for all. The others are skimmed: only their
            title, lead, type and plain links are taken, for the KB.

    Returns:
        The number of batches, and the pages and links that were dropped.
    """
    folder.mkdir(exist_ok=True)
    sites = {shard: read_site(shard).with_content(namespaces) for shard in shards}
    dump = unpack(sites, folder / "raw", workers, ray, max_pages)
    jobs = [
        _ParsingJob(n, folder.resolve(), raw, dump.library) for n, raw in enumerate(dump.batches)
    ]
    total = ParseCounts(len(jobs), unread_pages=+dump.unread_pages)
    results = run_jobs(_parse_once, jobs, workers, ray)
    for counts in tqdm(results, "Parsing", len(jobs), unit="batch", disable=None):
        total.dropped_links += counts["dropped_links"]
        total.skipped_pages += counts["skipped_pages"]
        for skipped in counts["skipped_pages"]:
            logger.warning("Skipped the page %s", skipped)
    return total


def _parse_once(job: _ParsingJob) -> dict[str, Any]:
    result_file = batch_file(job.folder, job.number).with_suffix(SUFFIX)
    return once(result_file, partial(_parse_batch, job))


def _parse_batch(job: _ParsingJob) -> dict[str, Any]:
    rows, skipped, dropped, site = [], [], Counter[str](), job.raw.site
    with ExitStack() as stack:
        library = job.library and stack.enter_context(closing(TemplateLibrary(job.library)))
        templates = library.find if library else None
        for page, is_chosen in job.raw.pages():
            row = {"title": site.page_id(page.title), "number": page.number}
            if site.content_namespaces and site.namespace(page.title):
                row["name"] = page.title.partition(":")[2]
            try:
                row |= _content(page, site, templates, dropped if is_chosen else None)
            except MarkupError as error:
                skipped.append(f'"{page.title}": {error}')
            rows.append(row)  # even without a text, as links to it are sound
    write_batch(job.folder, job.number, rows)
    return {"skipped_pages": skipped, "dropped_links": dropped}


def _content(
    page: RawPage, site: Site, templates: Templates | None, dropped_links: Counter[str] | None
) -> dict[str, Any]:
    """Without `dropped_links` to count, the page is skimmed."""
    if page.redirect is not None:
        target = site.page_id(page.redirect)
        # One that leads to no article is stored as the shortest loop, so links to it are dropped.
        leads_to_article = target and not is_elsewhere(target, site)
        return {
            "redirect": target if leads_to_article else site.page_id(page.title),
            "is_section": bool(page.redirect.partition("#")[2].strip()),
        }
    if page.is_too_long:
        raise MarkupError(f"it is longer than {MAX_PAGE_CHARACTERS:,} characters")
    if dropped_links is None:
        columns = _skimmed(page, site, templates)
    else:
        article = render(page, site, templates)
        dropped_links.update(article.dropped)
        columns = article_columns(article)
    return columns | {"type": page_type(page.title, page.wikitext, columns["lead"], site)}


def _skimmed(page: RawPage, site: Site, templates: Templates | None) -> dict[str, Any]:
    try:
        opening = render(abridged(page), site, templates)
    except MarkupError:  # the first heading may be inside a template
        opening = render(page, site, templates)
    return {
        "is_disambiguation": opening.is_disambiguation,
        "is_skimmed": True,
        "lead": opening.lead,
        "links": [(0, 0, *link) for link in skim_links(page.wikitext, site)],
    }


def article_columns(article: Article) -> dict[str, Any]:
    """Return an article's values under the column names of a batch."""
    return {
        "is_disambiguation": article.is_disambiguation,
        "lead": article.lead,
        "bold_names": article.bold_names,
        "text": article.text,
        "links": [
            (*link, article.text[link.start : link.end], isinstance(link, SectionLink))
            for link in article.links
        ],
    }


def abridged(page: RawPage) -> RawPage:
    """Cut a page at its first heading, but keep any marks of a disambiguation at its foot."""
    opening, heading, rest = page.wikitext.partition("\n==")
    if not heading:
        return page
    foot = _FOOT_MARK.findall(rest[-_FOOT_CHARACTERS:])
    return page._replace(wikitext="\n".join([opening, "", *foot]))


def skim_links(wikitext: str, site: Site) -> Iterator[tuple[str, str, bool]]:
    """Yield (target, anchor, whether to a section) for each plain link in a `site`'s `wikitext`.

    Links in tables and infoboxes are among them, but not those in references. A labelled page does
    not count the former, as training could not leave them out of that page's evidence.
    """
    if "[[" not in wikitext:
        return
    text = strip_extension_tags(wikitext)
    for link in _PLAIN_LINK.finditer(text):
        title, target = _target(link[1], site)
        anchor = (title if link[2] is None else link[2]) + link_trail(text, link.end(), site)
        anchor = decode_entities(anchor) if "&" in anchor else anchor
        if target and (anchor := " ".join(anchor.replace("'''", "").replace("''", "").split())):
            yield target, anchor, bool(title.partition("#")[2].strip())


@lru_cache(_CACHED_TITLES)
def _target(written: str, site: Site) -> tuple[str, str]:
    title = site.annotated_value(written.strip().removeprefix(":"))
    return title, "" if is_elsewhere(title, site) else site.page_id(title)
