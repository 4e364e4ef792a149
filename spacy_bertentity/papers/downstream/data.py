"""A task's rows, from JSON Lines or Parquet files. They are held in memory."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as parquet
from huggingface_hub import snapshot_download

from spacy_bertentity.errors import InputError
from spacy_bertentity.papers.downstream.tasks import TASKS, Scores, Task
from spacy_bertentity.readers.lines import parse_json_lines
from spacy_bertentity.readers.messages import at_line

_HUB = "hub"


class GoldAnswer(NamedTuple):
    """A right answer to a SQuAD question, as a span of its context."""

    start: int  # in the context's characters
    text: str


class TaskRow(NamedTuple):
    """One example: the values of its task's text columns, and its label or its answers."""

    texts: tuple[str, ...]
    label: float = 0
    answers: tuple[GoldAnswer, ...] = ()


@dataclass
class TrainerJob:
    """What one kind of task gives to transformers' `Trainer`, and how its result is scored."""

    model: Any
    tokenizers: dict[str, Any]  # by the folder that each is saved in, within the model's
    train: Sequence[Any]
    collate: Callable[[list[Any]], Any]
    score: Callable[[Any, Sequence[TaskRow]], Scores]  # is given the Trainer
    callbacks: list[Any] = field(default_factory=list)
    is_batched: bool = False  # whether an item of `train` is a whole batch


def tasks_in(data: str) -> dict[Task, Path]:
    """Return the folder of each task that `data` has, once it is seen to have all of its splits."""
    tasks = [task for task in TASKS.values() if data == _HUB or task.name in _folders(Path(data))]
    if not tasks:
        raise InputError(f"{data} has no folder that is named for a task: {', '.join(TASKS)}.")
    folders = {task: task_folder(task, data) for task in tasks}
    for task, folder in folders.items():
        for split in ("train", *task.scored):
            split_files(folder, split)
    return folders


def task_folder(task: Task, data: str) -> Path:
    """Return a task's folder within `data`, or download it if `data` is "hub"."""
    if data != _HUB:
        return _folders(Path(data)).get(task.name, Path(data, task.name))
    subset = task.subset or task.name
    try:
        copy = snapshot_download(task.repository, repo_type="dataset", allow_patterns=f"{subset}/*")
    except OSError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot download {task.repository}: {cause}") from error
    return Path(copy, subset)


def split_files(folder: Path, split: str) -> list[Path]:
    """Return a split's JSON Lines or Parquet files in a folder, such as `train-0.jsonl`."""
    name = re.compile(rf"{split}(-.*)?\.(jsonl|parquet)", re.I)
    files = sorted(path for path in folder.glob("*") if name.fullmatch(path.name))
    if not files:
        raise InputError(f"{folder} has no {split}.jsonl or {split}.parquet.")
    if len({path.suffix.lower() for path in files}) > 1:
        raise InputError(f"{folder} has its {split} rows both as JSON Lines and as Parquet.")
    return files


def read_split(task: Task, folder: Path, split: str) -> list[TaskRow]:
    """Read a task's split from its folder. A faulty row raises `InputError` with its line."""
    files = split_files(folder, split)
    rows = [row for path in files for row in _read(task, path)]
    if not rows:
        raise InputError(f"{files[0]} has no rows.")
    return rows


def _folders(data: Path) -> dict[str, Path]:
    return {path.name.lower(): path for path in data.glob("*") if path.is_dir()}


def _read(task: Task, path: Path) -> Iterator[TaskRow]:
    if path.suffix.lower() == ".jsonl":
        with path.open("rb") as lines:
            yield from parse_json_lines(lines, path, lambda record: _row(task, record))
        return
    try:
        batches = parquet.ParquetFile(path).iter_batches()
        for number, record in enumerate((x for batch in batches for x in batch.to_pylist()), 1):
            with at_line(path, number):
                row = _row(task, record)
            yield row
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a whole Parquet file: {error}") from error


def _row(task: Task, record: Any) -> TaskRow:
    if isinstance(record, dict) and task.kind == "translation":
        record = record.get("translation", record)
    if not isinstance(record, dict):
        raise ValueError("expected a JSON object.")
    record = {key.strip().lower(): value for key, value in record.items()}
    for column in task.texts:
        if not isinstance(record.get(column), str):
            raise ValueError(f'"{column}" must be text, not {record.get(column)!r:.40}.')
        record[column].encode()  # JSON can spell half a character, which no tokenizer takes
    texts = tuple(record[column] for column in task.texts)
    if task.kind == "answering":
        return TaskRow(texts, answers=_answers(record.get("answers"), record["context"]))
    return TaskRow(texts) if task.kind == "translation" else TaskRow(texts, _label(task, record))


def _label(task: Task, record: dict[str, Any]) -> float:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        label = float(record["label"])
        if task.kind == "similarity" and isfinite(label):
            return label
        if label in range(task.n_labels):
            return int(label)
    wanted = "a number" if task.kind == "similarity" else f"0 to {task.n_labels - 1}"
    raise ValueError(f'"label" must be {wanted}, not {record.get("label")!r:.40}.')


def _answers(value: Any, context: str) -> tuple[GoldAnswer, ...]:
    try:
        pairs = zip(value["answer_start"], value["text"], strict=True)
        given = [GoldAnswer(int(start), text.strip()) for start, text in pairs]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        wanted = 'a list "text", and a list "answer_start" with a number for each'
        raise ValueError(f'"answers" must have {wanted}.') from None
    return tuple(_nearest(answer, context) for answer in given)


def _nearest(answer: GoldAnswer, context: str) -> GoldAnswer:
    """Move an answer to the nearest place that has its text, as offsets are often a little out."""
    places = [found.start() for found in re.finditer(f"(?={re.escape(answer.text)})", context)]
    if not places:
        raise ValueError(f"the context does not have the answer {answer.text!r}.")
    return answer._replace(start=min(places, key=lambda place: abs(place - answer.start)))
