"""A component's settings, which the config gives and a program may change."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_bertentity.doc_annotations import Scope
from spacy_bertentity.encoding.placement import use_one_thread_if_forked
from spacy_bertentity.errors import InputError
from spacy_bertentity.exact import exactly
from spacy_bertentity.gold import ALLOWED_IDS, ALLOWED_TYPES
from spacy_bertentity.kb.restriction import Restriction, names_of
from spacy_bertentity.mentions import Thresholds


class ConfiguredPipe(TrainablePipe):
    """A component whose settings are attributes, and are checked whenever they are used."""

    # The attributes that the config sets. Changes to them are saved with the component.
    setting_names: ClassVar[tuple[str, ...]] = (
        *("threshold", "nil_threshold", "n_candidates", "spans_key", "exact"),
        *("labels_discard", "overwrite", "output_key", "detect"),
        *("allowed_ids", "allowed_types", "always_link", "never_link"),
    )
    default_thresholds: ClassVar[Thresholds] = Thresholds()

    threshold: float | None
    nil_threshold: float | None
    n_candidates: int
    spans_key: str
    exact: bool
    labels_discard: Sequence[str]
    overwrite: bool
    output_key: str
    detect: bool
    allowed_ids: Collection[str] | None = None
    allowed_types: Collection[str] | None = None
    always_link: bool | Collection[str] = False
    never_link: Collection[str] = ()

    def __init__(self, vocab: Vocab, model: Model, name: str, scorer: Callable | None) -> None:
        """A subclass calls this once it has set the attributes that `setting_names` lists.

        Args:
            vocab: The pipeline's vocabulary.
            model: The component's Thinc model.
            name: The component's name.
            scorer: The function that `score` calls, if any.
        """
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.cfg: dict[str, Any] = {}
        self.tuned = self.default_thresholds
        self._configured = self.settings
        self._ever_changed: set[str] = set()  # a config on disk may hold these, even if set back

    @property
    def settings(self) -> dict[str, Any]:
        """The present value of each setting, as a config would hold it."""
        self._check_settings()
        self.restrictions([])
        values = {name: getattr(self, name) for name in self.setting_names}
        return json.loads(json.dumps(values, default=_plain))

    @property
    def thresholds(self) -> Thresholds:
        """The `detected` and `given` thresholds in force: the settings', or else the tuned ones."""
        return self.tuned.overridden(detected=self.threshold, given=self.nil_threshold)

    @property
    def scope(self) -> Scope:
        """Where the pipe writes on a doc, and what it leaves alone."""
        return Scope(self.output_key, "", self.labels_discard, self.overwrite)

    def restrictions(self, docs: Sequence[Doc]) -> list[Restriction]:
        """Return what each doc may be linked to, by its `user_data` and the pipe's settings."""
        keys = ALLOWED_IDS, ALLOWED_TYPES
        of_pipe = Restriction(*map(names_of, (self.allowed_ids, self.allowed_types), keys))
        return [
            of_pipe & Restriction(*(names_of(d.user_data.get(k), k) for k in keys)) for d in docs
        ]

    def _check_settings(self) -> None:
        for name in "labels_discard", "always_link", "never_link":
            if isinstance(value := getattr(self, name), str):
                raise InputError(f'{name} is a list, such as ["{value}"].')

    @contextmanager
    def _computing(self) -> Iterator[None]:
        use_one_thread_if_forked()
        with exactly(self.exact):
            yield


@contextmanager
def overridden(owner: object, **values: Any) -> Iterator[None]:
    """Give the attributes of `owner` these `values` until the block ends."""
    before = {name: getattr(owner, name) for name in values}
    try:
        for name, value in values.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(owner, name, value)


def _plain(value: Any) -> Any:
    """A NumPy number or a set, for JSON."""
    return value.tolist() if hasattr(value, "tolist") else sorted(value)
