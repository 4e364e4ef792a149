"""What the reader of an entity format is given, and what it gives back."""

import logging
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import ijson

from spacy_bertentity.readers.entities.layout import Mapped
from spacy_bertentity.readers.entities.records import Fields

Records: TypeAlias = Iterable[tuple[int, Any]]  # each with the number of its line or item
Report: TypeAlias = Callable[[str], None]  # is told what a user should know of how a file was read


log_info: Report = logging.getLogger(__package__).info

_MAX_PATH_LENGTH = 1000  # a deeper one tells nothing, and each level copies it


class SourceFile(NamedTuple):
    """An open entity file, with the user's choices on how to read it."""

    path: Path
    content: IO[bytes]  # decompressed
    columns: Mapped
    lang: str  # the pipeline's, for a vocabulary in several languages
    report: Report = log_info
    sources: Sequence[str] = ()  # the vocabularies to take from UMLS, or none for all


class EntityFormat(NamedTuple):
    """The suffixes of a format of entity files, and how to recognise and read it.

    `read` gives numbered dicts with an "id" and a "name", or whole columns as `Fields`.
    """

    suffixes: tuple[str, ...]
    read: Callable[[SourceFile], Records | Fields]
    # Tells formats with one suffix apart, by the first bytes of the content.
    recognises: Callable[[bytes], bool] = lambda head: True
    unit: str = "line"  # what the records' numbers count
    has_columns: bool = True  # whether `columns` can apply


def first_key_paths(head: bytes) -> set[str]:
    """Return the dotted paths in a JSON file's first object, as far as `head` goes.

    The object may be in an array. A list's members are called "item", as in "graphs.item.nodes".
    """
    paths: set[str] = set()
    root = None
    with suppress(ijson.JSONError, UnicodeError):
        for path, event, _ in ijson.parse(BytesIO(head.removeprefix(BOM_UTF8)), buf_size=256):
            if len(path) > _MAX_PATH_LENGTH or (event == "end_map" and path == root):
                break
            if root is not None:
                paths.add(path.removeprefix(root).removeprefix("."))
            elif event == "start_map":
                root = path
    return paths
