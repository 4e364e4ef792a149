"""A run's output folder. Until the run is finished, `model-last` also holds what resumes it.

A checkpoint has the weights, every optimiser's state, the step and the position in the data. Both
models are replaced whole, so a run needs disk for four copies of the pipeline and two of the
optimisers' state.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from spacy_bertentity.pipeline.loading import load_pipeline
from spacy_bertentity.storage import (
    read_meta,
    reading,
    recover_folder,
    unused,
    write_meta,
)
from spacy_bertentity.storage.atomic import updating_folder
from spacy_bertentity.storage.earlier import EarlierSave, earlier_pipeline
from spacy_bertentity.training.distributed import Ranks
from spacy_bertentity.training.loop import Progress, Trainer

_FORMAT, _CHECKPOINT_FORMAT = 1, 2
_FINISHED, _BEST, _LAST = "finished.json", "model-best", "model-last"
_LOADED = ".model-loaded"
_CHECKPOINT, _PROGRESS, _STATE = "checkpoint", "progress.json", "optimizers.safetensors"


@dataclass(frozen=True)
class RunFolder:
    """The folder with a run's `model-best`, `model-last` and checkpoint."""

    path: Path
    recipe: dict[str, Any]  # the settings and inputs, which tell one run from another

    def recover(self) -> None:
        """Repair the models after a save that was cut short, and delete a resumed run's copy."""
        for name in (_BEST, _LAST):
            recover_folder(self.path / name)
        shutil.rmtree(self.path / _LOADED, ignore_errors=True)

    def is_finished(self) -> bool:
        """Whether the folder holds a finished run with this recipe."""
        is_whole = all((self.path / name).exists() for name in (_FINISHED, _BEST))
        expected = {"format": _FORMAT, **self.recipe}
        return is_whole and read_meta(self.path / _FINISHED, _FORMAT) == expected

    def can_resume(self) -> bool:
        """Whether the folder holds a checkpoint of a run with this recipe."""
        path = self.path / _LAST / _CHECKPOINT / _PROGRESS
        return path.exists() and read_meta(path, _CHECKPOINT_FORMAT).get("recipe") == self.recipe

    def resume(self, ranks: Ranks) -> Trainer:
        """Load the checkpoint, and return a trainer that goes on from it. Every rank must call it.

        The pipeline is loaded from a copy, as its files stay mapped, and on a network disk those
        must not be deleted.
        """
        folder = self.path / _LAST / _CHECKPOINT
        if ranks.is_first:
            shutil.copytree(
                folder.parent,
                self.path / _LOADED,
                ignore=shutil.ignore_patterns(_CHECKPOINT),
                dirs_exist_ok=True,
            )
        ranks.agreed(True)
        trainer = Trainer(load_pipeline(self.path / _LOADED), ranks)
        with reading(folder):
            progress = Progress(**read_meta(folder / _PROGRESS, _CHECKPOINT_FORMAT)["progress"])
            progress.scores = [(score, step) for score, step in progress.scores]
            trainer.restore(progress, load_file(folder / _STATE))
        return trainer

    def clear(self, overwrite: bool) -> Path | None:
        """Move an earlier run to `earlier-N`, or with `overwrite` delete it.

        Files that the run did not write are never deleted. Returns that folder, if anything is left
        in it.
        """
        earlier = [name for name in (_FINISHED, _LAST, _BEST) if (self.path / name).exists()]
        if not earlier:
            return None
        kept = unused(self.path / "earlier")
        kept.mkdir()
        for name in earlier:
            (self.path / name).rename(kept / name)
        if overwrite:
            _delete_run(kept)
        return kept if kept.exists() else None

    def save(self, trainer: Trainer, is_best: bool) -> None:
        """Write a trainer's `model-last` with a checkpoint, and also `model-best` if `is_best`.

        The best model goes first, so that a run which stops between the two saves it again.
        """
        with updating_folder(self.path / _LAST, _earlier_model) as last:
            trainer.write_pipeline(last)
            if is_best:
                with updating_folder(self.path / _BEST, _earlier_model) as best:
                    shutil.copytree(last, best, dirs_exist_ok=True)
            (last / _CHECKPOINT).mkdir()
            save_file(trainer.learners.state(), last / _CHECKPOINT / _STATE)
            meta = {"recipe": self.recipe, "progress": asdict(trainer.progress)}
            write_meta(last / _CHECKPOINT / _PROGRESS, {"format": _CHECKPOINT_FORMAT, **meta})

    def finish(self) -> None:
        """Record that the run is finished, and delete its checkpoint."""
        write_meta(self.path / _FINISHED, {"format": _FORMAT, **self.recipe})
        (self.path / _LAST / _CHECKPOINT / _PROGRESS).unlink()
        for leftover in (self.path / _LAST / _CHECKPOINT, self.path / _LOADED):
            shutil.rmtree(leftover, ignore_errors=True)


def _earlier_model(folder: Path) -> EarlierSave:
    entries, files = earlier_pipeline(folder)
    state = (Path(_CHECKPOINT, name) for name in (_PROGRESS, _STATE))
    return EarlierSave({*entries, _CHECKPOINT}, {*files, *state})


def _delete_run(folder: Path) -> None:
    models = [folder / name for name in (_BEST, _LAST) if not (folder / name).is_symlink()]
    files = [model / file for model in models for file in _earlier_model(model).files]
    if any(map(Path.exists, files)):
        (folder / _FINISHED).unlink(missing_ok=True)
    for inner, _, names in os.walk(folder, topdown=False):  # which follows no link out of it
        for file in {Path(inner, name) for name in names}.intersection(files):
            file.unlink()
        with suppress(OSError):  # it has the user's files
            Path(inner).rmdir()
