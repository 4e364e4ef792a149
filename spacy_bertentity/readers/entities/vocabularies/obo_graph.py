"""OBO Graph JSON, as in `hp.json`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import ijson

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.json_head import first_key_paths
from spacy_bertentity.readers.entities.source_file import Format, Records, SourceFile
from spacy_bertentity.readers.entities.vocabularies.streams import without_bom
from spacy_bertentity.readers.entities.vocabularies.terms import (
    Term,
    is_bookkeeping,
    short_id,
    term_records,
)

_DEPRECATED = ("http://www.w3.org/2002/07/owl#deprecated", "owl:deprecated")


def _recognises(head: bytes) -> bool:
    paths = first_key_paths(head)
    return bool({"graphs.item.nodes", "graphs.item.meta"} & paths) and "name" not in paths


def _read(file: SourceFile) -> Records:
    terms: defaultdict[str, Term] = defaultdict(Term)  # a term may be in several graphs
    for number, node in enumerate(_nodes(file), 1):
        try:
            if _is_term(node):
                _describe(terms[short_id(node["id"])], node)
        except (AttributeError, KeyError, TypeError) as error:
            cause = f"this is not a node of an OBO graph ({error!r})"
            raise InputError(f"{file.path}, node {number}: {cause}.") from error
    return term_records(terms)


def _nodes(file: SourceFile) -> Iterator[Any]:
    number = 0
    try:
        for node in ijson.items(without_bom(file.content), "graphs.item.nodes.item"):
            number += 1
            yield node
    except (ijson.JSONError, UnicodeError) as error:
        cause = f"the JSON is damaged or cut short ({str(error).splitlines()[0]:.80})"
        raise InputError(f"{file.path}, after node {number}: {cause}.") from error


def _is_term(node: Any) -> bool:
    kind = node.get("type")
    return kind != "PROPERTY" and not is_bookkeeping(node["id"], is_individual=kind == "INDIVIDUAL")


def _describe(term: Term, node: Any) -> None:
    meta = node.get("meta") or {}
    term.names += _texts([node], "lbl")
    term.synonyms += _texts(meta.get("synonyms") or [], "val")
    term.definitions += _texts([meta.get("definition") or {}], "val")
    flags = [
        value.get("val")
        for value in meta.get("basicPropertyValues") or []
        if value.get("pred") in _DEPRECATED
    ]
    term.is_obsolete |= any(flag in (True, "true") for flag in [meta.get("deprecated"), *flags])


def _texts(objects: list[Any], key: str) -> list[str]:
    return [own[key].strip() for own in objects if own.get(key)]


OBO_GRAPH = Format((".json",), _read, _recognises, unit="term", has_columns=False)
