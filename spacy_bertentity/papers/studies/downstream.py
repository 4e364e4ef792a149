"""Table 3 of Broscheit (2019): each task with plain BERT, and with the linker's encoder."""

from pathlib import Path
from typing import Any

from spacy_bertentity.papers.downstream.data import tasks_in
from spacy_bertentity.papers.downstream.run import run_task, settings_for
from spacy_bertentity.papers.studies.results import ResultRow, Tables

PLAIN_BERT = "google-bert/bert-base-uncased"


def table_3(
    plain: str, exported: str, data: str, output: Path, on_gpu: bool, **changes: Any
) -> Tables:
    """Return Table 3 of Broscheit (2019): each task's scores with and without entity training.

    Args:
        plain: The encoder that the linker started from. Except in translation, each of the two
            encoders forms an ensemble with it.
        exported: The linker's encoder.
        data: A folder with a folder for each task to run, or "hub" for all.
        output: The folder for the runs.
        on_gpu: Whether to train on a GPU.
        **changes: Hyperparameters that replace the paper's.
    """
    rows: list[ResultRow] = []
    for task, folder in tasks_in(data).items():
        partner = [] if task.kind == "translation" else [plain]
        settings, scores = settings_for(task, **changes), {}
        for name, encoder in (("entity", exported), ("bert", plain)):
            run = output / f"{task.name}-{name}"
            print(f"Training {task.name} to {run}")
            scores[name] = run_task(task, [*partner, encoder], folder, run, settings, on_gpu)
        rows += [
            {
                "Task": task.name,
                "Measure": measure,
                "BERT": 100 * scores["bert"][measure],
                "BERT+Entity": 100 * scores["entity"][measure],
            }
            for measure in scores["bert"]
        ]
    return {"Table 3: downstream tasks": rows}
