"""Replace each template with the prose that it shows, which for most is none.

A dump's template is expanded, and kept if it gives running text. Where the dump lacks it or writes
it in Lua, a short list of common ones stands in. Any other leaves a gap, and a link with a gap in
its anchor is dropped.
"""

import re

from spacy_bertentity.corpora.wiki.expansion import Expander
from spacy_bertentity.corpora.wiki.inline import Arguments, find_inline_template
from spacy_bertentity.corpora.wiki.marks import BREAK, GAP, HOLE, MarkupError
from spacy_bertentity.corpora.wiki.tags import strip_html

_MAX_DEPTH = 40
_BRACES = re.compile(r"(\{\{|\}\})")
_PARAMETER = re.compile(r"\{\{\{[^{}|]*+\|?([^{}]*+)\}\}\}")
_ARGUMENT_EDGE = re.compile(r"(\[\[|\]\]|\|)")
_NAMED_ARGUMENT = re.compile(r"([^=\[<]*+)=(.*)", re.S)
_FIELD_LINE = re.compile(r"\s*+(?:\||[^=\n|]{1,40}=)")
MAGIC_WORD = re.compile(r"__[^\W\d_a-z]++(?:_[^\W\d_a-z]++)*+__|__(?i:(?:no|force)?toc)__")
# Boxes, lists and headings, and the notes for editors that a printed page leaves out.
_NOT_PROSE = re.compile(
    rf"{BREAK}|\{{\||^\s*[*#:;=|!]|\n\s*\n|\b(?:noprint|metadata)\b|display: ?none"
    r"|^<sup[^<>]*+>\W{0,3}(?:\[(?!\[)|\[\[\[|&#91;)",
    re.M,
)
_SORT_KEY = re.compile(r"<span[^<>]*display: ?none[^<>]*+>[^<>]*+</span>")
_UNSHOWN = re.compile(r"\[\[[^\[\]|:]++:[^\[\]]*+\]\]|\[\[[^\[\]|]*+\||&#?\w+;")
_WORD = re.compile(r"[^\W\d_]+")
_LONE_HOLE = re.compile(rf"{HOLE}(?![^\[\]\n]{{0,200}}+\]\])")

_DISAMBIGUATION = re.compile(
    r"(?!italic )(?:.+ )?disambiguation(?: cleanup)?|disambig(?:-.+|ua|uous)?"
    r"|__(?:disambig\w*|begriffsklärung|homonymie|desambig\w*|неоднозначность|消歧[义義])__"
    r"|dab|disamb|hndis|geodis|numberdis|mathdab|schooldis|roaddis|hospitaldis"
    r"|begriffsklärung|homonymie|desambiguación|desambiguação|desambig|dp|doorverwijspagina"
    r"|ujednoznacznienie|förgrening|gren|rozcestník|täsmennyssivu|egyért|anlam ayrımı"
    r"|неоднозначность|многозначность|неоднозначність|пояснение|aimai|曖昧さ回避|消歧义|消歧義"
    r"|동음이의|توضيح|פירושונים"
)
_DISAMBIGUATION_TITLE = re.compile(
    r"\((?:disambiguation|begriffsklärung|homonymie|disambigua|desambiguación|desambiguação"
    r"|doorverwijspagina|ujednoznacznienie|olika betydelser|anlam ayrımı|значения|значення"
    r"|пояснение|曖昧さ回避|消歧义|消歧義|동음이의)\)$",
    re.I,
)


def expand_templates(text: str, expander: Expander) -> tuple[str, set[str]]:
    """Return `text` with each template replaced by its prose, and the names that it used.

    The names are those of templates and their magic words, in lower case. `expander` expands the
    dump's templates. A `HOLE` character is left where one inside a link shows something unknown.
    """
    names: set[str] = set()
    stack: list[list[str]] = [[]]
    parts = _BRACES.split(_PARAMETER.sub(r"\1", text))
    for place, part in enumerate(parts):
        if part == "{{":
            stack.append([])
            if len(stack) > _MAX_DEPTH:
                raise MarkupError("many templates are never closed, or they nest too deeply")
        elif part != "}}":
            stack[-1].append(part)
        elif len(stack) > 1:
            call = "".join(stack.pop())
            name, arguments = _split_name(call)
            names.add(name)
            shown = _from_the_dump(call, expander, names)
            if shown and len(stack) == 1 and _is_notice(shown, call, stack[0], parts[place + 1]):
                shown = GAP
            stack[-1].append(shown or _from_the_list(name, arguments) or HOLE)
    text, *unclosed = map("".join, stack)
    return _LONE_HOLE.sub(GAP, text + "".join(map(_after_unclosed, unclosed))), names


def is_disambiguation(title: str, names: set[str]) -> bool:
    """Whether a page's title, or `names` of templates and magic words, mark a disambiguation."""
    return bool(_DISAMBIGUATION_TITLE.search(title)) or any(map(_DISAMBIGUATION.fullmatch, names))


def _split_name(source: str) -> tuple[str, str]:
    name, _, arguments = source.partition("|")
    name = " ".join(name.replace(GAP, "").replace(HOLE, "").replace("_", " ").split())
    if name[:10].lower() == "formatnum:":
        return "formatnum", name[10:]
    return name.lower().removeprefix("template:"), arguments


def _from_the_dump(call: str, expander: Expander, names: set[str]) -> str | None:
    """What the call shows, if that is known running text. Adds its magic words to `names`."""
    if not expander.knows(call.partition("|")[0].strip()):
        return None
    # A template in an argument that shows nothing is no reason to lose the rest.
    wikitext = _SORT_KEY.sub("", expander.expand(_LONE_HOLE.sub(GAP, call)))
    names.update(word.lower() for word in MAGIC_WORD.findall(wikitext))
    text = strip_html(MAGIC_WORD.sub("", wikitext).strip("\n"))
    if _LONE_HOLE.search(text) or _NOT_PROSE.search(wikitext.strip()) or _NOT_PROSE.search(text):
        return None
    # The text may go into another template's argument.
    return text.replace("=", "&#61;") or GAP


def _is_notice(shown: str, call: str, before: list[str], after: str) -> bool:
    """Whether a template has a line to itself and words of its own, as "Main article:" does."""
    line_before = "".join(before[-8:]).rpartition("\n")[2]
    if (line_before + after.partition("\n")[0]).strip(f" \t:{GAP}{HOLE}"):
        return False
    given = set(_WORD.findall(call.partition("|")[2].lower()))
    return "|" not in call or not given.issuperset(_WORD.findall(_UNSHOWN.sub("", shown).lower()))


def _from_the_list(name: str, arguments: str) -> str | None:
    show = find_inline_template(name)
    return show and (show(_parse_arguments(arguments)) or GAP)


def _parse_arguments(source: str) -> Arguments:
    values: dict[str, str] = {}
    position = 0
    for argument in _split_arguments(source):
        if named := _NAMED_ARGUMENT.match(argument):
            values[named[1].strip()] = named[2].strip()
        else:
            position += 1
            values[str(position)] = argument.strip()
    return Arguments(values)


def _split_arguments(source: str) -> list[str]:
    """Split at the pipes that are outside links."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for part in _ARGUMENT_EDGE.split(source):
        if part == "|" and depth <= 0:
            arguments.append([])
        else:
            depth += (part == "[[") - (part == "]]")
            arguments[-1].append(part)
    return ["".join(parts) for parts in arguments]


def _after_unclosed(source: str) -> str:
    """What to keep of the text that follows a stray "{{"."""
    line, newline, rest = source.partition("\n")
    if _FIELD_LINE.match(rest) and not rest.lstrip().startswith("="):
        raise MarkupError(f"the template {line.partition('|')[0].strip()[:40]!r} is never closed")
    return newline + rest if "|" in line else source
