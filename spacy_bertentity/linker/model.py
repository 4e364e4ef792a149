"""The Thinc model: an encoder, and the torch head with its own optimisers and files."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, Literal

import torch
from numpy.typing import ArrayLike
from spacy.tokens import Doc
from thinc.api import Model, Optimizer, xp2torch
from thinc.types import Floats2d

from spacy_bertentity.encoding.decay import Decay, OwnRatesShim
from spacy_bertentity.encoding.encoder import Encoder, embedded_shim
from spacy_bertentity.encoding.weights import FeatureColumns, dump_weights
from spacy_bertentity.errors import InputError
from spacy_bertentity.linker.features import QUERY_FEATURES, pair_weights
from spacy_bertentity.linker.head import Head, HeadShape
from spacy_bertentity.linker.networks import Priors
from spacy_bertentity.linker.settings import HeadSettings
from spacy_bertentity.linker.table import EntityTable
from spacy_bertentity.linker.token_features import token_feature_names
from spacy_bertentity.storage.migrations import weights as unnamed

# Each head's learning rate and logit offset. The paper has no offset: every entity starts at a
# probability of a half, and those first huge gradients damp Adam's steps for thousands more.
_DEFAULTS = {"gated": (2e-3, -15.0), "paper": (3e-2, -8.0)}
# Few mentions have rival senses. At the gate's rate, the weights that settle those hardly move.
_CONTEXT_PACES = {
    "priors.pair_weights": 15.0,
    "priors.summarize": 1.0,
    "priors": 2.5,
    "calibration": 4.0,
}


def build_linker(
    encoder: Encoder,
    head: Literal["gated", "paper"] = "gated",
    gate: bool | None = None,
    name_rows: bool | None = None,
    priors: bool | None = None,
    reject: bool | None = None,
    offset: float | None = None,
    label_budget: int = 1024,
    negatives_per_token: int = 20,
    table_rate: float | None = None,
    head_rate: float | None = None,
    unsure_weight: float = 0.05,
    popularity: float = 0.5,
    context: bool = False,
    overshadowed_weight: float = 1.0,
) -> Encoder:
    """The linker's Thinc model. Settings that are left at `None` follow `head`."""
    if head not in _DEFAULTS:
        raise InputError(f"head is 'gated' or 'paper', not '{head}'.")
    gated = head == "gated"
    rate, usual_offset = _DEFAULTS[head]
    gate, priors = (gated if own is None else own for own in (gate, priors))
    settings = HeadSettings(
        gate=gate,
        name_rows=gated if name_rows is None else name_rows,
        priors=priors,
        reject=gated if reject is None else reject,
        cosine=gated,
        offset=usual_offset if offset is None else offset,
        label_budget=label_budget,
        negatives_per_token=negatives_per_token,
        table_rate=rate if table_rate is None else table_rate,
        head_rate=rate if head_rate is None else head_rate,
        unsure_weight=unsure_weight,
        popularity=popularity,
        context=context and gate and priors,
        overshadowed_weight=overshadowed_weight,
    )
    return Model(
        "bert_entity_linker",
        _forward,
        init=_init,
        layers=[encoder],
        refs={"encoder": encoder},
        shims=[HeadShim(settings)],
    )


def token_vectors(model: Encoder, docs: list[Doc], device: torch.device) -> torch.Tensor:
    if shim := embedded_shim(model.get_ref("encoder")):
        return shim.encode(docs, is_train=False, dropout=0.0).to(device)
    return join_vectors(model.predict(docs), device)


def join_vectors(vectors: list[Floats2d], device: torch.device) -> torch.Tensor:
    # A listener gives an empty doc an array without columns.
    parts = [xp2torch(part) for part in vectors if len(part)]
    return torch.cat(parts).to(device)  # one copy, however many docs there are


class HeadShim(OwnRatesShim):
    """The head and its table, kept from Thinc, which would step every row and save one blob."""

    def __init__(self, settings: HeadSettings) -> None:
        super().__init__()
        self.settings = settings
        self.head: Head | None = None
        self._optimizer: torch.optim.Adam | None = None
        # With a small eps, a row seen only as an easy negative takes full steps. The paper's
        # loss is a mean over all labels and words, and so too small for a large one.
        self._table_eps = 1e-3 if settings.gate else 1e-8

    def build(self, table: EntityTable, links: ArrayLike) -> None:
        """Start a new head over the table, whose entities have these link counts."""
        weights = list(pair_weights(self.settings.context).values())
        shape = HeadShape(
            table.rows.shape[1], len(token_feature_names()), len(QUERY_FEATURES), weights
        )
        self.head = Head(self.settings, shape, table, torch.tensor(links))
        self._optimizer, self.decay = None, Decay()

    def optimizers(self) -> list[torch.optim.Optimizer]:
        assert self.head is not None
        self._optimizer = self._optimizer or torch.optim.Adam(self._parameter_groups(self.head))
        return [self._optimizer, self.head.table.optimizer(self._table_eps)]

    def _parameter_groups(self, head: Head) -> list[dict[str, Any]]:
        """Runs of parameters with one `pace`, which multiplies the head's rate."""

        def pace(named: tuple[str, Any]) -> float:
            paces = _CONTEXT_PACES.items() if self.settings.context else ()
            return next((own for start, own in paces if named[0].startswith(start)), 1.0)

        runs = groupby(head.named_parameters(), pace)
        return [{"params": [weights for _, weights in run], "pace": own} for own, run in runs]

    def finish_update(self, optimizer: Optimizer) -> None:
        if self.head is None:
            return
        decay, (own, _) = self.decay.follow(optimizer.learn_rate), self.optimizers()
        self.head.table.step(
            self.settings.table_rate * decay, self._table_eps, self.head.project_rows
        )
        for group in own.param_groups:
            group["lr"] = self.settings.head_rate * decay * group["pace"]
        own.step()
        own.zero_grad()

    def to_bytes(self) -> bytes:
        weights = {} if self.head is None else self.head.state_dict()
        return dump_weights(weights, self._feature_columns())

    def from_bytes(self, data: bytes) -> "HeadShim":
        try:
            if self.head is not None:
                wanted = self._feature_columns()
                earlier = _columns(unnamed.TOKEN, unnamed.QUERY, unnamed.PAIR)
                self._load_weights(self.head, data, wanted, earlier)
        except RuntimeError as error:
            raise InputError("The saved weights are of another head than the config's.") from error
        return self

    def _feature_columns(self) -> FeatureColumns:
        return _columns(token_feature_names(), QUERY_FEATURES, pair_weights(self.settings.context))


def _columns(token: Iterable[str], query: Iterable[str], pair: Iterable[str]) -> FeatureColumns:
    priors = {f"priors.{name}": own for name, own in Priors.columns([*query], [*pair]).items()}
    return {"gate.from_features.weight": [*token], **priors}


def _init(model: Encoder, X: list[Doc] | None = None, Y: Any = None) -> None:
    model.get_ref("encoder").initialize(X=X)


def _forward(model: Encoder, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    """Token vectors. Which of them meet the table depends on the mentions, so the pipe asks."""
    return model.get_ref("encoder")(docs, is_train)
