"""What the reader of an entity format is given, and what it gives back."""

import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

from spacy_bertentity.readers.entities.layout import Mapped
from spacy_bertentity.readers.entities.records import Fields

Records: TypeAlias = Iterable[tuple[int, Any]]  # each with the number of its line or item
Report: TypeAlias = Callable[[str], None]  # is told what a user should know of how a file was read

HEAD_BYTES = 2**16  # by which a format is recognised

log_info: Report = logging.getLogger(__package__).info


class SourceFile(NamedTuple):
    path: Path
    content: IO[bytes]  # decompressed
    columns: Mapped
    lang: str  # the pipeline's, for a vocabulary in several languages
    report: Report = log_info
    sources: Sequence[str] = ()  # the vocabularies to take from UMLS, or none for all


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[SourceFile], Records | Fields]
    # Tells formats with one suffix apart, by the first bytes of the content.
    recognises: Callable[[bytes], bool] = lambda head: True
    unit: str = "line"  # what the records' numbers count
    has_columns: bool = True  # whether `columns` can apply
