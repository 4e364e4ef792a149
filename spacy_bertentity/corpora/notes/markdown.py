"""A Markdown note, in CommonMark with what Obsidian and documentation sites add to it.

Embeds, images, comments, code blocks and displayed formulas give no text. Wikilinks in code and in
blocks of HTML are not read.
"""

import re
from functools import cache
from html import escape
from pathlib import PurePosixPath

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.footnote import footnote_plugin

from spacy_bertentity.corpora.notes import logseq
from spacy_bertentity.corpora.notes.files import composed, without_suffix
from spacy_bertentity.corpora.notes.front_matter import FrontMatter, split_front_matter
from spacy_bertentity.corpora.notes.prose import WIKILINK, Element, Note, parse_html, read_prose

_MAX_NESTING = 100  # each level of a list takes two
# Letters that follow a link are part of its anchor, as in "[[boat]]s". "[[1]](#x)" is CommonMark's.
_WIKILINK = regex.compile(
    r"(?P<embed>!)?\[\[(?P<target>[^\[\]|\n]*+)(?:\|(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+))?\]\]"
    r"(?!\((?:https?:|#))(?P<trail>\p{Ll}*)"
)
_CODE = (
    r"^[ \t>]*+(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)"
)
_UNSHOWN = (
    r"%%(?s:.*?)%%|^%%(?s:.*)",  # comments
    r"\$\$(?:[^$\n]|\n(?!\n))*+\$\$",  # displayed formulas
    r"(?<=>)[ ]?\[![\w-]+\][+-]?",  # the type of a callout
    r"(?<=[-*+.] )\[[ xX/-]\](?= )",  # the box of a task
    r"(?:^| )\^[A-Za-z\d-]+[ \t]*$",  # the id of a block
    r" \{:? ?#[\w-]+ ?\}$",  # the id of a heading
    r"^(?:#[^\s#]++[ \t]*+)++$",  # a line of tags
    r"^:::.*|^import [^\n'\"]+ from ['\"].*",  # Docusaurus's boxes and imports
)
_CODE_OR_UNSHOWN = re.compile(f"(?P<code>{_CODE})|{'|'.join(_UNSHOWN)}", re.M)
_HIGHLIGHT = re.compile(rf"(?P<code>{_CODE})|==(?=\S)(?P<shown>[^=\n]++)(?<=\S)==", re.M)
_RAW_TEXT_TAG = re.compile(r"<(title|textarea|style|script|iframe|xmp|plaintext)[\s>]", re.I)
_SLUG = re.compile(r"[a-z\d_.-]+|README")


def read_markdown(source: str, path: str, is_in_graph: bool = False) -> Note:
    """Read a Markdown `source` as a note with its prose, links and names.

    Its name is the title in its front matter, or else the file name in `path`. A file whose name is
    a slug is named by the heading that opens it. `is_in_graph` marks a page of a Logseq graph.
    """
    properties, body = split_front_matter(re.sub(r"\r\n?", "\n", source))
    stem = composed(PurePosixPath(path).stem)
    if is_in_graph or logseq.looks_like_page(body, stem):
        return _read_logseq_page(body, stem, properties)
    root = _render(body)
    note = read_prose(root)
    note.aliases, note.warning = properties.aliases, properties.warning
    note.type = properties.type
    if _SLUG.fullmatch(stem):  # "getting-started" or "202401311200" is no name for a reader
        note.name = properties.title or _opening_heading(root)
    elif properties.title:
        note.name, note.aliases = properties.title, [*note.aliases, stem]
    return note


def _read_logseq_page(outline: str, stem: str, front_matter: FrontMatter) -> Note:
    properties, body = logseq.read_outline(outline)
    note, (name, *aliases) = read_prose(_render(body)), logseq.page_names(stem)
    note.name = properties.title or front_matter.title or (name if name != stem else "")
    note.aliases = [*properties.aliases, *front_matter.aliases, *aliases]
    note.type, note.warning = properties.type or front_matter.type, front_matter.warning
    note.lead = read_prose(_render(properties.description)).lead or note.lead
    return note


def _render(markdown: str) -> Element:
    markdown = _CODE_OR_UNSHOWN.sub(r"\g<code>", markdown)
    markdown = _HIGHLIGHT.sub(r"\g<code>\g<shown>", markdown)
    return parse_html(f"<body>{_parser().render(markdown)}")


def _opening_heading(root: Element) -> str:
    headings = root.xpath("body/h1")
    is_title = len(headings) == 1 and headings[0].getprevious() is None
    return read_prose(headings[0]).text if is_title else ""


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin).use(admon_plugin)
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    parser.core.ruler.push("unclosed_tags", _show_unclosed_tags)
    return parser


def _show_unclosed_tags(state: StateCore) -> None:
    """A sentence about the <script> tag would otherwise hide the rest of its note."""
    for block in state.tokens:
        for token in block.children or ():
            tag = token.type == "html_inline" and _RAW_TEXT_TAG.match(token.content)
            if tag and f"</{tag[1]}>" not in block.content:
                token.type = "text"


def _wikilink(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    state.pos = match.start("trail") if match["embed"] else match.end()
    if not silent and not match["embed"]:  # what is embedded is read in its own file
        target = match["target"].removesuffix("\\").strip()
        label, after = (match["label"], "") if (match["label"] or "").strip() else _shown(target)
        link = f'<a {WIKILINK}="{escape(target)}">{escape(label + match["trail"])}</a>'
        state.push("html_inline", "", 0).content = link + escape(after)
    return True


def _shown(target: str) -> tuple[str, str]:
    """The anchor of a link without a label, and the headings that are shown after it."""
    path, *sections = target.split("#")
    parts = [without_suffix(path).rpartition("/")[2], *sections]
    anchor, *rest = [part.strip() for part in parts if part and part[0] != "^"] or [""]
    return anchor, "".join(f" > {heading}" for heading in rest)
