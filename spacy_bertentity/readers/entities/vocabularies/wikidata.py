"""Wikidata's items as entities, chosen by class and by sitelinks."""

import re
from collections.abc import Iterable, Iterator, Set
from os import PathLike
from pathlib import Path
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.json_head import first_key_paths
from spacy_bertentity.readers.entities.source_file import Format, Records, SourceFile
from spacy_bertentity.readers.entities.vocabularies.languages import Coverage, in_language
from spacy_bertentity.readers.entities.vocabularies.terms import Term
from spacy_bertentity.readers.entities.vocabularies.wikidata_classes import (
    WIKI_PAGES,
    class_numbers,
    with_subclasses,
)
from spacy_bertentity.readers.entities.vocabularies.wikidata_dump import (
    INSTANCE_OF,
    Item,
    at_item,
    linked_items,
    open_dump,
    part,
    read_items,
)
from spacy_bertentity.readers.lines import without_surrogates

MAX_UNFILTERED_BYTES = 10_000_000_000  # on the disk; the whole dump's entities fit in no memory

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

    With `classes`, only their instances are kept. `subclasses` counts instances of the classes
    below them too, and costs a second pass over the dump. An item also needs a label in `lang` or
    in "mul", and `min_sitelinks` sitelinks, whose number is its `count`.

        add_entities(nlp, read_wikidata("latest-all.json.gz", classes="Q5", min_sitelinks=20))
    """
    path, asked = Path(dump), class_numbers([classes] if isinstance(classes, str) else classes)
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")

    def entities() -> Iterator[dict[str, Any]]:
        wanted = with_subclasses(asked, path) if asked and subclasses else asked
        unwanted = WIKI_PAGES.keys() - asked
        with open_dump(path) as content:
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
    return _records(file, set(), WIKI_PAGES.keys(), 0)


def _records(file: SourceFile, wanted: Set[int], unwanted: Set[int], min_sitelinks: int) -> Records:
    coverage = Coverage(file.path, file.lang)
    for number, item in read_items(file.content, file.path):
        with at_item(file.path, number):
            classes = linked_items(item, INSTANCE_OF)
            if (wanted and wanted.isdisjoint(classes)) or not unwanted.isdisjoint(classes):
                continue
            if len(part(item, "sitelinks")) < min_sitelinks:
                continue
            coverage.add(list(part(item, "labels")))
            record = _record(item, classes, file.lang)
        if record:
            yield number, record
    coverage.report()


def _record(item: Item, classes: list[int], lang: str) -> dict[str, Any] | None:
    def texts(key: str) -> list[str]:
        tagged = (
            (tag, term["value"])
            for tag, terms in part(item, key).items()
            for term in (terms if isinstance(terms, list) else [terms])
        )
        return [*map(without_surrogates, in_language(tagged, lang))]

    term = Term(texts("labels"), texts("aliases"), texts("descriptions"))
    if classes:
        term.meta["instance_of"] = [f"Q{number}" for number in dict.fromkeys(classes)]
    url, count = f"https://www.wikidata.org/wiki/{item['id']}", len(part(item, "sitelinks"))
    return (record := term.record(item["id"])) and record | {"url": url, "count": count}


def _recognises(head: bytes) -> bool:
    paths = first_key_paths(head)
    if "name" in paths:
        return False
    return {"labels", "claims"} <= paths or any(map(_ITEM_PATH.fullmatch, paths))


WIKIDATA = Format((".json", ".jsonl", ".ndjson"), _read_all, _recognises, has_columns=False)
