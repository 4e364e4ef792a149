import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import GpuId
from spacy_bertentity.cli.tables import print_table
from spacy_bertentity.errors import InputError

TaskData = Annotated[
    str, Option(help='A folder with a folder for each task, or "hub" to download them.')
]
TaskSteps = Annotated[int, Option(min=0, help="Steps to train; 0 is as many as the epochs have.")]


def export(
    pipeline: Annotated[str, Argument(help="A trained pipeline's folder or package name.")],
    output: Annotated[Path, Option("--output", "-o", help="The Hugging Face folder to write.")],
) -> None:
    """Write the linker's encoder, with its tokenizer, as a Hugging Face folder."""
    from spacy_bertentity.pipeline.export import export_encoder

    export_encoder(pipeline, output)
    print(f"The encoder is in {output}")


def downstream(
    task: Annotated[str, Argument(help="A GLUE task such as rte; or squad_v2, swag or wmt14.")],
    encoder: Annotated[
        list[str], Option(help="A Hugging Face model or folder. Give two for an ensemble.")
    ],
    data: TaskData,
    output: Annotated[Path, Option("--output", "-o", help="Where the model and its scores go.")],
    epochs: Annotated[float | None, Option(min=0.001, help="In place of the paper's.")] = None,
    rate: Annotated[float | None, Option(min=0, help="The same, of learning.")] = None,
    batch_size: Annotated[
        int | None, Option(min=1, help="The same, in rows; for translation, in word pieces.")
    ] = None,
    max_steps: TaskSteps = 0,
    seed: Annotated[int, Option(min=0, help="Of the new layers and the order of rows.")] = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Train and score encoders on a task other than linking."""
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
    """Call this before importing torch: Trainer takes every GPU that it can see."""
    if not all(map(find_spec, ("accelerate", "sacrebleu"))):
        raise InputError('This needs the `downstream` extra: pip install ".[downstream]"')
    if gpu_id >= 0:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        chosen = [str(gpu_id)] if visible is None else visible.split(",")[gpu_id : gpu_id + 1]
        os.environ["CUDA_VISIBLE_DEVICES"] = "".join(chosen)
