"""How long a run is. Each function gives overrides for a config whose variables are filled in."""

from contextlib import suppress
from math import cbrt, ceil
from typing import Any

import spacy
from spacy.util import dot_to_object, registry, resolve_dot_names
from thinc.api import Config
from tqdm import tqdm

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase

# A tiny wiki is learnt by heart long before its vocabulary's size says so.
_LEAST_STEPS, _LINKS_A_STEP = 120, 8
_LEAST_RERANKER_STEPS = 20
_EVALUATIONS = 5
# A run's opening phases, and the share of it that each may take at most.
_OPENINGS = ("training.before_update.frozen_steps", "training.optimizer.learn_rate.warmup_steps")
_OPENING_SHARE = 1 / 3


def counts_epochs(config: Config) -> bool:
    """Whether a config's steps stand for `vars.epochs`, so that its phases scale with the run."""
    return "epochs" in config.get("vars", {})


def of_steps(config: Config, max_steps: int) -> dict[str, Any]:
    """Return the overrides for a run of `max_steps`, whose last step is an evaluation.

    spaCy scores only every `eval_frequency` steps, so later ones would be wasted. The warm-up and
    the frozen steps are cut to a third of a short run. If the config counts epochs, they and the
    patience keep their shares of the run instead.
    """
    if counts_epochs(config):
        return _scaled(config, max_steps)
    evaluations = next(n for n in range(_EVALUATIONS, 0, -1) if max_steps % n == 0)
    fitted = {"training.max_steps": max_steps, "training.eval_frequency": max_steps // evaluations}
    for name, steps in _settings(config, *_OPENINGS).items():
        fitted[name] = min(steps, ceil(_OPENING_SHARE * max_steps))
    return fitted


def of_epochs(config: Config) -> dict[str, Any]:
    """Return the overrides that make a config's run last for its `vars.epochs`.

    This reads a whole epoch, as only that tells how many fragments the corpus's rule keeps.
    """
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    batcher = registry.resolve({"batcher": config["training"]["batcher"]})["batcher"]
    batches = batcher(corpus(spacy.blank(config["nlp"]["lang"])))
    steps = sum(1 for _ in tqdm(batches, "Counting an epoch", unit="step", disable=None))
    return of_steps(config, max(1, round(config["vars"]["epochs"] * steps)))


def of_corpus(config: Config, manifest: dict[str, Any]) -> dict[str, Any]:
    """Return the overrides for a run whose length fits the corpus with this manifest.

    A reranker takes a step for every `vars.mentions_a_step` mentions, up to the config's steps. A
    linker takes `vars.steps_scale` times the cube root of its vocabulary's size, if it has enough
    links for that.
    """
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
    return of_steps(config, round(steps / _EVALUATIONS) * _EVALUATIONS or _EVALUATIONS)


def _scaled(config: Config, max_steps: int) -> dict[str, Any]:
    """Scale every phase to `max_steps`, and cut the run back to its last evaluation."""
    whole = config["training"]["max_steps"]
    period = max(1, config["training"]["eval_frequency"] * max_steps // whole)
    max_steps -= max_steps % period
    phases = _settings(config, *_OPENINGS, "training.patience")
    fitted = {name: ceil(steps * max_steps / whole) for name, steps in phases.items()}
    return fitted | {"training.max_steps": max_steps, "training.eval_frequency": period}


def _settings(config: Config, *names: str) -> dict[str, int]:
    found = {}
    for name in names:
        with suppress(KeyError):
            found[name] = dot_to_object(config, name)
    return found
