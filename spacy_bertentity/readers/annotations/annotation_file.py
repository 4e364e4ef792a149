"""What the reader of an annotation format is given, and what it gives back."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import (
    Annotated,
    Mark,
    StandoffMention,
    reference_doc,
)
from spacy_bertentity.readers.annotations.offsets import refuse_miscounted
from spacy_bertentity.readers.files import (
    buffered,
    content_suffix,
    head,
    open_content,
    refuse_unreadable,
)
from spacy_bertentity.readers.flaws import MOST_WARNINGS
from spacy_bertentity.readers.json_arrays import array_items
from spacy_bertentity.readers.lines import numbered_lines, numbered_values
from spacy_bertentity.readers.messages import at_place

logger = logging.getLogger(__name__)

Placed = tuple[str, Annotated]  # after its file and line, for messages


class AnnotationFile(ExitStack):
    """The annotations at `path`, which is opened at most once, as it may be a pipe.

    Use it in a `with` block. `split` is the part that is wanted, and `known` has the KB's ids, if
    there is a KB. Readers note what they pass over in `left_out` and `flaws`.
    """

    def __init__(self, path: Path, split: str = "", known: Container[str] = ()) -> None:
        super().__init__()
        self.path, self.split, self.known = path, split, known
        self.left_out = Counter[str]()  # by kind, for one warning each
        self.flaws: list[InputError] = []

    @cached_property
    def suffix(self) -> str:
        """The content's suffix in lower case, such as ".tsv" for "gold.tsv.gz"."""
        return content_suffix(self.path)

    @cached_property
    def content(self) -> BufferedReader:
        """The decompressed bytes, as a stream."""
        return self.enter_context(buffered(self.enter_context(open_content(self.path))))

    @cached_property
    def head(self) -> str:
        """The start of the text, which is still to be read from `content`."""
        return head(self.content)

    @property
    def first_record(self) -> Any:
        """The first value of JSON Lines or of a JSON array, or None in an empty file."""
        return next((record for _, record in self._records[0]), None)

    def documents(self, start: re.Pattern[str], expected: str) -> Iterator[list[tuple[str, str]]]:
        """Yield each document as a list of (place, line), where a place names the file and line.

        A line that matches `start` opens a document. Text before the first is an error, whose
        message says what was `expected`.
        """
        lines: list[tuple[str, str]] = []
        for number, line in numbered_lines(self.content, self.path):
            if lines and start.match(line):
                yield lines
                lines = []
            if lines or start.match(line):
                lines.append((f"{self.path}, line {number}", line.rstrip("\r\n")))
            elif line.strip():
                raise InputError(f"{self.path}, line {number}: expected {expected}.")
        yield from filter(None, [lines])

    def records(self) -> Iterator[tuple[str, Any]]:
        """Return (place in the file, value) for each value of JSON Lines or a JSON array."""
        return chain(*self._records)

    @contextmanager
    def skipping(self, place: str) -> Iterator[None]:
        """Catch a `ValueError` about one annotation, and note it as a flaw at this place."""
        try:
            yield
        except ValueError as error:
            self.flaws.append(InputError(f"{place}: {error}"))

    def locate(self, place: str, text: str, mentions: Sequence[StandoffMention]) -> Annotated:
        """Return a text with the mentions that are found in it, and note the others as flaws.

        Raises `InputError`, naming the text's `place`, if unquoted mentions' offsets seem
        miscounted.
        """
        with at_place(place):
            refuse_miscounted(text, [part for m in mentions if not m.quoted for part in m.parts])
        found = []
        for mention in mentions:
            with self.skipping(mention.place):
                found.append(mention.find(text))
        unread = [edges for edges in found if not isinstance(edges, Mark)]
        self.left_out["discontinuous mention(s)"] += len(unread)
        return Annotated(text, [mark for mark in found if isinstance(mark, Mark)], unread)

    def choose_id(self, spellings: Sequence[str]) -> str:
        """Return the first spelling of an id that the KB has, or else the first of all."""
        return next((kb_id for kb_id in spellings if kb_id in self.known), spellings[0])

    def respelt(self, kb_id: str) -> str:
        """Return NIL if `kb_id` is "nil" in any letter case, and any other id as it is.

        That takes a KB, to tell it from an id such as the river "Nil".
        """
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


class AnnotationFormat(NamedTuple):
    """How to recognise a format of annotations, and how to read its texts.

    `read` yields each text after its place. `has_splits` says that it heeds the file's `split`.
    """

    recognises: Callable[[AnnotationFile], bool]
    read: Callable[[AnnotationFile], Iterable[Placed]]
    has_splits: bool = False

    def examples(self, file: AnnotationFile, nlp: Language) -> Iterator[Example]:
        """Yield an example for each of a file's texts, tokenized by `nlp`, and warn of omissions.

        In a text with a flawed mention, the unmarked words count as unannotated. A file with more
        flawed mentions than sound ones raises `InputError`.
        """
        n_flaws = n_marks = 0
        for place, (text, marks, unread) in self.read(file):
            if len(file.flaws) > n_flaws:  # the lost mention may be anywhere in the text
                unread = [(0, len(text))]
            n_flaws, n_marks = len(file.flaws), n_marks + len(marks)
            marks = [mark._replace(kb_id=file.respelt(mark.kb_id)) for mark in marks]
            with at_place(place):
                reference = reference_doc(Annotated(text, marks, unread), nlp)
            yield Example(nlp.make_doc(reference.text), reference)
        if n_flaws > n_marks:
            raise file.flaws[0]
        for flaw in file.flaws[:MOST_WARNINGS]:
            logger.warning("%s It is left out.", flaw)
        file.left_out["more flawed annotation(s)"] = n_flaws - MOST_WARNINGS
        for kind, count in (+file.left_out).items():
            logger.warning("%s: left out %d %s.", file.path, count, kind)
