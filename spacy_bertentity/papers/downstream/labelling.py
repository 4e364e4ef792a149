"""Tasks that give each row a label: GLUE, and SWAG's multiple choice."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import BertForMultipleChoice, BertForSequenceClassification

from spacy_bertentity.papers.downstream.data import TaskRow, TrainerJob
from spacy_bertentity.papers.downstream.ensemble import build_ensemble
from spacy_bertentity.papers.downstream.measures import OF_LABELS
from spacy_bertentity.papers.downstream.tasks import Scores, Settings, Task


def labelling_job(
    task: Task, encoders: Sequence[str], train: list[TaskRow], settings: Settings
) -> TrainerJob:
    """Return a job that trains a classification, regression or multiple-choice head.

    Args:
        task: The task, whose kind decides the head.
        encoders: The ensemble's Hugging Face models or folders.
        train: The training rows.
        settings: The hyperparameters.
    """
    head = BertForMultipleChoice if task.kind == "choice" else BertForSequenceClassification
    model, tokenizer = build_ensemble(head, encoders, settings.length, task.n_labels)
    encode = partial(
        tokenizer, padding=True, truncation=True, max_length=settings.length, return_tensors="pt"
    )
    collate = partial(_choices if task.kind == "choice" else _sentences, encode)
    return TrainerJob(model, {"": tokenizer}, train, collate, partial(_score, task))


def _sentences(encode: Any, rows: list[TaskRow]) -> dict[str, torch.Tensor]:
    columns = zip(*(row.texts for row in rows), strict=True)
    return {**encode(*map(list, columns)), "labels": torch.tensor([row.label for row in rows])}


def _choices(encode: Any, rows: list[TaskRow]) -> dict[str, torch.Tensor]:
    """The first sentence is paired with the second's start and each ending in turn."""
    pairs = [
        TaskRow((first, f"{start} {ending}"))
        for first, start, *endings in (row.texts for row in rows)
        for ending in endings
    ]
    inputs = {
        name: x.unflatten(0, (len(rows), -1)) for name, x in _sentences(encode, pairs).items()
    }
    return inputs | {"labels": torch.tensor([row.label for row in rows])}


def _score(task: Task, trainer: Any, rows: Sequence[TaskRow]) -> Scores:
    logits, gold = trainer.predict(rows).predictions, np.array([row.label for row in rows])
    predicted = logits[:, 0] if task.kind == "similarity" else logits.argmax(1)
    return {name: OF_LABELS[name](predicted, gold) for name in task.measures}
