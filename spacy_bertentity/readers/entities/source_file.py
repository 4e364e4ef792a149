"""What the reader of an entity format is given, and what it gives back."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

from spacy_bertentity.readers.entities.layout import Mapped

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


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[SourceFile], Records]
    # Tells formats with one suffix apart, by the first bytes of the content.
    recognises: Callable[[bytes], bool] = lambda head: True
    unit: str = "line"  # what the records' numbers count
    has_columns: bool = True  # whether `columns` can apply
