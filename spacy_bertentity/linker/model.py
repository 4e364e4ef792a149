"""The Thinc model: an encoder, and the torch head with its own optimisers and files."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, Literal

import torch
from numpy.typing import ArrayLike
from spacy.tokens import Doc
from thinc.api import Model, Optimizer, xp2torch
from thinc.types import Floats2d

from spacy_bertentity.encoding.decay import Decay, TorchHeadShim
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
# Few mentions have rival candidates. At the gate's rate, the weights that settle those hardly move.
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
    """Build `spacy_bertentity.Linker.v1`: an encoder with a head that classifies over entities.

    `gate`, `name_rows`, `priors` and `reject` are the gated head's four changes to the paper's.
    Left at `None`, they are on for that head and off for the paper's.

    Args:
        encoder: Any model that gives a vector for each token. A `TransformerListener` needs
            `name_rows` off, and its transformer's span getter then decides the windows.
        head: "gated" scores by a scaled cosine, and "paper" by a dot product.
        gate: Whether a small network detects mentions, so that only their mean vectors meet the
            table. Otherwise every token does, and a mention is a run with the same best entity.
        name_rows: Whether a row starts as the encoder's vector for the entity's name, not at
            random.
        priors: Whether learned terms add p(e|m), the entity's frequency, and a bonus for the
            entities of the document's longer names.
        reject: Whether mentions of unknown entities train towards all zeros, which teaches NIL.
        offset: What is added to every entity's logit: -15 for the gated head, which goes on to
            learn it, and else -8. The paper has 0, which a short run does not recover from.
        label_budget: How many entities a batch is trained against. Its gold ones always count.
        negatives_per_token: How many hard negatives each token or mention proposes.
        table_rate: Adam's rate for the entity table: 0.002 for the gated head, and else 0.03. It
            skips the encoder's warm-up and follows its decay.
        head_rate: The same for the rest of the head.
        unsure_weight: The weight as "no mention" of a wiki's unmatched capitalised words.
        popularity: With `priors`, the weight of an entity's log link count that is added at
            inference, as training sees fewer well-known entities than text has.
        context: With `gate` and `priors`, whether the text around a mention is compared with its
            candidates' titles, descriptions and links.
        overshadowed_weight: The weight in the loss of a mention whose text is linked more often to
            another entity. More than 1 trades accuracy on a name's usual entity for its rarer ones.

    Returns:
        The Thinc model. Its output is the encoder's, and its shim holds the head.

    Raises:
        InputError: If `head` is unknown.
    """
    if head not in _DEFAULTS:
        raise InputError(f"head is 'gated' or 'paper', not '{head}'.")
    gated = head == "gated"
    rate, usual_offset = _DEFAULTS[head]
    gate, priors = (gated if flag is None else flag for flag in (gate, priors))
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
    """Encode `docs` with `model` for inference, and return one row a token, on `device`."""
    if shim := embedded_shim(model.get_ref("encoder")):
        return shim.encode(docs, is_train=False, dropout=0.0).to(device)
    return join_vectors(model.predict(docs), device)


def join_vectors(vectors: list[Floats2d], device: torch.device) -> torch.Tensor:
    """Concatenate Thinc's arrays of token vectors, one a doc, into a tensor on `device`."""
    # A listener gives an empty doc an array without columns.
    parts = [xp2torch(part) for part in vectors if len(part)]
    return torch.cat(parts).to(device)  # one copy, however many docs there are


class HeadShim(TorchHeadShim):
    """Holds a head with these `settings` and its table apart from Thinc, which steps every row."""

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
        """Return the head's Adam and the table's sparse one, which are made on first use."""
        assert self.head is not None
        self._optimizer = self._optimizer or torch.optim.Adam(self._parameter_groups(self.head))
        return [self._optimizer, self.head.table.optimizer(self._table_eps)]

    def _parameter_groups(self, head: Head) -> list[dict[str, Any]]:
        """Runs of parameters with one `pace`, which multiplies the head's rate."""

        def pace(named: tuple[str, Any]) -> float:
            paces = _CONTEXT_PACES.items() if self.settings.context else ()
            return next((factor for start, factor in paces if named[0].startswith(start)), 1.0)

        runs = groupby(head.named_parameters(), pace)
        return [{"params": [weights for _, weights in run], "pace": factor} for factor, run in runs]

    def finish_update(self, optimizer: Optimizer) -> None:
        """Step the head and the table, at rates that decay with the encoder's `optimizer`."""
        if self.head is None:
            return
        decay, (adam, _) = self.decay.follow(optimizer.learn_rate), self.optimizers()
        self.head.table.step(
            self.settings.table_rate * decay, self._table_eps, self.head.project_rows
        )
        for group in adam.param_groups:
            group["lr"] = self.settings.head_rate * decay * group["pace"]
        adam.step()
        adam.zero_grad()

    def to_bytes(self) -> bytes:
        """Serialise the head's weights, without the table, with their features' names."""
        weights = {} if self.head is None else self.head.state_dict()
        return dump_weights(weights, self._feature_columns())

    def from_bytes(self, data: bytes) -> "HeadShim":
        """Load the weights in `data` into a built head, by feature name, and return the shim."""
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
    priors = {f"priors.{name}": names for name, names in Priors.columns([*query], [*pair]).items()}
    return {"gate.from_features.weight": [*token], **priors}


def _init(model: Encoder, X: list[Doc] | None = None, Y: Any = None) -> None:
    model.get_ref("encoder").initialize(X=X)


def _forward(model: Encoder, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    """Token vectors. Which of them meet the table depends on the mentions, so the pipe asks."""
    return model.get_ref("encoder")(docs, is_train)
