"""spaCy's training loop, made to stop and go on at any step, on any number of ranks."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice, repeat
from math import ceil
from pathlib import Path
from time import monotonic
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example, loop
from spacy.util import registry, resolve_dot_names
from thinc.api import set_gpu_allocator

from spacy_bertentity.pipe import LinkingPipe
from spacy_bertentity.pipeline.saving import save_pipeline
from spacy_bertentity.training.batches import Batches, Position, reseed
from spacy_bertentity.training.distributed import Ranks
from spacy_bertentity.training.learners import Learners, State


@dataclass
class Progress:
    steps: int = 0  # that are done
    epoch: int = 0
    batch: int = 0  # the next one's number in the epoch
    words: int = 0
    seconds: float = 0.0
    losses: dict[str, float] = field(default_factory=dict)  # since the last evaluation
    scores: list[tuple[float, int]] = field(default_factory=list)  # each with its step
    is_over: bool = False


class Trainer:
    def __init__(self, nlp: Language, ranks: Ranks) -> None:
        config = nlp.config.interpolate()
        if ranks.gpu_id >= 0 and config["training"]["gpu_allocator"]:
            set_gpu_allocator(config["training"]["gpu_allocator"])
        self.nlp, self.ranks, self.progress = nlp, ranks, Progress()
        self.settings = settings = registry.resolve(config["training"], schema=ConfigSchemaTraining)
        train, dev = resolve_dot_names(config, [settings["train_corpus"], settings["dev_corpus"]])
        has_schedule = any(isinstance(own, dict) for own in config["training"]["batcher"].values())
        self._batches = Batches(
            train, settings["batcher"], settings["max_epochs"], settings["seed"], has_schedule
        )
        self._score = loop.create_evaluation_callback(nlp, dev, settings["score_weights"])
        self.learners = Learners(nlp, settings["optimizer"], settings["frozen_components"])
        for pipe in self.learners.pipes.values():
            if isinstance(pipe, LinkingPipe):
                pipe.prepare_training()

    def restore(self, progress: Progress, state: State) -> None:
        self.progress = progress
        self.learners.restore(state, progress.steps)

    def write_pipeline(self, path: Path) -> None:
        before_to_disk = loop.create_before_to_disk_callback(self.settings["before_to_disk"])
        with self.nlp.use_params(self.learners.optimizer.averages):
            save_pipeline(before_to_disk(self.nlp), path)

    def train(self, save: Callable[["Trainer", bool], None], seconds_between_saves: float) -> None:
        """The first rank evaluates, logs and saves. `save` is told whether this is the best yet."""
        log, close_log = self._logger()
        progress, dropout = self.progress, self.settings["dropout"]
        dropouts = (
            repeat(dropout) if isinstance(dropout, float) else islice(dropout, progress.steps, None)
        )
        batches = self._batches.read(self.nlp, Position(progress.epoch, progress.batch))
        saved_at = monotonic()
        started = saved_at - progress.seconds
        while not progress.is_over and (upcoming := next(batches, None)):
            step, is_best, report = progress.steps, False, None
            self._update(*upcoming, next(dropouts))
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

    def _update(self, position: Position, batch: list[Example], dropout: float) -> None:
        settings, progress, ranks = self.settings, self.progress, self.ranks
        if settings["before_update"]:
            settings["before_update"](self.nlp, {"step": progress.steps, "epoch": position.epoch})
        n_parts = ranks.count * ceil(settings["accumulate_gradient"] / ranks.count)
        parts, losses = enumerate(loop.subdivide_batch(batch, n_parts)), dict[str, float]()
        for number, part in islice(parts, ranks.own, None, ranks.count):
            reseed(settings["seed"], "step", progress.steps, number)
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
        progress.steps, progress.words = progress.steps + 1, progress.words + sum(map(len, batch))
        progress.epoch, progress.batch = position.epoch, position.batch + 1

    def _evaluate(self, step: int) -> dict[str, Any]:
        """What spaCy's loggers take."""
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
