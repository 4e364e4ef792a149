"""A user's entities, from a file, a data frame, dicts or a spaCy KB.

A format's reader gives records or columns (`formats`), whose headings are matched to fields
(`layout`). Those are checked (`records`), and the rows of each id are joined (`entries`).
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from spacy.kb import InMemoryLookupKB

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.readers.entities.entries import Entries
from spacy_bertentity.readers.entities.formats import FORMATS, format_of
from spacy_bertentity.readers.entities.frames import frame_fields, is_data_frame
from spacy_bertentity.readers.entities.layout import Columns, check_columns
from spacy_bertentity.readers.entities.objects import object_records
from spacy_bertentity.readers.entities.records import Fields
from spacy_bertentity.readers.entities.source_file import Report, SourceFile, log_info
from spacy_bertentity.readers.entities.spacy_kb import is_spacy_kb, load_spacy_kb, spacy_kb_entries
from spacy_bertentity.readers.entities.umls import UMLS, is_rrf
from spacy_bertentity.readers.entities.vocabularies.patterns import is_pattern, pattern_records
from spacy_bertentity.readers.files import open_content
from spacy_bertentity.readers.messages import listed

# An iterable is of mappings, or is a data frame.
Source: TypeAlias = str | PathLike[str] | InMemoryLookupKB | Iterable[Any]


def read_entries(
    source: Source,
    columns: Columns | None = None,
    lang: str | None = None,
    report: Report = log_info,
    sources: str | Sequence[str] = (),
) -> Sequence[Entry]:
    """Read a source's entities into memory, and check them all before any is used.

    Args:
        source: A file, a folder with one entity file, dicts, a data frame, or a spaCy KB or its
            folder.
        columns: Maps fields to a table's headings or to the objects' keys, as in `{"id": "Symbol",
            "aliases": ["Symbol", "Brands"]}`. An empty list leaves a field empty.
        lang: Chooses among a vocabulary's languages. English by default.
        report: Is told how the source was read, such as which columns were taken.
        sources: Chooses among the vocabularies in UMLS's MRCONSO.RRF, as in `["MSH", "NCI"]`.

    Returns:
        An entry for each id, with its entity and its aliases.

    Raises:
        InputError: If the source is missing, in an unknown format or flawed. The message names the
            line or row.
    """
    mapped = check_columns(columns)
    sources = [sources] if isinstance(sources, str) else sources
    if isinstance(source, str | PathLike):
        source = _located(Path(source))
    if sources and not (isinstance(source, Path) and format_of(source, mapped) is UMLS):
        raise InputError("Only UMLS's MRCONSO.RRF has sources to choose from.")
    if isinstance(source, InMemoryLookupKB):
        if mapped:
            raise InputError("A spaCy KB has no columns to map.")
        return spacy_kb_entries(source)
    if isinstance(source, Path):
        file_format = format_of(source, mapped)
        if mapped and not file_format.has_columns:
            raise InputError(f"{source} has no columns to map.")
        with open_content(source) as content:
            file = SourceFile(source, content, mapped, lang or "en", report, sources)
            read = file_format.read(file)
            fields = read if isinstance(read, Fields) else Fields.of(read, source, file_format.unit)
            if entries := Entries(fields, report, is_table=file_format.has_columns):
                return entries
        raise InputError(f"{source} has no entities.")
    if is_data_frame(source):
        return Entries(frame_fields(source, mapped, report, "The data frame"), report)
    objects = enumerate([source] if isinstance(source, Mapping) else source, 1)
    place = "The entities", "item"
    first = [*islice(objects, 1)]
    if first and not mapped and isinstance(first[0][1], Mapping) and is_pattern(first[0][1]):
        records = pattern_records(chain(first, objects), *place)
    else:
        records = object_records(chain(first, objects), mapped, report, *place)
    return Entries(Fields.of(records, *place), report)


def _located(path: Path) -> Path | InMemoryLookupKB:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_dir():
        return path
    if not is_spacy_kb(path):
        return _only_entity_file(path)
    if not len(kb := load_spacy_kb(path)):
        raise InputError(f"{path} has no entities.")
    return kb


def _only_entity_file(folder: Path) -> Path:
    suffixes = {".zip", *(suffix for form in FORMATS for suffix in form.suffixes)}
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.is_file() and path.name[0] not in ".~"
        if suffixes & {*map(str.lower, path.suffixes[-2:])}
    ]
    files = [*filter(is_rrf, files)] or files
    if len(files) > 1:
        raise InputError(f"{folder} holds {listed(path.name for path in files)}. Name one of them.")
    if not files:
        kb = "a saved spaCy KB, which has contents and strings.json"
        raise InputError(f"{folder} is not {kb}, and holds no entity file.")
    return files[0]
