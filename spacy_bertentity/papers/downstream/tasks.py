"""The tasks of the paper's Table 3, with their columns as the Hugging Face Hub has them.

The paper does not say which split its GLUE scores are on. Here it is dev, as the test labels are
not public.
"""

from dataclasses import dataclass
from typing import Literal

from spacy_bertentity.errors import InputError

RESULT = "downstream.json"  # beside a trained model

Scores = dict[str, float]

_TaskKind = Literal["classes", "similarity", "choice", "answering", "translation"]


@dataclass(frozen=True)
class Settings:
    """A task's hyperparameters, which the paper takes from pytorch-pretrained-BERT's examples."""

    epochs: float = 3
    rate: float = 5e-5
    batch_size: int = 32
    length: int = 128  # in word pieces
    warm_up: float = 0.1
    weight_decay: float = 0.01
    clip: float = 1.0
    label_smoothing: float = 0.0
    max_steps: int = 0  # 0: as many as the epochs have
    seed: int = 0


ANSWERING = Settings(length=384)
# Its batches are counted in pieces, not in rows.
TRANSLATION = Settings(
    epochs=4, batch_size=1000, length=256, warm_up=0, weight_decay=0, clip=0.1, label_smoothing=0.1
)


@dataclass(frozen=True)
class Task:
    """A downstream task: its columns, its measures, and where the Hub has its data."""

    name: str
    kind: _TaskKind
    texts: tuple[str, ...]  # the columns that the model reads
    measures: tuple[str, ...] = ("accuracy",)
    n_labels: int = 2
    scored: tuple[str, ...] = ("validation",)  # splits
    repository: str = "nyu-mll/glue"
    subset: str = ""  # its folder in the repository, if that is not its name


_PAIR = ("sentence1", "sentence2")
ENDINGS = ("ending0", "ending1", "ending2", "ending3")
_ALL = (
    Task("cola", "classes", ("sentence",), ("matthews",)),
    Task("sst2", "classes", ("sentence",)),
    Task("mrpc", "classes", _PAIR, ("f1", "accuracy")),
    Task("stsb", "similarity", _PAIR, ("pearson", "spearman"), n_labels=1),
    Task("qqp", "classes", ("question1", "question2")),
    Task(
        "mnli",
        "classes",
        ("premise", "hypothesis"),
        n_labels=3,
        scored=("validation_matched", "validation_mismatched"),
    ),
    Task("qnli", "classes", ("question", "sentence")),
    Task("rte", "classes", _PAIR),
    Task("wnli", "classes", _PAIR),
    Task("squad_v2", "answering", ("question", "context"), repository="rajpurkar/squad_v2"),
    Task(
        "swag",
        "choice",
        ("sent1", "sent2", *ENDINGS),
        n_labels=len(ENDINGS),
        repository="allenai/swag",
        subset="regular",
    ),
    Task(
        "wmt14",
        "translation",
        ("en", "de"),
        scored=("test",),
        repository="wmt/wmt14",
        subset="de-en",
    ),
)
TASKS = {task.name: task for task in _ALL}


def find_task(name: str) -> Task:
    """Return the task of this name, ignoring case and punctuation: "SST-2" is `sst2`."""
    by_letters = {_letters(task.name): task for task in _ALL}
    if _letters(name) not in by_letters:
        raise InputError(f"There is no task '{name}'. The tasks are {', '.join(TASKS)}.")
    return by_letters[_letters(name)]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
