"""The spaCy component."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate, torch2xp, xp2torch
from thinc.types import Floats2d

from spacy_bertentity.encoding.windows import runs_of
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.evaluation.thresholds import choose_thresholds
from spacy_bertentity.exact import exactly
from spacy_bertentity.gold import LINKS
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.benchmark import BenchmarkEntities
from spacy_bertentity.kb.changes import Entry, added_entries, with_links, without
from spacy_bertentity.kb.sources import read_entries
from spacy_bertentity.linker import files, vocabulary
from spacy_bertentity.linker.batch import Batch
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.learning import backprop_batch
from spacy_bertentity.linker.listening import is_listener, require_transformer
from spacy_bertentity.linker.model import Encoder, HeadShim
from spacy_bertentity.linker.prediction import Given, find_mentions, find_spans
from spacy_bertentity.linker.rows import read_kb
from spacy_bertentity.linker.supervision import Supervision
from spacy_bertentity.linker.table import EntityTable
from spacy_bertentity.mentions import (
    Mention,
    Thresholds,
    bare,
    given_mentions,
    read_mentions,
    write_mentions,
)
from spacy_bertentity.search.names import NameMatcher, embed_names
from spacy_bertentity.search.passage import Passage
from spacy_bertentity.search.vectors import VectorTable
from spacy_bertentity.storage import reading

logger = logging.getLogger("spacy")

# Enough to fill the encoder's batches. More would cost memory for their vectors, and gain nothing.
_TOKENS_AT_ONCE = 16_384


class BertEntityLinker(TrainablePipe):
    """Finds and links mentions in one encoder pass."""

    def __init__(
        self,
        vocab: Vocab,
        model: Encoder,
        name: str = "bert_entity_linker",
        *,
        detect: bool = True,
        threshold: float | None = None,
        nil_threshold: float | None = None,
        n_candidates: int = 8,
        spans_key: str = LINKS,
        exact: bool = False,
        scorer: Callable | None = None,
    ) -> None:
        if n_candidates < 1:
            raise InputError(f"n_candidates must be at least 1, not {n_candidates}.")
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.cfg: dict[str, Any] = {}
        self.detect, self.n_candidates, self.spans_key = detect, n_candidates, spans_key
        self.threshold, self.nil_threshold, self.exact = threshold, nil_threshold, exact
        self.tuned = Thresholds()
        self.tune_on_next_score = False  # set by the training callback, as dev data comes next
        self.frozen = False  # whether the encoder is kept from learning
        self.is_trained = False  # until then, the head detects nothing
        self.kb: KnowledgeBase | None = None
        self.names: VectorTable | None = None  # of the added entities
        self.from_benchmarks: dict[str, int] = {}  # how many entities each one's file added

    @property
    def thresholds(self) -> Thresholds:
        """Those chosen on dev data, unless the config sets others."""
        return self.tuned.unless(detected=self.threshold, given=self.nil_threshold)

    @property
    def shim(self) -> HeadShim:
        return cast(HeadShim, self.model.shims[0])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        kb: str | None = None,
        vocab_size: int = 0,
        entities: str | None = None,
        benchmark: BenchmarkEntities | None = None,
        start_from: str | None = None,
    ) -> None:
        """Take the top `vocab_size` entities (0: all) of the KB folder, or else of the examples,
        and the `benchmark`'s. Or take those and all weights from the pipeline `start_from`.
        Those of the `entities` file join them, as do any that were added."""
        additions = added_entries(self.kb), read_entries(entities) if entities else []
        if start_from:
            self.from_disk(files.find_linker(Path(start_from)), exclude=["vocab"])
        else:
            whole = read_kb(kb, get_examples, any(additions))
            vocabulary.start_with(self, whole, vocab_size, benchmark)
        for entries in additions:
            self.add_entries(entries, merge=True)

    def load_encoders(self) -> None:
        if self.kb is None:
            self.model.initialize()

    def add_entries(
        self, entries: Sequence[Entry], *, replace: bool = False, merge: bool = False
    ) -> None:
        if entries:
            vocabulary.add(self, entries, replace=replace, merge=merge)

    def remove_ids(self, ids: Sequence[str]) -> None:
        if self.kb is not None:
            vocabulary.apply(self, without(self.kb, ids))

    def count_links(self, links: Iterable[tuple[str, str]]) -> None:
        kb, head = self.parts()
        self.set_entities(with_links(kb, links), head.table)

    def set_entities(self, kb: KnowledgeBase, table: EntityTable) -> None:
        self.kb = kb
        removed = kb.entities.removed.tolist()
        self.parts()[1].set_entities(table, torch.tensor(kb.entities.links), removed)

    def predict(self, docs: Iterable[Doc]) -> list[list[Mention]]:
        docs = list(docs)
        given = [given_mentions(doc, self.spans_key) for doc in docs]
        spans = [
            [Given(doc[m.start : m.end], m) for m in own]
            for doc, own in zip(docs, given, strict=True)
        ]
        return self._link(docs, spans, self.detect)

    def set_annotations(self, docs: Iterable[Doc], mentions: Sequence[Sequence[Mention]]) -> None:
        for doc, in_doc in zip(docs, mentions, strict=True):
            write_mentions(doc, in_doc, self.thresholds)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples, losses = list(examples), {} if losses is None else losses
        validate_examples(examples, "BertEntityLinker.update")
        vocabulary.give_rows(self)
        losses.setdefault(self.name, 0.0)
        docs = [example.predicted for example in examples]
        if not any(docs):
            return losses
        require_transformer(self.model, docs, self.name, is_train=True)
        set_dropout_rate(self.model, drop)
        with exactly(self.exact):
            vectors, backprop = self.model(docs, not self.frozen or is_listener(self.model))
            loss, gradients = self.get_loss(examples, vectors)
        if not self.frozen:
            backprop(gradients)
        elif is_listener(self.model):  # the transformer's other listeners wait for this call
            backprop([gradient * 0 for gradient in gradients])
        self.is_trained = True
        if sgd is not None:
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    def get_loss(
        self, examples: Sequence[Example], vectors: list[Floats2d]
    ) -> tuple[float, list[Floats2d]]:
        """The loss and its gradient for the token vectors. The head keeps its own gradients."""
        kb, head = self.parts()
        supervision = [Supervision.of(eg, kb, head.settings.unsure_weight) for eg in examples]
        if widened := sum(example.n_widened for example in supervision):
            logger.info("%d gold mention(s) cut a token and were widened to its edges", widened)
        tokens = _join(vectors, head).requires_grad_()
        batch = Batch(head, [example.passage for example in supervision], tokens)
        loss = backprop_batch(batch, supervision)
        gradient = torch.zeros_like(tokens) if tokens.grad is None else tokens.grad
        parts: list[Any] = [torch2xp(part) for part in gradient.split([*map(len, vectors)])]
        return loss, parts

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        examples = list(examples)
        known, given = self.parts()[0].entities, self.link_gold_mentions(examples)
        if self.tune_on_next_score:
            self.tune_on_next_score = False
            self.tuned = choose_thresholds(examples, given, known)
            docs = [example.predicted for example in examples]
            self.set_annotations(docs, [read_mentions(doc) for doc in docs])
        settings = {"vocabulary": known, "given": given, "thresholds": self.thresholds}
        return self.scorer(examples, **settings, **kwargs)

    def link_gold_mentions(self, examples: Sequence[Example]) -> list[list[Mention]]:
        """One linked mention for each of an example's `gold_spans`, leaving its docs alone."""
        given = [[Given(span, bare(span)) for span in gold_spans(eg.reference)] for eg in examples]
        return self._link([example.predicted for example in examples], given, detect=False)

    def to_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> None:
        files.to_disk(self, Path(path), exclude)

    def from_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> "BertEntityLinker":
        with reading(path):
            files.from_disk(self, Path(path), exclude)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return files.to_bytes(self, exclude)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "BertEntityLinker":
        with reading(f"The data of '{self.name}'"):
            files.from_bytes(self, data, exclude)
        return self

    def _link(
        self, docs: list[Doc], given: Sequence[Sequence[Given]], detect: bool
    ) -> list[list[Mention]]:
        with exactly(self.exact):
            parts = runs_of([*map(len, docs)], _TOKENS_AT_ONCE)
            return [own for at in parts for own in self._link_batch(docs[at], given[at], detect)]

    def _link_batch(
        self, docs: list[Doc], given: Sequence[Sequence[Given]], detect: bool
    ) -> list[list[Mention]]:
        kb, head = self.parts()
        if not any(docs):
            return [[] for _ in docs]
        require_transformer(self.model, docs, self.name, is_train=False)
        tokens = _join(self.model.predict(docs), head)
        batch = Batch(head, [Passage(doc, kb) for doc in docs], tokens)
        n_learnt = len(head.table) if self.is_trained else 0
        by_name = NameMatcher(kb, self.names, partial(embed_names, self.model), n_learnt)
        detections = find_spans(batch, by_name, self.is_trained) if detect else [[] for _ in docs]
        return find_mentions(batch, by_name, given, detections, self.n_candidates)

    def parts(self) -> tuple[KnowledgeBase, Head]:
        if self.kb is None or self.shim.head is None:
            raise InputError(f"'{self.name}' has no entities yet. Train it, or call add_entities.")
        return self.kb, self.shim.head


def _join(vectors: list[Floats2d], head: Head) -> torch.Tensor:
    # A listener gives an empty doc an array without columns.
    return torch.cat(
        [xp2torch(part, device=head.table.rows.device) for part in vectors if len(part)]
    )
