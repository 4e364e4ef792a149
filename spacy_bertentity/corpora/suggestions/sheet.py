"""Tasks as a CSV file to fill in, with a row for each."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from spacy_bertentity.corpora.csv_cells import write_row
from spacy_bertentity.corpora.suggestions import Suggestion, annotate_answer, is_nil, typed_id
from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.messages import at_line
from spacy_bertentity.readers.text_tables import csv_records

_CHOICE, _OTHER_ID = "choice", "other_id"
# As JSON in ASCII, the text and the ids outlast whatever a spreadsheet makes of the other cells.
_TASK = "task"
_HEADER = re.compile(rf"(?im)^(?=.*\b{_CHOICE}\b)(?=.*\b(?:{_TASK}|{_OTHER_ID})\b)(?!\s*[\[{{])")


def render(suggestions: Sequence[Suggestion]) -> str:
    """Return CSV with a row for each suggestion, and empty cells for its answer."""
    width = max((len(suggestion.options) for suggestion in suggestions), default=0)
    out = io.StringIO()
    headings = [f"option_{number}" for number in range(1, width + 1)]
    write_row(["mention", "context", _CHOICE, _OTHER_ID, *headings, _TASK], out)
    for suggestion in suggestions:
        text, start, end, _, options = suggestion
        labels = [option.label for option in options] + [""] * (width - len(options))
        ids = [option.id for option in options]
        task = json.dumps({"ids": ids, "start": start, "end": end, "text": text})
        write_row([suggestion.mention, suggestion.excerpt, "", "", *labels, task], out)
    return f"\ufeff{out.getvalue()}"  # without which Excel does not take a file for UTF-8


def _read(file: AnnotationFile) -> Iterator[Placed]:
    for line, cells in csv_records(file.content, str(file.path), _TASK):
        row = {"_".join(key.casefold().split()): cell.strip() for key, cell in cells.items()}
        if not any(map(row.get, (_TASK, _CHOICE, _OTHER_ID))):  # such as a note under the table
            continue
        with at_line(file.path, line):
            task = _task(row[_TASK])
            kb_id = _answer(row.get(_CHOICE, ""), row.get(_OTHER_ID, ""), task["ids"], file)
            annotated = annotate_answer(task, kb_id)
        file.left_out["row(s) without an answer"] += not kb_id
        if kb_id:
            yield f"{file.path}, line {line}", annotated


def _task(cell: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(task := json.loads(cell), dict) and isinstance(task.get("ids"), list):
            return task
    raise ValueError(f'the "{_TASK}" cell is not as `bertentity suggest` wrote it.')


def _answer(choice: str, other_id: str, ids: list[str], file: AnnotationFile) -> str:
    """An id, NIL, or nothing."""
    if other_id:
        if choice and not is_nil(choice):
            raise ValueError(f'both "{_CHOICE}" and "{_OTHER_ID}" are filled in. Empty one.')
        return typed_id(other_id, file.known)
    if not choice or is_nil(choice):
        return choice and NIL
    number = re.fullmatch(r"(?i)(?:option[ _]?)?(\d{1,3})(?:[.,]0*)?", choice)
    if not number or int(number[1]) > len(ids):
        expected = f'a number from 1 to {len(ids)}, or NIL. An id goes in "{_OTHER_ID}"'
        raise ValueError(f'"{_CHOICE}" is {choice!r:.80}, but must be {expected}.')
    return str([NIL, *ids][int(number[1])])


FORMAT = AnnotationFormat(
    lambda file: not file.path.is_dir() and bool(_HEADER.search(file.head)), _read
)
