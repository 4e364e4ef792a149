"""How a task is trained, and what each kind of task gives the Trainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from spacy_bertentity.papers.downstream.data import Row

RESULT = "downstream.json"  # beside a trained model

Scores = dict[str, float]


@dataclass(frozen=True)
class Settings:
    """The paper takes these from pytorch-pretrained-BERT's examples."""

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


@dataclass
class Job:
    model: Any
    tokenizers: dict[str, Any]  # by the folder that each is saved in, within the model's
    train: Sequence[Any]
    collate: Callable[[list[Any]], Any]
    score: Callable[[Any, Sequence[Row]], Scores]  # is given the Trainer
    callbacks: list[Any] = field(default_factory=list)
    is_batched: bool = False  # whether an item of `train` is a whole batch
