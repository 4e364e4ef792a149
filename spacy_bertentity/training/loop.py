"""spaCy's training loop, made to stop and go on at any step, on any number of ranks.

It is written here because spaCy's own loop cannot resume a Thinc model's training.
"""

import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice, repeat
from math import ceil
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import loop
from spacy.util import registry, resolve_dot_names
from thinc.api import set_gpu_allocator

from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.linker.preparation import PreparedBatch
from spacy_bertentity.pipe import LinkingPipe
from spacy_bertentity.pipeline.saving import save_pipeline
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.training.batches import Batches, Position, reseed
from spacy_bertentity.training.distributed import Ranks
from spacy_bertentity.training.feeding import SearchedBatch, Step, prepared_steps, searched_steps
from spacy_bertentity.training.learners import Learners, State

_Pipe = TypeVar("_Pipe", bound=LinkingPipe)


@dataclass
class Progress:
    """How far a run has come, as its checkpoint records it."""

    steps: int = 0  # that are done
    epoch: int = 0
    batch: int = 0  # the next one's number in the epoch
    words: int = 0
    seconds: float = 0.0
    losses: dict[str, float] = field(default_factory=dict)  # since the last evaluation
    scores: list[tuple[float, int]] = field(default_factory=list)  # each with its step
    is_over: bool = False


class Trainer:
    """Trains the initialised `nlp` as its `[training]` block says, as one process of `ranks`.

    A batch is cut into `accumulate_gradient` parts, rounded up to a multiple of the ranks. Each
    part mines its own negatives and has its own mean loss, so two ranks equal one process with
    `accumulate_gradient = 2`. Ranks do not enlarge the batch.
    """

    def __init__(self, nlp: Language, ranks: Ranks) -> None:
        config = nlp.config.interpolate()
        if ranks.gpu_id >= 0 and config["training"]["gpu_allocator"]:
            set_gpu_allocator(config["training"]["gpu_allocator"])
        self.nlp, self.ranks, self.progress = nlp, ranks, Progress()
        self.settings = settings = registry.resolve(config["training"], schema=ConfigSchemaTraining)
        train, dev = resolve_dot_names(config, [settings["train_corpus"], settings["dev_corpus"]])
        has_schedule = any(
            isinstance(size, dict) for size in config["training"]["batcher"].values()
        )
        self._batches = Batches(
            train, settings["batcher"], settings["max_epochs"], settings["seed"], has_schedule
        )
        self._score = loop.create_evaluation_callback(nlp, dev, settings["score_weights"])
        self.learners = Learners(nlp, settings["optimizer"], settings["frozen_components"])
        for pipe in self.learners.pipes.values():
            if isinstance(pipe, LinkingPipe):
                pipe.prepare_training()

    def restore(self, progress: Progress, state: State) -> None:
        """Take up a checkpoint's progress, and the state of its optimisers."""
        self.progress = progress
        self.learners.restore(state, progress.steps)

    def write_pipeline(self, path: Path) -> None:
        """Save the pipeline to `path`, with averaged weights if the optimiser keeps those."""
        before_to_disk = loop.create_before_to_disk_callback(self.settings["before_to_disk"])
        with self.nlp.use_params(self.learners.optimizer.averages):
            save_pipeline(before_to_disk(self.nlp), path)

    def train(
        self,
        save: Callable[["Trainer", bool], None],
        seconds_between_saves: float,
        workers: int = 0,
    ) -> None:
        """Train until the steps, the epochs or the patience run out.

        Args:
            save: Is called on the first rank, at each evaluation and at the end, with the trainer
                and whether its score is the best yet.
            seconds_between_saves: The time after which `save` is called without an evaluation.
            workers: Processes that prepare the batches, if one of our components trains alone. A
                linker also needs its own encoder, and a `Fragments.v1` corpus.
        """
        with closing(self._steps(workers)) as steps:
            self._train(steps, save, seconds_between_saves)

    def _steps(self, workers: int) -> Generator[Step, None, None]:
        ranks, start = self.ranks, Position(self.progress.epoch, self.progress.batch)
        n_parts = ranks.count * ceil(self.settings["accumulate_gradient"] / ranks.count)
        linker = self._lone(BertEntityLinker) if workers and self._batches.has_excerpts else None
        preparer = linker and linker.preparer()
        batches = self._batches.read(self.nlp, start, as_excerpts=bool(preparer))
        numbers = range(ranks.rank, n_parts, ranks.count)
        steps = (Step.of(position, batch, numbers) for position, batch in batches)
        if linker and preparer:
            yield from prepared_steps(steps, preparer, linker.require_kb(), workers)
        elif workers and (reranker := self._lone(MprReranker)):
            yield from searched_steps(steps, reranker, workers)
        else:
            yield from steps

    def _lone(self, kind: type[_Pipe]) -> _Pipe | None:
        """The component of that kind, if nothing else learns or annotates in a step."""
        pipes = [*self.learners.pipes.values()]
        is_alone = len(pipes) == 1 and not self.settings["annotating_components"]
        return pipes[0] if is_alone and isinstance(pipes[0], kind) else None

    def _train(
        self,
        steps: Iterator[Step],
        save: Callable[["Trainer", bool], None],
        seconds_between_saves: float,
    ) -> None:
        log, close_log = self._logger()
        progress, dropout = self.progress, self.settings["dropout"]
        dropouts = (
            repeat(dropout) if isinstance(dropout, float) else islice(dropout, progress.steps, None)
        )
        saved_at = monotonic()
        started = saved_at - progress.seconds
        while not progress.is_over and (upcoming := next(steps, None)):
            step, is_best, report = progress.steps, False, None
            self._update(upcoming, next(dropouts))
            progress.seconds = monotonic() - started
            if step % self.settings["eval_frequency"] == 0:
                report = self._evaluate(step) if self.ranks.is_first else None
                is_best = bool(report) and progress.scores[-1][0] == max(progress.scores)[0]
                progress.losses = {}
            progress.is_over = self.ranks.agreed(self.ranks.is_first and self._is_last(step))
            is_due = monotonic() - saved_at >= seconds_between_saves
            if self.ranks.is_first and (report or is_due or progress.is_over):
                save(self, is_best)
                saved_at = monotonic()
            log(report)
        if self.ranks.is_first and not progress.is_over:  # the epochs ran out
            progress.is_over = True
            save(self, False)
        close_log()

    def _update(self, step: Step, dropout: float) -> None:
        position, losses = step.position, dict[str, float]()
        settings, progress, ranks = self.settings, self.progress, self.ranks
        if settings["before_update"]:
            settings["before_update"](self.nlp, {"step": progress.steps, "epoch": position.epoch})
        for number, part in step.parts.items():
            reseed(settings["seed"], "step", progress.steps, number)
            if isinstance(part, PreparedBatch) and (linker := self._lone(BertEntityLinker)):
                losses[linker.name] = losses.get(linker.name, 0) + linker.update_prepared(
                    part, dropout
                )
                continue
            if isinstance(part, SearchedBatch) and (reranker := self._lone(MprReranker)):
                loss = reranker.backprop(part.examples, dropout, part.result)
                losses[reranker.name] = losses.get(reranker.name, 0) + loss
                continue
            self.nlp.update(
                part,
                drop=dropout,
                losses=losses,
                sgd=False,  # type: ignore[arg-type]
                exclude=settings["frozen_components"],
                annotates=settings["annotating_components"],
            )
        self.learners.step(ranks)
        names = list(self.learners.pipes)
        for name, loss in zip(
            names, ranks.summed([float(losses.get(n, 0)) for n in names]), strict=True
        ):
            progress.losses[name] = progress.losses.get(name, 0.0) + loss
        progress.steps, progress.words = progress.steps + 1, progress.words + step.n_words
        progress.epoch, progress.batch = position.epoch, position.batch + 1

    def _evaluate(self, step: int) -> dict[str, Any]:
        """Score the dev corpus, and return the report that spaCy's loggers take."""
        progress = self.progress
        reseed(self.settings["seed"], "dev")
        with self.nlp.use_params(self.learners.optimizer.averages):
            score, other_scores = self._score()
        progress.scores.append((float(score), step))
        report = {
            "epoch": progress.epoch,
            "step": step,
            "score": score,
            "other_scores": other_scores,
            "losses": progress.losses,
            "checkpoints": progress.scores,
            "seconds": int(progress.seconds),
            "words": progress.words,
        }
        with self.nlp.select_pipes(disable=self.settings["frozen_components"]):
            loop.update_meta(self.settings, self.nlp, report)
        return report

    def _is_last(self, step: int) -> bool:
        _, best_step = max(self.progress.scores, key=lambda scored: scored[0])  # the earliest
        patience, max_steps = self.settings["patience"], self.settings["max_steps"]
        return 0 < patience <= step - best_step or 0 < max_steps <= step

    def _logger(self) -> tuple[Callable[[Any], None], Callable[[], None]]:
        if not self.ranks.is_first:
            return lambda report: None, lambda: None
        with self.nlp.select_pipes(disable=self.settings["frozen_components"]):
            return self.settings["logger"](self.nlp, sys.stdout, sys.stderr)
