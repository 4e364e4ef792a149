"""SQuAD 2: the answer is a span of the context, or there is none."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import BertForQuestionAnswering

from spacy_bertentity.papers.downstream.data import TaskRow, TrainerJob
from spacy_bertentity.papers.downstream.ensemble import build_ensemble
from spacy_bertentity.papers.downstream.measures import answer_scores
from spacy_bertentity.papers.downstream.tasks import Scores, Settings, Task

STRIDE, QUESTION_PIECES, ANSWER_PIECES = 128, 64, 30


class QuestionWindow(NamedTuple):
    """The question with a stretch of the context. Its first piece stands for "no answer"."""

    row: int
    inputs: dict[str, NDArray[np.int32]]
    first: int  # the place of the stretch's first piece
    offsets: NDArray[np.int32]  # of each of the stretch's pieces in the context
    answer: tuple[int, int]  # its first and last piece


def answering_job(
    task: Task, encoders: Sequence[str], train: list[TaskRow], settings: Settings
) -> TrainerJob:
    """Return a job that trains a question-answering head on windows of the contexts.

    Args:
        task: Unused, as all kinds of job take the same arguments.
        encoders: The ensemble's Hugging Face models or folders.
        train: The training rows.
        settings: The hyperparameters.
    """
    model, tokenizer = build_ensemble(BertForQuestionAnswering, encoders, settings.length, 2)
    cut = partial(cut_windows, tokenizer, settings.length)
    collate = partial(_collate, tokenizer)
    return TrainerJob(model, {"": tokenizer}, list(cut(train)), collate, partial(_score, cut))


def cut_windows(tokenizer: Any, length: int, rows: Sequence[TaskRow]) -> Iterator[QuestionWindow]:
    """Yield overlapping windows over each row's context, of up to `length` tokenizer pieces."""
    for number, row in enumerate(rows):
        pair = tokenizer(
            *([text] for text in row.texts), return_offsets_mapping=True, verbose=False
        )
        offsets = np.array(pair.pop("offset_mapping")[0], np.int32)
        inputs = {name: np.array(values[0], np.int32) for name, values in pair.items()}
        parts = np.array([-1 if part is None else part for part in pair.sequence_ids()])
        question, context = np.flatnonzero(parts == 0), np.flatnonzero(parts == 1)
        frame = np.union1d(np.flatnonzero(parts < 0), question[:QUESTION_PIECES])
        room = length - len(frame)
        for start in range(0, max(len(context) - room, 0) + STRIDE, STRIDE):
            stretch = context[start : start + room]
            places = np.union1d(frame, stretch)
            first = int(places.searchsorted(stretch[0])) if len(stretch) else 0
            window_inputs = {name: values[places] for name, values in inputs.items()}
            yield QuestionWindow(
                number, window_inputs, first, offsets[stretch], _find(row, offsets[stretch], first)
            )


def _find(row: TaskRow, offsets: NDArray[np.int32], first: int) -> tuple[int, int]:
    """Where the first answer is, if the stretch has all of it."""
    if not row.answers or not len(offsets):
        return 0, 0
    start, text = row.answers[0]
    end = start + len(text)
    inside = np.flatnonzero((offsets[:, 1] > start) & (offsets[:, 0] < end))
    if not len(inside) or start < offsets[0, 0] or end > offsets[-1, 1]:
        return 0, 0
    return first + int(inside[0]), first + int(inside[-1])


def _collate(tokenizer: Any, windows: list[QuestionWindow]) -> dict[str, torch.Tensor]:
    inputs = tokenizer.pad([window.inputs for window in windows], return_tensors="pt")
    starts, ends = torch.tensor([window.answer for window in windows]).T
    return {**inputs, "start_positions": starts, "end_positions": ends}


def _score(cut: Any, trainer: Any, rows: Sequence[TaskRow]) -> Scores:
    """Score each row's best span, or no answer if every window scores that higher.

    The threshold between the two is not tuned.
    """
    windows, best, none = list(cut(rows)), [(-np.inf, "")] * len(rows), [np.inf] * len(rows)
    for window, starts, ends in zip(windows, *trainer.predict(windows).predictions, strict=True):
        none[window.row] = min(none[window.row], starts[0] + ends[0])
        if len(window.offsets):
            span = _best_span(window, starts, ends, context=rows[window.row].texts[1])
            best[window.row] = max(best[window.row], span)
    scores = [
        answer_scores(text if score >= null else "", [answer.text for answer in row.answers])
        for row, (score, text), null in zip(rows, best, none, strict=True)
    ]
    exact, f1 = np.mean(scores, 0).tolist()
    return {"f1": f1, "exact": exact}


def _best_span(
    window: QuestionWindow, starts: NDArray[np.float32], ends: NDArray[np.float32], context: str
) -> tuple[float, str]:
    stretch = slice(window.first, window.first + len(window.offsets))
    sums = starts[stretch, None] + ends[None, stretch]
    is_span = np.triu(np.tri(len(sums), k=ANSWER_PIECES - 1, dtype=bool))
    start, end = np.unravel_index(np.where(is_span, sums, -np.inf).argmax(), sums.shape)
    return float(sums[start, end]), context[window.offsets[start, 0] : window.offsets[end, 1]]
