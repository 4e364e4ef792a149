"""The optimizer that `nlp.resume_training`, `nlp.initialize` and `nlp.update` make by default.

spaCy resolves `[training.optimizer]` apart from the rest of the config, and so fails on a variable
such as the presets' `${training.max_steps}`. It has no hook there, and `spacy.load` reads the
config again after making the components. So its method is wrapped, for pipelines that have ours.
"""

from functools import wraps

from spacy.language import Language
from spacy.util import registry
from thinc.api import Optimizer

from spacy_bertentity.pipe.linking import LinkingPipe

_spacy_create_optimizer = Language.create_optimizer


def install() -> None:
    """Replace `Language.create_optimizer` with the wrapper.

    It goes on the class, as a method on each `nlp` would be a cycle that keeps its models in
    memory.
    """
    Language.create_optimizer = _create_optimizer  # type: ignore[method-assign]


@wraps(_spacy_create_optimizer)
def _create_optimizer(nlp: Language) -> Optimizer:
    if not any(isinstance(pipe, LinkingPipe) for _, pipe in nlp.components):
        return _spacy_create_optimizer(nlp)
    settings = nlp.config.interpolate()["training"]["optimizer"]
    optimizer = registry.resolve({"optimizer": settings})["optimizer"]
    schedule = settings.get("learn_rate")
    # A warm-up starts at 0, and would stay there, as `nlp.update` never advances a schedule.
    if isinstance(schedule, dict) and not optimizer.learn_rate:
        optimizer.learn_rate = schedule.get("initial_rate", optimizer.learn_rate)
    return optimizer
