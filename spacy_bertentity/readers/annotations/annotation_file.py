"""What the reader of an annotation format is given, and what it gives back."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import Annotated, reference_doc
from spacy_bertentity.readers.files import (
    buffered,
    content_suffix,
    head,
    open_content,
    refuse_unreadable,
)
from spacy_bertentity.readers.json_arrays import array_items
from spacy_bertentity.readers.lines import numbered_lines, numbered_values
from spacy_bertentity.readers.messages import at_place

Placed = tuple[str, Annotated]  # after its file and line, for messages


class AnnotationFile(ExitStack):
    """It is opened at most once, as it may be a pipe, and is closed by `with`."""

    def __init__(self, path: Path, split: str = "", known: Container[str] = ()) -> None:
        super().__init__()
        self.path, self.split, self.known = path, split, known

    @cached_property
    def suffix(self) -> str:
        """Without that of any compression."""
        return content_suffix(self.path)

    @cached_property
    def content(self) -> BufferedReader:
        """Decompressed."""
        return self.enter_context(buffered(self.enter_context(open_content(self.path))))

    @cached_property
    def head(self) -> str:
        return head(self.content)

    @property
    def first_record(self) -> Any:
        return next((record for _, record in self._records[0]), None)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered, and without their ends."""
        return ((n, line.rstrip("\r\n")) for n, line in numbered_lines(self.content, self.path))

    def records(self) -> Iterator[tuple[str, Any]]:
        """The values of JSON Lines or of a JSON array, each after its place."""
        return chain(*self._records)

    def choose_id(self, spellings: Sequence[str]) -> str:
        """The first that the KB has, or else the first."""
        return next((kb_id for kb_id in spellings if kb_id in self.known), spellings[0])

    def respelt(self, kb_id: str) -> str:
        """NIL in any letter case, where the KB can tell it from an id such as the river "Nil"."""
        is_nil = kb_id.upper() == NIL and self.known and kb_id not in self.known
        return NIL if is_nil else kb_id

    @cached_property
    def _records(self) -> tuple[list[tuple[str, Any]], Iterator[tuple[str, Any]]]:
        """The first, and the rest."""
        refuse_unreadable(self.path, self.suffix)
        is_array = self.head.lstrip().startswith("[")
        unit, read = ("record", array_items) if is_array else ("line", numbered_values)
        rest = ((f"{self.path}, {unit} {n}", value) for n, value in read(self.content, self.path))
        return list(islice(rest, 1)), rest


class Format(NamedTuple):
    recognises: Callable[[AnnotationFile], bool]
    read: Callable[[AnnotationFile], Iterable[Placed]]
    has_splits: bool = False

    def examples(self, file: AnnotationFile, nlp: Language) -> Iterator[Example]:
        for place, annotated in self.read(file):
            marks = [mark._replace(kb_id=file.respelt(mark.kb_id)) for mark in annotated.marks]
            with at_place(place):
                reference = reference_doc(annotated._replace(marks=marks), nlp)
            yield Example(nlp.make_doc(reference.text), reference)
