"""Wikidata's classes, by the numbers of their ids."""

import re
from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.vocabularies.wikidata_dump import (
    SUBCLASS_OF,
    at_item,
    linked_items,
    open_dump,
    read_items,
)

# Items that stand for a page of a wiki, and for nothing that a text could mention.
WIKI_PAGES = {
    4167410: "disambiguation page",
    22808320: "human name disambiguation page",
    4167836: "category",
    11266439: "template",
    13406463: "list article",
    14204246: "project page",
    15184295: "module",
    17362920: "duplicated page",
}

_CLASS_ID = re.compile(r"(?:wd:|https?://www\.wikidata\.org/\w+/)?Q([1-9]\d{0,11})", re.I)


def class_numbers(ids: Iterable[str]) -> set[int]:
    numbers = set()
    for id_ in (own.strip() for listed in ids for own in str(listed).split(",")):
        if not (match := _CLASS_ID.fullmatch(id_)):
            raise InputError(f"A class is a Wikidata id, such as Q5 for humans; not {id_!r}.")
        numbers.add(int(match[1]))
    return numbers


def with_subclasses(classes: set[int], dump: Path) -> set[int]:
    """The classes and all below them. This reads the whole dump, as its items are in no order."""
    children, parents = _subclass_links(dump)
    found, newest = set(classes), classes
    while newest:
        newest = set(children[numpy.isin(parents, list(newest))].tolist()) - found
        found |= newest
    return found


def _subclass_links(dump: Path) -> tuple[numpy.ndarray, numpy.ndarray]:
    children, parents = array("q"), array("q")  # Wikidata has millions
    with open_dump(dump) as content:
        for number, item in read_items(content, dump, having=f'"{SUBCLASS_OF}"'):
            with at_item(dump, number):
                for parent in linked_items(item, SUBCLASS_OF):
                    children.append(int(item["id"][1:]))
                    parents.append(parent)
    return numpy.asarray(children), numpy.asarray(parents)
