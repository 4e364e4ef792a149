"""The `export` and `downstream` commands, which try a linker's encoder on other tasks."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import GpuId
from spacy_bertentity.cli.tables import print_table
from spacy_bertentity.errors import InputError

TaskData = Annotated[
    str,
    Option(
        help='A folder with TASK/train.jsonl and a file for each scored split, or "hub" to '
        "download them. Parquet will do, and so will shards. The columns are those of "
        "the Hugging Face Hub's copies."
    ),
]
TaskSteps = Annotated[int, Option(min=0, help="Steps to train; 0 is as many as the epochs have.")]


def export(
    pipeline: Annotated[str, Argument(help="A trained pipeline's folder or package name.")],
    output: Annotated[Path, Option("--output", "-o", help="The Hugging Face folder to write.")],
) -> None:
    """Write the linker's encoder as a Hugging Face folder.

    The folder has the tokenizer too, but not the entity table. It must be new, empty, or an earlier
    export.
    """
    from spacy_bertentity.pipeline.export import export_encoder

    export_encoder(pipeline, output)
    print(f"The encoder is in {output}")


def downstream(
    task: Annotated[
        str,
        Argument(
            help="cola, sst2, mrpc, stsb, qqp, mnli, qnli, rte, wnli, squad_v2, swag or wmt14."
        ),
    ],
    encoder: Annotated[
        list[str],
        Option(
            help="A Hugging Face model or folder. Repeat it for an ensemble, whose encoders must "
            "share a tokenizer. Translation takes one."
        ),
    ],
    data: TaskData,
    output: Annotated[Path, Option("--output", "-o", help="Where the model and its scores go.")],
    epochs: Annotated[
        float | None, Option(min=0.001, help="Epochs, in place of 3, or 4 for translation.")
    ] = None,
    rate: Annotated[
        float | None, Option(min=0, help="The learning rate, in place of 5e-5.")
    ] = None,
    batch_size: Annotated[
        int | None,
        Option(
            min=1,
            help="Rows in a batch, in place of 32. For translation, word pieces, in place of "
            "1,000.",
        ),
    ] = None,
    max_steps: TaskSteps = 0,
    seed: Annotated[
        int, Option(min=0, help="The seed for the new layers and the rows' order.")
    ] = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Train and score encoders on a task other than linking.

    This needs the downstream extra. The settings are the BERT+Entity paper's. A task is scored on
    its validation split, but mnli on validation_matched and validation_mismatched, and wmt14 on
    test. A finished run is not repeated.
    """
    prepare_trainer(gpu_id)
    from spacy_bertentity.papers.downstream.data import task_folder
    from spacy_bertentity.papers.downstream.run import run_task, settings_for
    from spacy_bertentity.papers.downstream.tasks import find_task

    found = find_task(task)
    settings = settings_for(
        found, epochs=epochs, rate=rate, batch_size=batch_size, max_steps=max_steps, seed=seed
    )
    scores = run_task(found, encoder, task_folder(found, data), output, settings, gpu_id >= 0)
    print_table([found.name, ""], [[name, f"{100 * x:.2f}"] for name, x in scores.items()])
    print(f"The model is in {output}")


def prepare_trainer(gpu_id: int) -> None:
    """Check that the `downstream` extra is installed, and hide every GPU but `gpu_id`.

    Call this before importing torch, as transformers' Trainer takes every GPU that it can see.
    """
    if not all(map(find_spec, ("accelerate", "sacrebleu"))):
        raise InputError('This needs the `downstream` extra: pip install ".[downstream]"')
    if gpu_id >= 0:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        chosen = [str(gpu_id)] if visible is None else visible.split(",")[gpu_id : gpu_id + 1]
        os.environ["CUDA_VISIBLE_DEVICES"] = "".join(chosen)
