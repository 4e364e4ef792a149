"""Reduce wikitext to prose, links and lists, in linear time.

The steps come in MediaWiki's own order. mwparserfromhell reads everything in one pass instead:
it backtracks on each unclosed tag or brace, then hands back the broken table or infobox as text.
"""

import re

from spacy_bertentity.corpora.wiki.expansion import Expander
from spacy_bertentity.corpora.wiki.marks import (
    BOLD,
    BREAK,
    GAP,
    HEADING,
    ITEM,
    MarkupError,
    without_invisibles,
)
from spacy_bertentity.corpora.wiki.tags import open_tabs, strip_extension_tags, strip_html
from spacy_bertentity.corpora.wiki.templates import MAGIC_WORD, expand_templates

_MAX_UNCLOSED = 30
_MAX_LINK_DEPTH = 8

_TABLE_EDGE = re.compile(rf"\n[ \t:{GAP}{BREAK}]*+(?:(\{{\|)|\|\}})")
_AFTER_TABLE = re.compile(r"\n(?==|\n[^|!\n])")
_TABLE_ROW = re.compile(rf"\n[ \t{GAP}]*+[|!].*")
_APOSTROPHES = re.compile(r"(''+)")
_ITALIC_LINE = re.compile(r"''(?!')(?:[^']|'(?!'))++''\.?")
_SCHEME = r"(?:(?:[a-zA-Z]{2,8}:)?//|mailto:|news:)"
_EXTERNAL_LINK = re.compile(
    rf"\[{_SCHEME}[^\s\[\]]*+((?:[^\[\]\n]++|\[\[[^\[\]\n]*+\]\]|\[(?!{_SCHEME}))*+)\]"
)
_LINK_EDGE = re.compile(rf"(\[\[(?!\[|{_SCHEME})|\]\]|[\[\]])")
_BRACKETS = {"[": "&#91;", "]": "&#93;"}

_LANGUAGES = {"zh", "gan", "wuu", "yue", "sr", "sh", "kk", "ku", "uz", "tg", "crh", "iu", "shi"}
_RULE = re.compile(r"-\{(?:([A-Za-z;\s-]*+)\|)?([^{}]*+)\}-")
_VARIANT = re.compile(r"(?:^|;)\s*(?:[^;:=]*+=>)?\s*([a-z]{2,3}(?:-[A-Za-z]+)*)\s*:")
_SILENT_FLAGS = {"H", "T", "-"}  # these only set rules, or the page's title
_PREFERRED = ("zh-hans", "zh-cn", "sr-ec")  # so that a page keeps to one script


def preprocess(wikitext: str, expander: Expander, lang: str) -> tuple[str, set[str]]:
    """Return wikitext reduced to prose, and the lower-case templates and magic words it had.

    `expander` expands the templates. `lang` is the wiki's language, which may have script variants.
    """
    text = open_tabs(strip_extension_tags(without_invisibles(wikitext)))
    text, names = expand_templates(text, expander)
    names.update(word.lower() for word in MAGIC_WORD.findall(text))
    text = _strip_tables("\n" + strip_html(MAGIC_WORD.sub("", _choose_variants(text, lang))))
    text = _EXTERNAL_LINK.sub(lambda link: GAP + link[1].lstrip() + GAP, text)
    text = _balance_links("\n".join(map(_prepare_line, text.split("\n"))))
    # What is left of these is plain text, which the tokenizer need not try as markup.
    return text.replace("<", "&lt;").replace("{", "&#123;").replace("\n=", "\n&#61;"), names


def _strip_tables(text: str) -> str:
    tables: list[tuple[int, int]] = []
    starts: list[int] = []
    for edge in _TABLE_EDGE.finditer(text):
        if edge[1]:
            starts.append(edge.start())
        elif starts:
            tables.append((starts.pop(), edge.end()))
    _check_unclosed(len(starts), "tables")
    # A template may open or close a table, so a lone edge or row is common on sound pages.
    for start in starts:
        after = _AFTER_TABLE.search(text, start + 1)
        tables.append((start, after.start() if after else len(text)))
    return _TABLE_ROW.sub("\n", _cut(text, tables, "\n\n"))


def _balance_links(text: str) -> str:
    """Escape single brackets, and remove the double ones that have no partner."""
    parts = _LINK_EDGE.split(text)
    opened: list[int] = []
    heights = [0]  # For the page and each open link: how deeply the links closed in it nest.
    for index in range(1, len(parts), 2):
        if parts[index] == "[[":
            opened.append(index)
            heights.append(0)
        elif parts[index] == "]]" and opened:
            opened.pop()
            height = heights.pop() + 1
            heights[-1] = max(heights[-1], height)
        else:
            parts[index] = _BRACKETS.get(parts[index], GAP)
    _check_unclosed(len(opened), "links")
    if max(heights) > _MAX_LINK_DEPTH:
        raise MarkupError("links nest too deeply")
    for index in opened:
        parts[index] = GAP
    return "".join(parts)


def _prepare_line(line: str) -> str:
    line = line.lstrip(GAP).rstrip(f" \t{GAP}")
    if line.startswith("==") or (line.startswith("=") and line.endswith("=")):
        line = BREAK + HEADING + line.strip("=") + BREAK
    elif _ITALIC_LINE.fullmatch(line):
        line = BREAK + ITEM + line  # A hatnote or an epigraph, and so never the lead.
    return _mark_bold(line) if "''" in line else line


def _mark_bold(line: str) -> str:
    parts = _APOSTROPHES.split(line)
    runs = range(1, len(parts), 2)
    lengths = [len(parts[index]) for index in runs]
    italics = sum(length == 2 or length >= 5 for length in lengths)
    bolds = sum(length >= 3 for length in lengths)
    triples = [index for index in runs if len(parts[index]) == 3]
    for index, length in zip(runs, lengths, strict=True):
        parts[index] = GAP if length == 2 else BOLD if length in (3, 5) else f"{GAP}'{BOLD}"
    if italics % 2 and bolds % 2 and triples:
        # As in l'''Iliade'' or ''Iliad'''s: one ''' is an apostrophe next to italics.
        parts[min(triples, key=lambda index: _apostrophe_rank(parts[index - 1]))] = f"{GAP}'{GAP}"
    return "".join(parts)


def _apostrophe_rank(before: str) -> int:
    """MediaWiki's preference: after a one-letter word, after a longer one, after a space."""
    if not before[-1:].strip():
        return 2
    return 1 if before[-2:-1].strip() else 0


def _check_unclosed(count: int, what: str) -> None:
    if count > _MAX_UNCLOSED:
        raise MarkupError(f"{count} {what} are never closed")


def _cut(text: str, spans: list[tuple[int, int]], filler: str) -> str:
    """Put the filler in place of the spans, which may overlap."""
    kept = []
    position = 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    return filler.join([*kept, text[position:]])


def _choose_variants(text: str, lang: str) -> str:
    """Replace each language conversion rule by one variant, the simplified one in Chinese."""
    converts = lang.partition("-")[0] in _LANGUAGES

    def shown(rule: re.Match[str]) -> str:
        # Elsewhere it may be mathematics, but a dump may also misstate its language.
        is_rule = converts or not rule[2].isascii()
        return _one_variant(rule[1] or "", rule[2]) if is_rule else rule[0]

    return _RULE.sub(shown, _RULE.sub(shown, text)) if "-{" in text else text  # they may nest


def _one_variant(flags: str, rule: str) -> str:
    given = {flag.strip() for flag in flags.split(";")}
    if given & _SILENT_FLAGS:
        return ""
    before, *rest = _VARIANT.split(rule)
    if before or not rest or "R" in given:
        return rule
    texts = dict(zip(rest[::2], rest[1::2], strict=True))
    return next((texts[code] for code in _PREFERRED if code in texts), rest[1]).strip(" ;\n")
