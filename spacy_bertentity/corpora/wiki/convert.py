"""A MediaWiki dump to a corpus folder, start to finish.

An entity's id is its title with underscores, after redirects, or else its QID where page_props
gives one. Its aliases are its anchors, its title and its redirects. Disambiguation pages are
neither entities nor text, and dev and test pages add nothing to the KB's counts. graph.sql has the
rules.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from spacy_bertentity.corpora import shards as corpus_folder
from spacy_bertentity.corpora.wiki.dump import find_shards, read_site
from spacy_bertentity.corpora.wiki.graph import LinkGraph
from spacy_bertentity.corpora.wiki.page_props import (
    gives_wikidata_ids,
    page_props_among,
    read_used_props,
)
from spacy_bertentity.corpora.wiki.pages import write_pages
from spacy_bertentity.corpora.wiki.parse import ParseCounts, batch_file, parse_shards
from spacy_bertentity.corpora.wiki.report import Report
from spacy_bertentity.corpora.workers import available_cores, connected
from spacy_bertentity.errors import InputError
from spacy_bertentity.text.tokens import blank_pipeline

logger = logging.getLogger(__name__)

# Below this many bytes of dump, starting worker processes takes longer than the work.
_WORTH_WORKERS = 1_000_000


@dataclass(frozen=True)
class WikiSettings:
    """Which of a wiki's pages, links and entities a conversion keeps.

    Args:
        min_links: The links on training pages that an entity needs for a learned embedding.
        red_links: Whether to keep links to pages that the dump lacks, as a part of a wiki needs.
        entities: Whether only named entities are linkable, or common nouns and dates too. "auto" is
            "all" if most anchors are in lower case.
        lang: The tokenizer's language, or empty for the dump's. "xx" stands in where spaCy lacks
            it, and then a text without spaces is one token.
        namespaces: Further namespaces that hold articles, by name or number. Their ids keep the
            prefix, and their names do not.
        max_pages: How many pages are labelled, or 0 for all. The others are skimmed for the KB. Dev
            and test come from the labelled ones, so only runs with one limit can be compared.
    """

    min_links: int = 2
    red_links: Literal["drop", "keep"] = "drop"
    entities: Literal["auto", "named", "all"] = "auto"
    lang: str = ""
    namespaces: tuple[str, ...] = ()
    max_pages: int = 0

    def stated(self) -> dict[str, Any]:
        """Return the settings as a manifest records them.

        Unused optional ones are left out, so that stored corpora without them stay up to date.
        """
        fields = asdict(self) | {"namespaces": list(self.namespaces)}
        fields["entities"] = "all" if self.entities == "all" else "named"
        optional = ("namespaces", "max_pages")
        return {key: value for key, value in fields.items() if value or key not in optional}


@dataclass(frozen=True)
class Wiki:
    """Pages that link to each other, in whatever form they are kept."""

    name: str  # for messages
    files: list[list[Any]]  # their fingerprints, which tell whether a corpus is up to date
    lang: str
    base_url: str
    parse: Callable[[Path], ParseCounts]  # writes batches of pages to a folder
    page_props: Path | None = None


def convert_wiki(
    dumps: Sequence[Path],
    output: Path,
    settings: WikiSettings | None = None,
    *,
    page_props: Path | None = None,
    workers: int = 0,
    ray: str = "",
) -> Report:
    """Convert a dump, unless `output` already holds these very files under these settings.

    An interrupted run goes on where it stopped. Of a history, each page's newest revision is read.

    Args:
        dumps: XML exports, plain or compressed, or folders of such shards.
        output: The corpus folder.
        settings: Which pages, links and entities to keep.
        page_props: The wiki's page_props table. By default, one in a dump folder.
        workers: The number of processes, or 0 to choose by the size and the cores.
        ray: The address of a Ray cluster to use in their place.

    Returns:
        What was kept and dropped.

    Raises:
        InputError: If a file is missing, damaged or no MediaWiki dump, or has no usable links.
    """
    settings = settings or WikiSettings()
    _refuse_unfinished_downloads(dumps)
    shards = find_shards(dumps)
    sites = [read_site(shard) for shard in shards]  # a wrong file fails now, not hours in
    page_props = page_props or page_props_among(dumps)
    files = corpus_folder.fingerprints([*shards, *filter(None, [page_props])])
    is_small = sum(shard.stat().st_size for shard in shards) < _WORTH_WORKERS
    workers = workers or (1 if is_small else available_cores())
    wiki = Wiki(
        name=", ".join(map(str, dumps)),
        files=files,
        lang=sites[0].lang,
        base_url=sites[0].base_url,
        parse=lambda folder: parse_shards(
            shards, folder, workers, ray, settings.namespaces, settings.max_pages
        ),
        page_props=page_props,
    )
    return build_corpus(wiki, output, settings, workers, ray)


def build_corpus(
    wiki: Wiki, output: Path, settings: WikiSettings, workers: int, ray: str
) -> Report:
    """Resolve a wiki's links, label its pages and write its KB, unless that has been done.

    Args:
        wiki: The pages, and how to parse them.
        output: The corpus folder.
        settings: Which pages, links and entities to keep.
        workers: The number of processes.
        ray: The address of a Ray cluster to use in their place, or empty.

    Returns:
        What was kept and dropped.
    """
    source, page_props = {"files": wiki.files, **settings.stated()}, wiki.page_props
    done = corpus_folder.finished_manifest(output, source)
    if done and not (settings.entities == "named" and done.get("links_concepts")):
        return Report(**done["report"])

    lang = blank_pipeline(settings.lang or wiki.lang).lang or "xx"
    with (
        connected(ray),
        corpus_folder.drafting(output, source) as draft,
        closing(LinkGraph(draft, workers)) as graph,
    ):
        graph.add_page_props(read_used_props(page_props) if page_props else ())
        counts = wiki.parse(draft / "parsed")
        if not counts.batches:
            raise InputError(f"{wiki.name} has no articles.{_namespace_hint(counts.unread_pages)}")
        parsed = [batch_file(draft / "parsed", batch) for batch in range(counts.batches)]
        graph.resolve(
            parsed,
            keep_red_links=settings.red_links == "keep",
            entities=settings.entities,
            min_links=settings.min_links,
        )
        if page_props and gives_wikidata_ids(page_props) and not graph.has_wikidata_ids():
            raise InputError(f"{page_props} has a Wikidata id for none of the dump's pages.")
        report = Report.of(graph, counts)
        if links_concepts := settings.entities == "auto" and graph.links_concepts():
            logger.warning("Most links are to common nouns, so the linker will find those too.")
        _refuse_useless(report, settings, wiki.name)
        if "dev" not in report.pages:
            logger.warning("Too few pages have links to hold any out: training will report zeros.")
        unlinked = write_pages(parsed, graph, draft, lang, workers, ray)
        graph.write_kb(unlinked, wiki.base_url)
        manifest = {"lang": lang, "source": source, "report": asdict(report)}
        corpus_folder.publish(draft, manifest | {"links_concepts": links_concepts})
    return report


def _refuse_unfinished_downloads(dumps: Iterable[Path]) -> None:
    for dump in dumps:
        if (dump / "INCOMPLETE").exists():
            raise InputError(f"{dump} is an unfinished download. Run the download again.")


def _namespace_hint(unread_pages: Mapping[str, int]) -> str:
    kinds = [f"{n:,} in the {kind}" for kind, n in unread_pages.items() if "namespace" in kind]
    return f" Of its pages, {', '.join(kinds)} were not read: see --namespaces." if kinds else ""


def _refuse_useless(report: Report, settings: WikiSettings, source: str) -> None:
    if not report.kept_links:
        red = report.dropped_links.get("to a missing page")
        hint = f" {red:,} lead to pages that it lacks; --red-links keep keeps those." if red else ""
        raise InputError(
            f"{source} has no links to learn from.{hint or _namespace_hint(report.unread_pages)}"
        )
    if not report.vocabulary_size:
        kind = "entity" if settings.entities == "all" else "named entity"
        raise InputError(
            f"{source} links no {kind} at least {settings.min_links} times on its training "
            "pages. Try --min-links 1, --entities all or --red-links keep."
        )
