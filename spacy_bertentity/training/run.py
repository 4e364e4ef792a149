"""Starting or resuming training, with a run's length and language fitted to its corpus."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from spacy.cli._util import show_validation_error
from spacy.training.initialize import init_nlp
from spacy.util import load_config_from_str
from thinc.api import Config

from spacy_bertentity.corpora.shards import files_in, fingerprints, require_manifest
from spacy_bertentity.corpora.workers import available_cores
from spacy_bertentity.storage import digests, locked
from spacy_bertentity.training import length
from spacy_bertentity.training.checkpoints import RunFolder
from spacy_bertentity.training.distributed import joined_ranks
from spacy_bertentity.training.loop import Trainer
from spacy_bertentity.training.presets import Preset
from spacy_bertentity.training.stages import pretrained_encoder

_IN_EPOCHS = "in_epochs"
_BENCHMARKS = ("benchmark", "add_entities_of")  # keys of [paths]


def run_training(
    path: Path,
    output: Path,
    overrides: dict[str, Any],
    *,
    gpu_id: int = -1,
    max_steps: int | None = None,
    skip_finished: bool = False,
    overwrite: bool = False,
    checkpoint_minutes: float = 10,
    workers: int | None = None,
) -> None:
    """Train a preset, or resume it if `output` holds an unfinished run of the same inputs.

    A run starts afresh if the config, its corpus or another file that it names has changed. On a
    CPU, a resumed run gives the same weights as an unbroken one.

    Args:
        path: The preset's file.
        output: The folder for `model-best` and `model-last`.
        overrides: Values for the config, by dotted name.
        gpu_id: The GPU of a machine's first rank, or -1.
        max_steps: The run's length. 0 fits it to the corpus, and `None` keeps the config's.
        skip_finished: Whether to do nothing if `output` holds this run, finished.
        overwrite: Whether another run in `output` is deleted, and not moved aside.
        checkpoint_minutes: The longest time between two saves.
        workers: Processes that prepare batches. By default there is one for each spare core beside
            a GPU, and none on a CPU, whose cores torch needs.
    """
    if workers is None:
        workers = available_cores() - 1 if gpu_id >= 0 else 0
    preset, overrides = Preset.read(path), dict(overrides)
    if length.counts_epochs(preset.config()):  # alone, it would leave the phases as long as ever
        max_steps = overrides.pop("training.max_steps", max_steps)
    with joined_ranks(gpu_id) as ranks, ExitStack() as stack:
        say = print if ranks.is_first else lambda message: None
        with show_validation_error(path, hint_fill=False):
            if "pretrain" in preset.about(overrides):
                encoder = pretrained_encoder(preset, overrides, output.parent, max_steps)
                overrides["vars.encoder"] = str(encoder)
            config, recipe = _fitted(preset, overrides, max_steps)
            if files := _other_inputs(config, output):
                recipe["inputs"] = files
        folder = RunFolder(output, recipe)
        if ranks.is_first:
            stack.enter_context(locked(output, output))
            folder.recover()
        if ranks.agreed(ranks.is_first and skip_finished and folder.is_finished()):
            say(f"{output} has this very run already. To train again, delete it.")
            return
        trainer = None
        if ranks.is_first and not folder.can_resume():
            with show_validation_error(path, hint_fill=False):
                config = _counted(config, overrides) if _IN_EPOCHS in recipe else config
                trainer = Trainer(init_nlp(config, use_gpu=ranks.gpu_id), ranks)
            if kept := folder.clear(overwrite):
                say(f"The earlier run in {output} is now in {kept}.")
            folder.save(trainer, is_best=False)  # for the other ranks, and as it can take hours
        if trainer is None or ranks.count > 1:
            trainer = folder.resume(ranks)
        ranks.agreed(True)  # the first must not save again while the others read
        if trainer.progress.steps:
            say(f"Going on from step {trainer.progress.steps}.")
        trainer.train(folder.save, 60 * checkpoint_minutes, workers)
        if ranks.is_first:
            folder.finish()
            say(f"The best model is in {output / 'model-best'}")


def _fitted(
    preset: Preset, overrides: dict[str, Any], max_steps: int | None
) -> tuple[Config, dict[str, Any]]:
    """The config to train with, and all that the result depends on."""
    config = preset.config(overrides).interpolate()
    paths, fitted, recipe = config["paths"], {}, dict[str, Any]()
    manifest = require_manifest(Path(paths["corpus"])) if paths.get("corpus") else {}
    if max_steps:
        fitted = length.of_steps(config, max_steps)
    elif max_steps == 0 and length.counts_epochs(config):
        recipe[_IN_EPOCHS] = True  # counted only if the run starts anew, as it takes long
    elif max_steps == 0:
        fitted = length.of_corpus(config, manifest)
    if manifest:  # the pipeline must tokenize as its corpus does
        fitted["nlp.lang"] = manifest["lang"]
    config = preset.config(fitted | overrides)
    recipe |= {"config": config.to_str(), "corpus": manifest, "encoders": _local_encoders(config)}
    return config, recipe


def _counted(config: Config, overrides: dict[str, Any]) -> Config:
    fitted = length.of_epochs(config.interpolate())
    return load_config_from_str(config.to_str(), {k: overrides.get(k, fitted[k]) for k in fitted})


def _other_inputs(config: Config, output: Path) -> list[list[Any]]:
    """The files that the config names, besides a converted corpus's and the run's own."""
    config = config.interpolate()
    blocks = (
        *config["components"].values(),
        *config.get("initialize", {}).get("components", {}).values(),
    )
    named = [
        *config["paths"].values(),
        *(block.get(key) for block in blocks for key in ("source", "kb", "entities")),
    ]
    places = {Path(name).resolve() for name in named if name and isinstance(name, str)}
    places -= {output.resolve(), *output.resolve().parents}
    for known in filter(None, (config["paths"].get("corpus"), output)):
        places = {place for place in places if not place.is_relative_to(Path(known).resolve())}
    # By contents, or a new copy of the file would start weeks of training again.
    benchmarks = places & {Path(x).resolve() for x in map(config["paths"].get, _BENCHMARKS) if x}
    files = (file for place in sorted(places - benchmarks) for file in files_in(place))
    return fingerprints(filter(Path.exists, files)) + [
        digests(files_in(x)) for x in sorted(benchmarks)
    ]


def _local_encoders(config: Config) -> list[list[Any]]:
    """Fingerprint local encoders, as pre-training again changes a folder but not its name."""
    models = config.interpolate().get("vars", {})
    folders = [Path(models[name]) for name in ("encoder", "search_encoder") if name in models]
    return fingerprints(path for folder in folders for path in sorted(folder.glob("*")))
