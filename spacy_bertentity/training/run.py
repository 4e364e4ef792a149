"""Starting or resuming training, with a run's length and language fitted to its corpus."""

from contextlib import ExitStack, suppress
from math import cbrt, ceil
from pathlib import Path
from typing import Any

from spacy.cli._util import show_validation_error
from spacy.training.initialize import init_nlp
from spacy.util import dot_to_object, load_config
from thinc.api import Config

from spacy_bertentity.corpora.shards import files_in, fingerprints, require_manifest
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.storage import locked
from spacy_bertentity.training.checkpoints import RunFolder
from spacy_bertentity.training.loop import Trainer
from spacy_bertentity.training.ranks import joined_ranks

# A tiny wiki is learnt by heart long before its vocabulary's size says so.
_LEAST_STEPS, _LINKS_A_STEP = 120, 8
_LEAST_RERANKER_STEPS = 20
_EVALUATIONS = 5
# A run's opening phases, and the share of it that each may take at most.
_OPENINGS = ("training.before_update.frozen_steps", "training.optimizer.learn_rate.warmup_steps")
_OPENING_SHARE = 1 / 3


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
) -> None:
    """Goes on with the output's run if that is this one, and unfinished."""
    if not path.is_file():
        raise InputError(f"The config {path} does not exist.")
    with joined_ranks(gpu_id) as ranks, ExitStack() as stack:
        say = print if ranks.is_first else lambda message: None
        with show_validation_error(path, hint_fill=False):
            config, recipe = _fitted(path, overrides, max_steps)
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
                trainer = Trainer(init_nlp(config, use_gpu=ranks.gpu_id), ranks)
            if kept := folder.clear(overwrite):
                say(f"The earlier run in {output} is now in {kept}.")
            folder.save(trainer, is_best=False)  # for the other ranks, and as it can take hours
        if trainer is None or ranks.count > 1:
            trainer = folder.resume(ranks)
        ranks.agreed(True)  # the first must not save again while the others read
        if trainer.progress.steps:
            say(f"Going on from step {trainer.progress.steps}.")
        trainer.train(folder.save, 60 * checkpoint_minutes)
        if ranks.is_first:
            folder.finish()
            say(f"The best model is in {output / 'model-best'}")


def _fitted(
    path: Path, overrides: dict[str, Any], max_steps: int | None
) -> tuple[Config, dict[str, Any]]:
    """The config to train with, and all that the result depends on."""
    config = load_config(path, overrides, interpolate=True)
    paths = config["paths"]
    manifest = require_manifest(Path(paths["corpus"])) if paths.get("corpus") else {}
    fitted = {} if max_steps is None else _length(config, max_steps or _steps(config, manifest))
    if manifest:  # the pipeline must tokenize as its corpus does
        fitted["nlp.lang"] = manifest["lang"]
    config = load_config(path, fitted | overrides)
    recipe = {"config": config.to_str(), "corpus": manifest, "encoders": _local_encoders(config)}
    return config, recipe


def _other_inputs(config: Config, output: Path) -> list[list[Any]]:
    """The files that the config names, besides a converted corpus's and the run's own."""
    config = config.interpolate()
    blocks = (
        *config["components"].values(),
        *config.get("initialize", {}).get("components", {}).values(),
    )
    named = [
        *config["paths"].values(),
        *(own.get(key) for own in blocks for key in ("source", "kb", "entities")),
    ]
    places = {Path(name).resolve() for name in named if name and isinstance(name, str)}
    places -= {output.resolve(), *output.resolve().parents}
    for known in filter(None, (config["paths"].get("corpus"), output)):
        places = {place for place in places if not place.is_relative_to(Path(known).resolve())}
    return fingerprints(own for place in sorted(places) for own in files_in(place) if own.exists())


def _local_encoders(config: Config) -> list[list[Any]]:
    """Their files, as pre-training again changes a folder and not its name."""
    models = config.interpolate().get("vars", {})
    folders = [Path(models[name]) for name in ("encoder", "search_encoder") if name in models]
    return fingerprints(path for folder in folders for path in sorted(folder.glob("*")))


def _length(config: Config, max_steps: int) -> dict[str, Any]:
    """spaCy scores only every `eval_frequency` steps, so the last step is made one of those."""
    evaluations = next(n for n in range(_EVALUATIONS, 0, -1) if max_steps % n == 0)
    fitted = {"training.max_steps": max_steps, "training.eval_frequency": max_steps // evaluations}
    for name in _OPENINGS:
        with suppress(KeyError):
            fitted[name] = min(dot_to_object(config, name), ceil(_OPENING_SHARE * max_steps))
    return fitted


def _steps(config: Config, manifest: dict[str, Any]) -> int:
    try:
        kb, settings = KnowledgeBase.from_disk(config["paths"]["kb"]), config["vars"]
        if "mentions_a_step" in settings:
            mentions = manifest.get("n_train") or int(kb.entities.links.sum())
            wanted = max(_LEAST_RERANKER_STEPS, mentions / settings["mentions_a_step"])
            steps = min(config["training"]["max_steps"], wanted)
        else:
            links = kb.entities.links[: kb.vocabulary_size(settings["vocab_size"])]
            wanted = max(_LEAST_STEPS, int(links.sum()) / _LINKS_A_STEP)
            steps = min(settings["steps_scale"] * cbrt(len(links)), wanted)
    except KeyError as error:
        raise InputError(f"--max-steps 0 needs a config like the presets, with {error}.") from error
    return round(steps / _EVALUATIONS) * _EVALUATIONS or _EVALUATIONS
