"""A study's training runs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.training.presets import Preset
from spacy_bertentity.training.run import run_training


@dataclass
class StudyRunner:
    """Trains a study's presets on one corpus, each in a folder of `output`, and each only once."""

    configs: Path
    output: Path
    corpus: Path
    overrides: dict[str, Any]  # the user's, for every run
    max_steps: int = 0
    gpu_id: int = -1
    _done: dict[str, Path] = field(default_factory=dict)  # by what was trained

    def preset(self, name: str) -> Preset:
        """Read the preset that has this name within `configs`."""
        return Preset.read(self.configs / f"{self._plain(name)}.cfg")

    def train(self, name: str, settings: Mapping[str, Any] | None = None, part: str = "") -> Path:
        """Train a preset, after any that its `after` names, and return the run's folder.

        A finished run is reused, and an interrupted one goes on. Of the `paths.*` among the
        `settings`, a preset gets those that it has. `part` is a suffix for the folder's name.
        """
        preset, settings = self.preset(name), {"paths.corpus": str(self.corpus), **(settings or {})}
        paths = {f"paths.{key}" for key in preset.config().get("paths", ())}
        overrides = {key: x for key, x in settings.items() if key in paths or "paths." not in key}
        overrides |= self.overrides
        if earlier := preset.about().get("after"):
            if "after" in self.preset(earlier).about():
                raise InputError(f"{preset.path} comes after {earlier}, which has an `after` too.")
            overrides["paths.start"] = str(self.train(earlier, settings, part) / "model-last")
        # Presets that differ only in their titles, as some of Tables 2 and 4 do, share a run.
        recipe = json.dumps([preset.config(overrides), preset.about(overrides).get("pretrain")])
        if recipe not in self._done:
            folder = self.output / "-".join(filter(None, (self._plain(name), part)))
            print(f"Training {preset.path} to {folder}")
            run_training(
                preset.path,
                folder,
                overrides,
                gpu_id=self.gpu_id,
                max_steps=self.max_steps,
                skip_finished=True,
            )
            self._done[recipe] = folder
        return self._done[recipe]

    def _plain(self, name: str) -> str:
        """`cpu`, also for `cpu.cfg` and `configs/cpu.cfg`."""
        path = Path(name.removesuffix(".cfg"))
        if path.is_relative_to(self.configs):
            path = path.relative_to(self.configs)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"Name a preset by its place in {self.configs}, not as {name}.")
        return path.as_posix()
