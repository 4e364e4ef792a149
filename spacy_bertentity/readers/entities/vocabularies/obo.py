"""The OBO flat file format, versions 1.0 to 1.4, and OBO Graph JSON.

Terms and instances become entities, and relations do not. Synonyms of every scope are aliases. A
flawed line, stanza or node is left out with a warning.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import ijson

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import (
    EntityFormat,
    Records,
    SourceFile,
    first_key_paths,
)
from spacy_bertentity.readers.entities.vocabularies import terms
from spacy_bertentity.readers.files import buffered, without_bom
from spacy_bertentity.readers.flaws import warn_of
from spacy_bertentity.readers.lines import numbered_lines

_STANZA = re.compile(r"\[\s*(\w+)\s*\]\s*(!.*)?")
# Some leave quotes unescaped, so the closing one is told by the scope, type or list after it.
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.|")*?)"(?:\s+[^\s"\[]+){0,2}\s*(?:[\[{!]|$)')
# Chemical names have braces that are not escaped, so qualifiers are told by their "key=".
_UNQUOTED = re.compile(r"(.*?)(?:$|(?:^|(?<!\s)\s++)(?:!|\{\s*[\w:./#-]+\s*=))")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}
_SYNONYMS = {"synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym"}
_READ_TAGS = {"id", "idspace", "name", "def", "is_obsolete", *_SYNONYMS}
_DEPRECATED = ("http://www.w3.org/2002/07/owl#deprecated", "owl:deprecated")
# OBO gives such IRIs to what has no prefix: synonym types, subsets and relations.
_UNPREFIXED = re.compile(terms.OBO_NAMESPACE + r"[^#]*#(?!_)")


class _Stanza(NamedTuple):
    kind: str
    line: int
    clauses: list[tuple[str, str]]  # tags, and their values as plain text

    def values(self, *tags: str) -> list[str]:
        return [value for tag, value in self.clauses if tag in tags]


def _read_flat(file: SourceFile) -> Records:
    flaws: defaultdict[str, list[int]] = defaultdict(list)
    stanzas = _stanzas(file, flaws)
    declared = (value.split() for value in next(stanzas).values("idspace"))
    idspaces = {words[0]: words[1] for words in declared if len(words) > 1}
    found: defaultdict[str, terms.Term] = defaultdict(terms.Term)  # stanzas may share an id
    for stanza in (stanza for stanza in stanzas if stanza.kind in ("term", "instance")):
        if len(ids := [*filter(None, stanza.values("id"))]) != 1:
            flaws['a stanza without exactly one "id" is left out'].append(stanza.line)
            continue
        prefix, _, rest = ids[0].partition(":")
        iri = idspaces[prefix] + rest if prefix in idspaces else ids[0]
        term = found[short if (short := terms.short_id(iri)) != iri else ids[0]]
        term.names += stanza.values("name")
        term.synonyms += stanza.values(*_SYNONYMS)
        term.definitions += stanza.values("def")
        term.is_left_out |= "true" in map(str.lower, stanza.values("is_obsolete"))
    warn_of(flaws, file.path)
    return terms.term_records(found)


def _stanzas(file: SourceFile, flaws: defaultdict[str, list[int]]) -> Iterator[_Stanza]:
    """The header comes first, as a stanza of no kind."""
    stanza = _Stanza("", 1, [])
    for number, line in _logical_lines(file):
        tag, colon, value = line.partition(":")
        if heading := _STANZA.fullmatch(line):
            yield stanza
            stanza = _Stanza(heading[1].lower(), number, [])
        elif not colon:
            flaws['a line that is not "tag: value" or a heading is left out'].append(number)
        elif (tag := tag.strip().lower()) in _READ_TAGS:
            pattern = _QUOTED if tag == "def" or tag in _SYNONYMS else _UNQUOTED
            if text := pattern.match(value.strip()):
                plain = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text[1])
                stanza.clauses.append((tag, plain))
            else:
                flaws[f'a "{tag}" that is not in double quotes is left out'].append(number)
    yield stanza


def _logical_lines(file: SourceFile) -> Iterator[tuple[int, str]]:
    """Without blank lines and comments. A line that ends in a backslash goes on in the next."""
    parts: list[str] = []
    with buffered(file.content) as content:
        for number, text in numbered_lines(content, file.path):
            line = text.rstrip("\r\n")
            if not parts and line.lstrip().startswith("!"):
                continue
            if (len(line) - len(line.rstrip("\\"))) % 2:
                parts.append(line[:-1])
                continue
            if whole := "".join([*parts, line]).strip():
                yield number - len(parts), whole
            parts = []
    if parts:
        raise InputError(f"{file.path} is truncated: its last line ends in a backslash.")


def _read_graph(file: SourceFile) -> Records:
    found: defaultdict[str, terms.Term] = defaultdict(terms.Term)  # graphs may share a term
    flaws: defaultdict[str, list[int]] = defaultdict(list)
    number, nodes = 0, ijson.items(without_bom(file.content), "graphs.item.nodes.item")
    try:
        for number, node in enumerate(nodes, 1):
            try:
                _add_node(node, found)
            except (AttributeError, KeyError, TypeError):
                flaws["what does not fit the schema of OBO graphs is left out"].append(number)
    except (ijson.JSONError, UnicodeError) as error:
        cause = f"the JSON is damaged or cut short ({str(error).splitlines()[0]:.80})"
        raise InputError(f"{file.path}, after node {number}: {cause}.") from error
    warn_of(flaws, file.path, "node")
    return terms.term_records(found)


def _add_node(node: Any, found: defaultdict[str, terms.Term]) -> None:
    iri, kind, meta = node["id"], node.get("type"), node.get("meta") or {}
    is_property = kind == "PROPERTY" or (not kind and _UNPREFIXED.match(iri))
    if is_property or terms.is_bookkeeping(iri, is_individual=kind == "INDIVIDUAL"):
        return
    term, synonyms = found[terms.short_id(iri)], meta.get("synonyms") or []
    values = meta.get("basicPropertyValues") or []
    flags = [value.get("val") for value in values if value.get("pred") in _DEPRECATED]
    term.is_left_out |= any(flag in (True, "true") for flag in [meta.get("deprecated"), *flags])
    term.names += _texts([node], "lbl")
    term.synonyms += _texts(synonyms, "val")
    term.definitions += _texts([meta.get("definition") or {}], "val")
    # A synonym type may look like any term, and is then known only by its use.
    for synonym_type in _texts(synonyms, "synonymType"):
        found[terms.short_id(synonym_type)].is_left_out = True


def _texts(objects: list[Any], key: str) -> list[str]:
    return [item[key].strip() for item in objects if item.get(key)]


def _is_graph(head: bytes) -> bool:
    paths = first_key_paths(head)
    return bool({"graphs.item.nodes", "graphs.item.meta"} & paths) and "name" not in paths


OBO = EntityFormat((".obo",), _read_flat, unit="term", has_columns=False)
OBO_GRAPH = EntityFormat((".json",), _read_graph, _is_graph, unit="term", has_columns=False)
