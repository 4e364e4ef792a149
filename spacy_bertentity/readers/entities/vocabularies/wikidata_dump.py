"""The items of Wikidata's JSON dump, which has one on each line."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.files import open_content
from spacy_bertentity.readers.lines import MAX_LINE_BYTES, numbered_lines
from spacy_bertentity.readers.messages import at_line

Item = dict[str, Any]

INSTANCE_OF, SUBCLASS_OF = "P31", "P279"


@contextmanager
def open_dump(path: Path) -> Iterator[IO[bytes]]:
    """Its content, closed at a fault, as reading on to the checksum would take hours."""
    with open_content(path) as content, content:
        yield content


def read_items(content: IO[bytes], path: Path, having: str = "") -> Iterator[tuple[int, Item]]:
    """Each item with its line's number. Lines that lack the text `having` are not parsed."""
    is_open = False
    for number, line in _unfolded(numbered_lines(content, path), path):
        line = line.strip().removesuffix(",")
        if line in ("[", "]"):
            is_open = line == "["
        elif line and having in line:
            with at_item(path, number):
                items = _items(json.loads(line))
            yield from ((number, item) for item in items)
    if is_open and not having:
        warnings.warn(f'{path} has no closing "]", so it is only part of a dump.', stacklevel=2)


@contextmanager
def at_item(path: Path, number: int) -> Iterator[None]:
    """Says where JSON turned out not to have the shape of an item."""
    try:
        with at_line(path, number):
            yield
    except (AttributeError, KeyError, OverflowError, TypeError) as error:
        cause = f"this is not an item in the format of Wikidata's dump ({error!r})"
        raise InputError(f"{path}, line {number}: {cause}.") from error


def part(item: Item, key: str) -> dict[str, Any]:
    """Such as its labels. Wikidata writes an empty map as `[]`, or leaves it out."""
    return item.get(key) or {}


def linked_items(item: Item, property_: str) -> list[int]:
    """The numbers of the items that the property's statements name, unless deprecated."""
    return [
        _number(statement["mainsnak"]["datavalue"]["value"])
        for statement in part(item, "claims").get(property_, [])
        if statement.get("rank") != "deprecated" and "datavalue" in statement["mainsnak"]
    ]


def _unfolded(lines: Iterator[tuple[int, str]], path: Path) -> Iterator[tuple[int, str]]:
    """An indented object, as jq writes it, counts as one line."""
    for number, line in lines:
        if line.strip() != "{":
            yield number, line
            continue
        parts, size, end = [line], 0, line.partition("{")[0] + "}"
        for _, inner in lines:
            parts.append(inner)
            if (size := size + len(inner)) > MAX_LINE_BYTES:
                raise InputError(
                    f"{path}, line {number}: the item has over {MAX_LINE_BYTES:,} bytes."
                )
            if inner.startswith(end):
                break
        yield number, "".join(parts)


def _number(value: dict[str, Any]) -> int:
    return int(value["id"][1:] if "id" in value else value["numeric-id"])


def _items(value: Any) -> list[Item]:
    """A line may also hold a whole array, or an answer of Wikidata's API."""
    entities = value if isinstance(value, list) else value.get("entities", {"": value}).values()
    return [own for own in entities if own["id"].startswith("Q")]
