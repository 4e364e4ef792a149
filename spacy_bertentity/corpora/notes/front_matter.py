"""The properties at the top of a Markdown note: its title, its aliases and its type."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import yaml

from spacy_bertentity.readers.lines import without_surrogates

_BLOCK = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M)
_PROPERTY = re.compile(r"^[^\n:=]+[:=]", re.M)


@dataclass
class FrontMatter:
    """A note's properties, with a warning if they could not be parsed."""

    title: str = ""
    aliases: list[str] = field(default_factory=list)
    warning: str = ""
    type: str = ""
    description: str = ""  # in Markdown


def split_front_matter(source: str) -> tuple[FrontMatter, str]:
    """Split a note's `source` into its properties, in YAML or Hugo's TOML, and its body.

    Invalid properties cost only a warning. Links among the properties are not read.
    """
    block = _BLOCK.match(source)
    if not block or not _PROPERTY.search(block[2]):  # then the dashes are rules around text
        return FrontMatter(), source
    body = source[block.end() :]
    try:
        values = tomllib.loads(block[2]) if block[1] == "+++" else _read_yaml(block[2])
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = source.count("\n", 0, block.start(2)) + 1 + (mark.line if mark else 0)
        cause = f"the front matter is not valid ({getattr(error, 'problem', error)})"
        return FrontMatter(warning=f"line {line}: {cause}, so its aliases are not read"), body
    aliases = [*_aliases(values.get("aliases")), *_aliases(values.get("alias"))]
    return FrontMatter(_clean(values.get("title")), aliases, type=_clean(values.get("type"))), body


def _read_yaml(text: str) -> dict[str, Any]:
    """Values stay as they were typed: the aliases No and 007 are neither false nor seven."""
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return {
        _scalar(key).lower(): (
            list(map(_scalar, node.value)) if isinstance(node, yaml.SequenceNode) else _scalar(node)
        )
        for key, node in pairs
    }


def _scalar(node: yaml.Node) -> str:
    return (
        node.value if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null") else ""
    )


def _aliases(value: Any) -> list[str]:
    names = value if isinstance(value, list) else _clean(value).split(",")
    # Hugo's aliases are a page's former addresses.
    return [name for name in map(_clean, names) if name and not name.startswith(("/", "../"))]


def _clean(value: Any) -> str:
    text = " ".join(without_surrogates(value).split()) if isinstance(value, str) else ""
    return text.removeprefix("[[").removesuffix("]]") if text.startswith("[[") else text
