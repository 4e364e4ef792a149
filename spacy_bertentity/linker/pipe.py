"""The spaCy component `bert_entity_linker`."""

import logging
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer
from thinc.types import Floats2d

from spacy_bertentity import gold
from spacy_bertentity.doc_annotations import Scope, given_mentions
from spacy_bertentity.encoding.encoder import Encoder, EncoderShim, embedded_shim
from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.encoding.sequences import Batching
from spacy_bertentity.encoding.windows import runs_of
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.evaluation.thresholds import choose_thresholds
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.kb.benchmark import BenchmarkEntities
from spacy_bertentity.kb.changes import Change, added_entries
from spacy_bertentity.linker.files import find_linker, linker_format
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.inference import LinkOptions, link_passages
from spacy_bertentity.linker.joining import joined_mentions
from spacy_bertentity.linker.learning import backprop_batch, backprop_vectors
from spacy_bertentity.linker.listening import is_listener, require_transformer
from spacy_bertentity.linker.model import HeadShim, token_vectors
from spacy_bertentity.linker.preparation import PreparedBatch, Preparer
from spacy_bertentity.linker.supervision import mark_detections
from spacy_bertentity.linker.vocabulary import NamedEntities, Vocabulary, read_kb
from spacy_bertentity.matching.linking import match_mentions
from spacy_bertentity.mentions import Mention, Thresholds, all_described, narrowed, unlinked_mention
from spacy_bertentity.pipe import Budget, LinkingPipe, Mentions, overridden
from spacy_bertentity.readers.entities import read_entries
from spacy_bertentity.search.passage import TokenPassages
from spacy_bertentity.storage.component import ComponentFormat, Stored

logger = logging.getLogger("spacy")

# Enough to fill the encoder's batches. More would cost memory for their vectors, and gain nothing.
_TOKENS_AT_ONCE = 16_384
_RESTRICTED_CANDIDATES = 64  # that the head ranks, if a restriction may then remove most


class BertEntityLinker(LinkingPipe):
    """A spaCy component that finds mentions and links them, in one pass of an encoder.

    A given mention keeps its edges and its label, and gets an id or NIL. A detected one enters
    `doc.ents` if it is linked and overlaps no given one. Entities that were added without training
    are found by the matcher, whose answers are merged with the head's.

    Args:
        vocab: The pipeline's vocabulary.
        model: The encoder with its head, from `build_linker`.
        name: The component's name.
        detect: Whether to find mentions, besides linking given ones.
        threshold: The least score to link a detected mention, or `None` for the tuned one.
        nil_threshold: The same for a given mention.
        n_candidates: How many candidates are kept for a mention.
        spans_key: A span group with given mentions, besides `doc.ents`.
        exact: Whether to compute in float32 and search every entity.
        scorer: The function that `score` calls.
        labels_discard: The labels of the given entities to leave alone.
        overwrite: Whether a link replaces another component's id.
        output_key: The span group to which all mentions are written.
        allowed_ids: The only entities to link to, or `None` for all.
        allowed_types: The only entity types to link to, or `None` for all.
        always_link: The ids whose names are always linked, or `True` for all named entities.
        never_link: Phrases within which nothing is detected.
        find_concepts: Whether to detect a wiki's common nouns too.

    Raises:
        InputError: If a setting's value is invalid.
    """

    setting_names = (*LinkingPipe.setting_names, "find_concepts")
    finetuning_budget = Budget(mentions_a_step=16, epochs=10, least_steps=100, most_steps=2000)
    follows_schedule = True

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
        spans_key: str = gold.LINKS,
        exact: bool = False,
        scorer: Callable | None = None,
        labels_discard: Sequence[str] = gold.NUMERIC_LABELS,
        overwrite: bool = True,
        output_key: str = gold.LINKS,
        allowed_ids: Sequence[str] | None = None,
        allowed_types: Sequence[str] | None = None,
        always_link: bool | Sequence[str] = False,
        never_link: Sequence[str] = (),
        find_concepts: bool = False,
    ) -> None:
        if n_candidates < 1:
            raise InputError(f"n_candidates must be at least 1, not {n_candidates}.")
        self.detect, self.n_candidates, self.exact = detect, n_candidates, exact
        self.threshold, self.nil_threshold = threshold, nil_threshold
        self.labels_discard, self.overwrite = labels_discard, overwrite
        self.spans_key, self.output_key = spans_key, output_key
        self.allowed_ids, self.allowed_types = allowed_ids, allowed_types
        self.always_link, self.never_link = always_link, never_link
        self.find_concepts = find_concepts
        super().__init__(vocab, model, name, scorer)
        self.vocabulary = Vocabulary(model, vocab.lang, name)
        self.is_trained = False  # until then, the head detects nothing
        self.from_benchmarks: dict[str, int] = {}  # how many entities each one's file added

    @property
    def kb(self) -> KnowledgeBase | None:
        """The entities that the pipe links to, or `None` until it has any."""
        return self.vocabulary.kb

    @kb.setter
    def kb(self, kb: KnowledgeBase | None) -> None:
        self.vocabulary.kb = kb

    @property
    def shim(self) -> HeadShim:
        """The part of the model that holds the head, its settings and its optimisers."""
        return cast(HeadShim, self.model.shims[0])

    @property
    def scope(self) -> Scope:
        """Where the pipe writes on a doc, under which name, and what it leaves alone."""
        return replace(super().scope, linker=self.name)

    def parts(self) -> tuple[KnowledgeBase, Head]:
        """Return the KB and the head, or raise an `InputError` if there are no entities yet."""
        kb = self.require_kb()
        assert self.shim.head is not None
        return kb, self.shim.head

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
        long_tail: bool = False,
    ) -> None:
        """Choose the entities, and make a new head for them. Added entities are kept.

        Args:
            get_examples: Gives the training examples, whose links are the KB if there is no `kb`.
            nlp: The pipeline, which is not used.
            kb: The folder of a KB.
            vocab_size: How many of the most linked entities get a row in the table, or 0 for all.
            entities: A file of further entities to add.
            benchmark: A benchmark's entities, which get rows too.
            start_from: A trained pipeline's folder, whose linker's entities and weights are taken
                in place of a new head.
            long_tail: Whether a wiki's entities past `vocab_size` are linked too, without rows.
                That needs a gate and priors, and no `benchmark`.

        Raises:
            InputError: If there are no entities, or a file or a folder cannot be read.
        """
        added = added_entries(self.kb)
        listed = read_entries(entities, lang=self.vocab.lang) if entities else []
        if start_from:
            self.from_disk(find_linker(Path(start_from)), exclude=["vocab", "settings"])
        else:
            whole = read_kb(kb, get_examples, bool(added or listed))
            self.start_with(whole, vocab_size, benchmark, long_tail)
            known = self.require_kb().entities
            left_out = [entry for entry in added_entries(whole) if entry.entity.id not in known]
            self.add_entries(left_out, merge=True)
        self._add_again(added)
        self.add_entries(listed, merge=True)

    def start_with(
        self,
        kb: KnowledgeBase,
        limit: int = 0,
        benchmark: BenchmarkEntities | None = None,
        long_tail: bool = False,
    ) -> None:
        """Replace the pipe's entities, and make a new, untrained head for them.

        Args:
            kb: The KB to take entities from.
            limit: How many of the most linked get a row in the table, or 0 for all.
            benchmark: A benchmark's entities, which get rows too.
            long_tail: Whether the entities past `limit` are linked too, without rows. That needs a
                gate and priors, and no `benchmark`.
        """
        settings = self.shim.settings
        if long_tail and settings.gate and settings.priors and not benchmark:
            chosen = kb.with_long_tail(limit)
        else:
            chosen = benchmark.join(kb, limit) if benchmark else kb.vocabulary(limit)
            if long_tail and (lost := kb.n_linkable - kb.vocabulary_size(limit)):
                logger.warning(
                    "This linker can have no long tail, so vocab_size leaves out %d entities.", lost
                )
        self.vocabulary.start(chosen)
        added = len(chosen.entities) - kb.vocabulary_size(limit)
        self.is_trained, self.from_benchmarks = False, {benchmark.name: added} if benchmark else {}

    def predict(self, docs: Iterable[Doc]) -> list[list[Mention]]:
        """Detect and link the mentions of a batch of docs, without changing the docs.

        Args:
            docs: The docs, with any given mentions.

        Returns:
            For each doc, its given mentions and then the detected ones, with their candidates.

        Raises:
            InputError: If the pipe has no entities yet.
        """
        docs = list(docs)
        given = [given_mentions(doc, self.spans_key, self.scope) for doc in docs]
        return self._link(docs, docs, given, self.detect)

    def link_gold_mentions(
        self, examples: Sequence[Example], linked: Mentions | None = None
    ) -> list[list[Mention]]:
        """Return each example's gold mentions with their candidates. `linked` is not used."""
        docs, references = [eg.predicted for eg in examples], [eg.reference for eg in examples]
        given = [[*map(unlinked_mention, gold_spans(reference))] for reference in references]
        return self._link(docs, references, given, detect=False)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch of examples.

        Args:
            examples: The examples, whose references have the mentions and their ids.
            drop: The encoder's dropout rate.
            sgd: The optimizer. Without one, the gradients wait for `finish_update`.
            losses: A dict to which the loss is added, under the pipe's name.

        Returns:
            The losses.

        Raises:
            InputError: If the pipe has no entities yet.
        """
        examples, losses = list(examples), {} if losses is None else losses
        validate_examples(examples, "BertEntityLinker.update")
        self.prepare_training()
        losses.setdefault(self.name, 0.0)
        docs = [example.predicted for example in examples]
        if not any(docs):
            return losses
        require_transformer(self.model, docs, self.name, is_train=True)
        losses[self.name] += self._learn(docs, self._prepared(examples), drop)
        if sgd is not None:
            self.finish_update(sgd)
        return losses

    def update_prepared(self, batch: PreparedBatch, drop: float = 0.0) -> float:
        """Add a prepared batch's gradients, at the dropout rate `drop`, and return its loss."""
        return self._learn(batch.texts, batch, drop)

    def preparer(self) -> Preparer | None:
        """Return a maker of batches for other processes, unless the encoder needs whole docs."""
        if not (encoder := embedded_shim(self.model.get_ref("encoder"))):
            return None
        layout = self.parts()[1].layout
        return Preparer(self.shim.settings, layout, encoder.splitter, self.vocab.lang)

    def get_loss(
        self, examples: Sequence[Example], vectors: list[Floats2d]
    ) -> tuple[float, list[Floats2d]]:
        """Compute a batch's loss, and add its gradients to the head.

        Args:
            examples: The examples.
            vectors: The token vectors of each predicted doc.

        Returns:
            The loss, and its gradient for `vectors`.
        """
        return backprop_vectors(self.model, self.parts()[1], vectors, self._prepared(examples))

    def _prepared(self, examples: Sequence[Example]) -> PreparedBatch:
        kb, head = self.parts()
        with self._computing():
            return Preparer(head.settings, head.layout)(examples, kb)

    def _learn(self, texts: Any, batch: PreparedBatch, drop: float) -> float:
        with self._computing():
            loss = backprop_batch(self.model, self.parts()[1], texts, batch, drop, self.frozen)
        self.is_trained = True
        return loss

    def finish_update(self, sgd: Optimizer) -> None:
        """Apply the gradients, and drop what the matcher has cached of the encoder's vectors.

        Args:
            sgd: The encoder's optimizer, whose decay the head's rates follow.
        """
        super().finish_update(sgd)
        if not self.frozen:
            self._matcher = self._matcher and self._matcher.with_changed_encoder()

    def prepare_training(self) -> None:
        """Give a row in the table to each entity that was added since the last training."""
        self.require_kb()
        self.vocabulary.give_rows()

    def trains_network_on(self, links: Sequence[tuple[str, str]]) -> bool:
        """Return whether fine-tuning on these (anchor, id) pairs trains the head too.

        A new head would outvote the matcher, so it is trained only for what that cannot do: to link
        entities that nobody added, or to tell labelled namesakes apart.
        """
        if self.is_trained or not self.matcher:
            return True
        kb, linked = self.require_kb(), {link for link in links if link[1] != NIL}
        has_namesakes = len(dict(linked)) < len(linked)
        are_added = all(map(kb.is_added, kb.entities.rows([kb_id for _, kb_id in linked])))
        # A linker that `fit` made stays all matcher, as a head would only slow it down.
        return not self.matcher.fitted_state.is_fitted and (has_namesakes or not are_added)

    def check_finetuning(self) -> None:
        """Raise an `InputError` if the encoder is a shared `transformer`."""
        if is_listener(self.model):
            raise InputError("A linker on a shared `transformer` is fine-tuned with `spacy train`.")

    def prepare_finetuning(self, examples: Sequence[Example], taught: Container[str]) -> None:
        """Mark what the pipe now detects in the examples' references, so that it is not unlearnt.

        Detections of the `taught` ids, which the examples annotate, are not taken as gold.
        """
        with overridden(self, detect=True):
            docs = self.pipe(example.predicted.copy() for example in examples)
            for doc, example in zip(docs, examples, strict=True):
                if gold.WEAK not in example.reference.spans:  # a wiki's page says this for itself
                    mark_detections(example.reference, doc.spans[self.output_key], taught)

    @contextmanager
    def finetuning(self, share: float, train_encoder: bool) -> Iterator[None]:
        """Within the block, train a trained head at a `share` of its rate.

        The table keeps its full rate. The encoder is frozen unless `train_encoder` is set.
        """
        usual = self.shim.settings
        gentle = replace(usual, head_rate=share * usual.head_rate) if self.is_trained else usual
        with overridden(self.shim, settings=gentle), overridden(self, frozen=not train_encoder):
            yield

    def _link(
        self, docs: list[Doc], sources: list[Doc], given: Mentions, detect: bool
    ) -> list[list[Mention]]:
        """A given mention counts the tokens of its doc's source: the same text, or a reference."""
        with self._computing():
            return [
                mentions
                for at in runs_of([*map(len, docs)], _TOKENS_AT_ONCE)
                for mentions in self._link_batch(docs[at], sources[at], given[at], detect)
            ]

    def _link_batch(
        self, docs: list[Doc], sources: list[Doc], given: Mentions, detect: bool
    ) -> list[list[Mention]]:
        kb, head = self.parts()
        if not any(docs):
            return [[] for _ in docs]
        allowed, matcher, overrules = self.restrictions(docs), self.matcher, self.overrules
        is_head_useful = self.is_trained or len(head.table) > 0 or not matcher
        linked = self._link_by_head(docs, sources, given, detect) if is_head_useful else []
        for place, doc in enumerate(sources if linked else ()):
            if allowed[place]:
                linked[place] = [narrowed(doc, m, allowed[place], kb) for m in linked[place]]
        if matcher:
            count, always = self.n_candidates, overrules.always
            matched = match_mentions(
                matcher, sources, given, count, detect=detect, allowed=allowed, always=always
            )
            n_trained = len(head.table) if self.is_trained else 0
            join = partial(joined_mentions, kb=kb, n_trained=n_trained)
            linked = [*map(join, sources, linked, matched)] if is_head_useful else matched
        linked = overrules.applied(sources, linked, allowed, detect=detect)
        finished = (
            self._finished(doc, m, kb) for doc, x in zip(sources, linked, strict=True) for m in x
        )
        described = iter(all_described([*finished], kb))
        return [[*islice(described, len(in_doc))] for in_doc in linked]

    def _finished(self, doc: Doc, mention: Mention, kb: KnowledgeBase) -> Mention:
        if len(mention.candidates) > self.n_candidates:
            mention = replace(mention, candidates=mention.candidates[: self.n_candidates])
        return mention if mention.is_forced else self.rejections.applied(doc, mention, kb)

    def _link_by_head(
        self, docs: list[Doc], sources: list[Doc], given: Mentions, detect: bool
    ) -> list[list[Mention]]:
        kb, head = self.parts()
        require_transformer(self.model, docs, self.name, is_train=False)
        tokens = token_vectors(self.model, docs, head.table.rows.device)
        is_restricted = any(self.restrictions(docs))
        count = max(self.n_candidates, _RESTRICTED_CANDIDATES * is_restricted)
        find_concepts = self.find_concepts and bool(kb.concepts)
        options = LinkOptions(count, detect and self.is_trained, find_concepts, is_restricted)
        return link_passages(head, TokenPassages(docs, kb), tokens, sources, given, options)

    def _choose_thresholds(
        self, examples: Sequence[Example], given: Mentions, found: Mentions
    ) -> Thresholds:
        return choose_thresholds(examples, given, self._findable(), found)

    def _scorer_settings(self) -> dict[str, Any]:
        return {"vocabulary": self._findable()}

    def _findable(self) -> Container[str]:
        kb = self.require_kb()
        return kb.entities if self.find_concepts else NamedEntities(kb)

    def _name_encoder(self) -> SentenceEncoder | None:
        shims = (shim for node in self.model.walk() for shim in node.shims)
        if encoder := next((shim for shim in shims if isinstance(shim, EncoderShim)), None):
            settings = encoder.settings
            return SentenceEncoder(encoder, Batching(settings.piece_budget, settings.precision))
        return None  # a listener

    def _apply(self, change: Change) -> None:
        self.vocabulary.set_entities(change.kb, self.parts()[1].table)

    def _start_over(self, change: Change, kept: Sequence[int]) -> None:
        if self.kb is None:
            self.start_with(KnowledgeBase.from_entities([]))
        self.vocabulary.keep_only(change.kb, kept)
        self._apply(change)

    def _format(self) -> ComponentFormat:
        return linker_format(self._shared_parts(), self.shim.settings.cosine)

    def _state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        meta = {"is_trained": self.is_trained, "from_benchmarks": self.from_benchmarks}
        table = None if self.kb is None else self.parts()[1].table
        return meta, {"table": table}

    def _restore(self, stored: Stored) -> None:
        meta = stored.meta
        if meta["has_entities"]:
            kb, table = stored.part("kb"), stored.part("table")
            rowless = len(kb.entities) - len(table)  # added since the last training
            if not 0 <= rowless <= len(kb.aliases.declared) + len(kb.entities.removed):
                sizes = f"{len(table)} rows for {len(kb.entities)} entities"
                raise InputError(f"{stored.source('table')} has {sizes}.")
            self.vocabulary.build_head(kb, table)
        self.is_trained, self.from_benchmarks = meta["is_trained"], meta["from_benchmarks"]
        self._load_model(stored)
