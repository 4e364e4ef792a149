"""Find the shards of a MediaWiki XML dump, and stream their articles."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from spacy_bertentity.corpora.wiki.records import DumpRecord, read_records
from spacy_bertentity.corpora.wiki.site import Site
from spacy_bertentity.errors import InputError

_SHARD = re.compile(r"\.(?:xml|xml-p\d+p\d+|bz2|gz|xz|zip|7z)$", re.I)
_NOT_A_SHARD = re.compile(
    r"^\.|(?:md5|sha\d+)sums|multistream-index|-rss\.xml$|\.(?:sql|txt|json|tar)\b[^.]*\.\w+$", re.I
)
# The keyword is translated, and a numbered list starts with "#" too, so any word will not do.
_REDIRECT = re.compile(
    r"\s*#(?:redirect|weiterleitung|redirection|rinvia|redirección|redirecionamento|doorverwijzing"
    r"|patrz|omdirigering|yönlendirme|перенаправление|виж|転送|重定向|넘겨주기)"
    r"[\s:]*\[\[([^\[\]|\n]+)[^\[\]]*+\]\]",
    re.I,
)
_SECTION = re.compile(r"[^\[]*+\[\[[^\[\]|#]*+(#[^\[\]|]++)")


class RawPage(NamedTuple):
    """A page's title and wikitext, with its redirect's target and its page id in the dump."""

    title: str
    wikitext: str
    redirect: str | None = None
    number: int = 0
    is_too_long: bool = False  # and so has no wikitext


def find_shards(paths: Iterable[Path]) -> list[Path]:
    """List the files among `paths` and the shards in their folders, once each, in natural order."""
    shards: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        for shard in _shards_in(path) if path.is_dir() else [path]:
            shards.setdefault(shard.resolve(), shard)
    return sorted(shards.values(), key=_natural_order)


def read_site(path: Path) -> Site:
    """Read a wiki's language, address, namespaces and case rule from its dump at `path`."""
    with closing(read_records(path)) as records:
        return _site(next(records))


def read_pages(path: Path, on_progress: Callable[[int], None] | None = None) -> Iterator[RawPage]:
    """Stream the articles and redirects of the dump at `path`.

    `on_progress` gets increments of the bytes read on disk.
    """
    with closing(read_records(path, on_progress)) as records:
        site = _site(next(records))
        for record in records:
            if kind_of(record, site) == "article":
                yield raw_page(record)


def namespace_of(page: DumpRecord, site: Site) -> int:
    """Return a page's namespace number, as it is stated or else by the `site`'s title prefixes."""
    number = page.fields.get("page/ns", "").strip()  # old schemas have none
    if number.removeprefix("-").isdecimal():
        return int(number)
    return site.namespace(page.fields.get("page/title", ""))


def kind_of(page: DumpRecord, site: Site) -> str:
    """Return "article", or else why a `site`'s page is not read. Empty for a dump's head."""
    if not page.fields.get("page/title", "").strip():
        return ""
    if (number := namespace_of(page, site)) and number not in site.content_namespaces:
        return f"namespace {site.namespace_name(number)}"
    model = page.fields.get("page/revision/model", "").strip() or "wikitext"
    return "article" if model == "wikitext" else f"{model}, not wikitext"


def raw_page(page: DumpRecord) -> RawPage:
    """Take the title, wikitext and redirect out of a page's record."""
    wikitext = page.fields.get("page/revision/text", "")
    return RawPage(
        page.fields["page/title"].strip(),
        wikitext,
        _redirect(page.fields.get("redirect"), wikitext),
        page.number("page/id"),
        "page/revision/text" in page.too_long,
    )


def _redirect(stated: str | None, wikitext: str) -> str | None:
    """A dump states the page that a redirect leads to, but only its text has the section."""
    if not stated:
        return in_text[1].strip() if (in_text := _REDIRECT.match(wikitext)) else None
    section = _SECTION.match(wikitext)
    return stated + section[1] if section and "#" not in stated else stated


def _shards_in(folder: Path) -> list[Path]:
    try:
        shards = [path for path in folder.iterdir() if _is_shard(path)]
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    if not shards:
        raise InputError(f"{folder} holds no dump files (.xml, .bz2 or .gz).")
    return shards


def _is_shard(path: Path) -> bool:
    return bool(_SHARD.search(path.name)) and not (_NOT_A_SHARD.search(path.name) or path.is_dir())


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    parts = re.split(r"(\d+)", str(path).lower())
    return [int(part) if part.isdecimal() else part for part in parts], path


def _site(head: DumpRecord) -> Site:
    return Site(
        lang=head.fields.get("lang") or "en",
        base_url=_base_url(head.fields.get("siteinfo/base", "").strip()),
        namespaces=tuple(head.namespaces),
        capitalizes_titles=head.fields.get("siteinfo/case", "").strip() != "case-sensitive",
    )


def _base_url(main_page: str) -> str:
    """Cut the main page's title, which may itself hold a slash, off its address."""
    match = re.match(r".*?[?&]title=|.*?/wiki/|.*?/index\.php/|.*//.*/", main_page)
    return match[0] if match else main_page and f"{main_page}/"
