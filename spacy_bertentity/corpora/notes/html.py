"""A page of a site: its title, and its main content without the navigation around it.

The content is the `main` element, or else one with an id such as "content", or the only `article`,
or the whole body. Scripts are not run, so a site that is drawn in the browser has no text.
"""

import posixpath
import re
from collections.abc import Iterator

import webencodings

from spacy_bertentity.corpora.notes.prose import Element, Note, classes, parse_html, read_prose

_CHARSET = re.compile(rb"<(?:meta[^<>]*?charset|\?xml[^<>]*?encoding)\s*=\s*[\"']?([\w-]+)", re.I)
_REFRESH = re.compile(r"\s*\d[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.I)
_NOT_RELATIVE = re.compile(r"[/#]|[a-z][a-z\d+.-]*:", re.I)
_NOINDEX = {"noindex", "none"}
_MENU_LINKS = 5
_MENU_SHARE = 0.8  # of a page's letters, in anchors
_MAIN = (
    ".//main[not(@hidden)] | .//*[@role='main']",
    ".//*[@id='main-content' or @id='content' or @id='main'][.//p or .//pre]",  # not a heading
    ".//article[.//p]",
)
_NAVIGATION_ROLES = {"navigation", "banner", "contentinfo", "search", "complementary", "dialog"}
_NAVIGATION_NAMES = {
    *("nav", "navbar", "navigation", "navheader", "navfooter", "menu", "sidebar", "footer"),
    *("breadcrumb", "breadcrumbs", "pagination", "toc", "toctree-wrapper", "sphinxsidebar"),
    *("skip-link", "sr-only", "visually-hidden", "mw-editsection"),
}


def declared_encoding(data: bytes) -> webencodings.Encoding:
    """Return the encoding that an HTML page declares at the start of `data`, or else UTF-8."""
    declared = _CHARSET.search(data[:4096])
    encoding = declared and webencodings.lookup(declared[1].decode())
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    return encoding if encoding and "utf-16" not in encoding.name else webencodings.UTF8


def declared_language(source: str) -> str:
    """Return the `lang` of the root element in an HTML `source`, or an empty string."""
    return parse_html(source).get("lang", "").strip().replace("_", "-")


def read_html(source: str) -> Note:
    """Read an HTML `source` as a note with its prose and links, named by its main heading.

    A page with a `refresh` to another is a redirect. One that is nearly all links gives no text.
    """
    root = parse_html(source)
    if address := _redirect(root):
        return Note(redirect=address)
    _apply_base(root)
    content = _main_content(root)
    heading = _heading(content)
    for element in list(_navigation(content)):
        element.set("hidden", "")
    note = read_prose(content)
    if _is_menu(note):
        note = Note()
    note.name, note.title = heading, " ".join(root.findtext(".//title", "").split())
    note.is_noindex = any(
        meta.get("name", "").lower() == "robots"
        and _NOINDEX.intersection(re.split(r"[\s,]+", meta.get("content", "").lower()))
        for meta in root.iter("meta")
    )
    return note


def _is_menu(note: Note) -> bool:
    """Whether a page is a table of contents or an index that is not marked up as one."""
    anchors = "".join(note.text[start:end] for start, end, *_ in note.references)
    linked, letters = (sum(map(str.isalpha, text)) for text in (anchors, note.text))
    return len(note.references) >= _MENU_LINKS and linked >= _MENU_SHARE * letters


def _redirect(root: Element) -> str:
    for meta in root.iter("meta"):
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        # In a whole page, this is only the way out for browsers without scripts.
        is_fallback = meta.getparent().tag == "noscript" and root.find(".//h1") is not None
        if is_refresh and not is_fallback and (match := _REFRESH.match(meta.get("content", ""))):
            return match[1].strip()
    return ""


def _apply_base(root: Element) -> None:
    for base in root.xpath("head/base/@href")[:1]:
        folder = posixpath.dirname(re.sub(r"^(?:\w+:)?//[^/]*/?", "/", base))
        for link in root.iterfind(".//a[@href]"):
            if not _NOT_RELATIVE.match(link.get("href")):
                link.set("href", posixpath.join(folder, link.get("href")))


def _main_content(root: Element) -> Element:
    for query in _MAIN:
        found = root.xpath(query)  # many articles are a list of posts
        found = [element for element in found if element.find(".//p") is not None] or found
        if found and all(found[0] in element.iterancestors() for element in found[1:]):
            return found[0]
    return root


def _heading(content: Element) -> str:
    """The first h1, unless it is in the site's banner and so names the site."""
    banners = set(_navigation(content))
    headings = (h1 for h1 in content.iter("h1") if banners.isdisjoint(h1.iterancestors()))
    return next((read_prose(h1).text.replace("\n", " ") for h1 in headings), "")


def _navigation(content: Element) -> Iterator[Element]:
    for element in content.iterdescendants():
        names = classes(element)
        if element.tag in ("div", "ul", "table"):  # a section's id comes from its heading
            names.add(element.get("id", "").lower() if "section" not in names else "")
        is_banner = element.tag == "header" or "header" in names
        if (
            element.tag in ("nav", "footer", "dialog")
            or (element.tag == "aside" and content.tag == "html")  # in content, it is a side note
            or element.get("role") in _NAVIGATION_ROLES
            or (names & _NAVIGATION_NAMES and element.tag != "body")
            or (is_banner and content.tag == "html" and not element.xpath("ancestor::article"))
        ):
            yield element
