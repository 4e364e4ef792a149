"""Training and scoring one task."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, Trainer, TrainingArguments, set_seed

from spacy_bertentity.errors import InputError
from spacy_bertentity.papers.downstream.answering import answering_job
from spacy_bertentity.papers.downstream.data import TrainerJob, read_split, split_files
from spacy_bertentity.papers.downstream.labelling import labelling_job
from spacy_bertentity.papers.downstream.tasks import (
    ANSWERING,
    RESULT,
    TRANSLATION,
    Scores,
    Settings,
    Task,
)
from spacy_bertentity.papers.downstream.translation import translation_job
from spacy_bertentity.storage import digests, read_meta, replacing_folder, unused, write_meta

_FORMAT = 1
_JOBS = {"answering": answering_job, "translation": translation_job}


def settings_for(task: Task, **changes: Any) -> Settings:
    """Return the paper's settings for a task, with those `changes` that are not `None`."""
    papers = {"answering": ANSWERING, "translation": TRANSLATION}.get(task.kind, Settings())
    return replace(papers, **{name: x for name, x in changes.items() if x is not None})


def run_task(
    task: Task, encoders: Sequence[str], data: Path, output: Path, settings: Settings, on_gpu: bool
) -> Scores:
    """Return a task's scores by measure, after training a model on it.

    Args:
        task: The task.
        encoders: The ensemble's Hugging Face models or folders.
        data: The folder of the task's splits.
        output: The model's folder. This very run is reused if it is there, an interrupted one
            starts again, and another is moved aside.
        settings: The hyperparameters.
        on_gpu: Whether to train on a GPU.
    """
    if task.kind == "translation" and len(encoders) != 1:
        raise InputError("Translation takes one encoder, not an ensemble.")
    if on_gpu and not torch.cuda.is_available():
        raise InputError("PyTorch finds no such GPU.")
    splits = ("train", *task.scored)
    recipe = {
        "task": task.name,
        "settings": asdict(settings),
        # By contents, as exporting again changes the files' times.
        "encoders": [digests(sorted(Path(name).glob("*"))) or name for name in encoders],
        "data": [digests(split_files(data, split)) for split in splits],
    }
    if (output / RESULT).exists():
        earlier = read_meta(output / RESULT, _FORMAT)
        if earlier.get("recipe") == recipe and "scores" in earlier:
            return earlier["scores"]
    elif output.exists() and any(output.iterdir()):
        raise InputError(f"{output} has other files. Name a new or empty folder.")
    train, *scored = (read_split(task, data, split) for split in splits)
    set_seed(settings.seed)
    job = _JOBS.get(task.kind, labelling_job)(task, encoders, train, settings)
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing_folder(output := output.resolve()) as draft:
        trainer = _trainer(job, settings, draft, on_gpu)
        trainer.train()
        job.model.save_pretrained(draft)
        for folder, tokenizer in job.tokenizers.items():
            tokenizer.save_pretrained(draft / folder)
        write_meta(draft / RESULT, {"format": _FORMAT, "recipe": recipe})
        if (output / RESULT).exists():
            print(f"The earlier run is now in {output.rename(unused(f'{output}.earlier'))}")
    # Only now, so that a failure in scoring does not cost the model.
    scores = {
        f"{measure} {split.partition('_')[2]}".strip(): value
        for split, rows in zip(task.scored, scored, strict=True)
        for measure, value in job.score(trainer, rows).items()
    }
    write_meta(output / RESULT, {"format": _FORMAT, "recipe": recipe, "scores": scores})
    return scores


def _trainer(job: TrainerJob, settings: Settings, scratch: Path, on_gpu: bool) -> Trainer:
    batch_size = 1 if job.is_batched else settings.batch_size
    arguments = TrainingArguments(
        str(scratch),
        num_train_epochs=settings.epochs,
        max_steps=settings.max_steps or -1,
        learning_rate=settings.rate,
        warmup_steps=settings.warm_up,
        weight_decay=settings.weight_decay,
        max_grad_norm=settings.clip,
        label_smoothing_factor=settings.label_smoothing,
        per_device_train_batch_size=batch_size,
        per_device_eval_batch_size=batch_size,
        seed=settings.seed,
        use_cpu=not on_gpu,
        save_strategy="no",  # Trainer's checkpoints are pickles
        remove_unused_columns=False,
        report_to="none",
    )
    trainer = Trainer(job.model, arguments, job.collate, job.train, callbacks=job.callbacks)
    trainer.remove_callback(PrinterCallback)
    return trainer
