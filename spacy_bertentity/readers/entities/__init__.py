"""A user's entities, from wherever they are kept."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from spacy.kb import InMemoryLookupKB

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.readers.entities.formats import FORMATS
from spacy_bertentity.readers.entities.frames import DATA_FRAME, frame_records, is_data_frame
from spacy_bertentity.readers.entities.layout import Columns, Mapped, check_columns
from spacy_bertentity.readers.entities.objects import object_records
from spacy_bertentity.readers.entities.records import parse_entry
from spacy_bertentity.readers.entities.source_file import (
    HEAD_BYTES,
    Format,
    Records,
    Report,
    SourceFile,
    log_info,
)
from spacy_bertentity.readers.entities.spacy_kb import is_spacy_kb, load_spacy_kb, spacy_kb_entries
from spacy_bertentity.readers.entities.synonyms import Synonyms, refuse_slips
from spacy_bertentity.readers.entities.vocabularies.other_formats import refuse_other_format
from spacy_bertentity.readers.entities.vocabularies.patterns import is_pattern, pattern_records
from spacy_bertentity.readers.files import (
    COMPRESSIONS,
    content_suffix,
    open_content,
    refuse_unreadable,
)
from spacy_bertentity.readers.messages import listed

# An iterable is of mappings, or is a data frame.
Source: TypeAlias = str | PathLike[str] | InMemoryLookupKB | Iterable[Any]


def read_entries(
    source: Source,
    columns: Columns | None = None,
    lang: str | None = None,
    report: Report = log_info,
) -> list[Entry]:
    """Reads all of it, so that a fault anywhere is found before anything changes.

    `columns` maps fields to a table's headings or to the objects' keys, as in
    `{"id": "Symbol", "aliases": ["Symbol", "Brands"]}`. `report` is told which were taken.
    `lang` chooses among a vocabulary's languages, and is English by default.
    """
    mapped = check_columns(columns)
    if isinstance(source, InMemoryLookupKB):
        _refuse_columns(mapped)
        return spacy_kb_entries(source)
    if isinstance(source, str | PathLike):
        if entries := _read_path(Path(source), mapped, lang or "en", report):
            return entries
        raise InputError(f"{source} has no entities.")
    if is_data_frame(source):
        return _parse(frame_records(source, mapped, report), report, DATA_FRAME, "row")
    objects = enumerate([source] if isinstance(source, Mapping) else source, 1)
    place = "The entities", "item"
    first = [*islice(objects, 1)]
    if first and not mapped and isinstance(first[0][1], Mapping) and is_pattern(first[0][1]):
        return _parse(pattern_records(chain(first, objects), *place), report, *place)
    return _parse(object_records(chain(first, objects), mapped, report, *place), report, *place)


def _read_path(path: Path, mapped: Mapped, lang: str, report: Report) -> list[Entry]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir() and not is_spacy_kb(path):
        path = _only_entity_file(path)
    if path.is_dir():
        _refuse_columns(mapped)
        return spacy_kb_entries(load_spacy_kb(path))
    form = _format_of(path, mapped)
    if mapped and not form.has_columns:
        raise InputError(f"{path} has no columns to map.")
    with open_content(path) as content:
        records = form.read(SourceFile(path, content, mapped, lang, report))
        return _parse(records, report, path, form.unit, is_table=form.has_columns)


def _format_of(path: Path, mapped: Mapped) -> Format:
    with open_content(path) as content:
        suffix, head = content_suffix(path), content.read(HEAD_BYTES)
    refuse_other_format(path, head, is_mapped=bool(mapped))
    for form in FORMATS:
        if suffix in form.suffixes and form.recognises(head):
            return form
    refuse_unreadable(path, suffix)
    raise InputError(
        f"{path} is not an entity file. Those end in .csv, .tsv, .xlsx, .parquet, .json, .jsonl, "
        f".obo, .owl, .ttl or the like, and may be compressed as {', '.join(COMPRESSIONS)}."
    )


def _only_entity_file(folder: Path) -> Path:
    suffixes = {".zip", *(suffix for form in FORMATS for suffix in form.suffixes)}
    visible = [own for own in sorted(folder.iterdir()) if own.is_file() and own.name[0] not in ".~"]
    files = [own for own in visible if suffixes & {*map(str.lower, own.suffixes[-2:])}]
    if len(files) > 1:
        raise InputError(f"{folder} holds {listed(own.name for own in files)}. Name one of them.")
    if not files:
        kb = "a saved spaCy KB, which has contents and strings.json"
        raise InputError(f"{folder} is not {kb}, and holds no entity file.")
    return files[0]


def _refuse_columns(mapped: Mapped) -> None:
    if mapped:
        raise InputError("A spaCy KB has no columns to map.")


def _parse(
    records: Records, report: Report, name: object, unit: str, *, is_table: bool = True
) -> list[Entry]:
    """An entry for each id, in the order of their first records."""
    firsts: dict[str, tuple[int, Entry]] = {}
    repeated: dict[str, Synonyms] = {}
    for number, record in records:
        try:
            entry = parse_entry(record)
            at, first = firsts.setdefault(kb_id := entry.entity.id, (number, entry))
            if first is not entry:
                repeated[kb_id] = repeated.get(kb_id) or Synonyms(first, f"{unit} {at}")
                repeated[kb_id].add(entry, f"{unit} {number}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, {unit} {number}: {error}") from error
    if is_table:
        refuse_slips(repeated.values(), [first for _, first in firsts.values()], name)
    if repeated:
        example = f'such as "{next(iter(repeated))}"'
        report(f"{name}: {len(repeated):,} ids, {example}, have several {unit}s, read as synonyms.")
    return [repeated[own].joined() if own in repeated else e for own, (_, e) in firsts.items()]
