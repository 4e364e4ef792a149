"""The items of Wikidata's JSON dump as entities, chosen by class and by sitelinks."""

import json
import re
import warnings
from array import array
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import (
    EntityFormat,
    Records,
    SourceFile,
    first_key_paths,
)
from spacy_bertentity.readers.entities.vocabularies.terms import LanguageCoverage, Term, in_language
from spacy_bertentity.readers.files import open_content
from spacy_bertentity.readers.flaws import parse_records
from spacy_bertentity.readers.lines import (
    MAX_LINE_BYTES,
    is_unended,
    numbered_lines,
    without_surrogates,
)
from spacy_bertentity.readers.messages import at_line

Item = dict[str, Any]

_INSTANCE_OF, _SUBCLASS_OF = "P31", "P279"
MAX_UNFILTERED_BYTES = 10_000_000_000  # on the disk; the whole dump's entities fit in no memory
# Items that stand for a page of a wiki, and for nothing that a text could mention.
_WIKI_PAGES = {
    4167410: "disambiguation page",
    22808320: "human name disambiguation page",
    4167836: "category",
    11266439: "template",
    13406463: "list article",
    14204246: "project page",
    15184295: "module",
    17362920: "duplicated page",
}

_MISSHAPEN = (AttributeError, KeyError, OverflowError, RecursionError, TypeError)
_CLASS_ID = re.compile(r"(?:wd:|https?://www\.wikidata\.org/\w+/)?Q([1-9]\d{0,11})", re.I)
_ITEM_PATH = re.compile(
    r"(entities\.\w+\.)?"
    r"((labels|descriptions|aliases)\.[\w-]+(\.item)?\.language|claims\.P\d+\.item\.mainsnak)"
)


def read_wikidata(
    dump: str | PathLike[str],
    *,
    lang: str = "en",
    classes: str | Iterable[str] = (),
    subclasses: bool = True,
    min_sitelinks: int = 0,
) -> Iterator[dict[str, Any]]:
    """Stream the entities of a Wikidata JSON dump, as dicts that `add_entities` takes.

    Properties, lexemes and deprecated statements are ignored. Disambiguation pages, categories,
    lists and the like are left out, unless their class is named.

        add_entities(nlp, read_wikidata("latest-all.json.gz", classes="Q5", min_sitelinks=20))

    Args:
        dump: The dump or an extract of it, which may be compressed.
        lang: The language of the texts. An item needs a label in it, or in "mul".
        classes: Ids such as "Q5", of which only the instances (P31) are kept. Empty for all items.
        subclasses: Whether instances of the classes below them (P279) count too, which costs a
            second pass. Those are learned from the file, so for an extract that lacks the classes'
            items, name each class.
        min_sitelinks: The fewest Wikimedia sites on which an item must have a page.

    Returns:
        An iterator of entities. Each has its number of sitelinks as `count`, and its classes as
        `meta["instance_of"]`.

    Raises:
        InputError: If the dump is no file or a class is no Wikidata id. The iterator raises it for
            a damaged dump.
    """
    path, asked = Path(dump), _class_numbers([classes] if isinstance(classes, str) else classes)
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")

    def entities() -> Iterator[dict[str, Any]]:
        wanted = _with_subclasses(asked, path) if asked and subclasses else asked
        unwanted = _WIKI_PAGES.keys() - asked
        with _open_dump(path) as content:
            file = SourceFile(path, content, {}, lang)
            yield from (record for _, record in _records(file, wanted, unwanted, min_sitelinks))

    return entities()


def _read_all(file: SourceFile) -> Records:
    if file.path.stat().st_size > MAX_UNFILTERED_BYTES:
        file.content.close()  # or it would be read to its end, in search of damage
        raise InputError(
            f"{file.path} has over {MAX_UNFILTERED_BYTES:,} bytes, too many to add whole. "
            "Filter it with `bertentity convert wikidata` or `read_wikidata`."
        )
    return _records(file, set(), _WIKI_PAGES.keys(), 0)


def _records(file: SourceFile, wanted: Set[int], unwanted: Set[int], min_sitelinks: int) -> Records:
    coverage = LanguageCoverage(file.path, file.lang)

    def record(item: Item) -> dict[str, Any] | None:
        classes = _linked_items(item, _INSTANCE_OF)
        _linked_items(item, _SUBCLASS_OF)  # as the search for subclasses reports no flaws
        if (wanted and wanted.isdisjoint(classes)) or not unwanted.isdisjoint(classes):
            return None
        if len(_part(item, "sitelinks")) < min_sitelinks:
            return None
        coverage.add(list(_part(item, "labels")))
        return _record(item, classes, file.lang)

    yield from read_items(file.content, file.path, record)
    coverage.report()


def _record(item: Item, classes: list[int], lang: str) -> dict[str, Any] | None:
    def texts(key: str) -> list[str]:
        tagged = (
            (tag, term["value"])
            for tag, terms in _part(item, key).items()
            for term in (terms if isinstance(terms, list) else [terms])
        )
        return [*map(without_surrogates, in_language(tagged, lang))]

    term = Term(texts("labels"), texts("aliases"), texts("descriptions"))
    if classes:
        term.meta["instance_of"] = [f"Q{number}" for number in dict.fromkeys(classes)]
    url, count = f"https://www.wikidata.org/wiki/{item['id']}", len(_part(item, "sitelinks"))
    return term.record(item["id"], url=url, count=count)


def _class_numbers(ids: Iterable[str]) -> set[int]:
    numbers = set()
    for id_ in (cell.strip() for listed in ids for cell in str(listed).split(",")):
        if not (match := _CLASS_ID.fullmatch(id_)):
            raise InputError(f"A class is a Wikidata id, such as Q5 for humans; not {id_!r}.")
        numbers.add(int(match[1]))
    return numbers


def _with_subclasses(classes: set[int], dump: Path) -> set[int]:
    """The classes and all below them. This reads the whole dump, as its items are in no order."""
    links = array("q")  # Wikidata has millions
    with _open_dump(dump) as content:
        for _, line in _unfolded(numbered_lines(content, dump), dump):
            with suppress(ValueError, *_MISSHAPEN):  # which the next pass reports
                for item in _items(line) if f'"{_SUBCLASS_OF}"' in line else ():
                    for parent in _linked_items(item, _SUBCLASS_OF):
                        links += array("q", (int(item["id"][1:]), parent))
    children, parents = numpy.asarray(links).reshape(-1, 2).T
    found, newest = set(classes), classes
    while newest:
        newest = set(children[numpy.isin(parents, list(newest))].tolist()) - found
        found |= newest
    return found


@contextmanager
def _open_dump(path: Path) -> Iterator[IO[bytes]]:
    """Its content, closed at a fault, as reading on to the checksum would take hours."""
    with open_content(path) as content, content:
        yield content


def read_items(
    content: IO[bytes], path: Path, parse: Callable[[Item], Item | None] = lambda item: item
) -> Iterator[tuple[int, Item]]:
    """Return (line number, what `parse` makes of it) for each item in a Wikidata dump's `content`.

    An item for which it gives None is left out, and so is the odd flawed line. `path` is for
    messages.
    """

    def parse_line(line: str) -> list[Item]:
        try:
            return [*filter(None, map(parse, _items(line)))]
        except _MISSHAPEN as error:
            cause = f"this is not an item in the format of Wikidata's dump ({error!r})."
            raise ValueError(cause) from error

    lines = parse_records(_lines(content, path), parse_line, lambda at: f"{path}, line {at}")
    return ((number, item) for number, items in lines for item in items)


def _lines(content: IO[bytes], path: Path) -> Iterator[tuple[int, str]]:
    """Those that hold items."""
    is_open = False
    for number, line in _unfolded(numbered_lines(content, path), path):
        if (source := line.strip().removesuffix(",")) in ("[", "]"):
            is_open = source == "["
        elif source:
            if is_unended(line):  # a flaw here shows a cut file
                with at_line(path, number):
                    json.loads(source)
            yield number, source
    if is_open:
        warnings.warn(f'{path} has no closing "]", so it is only part of a dump.', stacklevel=2)


def _part(item: Item, key: str) -> dict[str, Any]:
    """Such as its labels. Wikidata writes an empty map as `[]`, or leaves it out."""
    return item.get(key) or {}


def _linked_items(item: Item, property_: str) -> list[int]:
    """The numbers of the items that the property's statements name, unless deprecated."""
    return [
        _number(statement["mainsnak"]["datavalue"]["value"])
        for statement in _part(item, "claims").get(property_, [])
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


def _items(line: str) -> list[Item]:
    """A line may also hold a whole array, or an answer of Wikidata's API."""
    value = json.loads(line.strip().removesuffix(","))
    entities = value if isinstance(value, list) else value.get("entities", {"": value}).values()
    return [entity for entity in entities if entity["id"].startswith("Q")]


def _recognises(head: bytes) -> bool:
    paths = first_key_paths(head)
    is_item = {"labels", "claims"} <= paths or any(map(_ITEM_PATH.fullmatch, paths))
    return is_item and "name" not in paths


WIKIDATA = EntityFormat((".json", ".jsonl", ".ndjson"), _read_all, _recognises, has_columns=False)
