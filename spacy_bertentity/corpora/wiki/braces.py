"""Parse the source of a template into its text, its calls `{{..}}` and parameters `{{{..}}}`."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

_TOKEN = re.compile(r"(\{{2,}|\}{2,}|\[\[|\]\]|[|=])")


@dataclass
class CallPart:
    """What stands between two pipes. With an equals sign, `name` is what came before it."""

    value: "Tree" = field(default_factory=list)
    name: "Tree | None" = None

    @property
    def whole(self) -> "Tree":
        """The part as it was written, with any name and equals sign."""
        return self.value if self.name is None else [*self.name, "=", *self.value]


class Call(NamedTuple):
    """A call of a template or a parser function: its name, and then its arguments."""

    parts: list[CallPart]


class Parameter(NamedTuple):
    """A template's parameter: its name, and then any default."""

    parts: list[CallPart]


Tree: TypeAlias = list[str | Call | Parameter]


@dataclass
class _Opening:
    braces: int
    parts: list[CallPart] = field(default_factory=lambda: [CallPart()])
    open_links: int = 0  # whose pipes and equals signs are their own

    def add(self, token: str) -> None:
        last = self.parts[-1]
        divides = self.braces and not self.open_links
        if divides and token == "|":
            self.parts.append(CallPart())
        elif divides and token == "=" and last.name is None and len(self.parts) > 1:
            last.name, last.value = last.value, []
        else:
            self.open_links = max(0, self.open_links + (token == "[[") - (token == "]]"))
            last.value.append(token)


def parse_braces(source: str) -> Tree:
    """Parse a wikitext `source` into a tree of text, template calls and parameters.

    Braces that are never closed are dropped, with all that follows them.
    """
    stack = [_Opening(0)]
    for token in filter(None, _TOKEN.split(source)):
        if token.startswith("{{"):
            stack.append(_Opening(len(token)))
        elif token.startswith("}}"):
            _close(stack, len(token))
        else:
            stack[-1].add(token)
    return stack[0].parts[0].value


def _close(stack: list[_Opening], braces: int) -> None:
    """A run of braces pairs off from the inside, three at a time where both sides have three."""
    while braces >= 2 and len(stack) > 1:
        opening = stack.pop()
        paired = min(opening.braces, braces, 3)
        braces, left = braces - paired, opening.braces - paired
        if left >= 2:
            stack.append(_Opening(left))
        elif left:
            stack[-1].add("{")
        node = Parameter(opening.parts) if paired == 3 else Call(opening.parts)
        stack[-1].parts[-1].value.append(node)
    if braces:
        stack[-1].add("}" * braces)
