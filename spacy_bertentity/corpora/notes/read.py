"""One file to a `Note`."""

from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import webencodings

from spacy_bertentity.corpora.notes.files import is_html
from spacy_bertentity.corpora.notes.html import declared_encoding, read_html
from spacy_bertentity.corpora.notes.logseq import is_in_graph
from spacy_bertentity.corpora.notes.markdown import read_markdown
from spacy_bertentity.corpora.notes.note import Note
from spacy_bertentity.corpora.wiki.marks import MarkupError
from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.lines import numbered_lines

MAX_NOTE_BYTES = 10_000_000


def read_note(file: Path) -> Note:
    """A note that is past a limit has no text, and says why. Links to it are still sound."""
    warnings: list[str] = []
    try:
        source = read_source(file, warnings.append)
        if is_html(file.name):
            note = read_html(source)
        else:
            note = read_markdown(source, file.name, is_in_graph(file))
    except MarkupError as error:
        return Note(skipped=str(error))
    causes = [warning.removeprefix(f"{file}, ").removesuffix(".") for warning in warnings]
    note.warning = "; ".join(filter(None, [note.warning, *causes]))
    return note


def read_source(file: Path, warn: Callable[[str], None] = lambda warning: None) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_NOTE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_NOTE_BYTES:
        raise MarkupError(f"it is larger than {MAX_NOTE_BYTES:,} bytes")
    encoding = declared_encoding(data) if is_html(file.name) else webencodings.UTF8
    try:
        return webencodings.decode(data, encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        if encoding.name == "utf-8":
            with suppress(InputError):  # whose advice is for a spreadsheet
                lines = numbered_lines(BytesIO(data), file, warn_of_legacy=warn)
                return "".join(line for _, line in lines)
        line = error.object.count(b"\n", 0, error.start) + 1
        fix = "Save it so, or declare its encoding" if is_html(file.name) else "Save it so"
        cause = f"the text is not {encoding.name.upper()}"
        raise InputError(f"{file}, line {line}: {cause}. {fix}.") from error
