"""The tasks of the paper's Table 3, with their columns as the Hugging Face Hub has them."""

from dataclasses import dataclass
from typing import Literal

from spacy_bertentity.errors import InputError

Kind = Literal["classes", "similarity", "choice", "answering", "translation"]


@dataclass(frozen=True)
class Task:
    name: str
    kind: Kind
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
    """However the papers spell it: "SST-2" is `sst2`."""
    by_letters = {_letters(task.name): task for task in _ALL}
    if _letters(name) not in by_letters:
        raise InputError(f"There is no task '{name}'. The tasks are {', '.join(TASKS)}.")
    return by_letters[_letters(name)]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
