"""A note's prose and links as they are read from HTML, which Markdown is also rendered to."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from lxml import etree

from spacy_bertentity.corpora.wiki.marks import MarkupError, without_invisibles
from spacy_bertentity.corpora.wiki.markup import MAX_LEAD_CHARACTERS

Element: TypeAlias = etree._Element

WIKILINK = "data-wikilink"  # the attribute that holds a [[link]]'s target

_ASIDES = {"h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "td", "th", "blockquote", "caption"}
_ASIDES |= {"figcaption", "summary", "address"}
_BLOCKS = _ASIDES | {"p", "div", "section", "article", "main", "header", "footer", "aside", "nav"}
_BLOCKS |= {"ul", "ol", "dl", "dd", "table", "tr", "hr", "pre", "figure", "details", "center"}
_NO_PROSE = {"head", "script", "style", "template", "noscript", "pre", "svg", "math", "rt", "rp"}
_NO_PROSE |= {"button", "select", "textarea", "iframe", "object", "audio", "video", "canvas"}
_SIGNS = {"headerlink", "hash-link", "footnote-ref", "footnote-reference", "footnote-backref"}
_BOXES = {"admonition", "callout", "alert"}
_STOPS_PARSER = re.compile(r"\0|</(?:body|html)\s*>", re.I)  # where a browser reads on
_SENTENCE_END = re.compile(r"[.!?](?:\W|$)|[。！？।]")


class Reference(NamedTuple):
    """An anchor's character offsets, and where its author pointed it."""

    start: int
    end: int
    address: str
    is_wikilink: bool  # then the address is a name, as in [[Orlo#History]], and not a URL


@dataclass
class Note:
    """What is read from one file, before its links can be resolved."""

    text: str = ""  # a line for each paragraph, heading, list item and table cell
    references: list[Reference] = field(default_factory=list)
    lead: str = ""
    bold_names: list[str] = field(default_factory=list)
    name: str = ""  # if it has a better one than its file's
    aliases: list[str] = field(default_factory=list)
    redirect: str = ""  # the URL that it forwards to
    warning: str = ""
    skipped: str = ""  # why it has no text
    type: str = ""  # as its front matter words it
    title: str = ""  # an HTML page's, which may have the site's name in it
    is_noindex: bool = False  # it asks search engines to leave it out


def parse_html(source: str) -> Element:
    """Parse an HTML `source` and return its root. Raises `MarkupError` if a part would be lost."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(_STOPS_PARSER.sub("", source).encode(), parser)
    if fatal := parser.error_log.filter_from_fatals():  # the rest of the page would be missing
        raise MarkupError(f"its HTML cannot be parsed ({fatal[0].message.strip()})")
    return etree.Element("html") if root is None else root


def classes(element: Element) -> set[str]:
    """Return the CSS classes of an element, in lower case."""
    return set(element.get("class", "").lower().split())


def read_prose(element: Element) -> Note:
    """Read an element's visible text as a note, with its links, its lead and bold names."""
    lines = _ProseWriter(element).lines
    lead = _find_lead(lines)
    return Note(
        text="\n".join(line.text for line in lines),
        references=list(_references(lines)),
        lead=_shorten(lead.text),
        bold_names=list(dict.fromkeys(_bold_names(lead))),
    )


@dataclass
class _Line:
    text: str = ""
    is_aside: bool = False  # a heading, an item or the like, which makes a poor description
    is_heading: bool = False
    spans: dict[Element, tuple[int, int]] = field(default_factory=dict)  # of links and bold


class _ProseWriter:
    """Collapses white space as a browser does, so no line or anchor has any at its edges."""

    def __init__(self, root: Element) -> None:
        self.lines: list[_Line] = []
        self._line, self._words, self._length, self._has_space = _Line(), list[str](), 0, False
        self._visit(root, _Enclosure())
        self._end_line()

    def _visit(self, element: Element, context: "_Enclosure") -> None:
        if element.tag in _BLOCKS:
            self._end_line()
        if not _is_hidden(element):
            context = context.inside(element)
            self._write(" " if element.tag == "br" else element.text, context)
            for child in element:
                self._visit(child, context)
                self._write(child.tail, context)
        if element.tag in _BLOCKS:
            self._end_line()

    def _write(self, text: str | None, context: "_Enclosure") -> None:
        text = without_invisibles(text or "")
        self._has_space |= text[:1].isspace()
        if not (words := " ".join(text.split())):
            return
        gap = " " if self._has_space and self._length else ""
        start = self._length + len(gap)
        self._words += gap, words
        self._length, self._has_space = start + len(words), text[-1].isspace()
        line = self._line
        line.is_aside, line.is_heading = context.is_aside, context.is_heading
        for element in (context.link, context.bold):
            if element is not None:
                line.spans[element] = line.spans.get(element, (start,))[0], self._length

    def _end_line(self) -> None:
        self._line.text = "".join(self._words)
        if self._line.spans or any(map(str.isalnum, self._line.text)):
            self.lines.append(self._line)
        self._line, self._words, self._length = _Line(), [], 0


@dataclass(frozen=True)
class _Enclosure:
    """What surrounds a piece of text."""

    link: Element | None = None
    bold: Element | None = None
    is_aside: bool = False
    is_heading: bool = False

    def inside(self, element: Element) -> "_Enclosure":
        tag = element.tag
        is_link = tag == "a" and ("href" in element.attrib or WIKILINK in element.attrib)
        return _Enclosure(
            link=element if is_link else self.link,
            bold=element if tag in ("b", "strong") else self.bold,
            is_aside=self.is_aside or tag in _ASIDES or bool(classes(element) & _BOXES),
            is_heading=self.is_heading or tag in ("h1", "h2", "h3", "h4", "h5", "h6"),
        )


def _is_hidden(element: Element) -> bool:
    return (
        element.tag in _NO_PROSE
        or "hidden" in element.attrib
        or element.get("aria-hidden") == "true"
        or "display:none" in element.get("style", "").replace(" ", "")
        or bool(classes(element) & _SIGNS)
    )


def _references(lines: list[_Line]) -> Iterator[Reference]:
    offset, seen = 0, set()
    for line in lines:
        reached = 0
        for element, (start, end) in line.spans.items():
            # A link around several blocks, such as a card, has the first for its anchor.
            if element.tag == "a" and element not in seen and start >= reached:
                address = element.get(WIKILINK, element.get("href"))
                yield Reference(offset + start, offset + end, address, WIKILINK in element.attrib)
                reached = end
            seen.add(element)
        offset += len(line.text) + 1


def _find_lead(lines: list[_Line]) -> _Line:
    """The first paragraph with a sentence in it, or else the next best thing."""

    def flaws(line: _Line) -> tuple[bool, ...]:
        return line.is_heading, not _SENTENCE_END.search(line.text), line.is_aside

    return min(lines, key=flaws, default=_Line())


def _bold_names(lead: _Line) -> Iterator[str]:
    """Only bold that opens the lead is a name: notes use the rest for emphasis and labels."""
    for element, (start, end) in lead.spans.items():
        is_first = element.tag != "a" and " " not in lead.text[:start].strip()
        if is_first and end < len(lead.text) and ":" not in lead.text[end - 1 : end + 1]:
            yield lead.text[start:end]


def _shorten(text: str) -> str:
    start = text[: MAX_LEAD_CHARACTERS + 1]
    return "".join(textwrap.wrap(start, MAX_LEAD_CHARACTERS, break_on_hyphens=False)[:1])
