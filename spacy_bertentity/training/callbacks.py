"""The `schedule.v1` callback, which freezes encoders and tunes thresholds in any training loop."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.training import Example

from spacy_bertentity.pipe import LinkingPipe


def make_schedule(
    frozen_steps: int = 0, always_frozen: bool = False
) -> Callable[[Language, dict[str, Any]], None]:
    """Create the `training.before_update` callback that a linker's config needs.

    It keeps the encoder from learning at first, and has the thresholds chosen on the dev data
    whenever the loop evaluates. It is registered as `spacy_bertentity.schedule.v1`.

    Args:
        frozen_steps: The number of steps for which the encoder is frozen.
        always_frozen: Whether it stays frozen for the whole run.

    Returns:
        The callback, which takes the pipeline and spaCy's dict with the `step`.
    """

    @lru_cache(maxsize=1)  # interpolating is too slow for every step
    def training_settings(nlp: Language) -> dict[str, Any]:
        return nlp.config.interpolate()["training"]

    def before_update(nlp: Language, progress: dict[str, Any]) -> None:
        training, step = training_settings(nlp), progress["step"]
        learning = (
            pipe for name, pipe in nlp.pipeline if name not in training["frozen_components"]
        )
        pipes = [x for x in learning if isinstance(x, LinkingPipe) and x.follows_schedule]
        for pipe in pipes:
            pipe.frozen = always_frozen or step < frozen_steps
        # spaCy's loop has no hook between a step and its evaluation, so this stands in for one.
        vars(nlp).pop("evaluate", None)
        if step % training["eval_frequency"] == 0:
            vars(nlp)["evaluate"] = partial(_tune_and_evaluate, nlp, pipes)

    return before_update


class _TuningScorer(Scorer):
    """Tunes pipes on the very predictions that it then scores, which saves running them twice."""

    def __init__(self, nlp: Language, pipes: Sequence[LinkingPipe], **cfg: Any) -> None:
        super().__init__(nlp, **cfg)
        self._pipes = pipes

    def score(self, examples: Iterable[Example], *, per_component: bool = False) -> dict[str, Any]:
        examples = list(examples)
        self.cfg["gold_links"] = {pipe.name: pipe.retune(examples) for pipe in self._pipes}
        return super().score(examples, per_component=per_component)


def _tune_and_evaluate(
    nlp: Language, pipes: Sequence[LinkingPipe], examples: Iterable[Example], **options: Any
) -> dict[str, Any]:
    del vars(nlp)["evaluate"]
    scorer = _TuningScorer(nlp, pipes, **options.get("scorer_cfg") or {})
    return nlp.evaluate(examples, **{"scorer": scorer, **options})
