"""Work out what a call gives, from a dump's own templates and MediaWiki's plainer functions."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from spacy_bertentity.corpora.wiki.braces import Call, CallPart, Parameter, Tree, parse_braces
from spacy_bertentity.corpora.wiki.library import template_id
from spacy_bertentity.corpora.wiki.marks import HOLE
from spacy_bertentity.corpora.wiki.site import Site

MAX_DEPTH = 40  # of calls and parameters inside each other
MAX_CHARACTERS = 20_000  # of any one result
MAX_STEPS = 2_000  # calls and parameters, for each call on a page
MAX_PAGE_STEPS = 200_000

Templates = Callable[[str], Tree | None]  # by id

_SUBSTITUTED = re.compile(r"^(?:safe)?subst:", re.I)
_MAGIC_WORD = re.compile(r"__\w+__")
_ESCAPES = str.maketrans({sign: f"&#{ord(sign)};" for sign in "'=*:;"})
_TEXT_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "lc": str.lower,
    "uc": str.upper,
    "lcfirst": lambda text: text[:1].lower() + text[1:],
    "ucfirst": lambda text: text[:1].upper() + text[1:],
    "formatnum": str,
    "ns": lambda number: "" if number in ("", "0") else HOLE,
    "defaultsort": lambda _: "",
    "displaytitle": lambda _: "",
}


class _PastLimit(Exception):
    pass


class _Frame:
    """The arguments of one call. Each is worked out when it is first used, and most never are."""

    def __init__(self, parts: Sequence[CallPart], evaluate: Callable[[Tree], str]) -> None:
        self._parts, self._evaluate = parts, evaluate
        self._values: dict[str, str] = {}

    def get(self, name: str) -> str | None:
        if name not in self._values and (part := self._by_name.get(name)):
            value = self._evaluate(part.value)
            self._values[name] = value if part.name is None else value.strip()
        return self._values.get(name)

    @cached_property
    def _by_name(self) -> dict[str, CallPart]:
        unnamed = (part for part in self._parts if part.name is None)
        named = {self._evaluate(p.name).strip(): p for p in self._parts if p.name is not None}
        return {str(place): part for place, part in enumerate(unnamed, 1)} | named


class Expander:
    """Expands the templates on a `site`'s page `title`, within limits on depth, size and steps.

    `templates` finds a parsed template by id. A `HOLE` character stands for what needs Lua, is past
    a limit, or calls a template that the dump lacks.
    """

    def __init__(self, title: str, site: Site, templates: Templates | None = None) -> None:
        self._site, self._templates = site, templates or (lambda _: None)
        prefix, _, name = title.partition(":") if site.namespace(title) else ("", "", title)
        names = ("PAGENAME", "BASEPAGENAME", "SUBPAGENAME", "ROOTPAGENAME")  # no subpages here
        self._words = dict.fromkeys(names, name.translate(_ESCAPES)) | {
            "FULLPAGENAME": title.translate(_ESCAPES),
            "NAMESPACE": prefix,
            "NAMESPACENUMBER": str(site.namespace(title)),
            "!": "|",
            "=": "=",
        }
        self._depth = self._steps = self._last_step = 0

    def knows(self, name: str) -> bool:
        """Whether a name is a parser function, a magic word or one of the dump's templates."""
        function, colon, _ = name.partition(":")
        is_function = colon and (name.startswith("#") or function.lower() in _TEXT_FUNCTIONS)
        return bool(is_function or name in self._words or self._template(name) is not None)

    def expand(self, call: str) -> str:
        """Return the wikitext that `{{call}}` stands for."""
        self._depth, self._last_step = 0, min(self._steps + MAX_STEPS, MAX_PAGE_STEPS)
        try:
            return self._text(parse_braces("{{" + call + " " * call.endswith("}") + "}}"), None)
        except _PastLimit:
            return HOLE

    def _template(self, name: str) -> Tree | None:
        return self._templates(template_id(name, self._site))

    def _text(self, tree: Tree, frame: _Frame | None) -> str:
        text = "".join(n if isinstance(n, str) else self._node(n, frame) for n in tree)
        if len(text) > MAX_CHARACTERS:
            raise _PastLimit
        return text

    def _node(self, node: Call | Parameter, frame: _Frame | None) -> str:
        self._steps, self._depth = self._steps + 1, self._depth + 1
        if self._steps > self._last_step or self._depth > MAX_DEPTH:
            raise _PastLimit
        first, *rest = node.parts
        name = self._text(first.whole, frame).strip()
        if isinstance(node, Call):
            text = self._call(name, rest, lambda tree: self._text(tree, frame))
        elif frame and (value := frame.get(name)) is not None:
            text = value
        else:
            text = self._text(rest[0].whole, frame) if rest else HOLE
        self._depth -= 1
        return text

    def _call(self, name: str, parts: list[CallPart], evaluate: Callable[[Tree], str]) -> str:
        name = _SUBSTITUTED.sub("", name)
        if name in self._words:
            return self._words[name]
        function, colon, argument = name.partition(":")
        if colon and function.lower() in _TEXT_FUNCTIONS:
            return _TEXT_FUNCTIONS[function.lower()](argument.strip())
        if colon and function.lower() in _CHOICES and HOLE not in argument:
            return _CHOICES[function.lower()](argument.strip(), parts, evaluate).strip()
        if not name.startswith("#") and (tree := self._template(name)) is not None:
            return self._text(tree, _Frame(parts, evaluate))
        # A message box in Lua still passes on the __DISAMBIG__ that it is given.
        written = (node for part in parts for node in part.value if isinstance(node, str))
        return HOLE + "".join(_MAGIC_WORD.findall("".join(written)))


def _branch(parts: list[CallPart], place: int, evaluate: Callable[[Tree], str]) -> str:
    return evaluate(parts[place].whole) if place < len(parts) else ""


def _if(condition: str, parts: list[CallPart], evaluate: Callable[[Tree], str]) -> str:
    return _branch(parts, 0 if condition else 1, evaluate)


def _if_equal(left: str, parts: list[CallPart], evaluate: Callable[[Tree], str]) -> str:
    right = _branch(parts, 0, evaluate).strip()
    return HOLE if HOLE in right else _branch(parts, 1 if left == right else 2, evaluate)


def _switch(value: str, parts: list[CallPart], evaluate: Callable[[Tree], str]) -> str:
    """A case without a result falls through to the next, or is the default if it comes last."""
    default: Tree = []
    has_matched = False
    for part in parts:
        case = evaluate(part.value if part.name is None else part.name).strip()
        has_matched |= case == value
        if has_matched and part.name is not None:
            return evaluate(part.value)
        if case == "#default" or (part.name is None and part is parts[-1]):
            default = part.value
    return evaluate(default)


# A page is taken to exist, as links to missing ones are dealt with later.
_CHOICES = {"#if": _if, "#ifexist": _if, "#ifeq": _if_equal, "#switch": _switch}
