"""The spaCy component `mpr_reranker`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.training.batchers import minibatch_by_words
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.evaluation.thresholds import (
    MARGINS,
    USUAL_MARGIN,
    best_margin,
    best_threshold,
    nil_threshold,
    paying_margin,
    rereading_gains,
)
from spacy_bertentity.gold import LINKS, NUMERIC_LABELS
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.kb.changes import Change, added_entries
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.matching.support import discount_lookalikes
from spacy_bertentity.mentions import Mention, Thresholds, described, scaled, unlinked_mention
from spacy_bertentity.pipe import Budget, LinkingPipe, Mentions, overridden
from spacy_bertentity.readers.entities import read_entries
from spacy_bertentity.reranker.cascade import Cascade
from spacy_bertentity.reranker.files import reranker_format
from spacy_bertentity.reranker.handover import (
    earlier_mentions,
    with_names_joined,
    within,
)
from spacy_bertentity.reranker.learning import learn, wanted_rows
from spacy_bertentity.reranker.model import RerankerModel, RerankerModules
from spacy_bertentity.reranker.proposals import Place, Proposer
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.ranking import Depth, Ranker, Reranking
from spacy_bertentity.reranker.search import Search
from spacy_bertentity.reranker.searching_ahead import Searcher, SearchJob, SearchResult
from spacy_bertentity.reranker.selection import MentionSelector
from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.storage.component import ComponentFormat, Stored

DEFAULT_THRESHOLDS = Thresholds(detected=0.5, given=0.1)

_ALL_LAYERS = 1000


class MprReranker(LinkingPipe):
    """A spaCy component that links mentions by reading their candidates' descriptions.

    It works behind a linker, or behind anything that sets `doc.ents`. By itself it detects only
    added entities. The candidates of a mention that it read have probabilities, which leave the
    rest of 1 to NIL, and are scaled by the confidence that a detected span is a mention.

    Args:
        vocab: The pipeline's vocabulary.
        model: The encoders and the reader, from `build_reranker`.
        name: The component's name.
        margin: The largest lead with which a linker's answer is reranked, or `None` for the tuned.
        threshold: The least score to link a detected mention, or `None` for the tuned one.
        nil_threshold: The same for a given mention.
        n_candidates: How many candidates are kept for a mention.
        n_read: The most candidates that are read for a mention.
        least_read_score: The first-stage probability that any but the best needs to be read.
        spans_key: A span group with given mentions, besides `doc.ents` and the linker's.
        exact: Whether to compute in float32, search the whole index and use no cascade.
        scorer: The function that `score` calls.
        labels_discard: The labels of the given entities to leave alone.
        overwrite: Whether a link replaces another component's id.
        output_key: The span group that is read from a linker, and written.
        detect: Whether to find added entities, in a doc that no other pipe has annotated.
        cascade: Whether to read only while the answer could change, or `None` for as saved.
        least_linker_score: In the cascade, a detected NIL that scores less is left alone.
        allowed_ids: The only entities to link to, or `None` for all.
        allowed_types: The only entity types to link to, or `None` for all.
        always_link: The ids whose names are always linked, or `True` for all named entities.
        never_link: Phrases within which nothing is detected.

    Raises:
        InputError: If a setting's value is invalid.
    """

    setting_names = (
        *LinkingPipe.setting_names,
        *("margin", "n_read", "least_read_score", "cascade", "least_linker_score"),
    )
    default_thresholds = DEFAULT_THRESHOLDS
    finetuning_budget = Budget(mentions_a_step=32, epochs=2, least_steps=10, most_steps=400)

    def __init__(
        self,
        vocab: Vocab,
        model: RerankerModel,
        name: str = "mpr_reranker",
        *,
        margin: float | None = None,
        threshold: float | None = None,
        nil_threshold: float | None = None,
        n_candidates: int = 64,
        n_read: int = 16,
        least_read_score: float = 0.002,
        spans_key: str = LINKS,
        exact: bool = False,
        scorer: Callable | None = None,
        labels_discard: Sequence[str] = NUMERIC_LABELS,
        overwrite: bool = True,
        output_key: str = LINKS,
        detect: bool = True,
        cascade: bool | None = None,
        least_linker_score: float = 0.0,
        allowed_ids: Sequence[str] | None = None,
        allowed_types: Sequence[str] | None = None,
        always_link: bool | Sequence[str] = False,
        never_link: Sequence[str] = (),
    ) -> None:
        if min(n_candidates, n_read) < 1:
            raise InputError("n_candidates and n_read must be at least 1.")
        self.margin, self.threshold, self.nil_threshold = margin, threshold, nil_threshold
        self.depth, self.exact = Depth(n_candidates, n_read, least_read_score), exact
        self.labels_discard, self.overwrite = labels_discard, overwrite
        self.spans_key, self.output_key = spans_key, output_key
        self.detect = detect
        self.cascade, self.least_linker_score = cascade, least_linker_score
        self._stored_cascade = True
        self._knows_added = False  # whether its reader has learnt from mentions of added entities
        self.allowed_ids, self.allowed_types = allowed_ids, allowed_types
        self.always_link, self.never_link = always_link, never_link
        super().__init__(vocab, model, name, scorer)
        self.tuned_margin = USUAL_MARGIN
        self.detected_margin: float | None = None  # until `tune_detected_margin` chooses one
        self.search: Search | None = None

    @property
    def depth(self) -> Depth:
        """The three settings that say how many candidates are kept and read."""
        return Depth(self.n_candidates, self.n_read, self.least_read_score)

    @depth.setter
    def depth(self, depth: Depth) -> None:
        self.n_candidates, self.n_read, self.least_read_score = depth

    @property
    def kb(self) -> KnowledgeBase | None:
        """The entities that the pipe links to, or `None` until it has any."""
        return self.search.kb if self.search else None

    @property
    def finds_mentions(self) -> bool:
        """Whether the pipe detects mentions, which it can only of added entities."""
        return self.detect and self.matcher is not None

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        kb: str | None = None,
        entities: str | None = None,
        index_descriptions: bool = True,
    ) -> None:
        """Load the encoders, and index the entities. Added entities are kept.

        Args:
            get_examples: Gives the training examples, whose links are the KB if there is no other.
            nlp: The pipeline, which is not used.
            kb: The folder of a KB.
            entities: A file of further entities to add.
            index_descriptions: Whether the search covers the `kb`'s descriptions, or only names.

        Raises:
            InputError: If there are no entities, or a file or a folder cannot be read.
        """
        if kb is not None:
            self.serve(KnowledgeBase.from_disk(kb), index_descriptions=index_descriptions)
        if entities is not None:
            self.add_entries(read_entries(entities, lang=self.vocab.lang), merge=True)
        if self.kb is None:
            spans = (span for example in get_examples() for span in gold_spans(example.reference))
            links = [(span.text, span.kb_id_) for span in spans if span.kb_id_ != NIL]
            if not links:
                raise InputError(f"'{self.name}' needs a `kb` folder, or examples with links.")
            self.set_kb(KnowledgeBase.from_links(links))

    def set_kb(self, kb: KnowledgeBase, index: SearchIndex | None = None) -> None:
        """Link to `kb` from now on, with its search `index` or a new one. The weights are kept."""
        if index and index.n_entities != len(kb.entities):
            raise ValueError("the index is of another KB")
        self.load_encoders()
        embed = RerankerModules.of(self.model).embedder.embed
        self._set_search(Search(kb, index, embed))

    def serve(self, kb: KnowledgeBase, *, index_descriptions: bool = True) -> None:
        """Link to `kb` from now on, and still to the entities that were added to the pipe.

        Without `index_descriptions`, the search covers only the entities' names.
        """
        added = added_entries(self.kb)
        self.set_kb(kb, None if index_descriptions else self._index_of_names(kb))
        self._add_again(added)

    def load_encoders(self) -> None:
        """Load both pretrained encoders and build the new layers, unless the pipe has them."""
        self.model.initialize()

    def predict(self, docs: Iterable[Doc]) -> list[list[Mention]]:
        """Link the mentions of a batch of docs, without changing the docs.

        Args:
            docs: The docs. In `user_data`, "world" may name the part of the KB to link to, and
                "candidates" may map a mention's "START:END" to the only ids that it can get.

        Returns:
            Each doc's given and detected mentions, with new candidates for the unsure ones.
            Detected ones that touch, and were read as the same entity, are joined.

        Raises:
            InputError: If the pipe has no entities yet, or a doc lists an unknown candidate.
        """
        docs, known = list(docs), self.require_kb().entities
        mentions = [earlier_mentions(doc, self.spans_key, self.scope, known) for doc in docs]
        if self.detect and self.matcher:
            with self._computing():
                mentions = self._proposer(self.matcher, docs).with_detected(docs, mentions)
        allowed = self.restrictions(docs)
        mentions = self.overrules.applied(docs, mentions, allowed, detect=self.detect)
        return [*map(with_names_joined, self.rerank(docs, mentions))]

    def rerank(
        self,
        docs: Sequence[Doc],
        mentions: Mentions,
        margin: float | None = None,
    ) -> list[list[Mention]]:
        """Return each doc's `mentions`, reranked where the best leads by at most `margin`.

        Without a `margin`, the pipe's setting holds, or else its tuned margins.
        """
        allowed, kb, selector = self.restrictions(docs), self.require_kb(), self._selector(margin)
        mentions = [*map(partial(within, kb=kb), docs, mentions, allowed)]
        proposals = self._with_matched(docs, mentions, selector.margin)
        result, ranker = [list(in_doc) for in_doc in mentions], selector.ranker
        reread = self._reread(docs, proposals) if ranker.skip_added else {}
        queries = selector.queries(map(Source, docs, allowed), mentions, proposals, reread)
        with self._computing():
            # By whole docs, which keeps repeats together, and lazily, so that what a doc's
            # mentions share is let go after the last of them.
            for in_docs in minibatch_by_words(queries, 4 * ranker.queries_at_once):
                part = dict(chain.from_iterable(map(dict.items, in_docs)))
                rankings = ranker.rank([*part.values()])
                for ((place, number), query), ranking in zip(part.items(), rankings, strict=True):
                    result[place][number] = self._reranked(query, result[place][number], ranking)
        return result

    def _selector(self, margin: float | None) -> MentionSelector:
        """Detected mentions have their separate margin only in a cascade, and if none is set."""
        is_tuned, ranker = margin is None and self.margin is None, self._ranker()
        margin = next(x for x in (margin, self.margin, self.tuned_margin) if x is not None)
        if margin >= 1:
            ranker = replace(ranker, cascade=None)
        detected_margin = self.detected_margin if is_tuned and ranker.cascade else None
        return MentionSelector(ranker, margin, detected_margin, self.least_linker_score)

    def _reread(self, docs: Sequence[Doc], mentions: Mentions) -> dict[Place, Mention]:
        """The matcher can be sure of the wrong namesake, so only a set `margin` limits this."""
        if not self.matcher:
            return {}
        margin = 1.0 if self.margin is None else self.margin
        with self._computing():
            return self._proposer(self.matcher, docs).reread(docs, mentions, margin)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the references' mentions, whatever the pipes before this one would find.

        Args:
            examples: The examples, whose references have the mentions and their ids.
            drop: The dropout rate of the reader's encoder.
            sgd: The optimizer. Without one, the gradients wait for `finish_update`.
            losses: A dict to which the reader's loss is added, under the pipe's name.

        Returns:
            The losses.

        Raises:
            InputError: If the pipe has no entities yet.
        """
        examples, losses = list(examples), {} if losses is None else losses
        validate_examples(examples, "MprReranker.update")
        losses[self.name] = losses.get(self.name, 0.0) + self.backprop(examples, drop)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def searcher(self) -> Searcher | None:
        """Return what runs `search_job`s in another process, unless nothing is searched."""
        ranker = self._ranker()
        if ranker.skip_added and ranker.search.has_only_added:
            return None
        return Searcher(
            RerankerModules.of(self.model).encoder.splitter, ranker.skip_added, self.exact
        )

    def search_job(self, examples: Sequence[Example]) -> SearchJob | None:
        """Return the examples' candidate search as a worker's job, if they have a mention."""
        ranker, sources = self._ranker(), [Source(example.reference) for example in examples]
        gold = [(Query(x, span, []), span.kb_id_) for x in sources for span in gold_spans(x.doc)]
        if not (queries := [query for query, _ in gold]):
            return None
        with self._computing():
            vectors = ranker.search.embed_queries(queries)
        return SearchJob.of(queries, vectors, wanted_rows(ranker, gold))

    def backprop(
        self, examples: Sequence[Example], drop: float, result: SearchResult | None = None
    ) -> float:
        """Add the examples' gradients, at the dropout rate `drop`, and return the reader's loss.

        `result` has their candidates, if another process has searched for those already.
        """
        set_dropout_rate(self.model, drop)
        docs = [example.reference for example in examples]
        spans = [*map(gold_spans, docs)]
        matched = self._with_matched(
            docs, [[*map(unlinked_mention, in_doc)] for in_doc in spans], 1.0
        )
        gold = [
            (Query(source, span, mention.candidates), span.kb_id_)
            for source, in_doc, mentions in zip(map(Source, docs), spans, matched, strict=True)
            for span, mention in zip(in_doc, mentions, strict=True)
        ]
        self._knows_added |= any(self.require_kb().is_added_id(kb_id) for _, kb_id in gold)
        with self._computing():
            ranker = self._ranker()
            pools = result.pools([query for query, _ in gold], ranker.search) if result else None
            return learn(ranker, gold, pools)

    def link_gold_mentions(
        self, examples: Sequence[Example], linked: Mentions | None = None
    ) -> list[list[Mention]]:
        """Return each example's gold mentions with reranked candidates, changing no doc.

        `linked` has an earlier linker's answers for those mentions to start from, if there is one.
        """
        return self._rerank_gold(examples, linked)

    def tune_detected_margin(self, examples: Sequence[Example]) -> None:
        """From now on, reread a linker's detected mentions only within a margin where that pays.

        The examples' predicted docs have passed the linker.
        """
        docs, kb = [example.predicted for example in examples], self.require_kb()
        before = [earlier_mentions(doc, self.spans_key, self.scope, kb.entities) for doc in docs]
        leaked = set(kb.entities.values("id", kb.held_out_rows()))
        cases = zip(examples, before, self.rerank(docs, before, USUAL_MARGIN), strict=True)
        gains = [gain for case in cases for gain in rereading_gains(*case, self.thresholds, leaked)]
        self.detected_margin = paying_margin(gains)

    @contextmanager
    def finetuning(self, share: float, train_encoder: bool) -> Iterator[None]:
        """Within the block, train the new layers at a `share` of their rates.

        The encoder's layers are frozen unless `train_encoder` is set.
        """
        encoder, _, head = RerankerModules.of(self.model)
        gentle = replace(
            head.settings,
            head_rate=share * head.settings.head_rate,
            first_stage_rate=share * head.settings.first_stage_rate,
        )
        frozen = encoder.frozen_layers if train_encoder else _ALL_LAYERS
        with overridden(head, settings=gentle), overridden(encoder, frozen_layers=frozen):
            yield

    def _rerank_gold(
        self, examples: Sequence[Example], linked: Mentions | None, margin: float | None = None
    ) -> list[list[Mention]]:
        docs = [example.reference for example in examples]
        return self.rerank(
            docs, linked or [[*map(unlinked_mention, gold_spans(doc))] for doc in docs], margin
        )

    def _tune_on_given(
        self, examples: Sequence[Example], linked: Mentions | None
    ) -> list[list[Mention]]:
        """Choose the NIL threshold, and the margin within which rereading a link pays."""
        reranked = self._rerank_gold(examples, linked, max(MARGINS))
        least = min(nil_threshold(examples, reranked), DEFAULT_THRESHOLDS.given)
        self.tuned = replace(self.tuned, given=least)
        if linked:
            ids = [span.kb_id_ for example in examples for span in gold_spans(example.reference)]
            decide = self.thresholds.decide
            self.tuned_margin = best_margin(
                [
                    (before.lead, (decide(after) == right) - (before.settled == right))
                    for right, before, after in zip(
                        ids, chain(*linked), chain(*reranked), strict=True
                    )
                ]
            )
        return reranked

    def _choose_thresholds(
        self, examples: Sequence[Example], given: Mentions, found: Mentions
    ) -> Thresholds:
        detected = best_threshold(examples, self.require_kb().entities, found)
        # Dev pages leave many names unannotated, so they cannot vouch for a bolder threshold.
        return replace(self.tuned, detected=max(detected, DEFAULT_THRESHOLDS.detected))

    def _apply(self, change: Change) -> None:
        self._set_search(self._ranker().search.edited(change))

    def _start_over(self, change: Change, kept: Sequence[int]) -> None:
        self.set_kb(change.kb)
        self._knows_added &= bool(len(kept))
        if self.tuned == DEFAULT_THRESHOLDS and self._ranker().skip_added:
            self.tuned = Thresholds()  # the scores are the matcher's, as a linker's would be

    def _set_search(self, search: Search) -> None:
        """Index it now, unless the matcher stands in for the index."""
        self.search = search
        if not (search.has_only_added and self._ranker().skip_added):
            self.search = search.indexed()

    def _name_encoder(self) -> SentenceEncoder:
        embedder = RerankerModules.of(self.model).embedder
        return SentenceEncoder(embedder, embedder.batching)

    def _with_matched(self, docs: Sequence[Doc], mentions: Mentions, margin: float) -> Mentions:
        if not self.matcher:
            return mentions
        with self._computing():
            return self._proposer(self.matcher, docs).with_candidates(docs, mentions, margin)

    def _proposer(self, matcher: Matcher, docs: Sequence[Doc]) -> Proposer:
        return Proposer(matcher, self.n_candidates, self.restrictions(docs), self.overrules.always)

    def _format(self) -> ComponentFormat:
        return reranker_format(self._shared_parts())

    def _state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        index = self.search and self.search.built_index
        meta = {"margin": self.tuned_margin, "detected_margin": self.detected_margin}
        meta |= {"cascade": self._stored_cascade, "knows_added": self._knows_added}
        meta |= {"has_index": index is not None}
        return meta, {"index": index}

    def _restore(self, stored: Stored) -> None:
        self.tuned_margin = stored.meta["margin"]
        self.detected_margin = stored.meta["detected_margin"]
        self._stored_cascade, self._knows_added = stored.meta["cascade"], stored.meta["knows_added"]
        self._load_model(stored)
        if stored.meta["has_entities"]:
            self.set_kb(
                stored.part("kb"),
                stored.part("index") if stored.meta["has_index"] else None,
            )

    def _index_of_names(self, kb: KnowledgeBase) -> SearchIndex:
        self.load_encoders()
        names = replace(kb, entities=kb.entities.undescribed(range(len(kb.entities))))
        return SearchIndex.build(names, RerankerModules.of(self.model).embedder.embed)

    def _reranked(self, query: Query, mention: Mention, ranking: Reranking) -> Mention:
        doc = query.source.doc
        reranked = replace(
            mention,
            candidates=scaled(ranking.candidates, mention.confidence),
            first_stage=scaled(ranking.first_stage, mention.confidence),
            proposed=mention.candidates,
            settled="",
        )
        if mention.is_forced:  # the reader only chooses among the namesakes
            namesakes = dict(mention.candidates)
            ranked = [pair for pair in reranked.candidates if pair[0] in namesakes]
            reranked = replace(reranked, candidates=ranked or mention.candidates)
        else:
            reranked = discount_lookalikes(doc, reranked, self.require_kb(), is_searched=True)
            reranked = self.rejections.applied(doc, reranked, self.require_kb())
        if reranked.best != mention.best:
            reranked = replace(reranked, name="", url="")
        if self._needs_default_thresholds(reranked):
            reranked = replace(reranked, settled=Thresholds().decide(reranked))
        return described(reranked, self.require_kb())

    def _needs_default_thresholds(self, mention: Mention) -> bool:
        """Whether its score is the matcher's, while the thresholds were tuned for the search's."""
        ranker = self._ranker()
        is_tuned = self.threshold is None and self.nil_threshold is None
        is_mixed = ranker.skip_added and not ranker.search.has_only_added
        return is_tuned and is_mixed and self.require_kb().is_added_id(mention.best)

    def _ranker(self) -> Ranker:
        self.require_kb()
        assert self.search is not None
        skip_added = not self.search.are_added_articles
        # Untaught, it tells near names apart no better than the matcher, at many times the cost.
        reads_added = self._knows_added or self.margin is not None
        return Ranker(self.model, self.search, self.depth, skip_added, self._cascade(), reads_added)

    def _cascade(self) -> Cascade | None:
        """The papers' readers replace the first stage's scores, so those can close nothing."""
        is_wanted = self._stored_cascade if self.cascade is None else self.cascade
        if (
            not is_wanted
            or self.exact
            or not RerankerModules.of(self.model).head.settings.add_first_stage
        ):
            return None
        # Raising a threshold must change no score, or it could not be chosen from the scores.
        current, usual = self.thresholds, DEFAULT_THRESHOLDS
        lowest = Thresholds(min(current.detected, usual.detected), min(current.given, usual.given))
        return Cascade(lowest, self.require_kb())
