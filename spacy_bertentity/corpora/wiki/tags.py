"""Remove comments, extension tags and HTML from wikitext."""

import re

from spacy_bertentity.corpora.wiki.marks import BREAK, GAP, MarkupError

_HIDDEN = (
    "ref|references|gallery|math|chem|ce|score|timeline|imagemap|graph|hiero|mapframe|maplink"
    "|pre|source|syntaxhighlight|templatedata|templatestyles|includeonly|inputbox|categorytree"
    "|indicator|section|languages|tabview|infobox|youtube|poll|dpl|dynamicpagelist|rss|script|style"
)
_BLOCK = "p|div|center|blockquote|poem|hr|ul|ol|li|dl|dt|dd|h[1-6]|tr|td|th|caption|tbody|thead"
_INLINE = (
    "a|abbr|b|bdi|bdo|big|br|cite|code|data|del|dfn|em|font|i|img|ins|kbd|mark|noinclude|nowiki"
    "|onlyinclude|q|rb|rp|rt|ruby|s|samp|small|span|strike|strong|sub|sup|time|translate|tt|tvar|u|var"
    "|wbr"
)
_OPENING = re.compile(rf"<!--|<(nowiki|{_HIDDEN})(?=[\s/>])[^<>]*+>", re.I | re.A)
_CLOSING = {
    name: re.compile(rf"</{name}\s*>", re.I | re.A) for name in ["nowiki", *_HIDDEN.split("|")]
}
_HTML = re.compile(
    rf"<(/?)(?:({_BLOCK})|(table|{_INLINE}|{_HIDDEN}))(?=[\s/>\\])[^<>]*+>", re.I | re.A
)
_ESCAPES = {ord(sign): f"&#{ord(sign)};" for sign in "[]{}<>|='*:_!"}
_REPLACEMENTS = {
    "br": " ",
    "/br": " ",
    "table": "\n{|\n",
    "/table": "\n|}",
    "b": "'''",
    "/b": "'''",
}
_MAX_UNCLOSED = 30
_TABBER_EDGE = re.compile(r"(</?tabber(?=[\s>])[^<>]*+>)", re.I)
_TAB = re.compile(r"(?:^|\|-\|)\s*+(?:[^=\n\[{|]{1,200}+=)?")


def strip_extension_tags(text: str) -> str:
    """Return `text` without comments and tags that hold no prose, and with `nowiki` escaped."""
    kept = []
    position = 0
    unclosed: list[str] = []
    while opening := _OPENING.search(text, position):
        kept.append(text[position : opening.start()])
        position = opening.end()
        if not opening[1]:
            position = _comment_end(text, opening)
            continue
        kept.append(GAP)
        if opening[0].endswith("/>"):
            continue
        name = opening[1].lower()
        if closing := _CLOSING[name].search(text, position):
            if name == "nowiki":
                kept.append(_escape(text[position : closing.start()]))
            position = closing.end()
        else:
            unclosed.append(name)
            if len(unclosed) > _MAX_UNCLOSED:
                raise MarkupError(f"many tags, such as <{name}>, are never closed")
    return "".join(kept) + text[position:]


def open_tabs(text: str) -> str:
    """Return `text` with the tabs of each `<tabber>` one after the other, without their labels."""
    parts = _TABBER_EDGE.split(text)
    for edge in range(1, len(parts), 2):
        if not parts[edge].startswith("</"):
            parts[edge + 1] = _TAB.sub("\n\n", parts[edge + 1])
        parts[edge] = "\n\n"
    return "".join(parts)


def strip_html(text: str) -> str:
    """Drop the HTML tags in `text` but not their content. Tables become wiki tables."""
    return _HTML.sub(_replace_tag, text)


def _comment_end(text: str, opening: re.Match[str]) -> int:
    close = text.find("-->", opening.end())
    if close < 0:
        return len(text)
    end = close + len("-->")
    # A comment on a line of its own does not split the paragraph around it.
    fills_line = text.endswith("\n", 0, opening.start()) and text.startswith("\n", end)
    return end + fills_line


def _escape(literal: str) -> str:
    escaped = literal.translate(_ESCAPES)
    return re.sub(r"^[#;-]", lambda sign: f"&#{ord(sign[0])};", escaped, flags=re.M)


def _replace_tag(tag: re.Match[str]) -> str:
    return BREAK if tag[2] else _REPLACEMENTS.get(tag[1] + tag[3].lower(), GAP)
