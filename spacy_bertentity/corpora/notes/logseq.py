"""A page of a Logseq graph, an outline with `key:: value` properties, as plain Markdown.

The first block's `title`, `alias`, `description` and `type` describe the page. A bullet is a
paragraph, and a tag inside a sentence is a link. Org files and the settings in config.edn are not
read.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from urllib.parse import unquote

from spacy_bertentity.corpora.notes.front_matter import FrontMatter

_FOLDERS = ("pages", "journals")
_BULLET = re.compile(r"([ \t]*)-(?: |$)")
_FENCE = re.compile(r"[ \t]*(`{3,}+(?!.*`)|~{3,}+)")
_PROPERTY = re.compile(r"[ \t]*([^\s:`\[]+)::(?: (.*)|$)")
_START = re.compile(r"(?P<properties>(?:(?:- |  )?[\w-]+:: .*\n)*)\s*(?:-\s|\Z)")
_LIST_ITEM = re.compile(r"\[\[(.+?)\]\]|((?:(?!\[\[)[^,，])+)")
_JOURNAL = re.compile(r"(\d{4})[_-](\d\d)[_-](\d\d)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
_BLOCK_REFERENCE = r"\(\([\da-f-]{36}\)\)"
_UNSHOWN = (
    r"\A(?:TODO|DOING|DONE|LATER|NOW|WAIT(?:ING)?|CANCELL?ED|IN-PROGRESS) |\[#[ABC]\]",
    r"^[ \t]*(?:SCHEDULED|DEADLINE): <.*|^[ \t]*:LOGBOOK:(?s:.*?)(?::END:|\Z)",
    r"#\+BEGIN_(?:QUERY|SRC|EXPORT|EXAMPLE|COMMENT)(?s:.*?)(?:#\+END_\w+|\Z)|#\+(?:BEGIN|END)_\w+",
    r"\{\{(?!cloze )[^{}]*\}\}|\{:(?:height|width) [^{}]*\}|\^\^",  # macros, sizes and highlights
    r"^(?:#(?:\[\[[^\[\]\n]++\]\]|[^\s#]++)[ \t]*+)++$",  # a line of tags
    _BLOCK_REFERENCE,
)
_MARKUP = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`))"
    rf"|{'|'.join(_UNSHOWN)}|\{{\{{cloze (?P<cloze>[^{{}}]*)\}}\}}"
    rf"|\[(?P<label>[^\[\]\n]*)\]\((?:\[\[(?P<target>[^\[\]\n]+)\]\]|{_BLOCK_REFERENCE})\)"
    r"|#?\[\[(?P<page>[^\[\]|\n]+)\]\]|(?<!\S)#(?P<tag>[^\W\d](?:[\w/.-]*\w)?)",
    re.M,
)


def is_in_graph(file: Path) -> bool:
    """Whether a folder above this file has Logseq's settings, or else its two folders of pages."""
    if file.parent.name in _FOLDERS and all((file.parents[1] / f).is_dir() for f in _FOLDERS):
        return True
    with suppress(PermissionError):
        return any((folder / "logseq/config.edn").is_file() for folder in file.parents)
    return False


def looks_like_page(source: str, stem: str) -> bool:
    """Whether `source` is a Logseq outline, with properties or with "___" in its file's `stem`."""
    start = _START.match(source.strip() + "\n")
    return bool(start and (start["properties"] or "___" in stem))


def page_names(stem: str) -> list[str]:
    """Return the page name that a file's stem encodes, and for a journal also its ISO date."""
    with suppress(ValueError):
        if numbers := _JOURNAL.fullmatch(stem):
            day = date(*map(int, numbers.groups()))
            ending = _ORDINALS.get(day.day, "th")
            return [f"{_MONTHS[day.month - 1]} {day.day}{ending}, {day.year}", day.isoformat()]
    return [unquote(stem.replace("___", "/"))]


def read_outline(source: str) -> tuple[FrontMatter, str]:
    """Split a Logseq page's `source` into its properties, and Markdown with a paragraph a block.

    Other properties stay in the text only if they have links.
    """
    page: dict[str, str] = {}
    paragraphs = []
    for number, (text, properties) in enumerate(_blocks(source)):
        if number == 0 and (not text or re.fullmatch("#+ .*", text)):
            page = properties
        paragraphs.append(_as_markdown(text))
        for key, value in properties.items():
            if key == "description":
                paragraphs.append(_as_markdown(value))
            elif "[[" in value and key not in ("alias", "title") and not value.startswith('"'):
                paragraphs.append(f"* {_as_markdown(value)}")
    front_matter = FrontMatter(
        title=page.get("title", "").strip('"'),
        aliases=_names(page.get("alias", "")),
        type="".join(_names(page.get("type", ""))[:1]),
        description=_as_markdown(page.get("description", "")),
    )
    return front_matter, "\n\n".join(paragraphs)


def _blocks(source: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each bullet's text, without its indentation, and its properties."""
    lines, properties, indent, fence = list[str](), dict[str, str](), 0, ""
    for line in source.lstrip("\n").split("\n"):
        # A bullet to the left of a block's text ends even a code block that was never closed.
        if (bullet := _BULLET.match(line)) and (not fence or len(bullet[1]) < indent):
            if lines or properties:
                yield "\n".join([*lines, fence]).strip("\n"), properties
            lines, properties, indent, fence = [], {}, len(bullet[1]) + 2, ""
            line = line[bullet.end() :].lstrip()
        else:
            line = line[:indent].lstrip() + line[indent:]
        if (ticks := _FENCE.match(line)) and ticks[1].startswith(fence):
            fence = "" if fence else ticks[1]
        if not fence and (pair := _PROPERTY.match(line)):
            properties[pair[1].lower()] = (pair[2] or "").strip()
        else:
            lines.append(line)
    yield "\n".join([*lines, fence]).strip("\n"), properties


def _names(value: str) -> list[str]:
    """Commas part the names, but not inside brackets or quotes."""
    if re.fullmatch('"[^"]+"', value):
        return [value[1:-1]]
    names = (linked or plain.strip(' #"') for linked, plain in _LIST_ITEM.findall(value))
    return [name for name in names if name]


def _as_markdown(text: str) -> str:
    def rewritten(match: re.Match[str]) -> str:
        # Logseq shows a page's whole name, of which "/" and "#" may be part.
        if page := match["target"] or match["page"] or match["tag"]:
            label = match["label"] or (page if re.search("[/#]", page) else "")
            return rf"[[{page}\|{label}]]" if label else f"[[{page}]]"  # "|" would end a cell
        return match["code"] or match["label"] or match["cloze"] or ""

    return _MARKUP.sub(rewritten, text)
