"""The Thinc model: the reader's encoder, the search's encoder, and the torch network."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, cast

import torch
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats1d

from spacy_bertentity.encoding.precision import Precision, check_precision
from spacy_bertentity.encoding.sentences import EMBEDDED_PIECES
from spacy_bertentity.encoding.sequences import Batching, PaddedSequences
from spacy_bertentity.errors import InputError
from spacy_bertentity.reranker.network import Network, PaddedPlaces
from spacy_bertentity.reranker.paragraphs import ReaderTexts, lay_out
from spacy_bertentity.reranker.readers import READERS
from spacy_bertentity.reranker.settings import Lengths, ReaderSettings
from spacy_bertentity.reranker.shims import EmbedderShim, NetworkShim, ReaderShim

# One score for each candidate of each reading in turn.
RerankerModel = Model[Sequence[ReaderTexts], Floats1d]


def build_reranker(
    encoder: str = "cross-encoder/ms-marco-MiniLM-L6-v2",
    search_encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
    reader: Literal["baseline", "uni", "bi"] = "bi",
    m: int = 48,
    n: int = 32,
    l_p: int = 2,
    l_q: int = 2,
    add_first_stage: bool = True,
    use_relevance: bool = True,
    nil_rate: float = 0.1,
    read_rate: float = 1.0,
    n_train: int = 8,
    head_rate: float = 3e-4,
    first_stage_rate: float = 5e-2,
    piece_budget: int = 2048,
    precision: Precision = "auto",
    frozen_layers: int = 0,
    train_embeddings: bool = False,
) -> RerankerModel:
    """Build `spacy_bertentity.Reranker.v1`: a reader, a search encoder and a first stage.

    With `add_first_stage` and `use_relevance` off and a `nil_rate` of 0, these are the models of
    Tang et al. (2021).

    Args:
        encoder: The reader's Hugging Face model or folder.
        search_encoder: The model that gives the search's vectors. It is never trained.
        reader: "baseline" reads the context with a description's first paragraph, "uni" with `l_p`
            of them, and "bi" then also `l_q` paragraphs of the mention's document.
        m: The word pieces in a paragraph of a description.
        n: The word pieces in the mention's context, and in each other paragraph of its document.
        l_p: The most paragraphs that are read of a description.
        l_q: The most further paragraphs that are read of the mention's document.
        add_first_stage: Whether the reader's score is added to the first stage's log probability.
            Otherwise the first stage only chooses what is read.
        use_relevance: Whether the logits of the encoder's ranking head are a part of the score. An
            encoder without one gets a new one. Off saves a pass for each candidate.
        nil_rate: The share of training mentions whose entity is withheld, which teaches NIL. With 0
            there is no NIL.
        read_rate: The share of training mentions that the reader learns from. The first stage,
            which costs far less, learns from all.
        n_train: The candidates that are read for a training mention, with the right one among them.
        head_rate: Adam's rate for the reader's new layers. It skips the encoder's warm-up and
            follows its decay.
        first_stage_rate: The same for the first stage.
        piece_budget: The most padded word pieces in one pass of an encoder.
        precision: "auto", "bfloat16", "float32" or "int8", as for `build_encoder`.
        frozen_layers: How many of the reader's lowest layers never learn.
        train_embeddings: Whether the reader's embeddings learn.

    Returns:
        The Thinc model, which gives a score for each candidate of each `ReaderTexts` in turn.

    Raises:
        InputError: If the reader or the precision is unknown, or a length or a share is out of
            range.
    """
    if reader not in READERS:
        raise InputError(f"reader is one of {', '.join(READERS)}; not '{reader}'.")
    if min(m, l_p, n_train) < 1 or n < 3 or l_q < 0:
        raise InputError("m, l_p and n_train must be at least 1, n at least 3 and l_q at least 0.")
    if not (0 <= nil_rate < 1 and 0 < read_rate <= 1):
        raise InputError("nil_rate and read_rate are shares of the training mentions, from 0 to 1.")
    check_precision(precision)
    settings = ReaderSettings(
        reader=reader,
        lengths=Lengths(m, n, 1 if reader == "baseline" else l_p, l_q if reader == "bi" else 0),
        batching=Batching(piece_budget, precision),
        add_first_stage=add_first_stage,
        use_relevance=use_relevance,
        nil_rate=nil_rate,
        read_rate=read_rate,
        n_train=n_train,
        head_rate=head_rate,
        first_stage_rate=first_stage_rate,
    )
    reading = ReaderShim(encoder, settings.batching, train_embeddings, frozen_layers)
    embedder = EmbedderShim(search_encoder, settings.batching)
    parts = RerankerModules(reading, embedder, NetworkShim(settings, reading))
    return Model("mpr_reranker", _forward, init=_init, attrs={"dropout_rate": 0.0}, shims=[*parts])


class RerankerModules(NamedTuple):
    """The model's three shims: the reader's encoder, the search's encoder and the new layers."""

    encoder: ReaderShim
    embedder: EmbedderShim
    head: NetworkShim

    @classmethod
    def of(cls, model: RerankerModel) -> "RerankerModules":
        """Return the shims of a model that `build_reranker` made."""
        shims: list[Any] = model.shims
        return cls(*shims)

    @property
    def network(self) -> Network:
        """The first stage and the reader, which exist once the model is initialised or loaded."""
        assert self.head.network is not None
        return self.head.network


class ReaderInputs(NamedTuple):
    """Readings as tensors, so that those of several passes can go to a device together."""

    sequences: PaddedSequences
    places: PaddedPlaces

    @classmethod
    def of(cls, readings: Sequence[ReaderTexts], parts: RerankerModules) -> "ReaderInputs":
        """Tokenize and pad `readings` on the host, for the model with these `parts`."""
        encoder = parts.encoder
        sequences, places = lay_out(readings, encoder.splitter, parts.head.settings)
        config, budget = encoder.transformer.config, encoder.batching.piece_budget
        return cls(PaddedSequences.of(sequences, config, budget), PaddedPlaces.of(places))

    def scores(self, parts: RerankerModules) -> torch.Tensor:
        """Run the encoder and the reader in `parts`, and return each candidate's score in turn."""
        return parts.network(parts.encoder.encode_padded(self.sequences), self.places)


def _init(model: RerankerModel, X: Any = None, Y: Any = None) -> None:
    encoder, embedder, head = RerankerModules.of(model)
    encoder.load_pretrained(head.settings.lengths.m + head.settings.lengths.n, num_labels=1)
    embedder.load_pretrained(EMBEDDED_PIECES)
    if head.network is None:
        head.build()


def _forward(
    model: RerankerModel, readings: Sequence[ReaderTexts], is_train: bool
) -> tuple[Floats1d, Callable[[Floats1d], Sequence[ReaderTexts]]]:
    parts = RerankerModules.of(model)
    parts.encoder.prepare(is_train=is_train, dropout=model.attrs["dropout_rate"])

    sequences, places = lay_out(readings, parts.encoder.splitter, parts.head.settings)
    with torch.set_grad_enabled(is_train):
        scores = parts.network(parts.encoder.encode(sequences), places)

    def backprop(gradient: Floats1d) -> Sequence[ReaderTexts]:
        scores.backward(xp2torch(gradient, device=scores.device))
        return readings

    return cast(Floats1d, torch2xp(scores.detach(), ops=model.ops)), backprop
