"""A run's batches, in an order that depends on the seed alone, from any position on."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple
from zlib import crc32

from spacy.language import Language
from spacy.training import Example
from spacy.util import fix_random_seed

from spacy_bertentity.errors import InputError


class Position(NamedTuple):
    """A batch's place in a run: its epoch, and its number in that epoch, both from 0."""

    epoch: int
    batch: int


@dataclass(frozen=True)
class Batches:
    """The training corpus as a reproducible series of batches, epoch after epoch."""

    corpus: Any
    batcher: Callable[[Iterable[Example]], Iterable[Any]]
    max_epochs: int  # as in spaCy: -1 streams the corpus, and 0 is no bound
    seed: int | None
    has_schedule: bool  # the batcher's sizes depend on how many batches it has made

    @property
    def has_excerpts(self) -> bool:
        """Whether the corpus is streamed, and can give excerpts for workers to prepare."""
        return self.max_epochs < 0 and hasattr(self.corpus, "read_excerpts")

    def read(
        self, nlp: Language, start: Position, as_excerpts: bool = False
    ) -> Iterator[tuple[Position, list[Any]]]:
        """Yield each batch from `start` on, with its position. `nlp` makes the corpus's docs.

        The epoch's earlier batches are made again and dropped. So are all earlier epochs, if the
        batch size follows a schedule or a streamed reader cannot seek an epoch. With `as_excerpts`,
        a batch has excerpts in place of examples.
        """
        reseed(self.seed, "corpus")
        listed = list(self.corpus(nlp)) if self.max_epochs >= 0 else None
        has_epochs = listed is not None or hasattr(self.corpus, "read_epoch")
        first = start.epoch if has_epochs and not self.has_schedule else 0
        for epoch in range(first, self.max_epochs) if self.max_epochs > 0 else count(first):
            for number, batch in enumerate(self._epoch(nlp, epoch, listed, as_excerpts)):
                if (epoch, number) >= start:
                    yield Position(epoch, number), batch

    def _epoch(
        self, nlp: Language, epoch: int, listed: list[Example] | None, as_excerpts: bool
    ) -> Iterator[Any]:
        reseed(self.seed, "epoch", epoch)
        if listed is not None:
            examples = random.sample(listed, len(listed))
        elif as_excerpts:
            examples = self.corpus.read_excerpts(epoch)
        elif hasattr(self.corpus, "read_epoch"):
            examples = self.corpus.read_epoch(nlp, epoch)
        else:
            examples = self.corpus(nlp)
        number = None
        for number, batch in enumerate(self.batcher(examples)):
            yield batch
            reseed(self.seed, "batch", epoch, number)  # spaCy's readers use the global generator
        if number is None:
            raise InputError("The training corpus has no examples.")


def reseed(*place: object) -> None:
    """Seed the global generators from a place in the run, so that their state need not be saved."""
    fix_random_seed(crc32(repr(place).encode()))
