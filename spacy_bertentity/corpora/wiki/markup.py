"""Render a page's wikitext as clean prose, with the offsets of its links.

Prose, headings and list items are kept. Tables, infoboxes, references, files, categories and
language links are dropped.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from spacy_bertentity.corpora.wiki.dump import RawPage
from spacy_bertentity.corpora.wiki.expansion import Expander, Templates
from spacy_bertentity.corpora.wiki.marks import (
    BOLD,
    BREAK,
    GAP,
    HEADING,
    ITEM,
    LINK_END,
    LINK_START,
    without_marks,
)
from spacy_bertentity.corpora.wiki.marks import MarkupError as MarkupError  # which `render` raises
from spacy_bertentity.corpora.wiki.preprocess import preprocess
from spacy_bertentity.corpora.wiki.site import Site
from spacy_bertentity.corpora.wiki.templates import is_disambiguation
from spacy_bertentity.corpora.wiki.walker import Walker

MAX_LEAD_CHARACTERS = 500

_NO_TRAIL_LANGUAGES = {"ja", "zh", "ko", "th", "lo", "km", "my", "yue", "wuu", "gan", "lzh"}
# Lower-case letters, and the caseless scripts from Hebrew to Sinhala, which put spaces between
# words. Going by script keeps this right in dumps that misstate their language.
_TRAIL_LETTERS = "".join(
    letter
    for letter in map(chr, range(0x2000))
    if unicodedata.category(letter) == "Ll"
    or ("\u0590" <= letter <= "\u0dff" and unicodedata.category(letter)[0] in "LM")
)
_TRAIL = re.compile(f"{LINK_END}([{_TRAIL_LETTERS}]+)")
_LONE_TRAIL = re.compile(f"[{_TRAIL_LETTERS}]+")
_PARAGRAPH_END = re.compile(rf"{BREAK}|\n[^\S\n]*+\n")
_ITEM_LINE = re.compile(f"{ITEM}.*")
_LINK_EDGE = re.compile(f"[{LINK_START}{LINK_END}]")
_SENTENCE_END = re.compile(r"[.!?:](?:\W|$)|[。！？।]")
# What dropped templates leave behind. No rule empties an anchor or puts a space at its edge.
_TIDYING = [
    (re.compile(r"\([ ;,]++"), "("),
    (re.compile(r"[ ;,]{1,8}+\)"), ")"),
    (re.compile(r" \(\)"), ""),
    (re.compile("、、+"), "、"),
    (re.compile(r" (?=[,.](?: |$))"), ""),
    (re.compile("''+"), "'"),
    (re.compile(f"'({LINK_START}')"), r"\1"),
    (re.compile(f"('{LINK_END})'"), r"\1"),
]


class WikiLink(NamedTuple):
    """An anchor's character offsets, and the page id it leads to, redirects not resolved."""

    start: int
    end: int
    target: str


class SectionLink(WikiLink):
    """A link to a part of a page, which counts only if its anchor names the whole."""


@dataclass
class Article:
    """A page as plain prose, with its links and its first paragraph."""

    text: str
    """A line for each paragraph, heading and list item."""
    links: list[WikiLink]
    bold_names: list[str]
    """The bold phrases of the first paragraph: the page's names for its subject."""
    lead: str
    is_disambiguation: bool
    dropped: Counter[str]
    """The links that show in the text but are not in `links`, by reason."""


def render(page: RawPage, site: Site, templates: Templates | None = None) -> Article:
    """Turn the wikitext of a `site`'s page into prose and links, expanding any `templates`.

    Raises `MarkupError` for a page whose markup is too broken to tell prose from the rest. Such a
    page is skipped, but links to it still count.
    """
    source, names = preprocess(page.wikitext, Expander(page.title, site, templates), site.lang)
    walker = Walker(source, site)
    paragraphs = _paragraphs(_extend_links(walker.text, site))
    marked = "\n".join(filter(None, map(_tidy, paragraphs)))
    text, links = _locate_links(marked, walker)
    lead = _find_lead(paragraphs)
    return Article(
        text=text,
        links=links,
        bold_names=_bold_names(lead),
        lead=_shorten(_plain(lead)),
        is_disambiguation=is_disambiguation(page.title, names),
        dropped=walker.dropped,
    )


def _extend_links(text: str, site: Site) -> str:
    """Take the "s" of "[[boat]]s" into the anchor."""
    return _TRAIL.sub(rf"\1{LINK_END}", text) if _has_trails(site) else text


def link_trail(text: str, end: int, site: Site) -> str:
    """Return the letters at `text[end]` that a `site` adds to an anchor, as in "[[boat]]s"."""
    trail = _LONE_TRAIL.match(text, end)
    return trail[0] if trail and _has_trails(site) else ""


def _has_trails(site: Site) -> bool:
    return site.lang.partition("-")[0] not in _NO_TRAIL_LANGUAGES


def _paragraphs(text: str) -> list[str]:
    text = _ITEM_LINE.sub(rf"\g<0>{BREAK}", text.replace(GAP, ""))
    return [paragraph for part in _PARAGRAPH_END.split(text) if (paragraph := part.strip())]


def _tidy(paragraph: str) -> str:
    """The paragraph's final text, with no marks but those of links."""
    text = paragraph.replace(BOLD, "").replace(ITEM, "").replace(HEADING, "")
    text = " ".join(text.split())
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    has_content = LINK_START in text or any(map(str.isalnum, text))
    return text.strip() if has_content else ""


def _plain(paragraph: str) -> str:
    return without_marks(_tidy(paragraph))


def _locate_links(marked: str, walker: Walker) -> tuple[str, list[WikiLink]]:
    parts = _LINK_EDGE.split(marked)
    links: list[WikiLink] = []
    end = 0
    for before, anchor, target in zip(parts[:-1:2], parts[1::2], walker.targets, strict=True):
        start = end + len(before)
        end = start + len(anchor)
        links.append(
            (SectionLink if len(links) in walker.sections else WikiLink)(start, end, target)
        )
    return "".join(parts), links


def _find_lead(paragraphs: list[str]) -> str:
    prose = [paragraph for paragraph in paragraphs if paragraph[0] not in (ITEM, HEADING)]
    return next(filter(_is_sentence, prose), None) or next(filter(_plain, prose), "")


def _is_sentence(paragraph: str) -> bool:
    """Whether this says something, unlike a stray caption or a label all in bold."""
    outside_bold = _plain(" ".join(paragraph.split(BOLD)[::2]))
    return bool(outside_bold if BOLD in paragraph else _SENTENCE_END.search(outside_bold))


def _bold_names(paragraph: str) -> list[str]:
    names = []
    # Bold ends with its source line at the latest.
    for line in paragraph.split("\n"):
        parts = [*_LINK_EDGE.sub("", line).split(BOLD), ""]
        for before, phrase, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            # The bold letters that spell out an acronym are no names.
            if not (before[-1:].isupper() or (len(phrase) < 3 and after[:1].islower())):
                names.append(_plain(phrase).strip(" ,;:"))
    return list(dict.fromkeys(filter(None, names)))


def _shorten(text: str) -> str:
    if len(text) <= MAX_LEAD_CHARACTERS:
        return text
    space = text.rfind(" ", 0, MAX_LEAD_CHARACTERS + 1)
    # Scripts without spaces have no word to cut at.
    return text[: space if space > MAX_LEAD_CHARACTERS // 2 else MAX_LEAD_CHARACTERS].rstrip()
