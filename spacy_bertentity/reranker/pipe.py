"""The spaCy component."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.evaluation.thresholds import USUAL_MARGIN
from spacy_bertentity.exact import exactly
from spacy_bertentity.gold import LINKS
from spacy_bertentity.kb import NIL, KnowledgeBase, changes
from spacy_bertentity.kb.sources import read_entries
from spacy_bertentity.mentions import Mention, Thresholds, bare, described, scaled, write_mentions
from spacy_bertentity.reranker import files
from spacy_bertentity.reranker.handover import earlier_mentions, is_unsure, with_names_joined
from spacy_bertentity.reranker.learning import learn
from spacy_bertentity.reranker.model import Parts, Reader
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.ranking import QUERIES_AT_ONCE, Depth, Ranker, Ranking
from spacy_bertentity.reranker.search import Search
from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.storage import reading

DEFAULT_THRESHOLDS = Thresholds(detected=0.5, given=0.1)


class MprReranker(TrainablePipe):
    """Links mentions by reading their candidates' descriptions."""

    def __init__(
        self,
        vocab: Vocab,
        model: Reader,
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
    ) -> None:
        if min(n_candidates, n_read) < 1:
            raise InputError("n_candidates and n_read must be at least 1.")
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.cfg: dict[str, Any] = {}
        self.margin, self.threshold, self.nil_threshold = margin, threshold, nil_threshold
        self.depth, self.spans_key = Depth(n_candidates, n_read, least_read_score), spans_key
        self.tuned, self.tuned_margin = DEFAULT_THRESHOLDS, USUAL_MARGIN
        self.exact = exact
        self.search: Search | None = None

    @property
    def thresholds(self) -> Thresholds:
        return self.tuned.unless(detected=self.threshold, given=self.nil_threshold)

    @property
    def kb(self) -> KnowledgeBase | None:
        return self.search.kb if self.search else None

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        kb: str | None = None,
        entities: str | None = None,
        index_descriptions: bool = True,
    ) -> None:
        """Take the KB folder's entities, those of the `entities` file, and any that were added.
        Without any of these, take those of the examples, by name alone."""
        if kb is not None:
            added, whole = changes.added_entries(self.kb), KnowledgeBase.from_disk(kb)
            self.set_kb(whole, None if index_descriptions else self._index_of_names(whole))
            self.add_entries(added, merge=True)
        if entities is not None:
            self.add_entries(read_entries(entities), merge=True)
        if self.kb is None:
            spans = (span for example in get_examples() for span in gold_spans(example.reference))
            links = [(span.text, span.kb_id_) for span in spans if span.kb_id_ != NIL]
            if not links:
                raise InputError(f"'{self.name}' needs a `kb` folder, or examples with links.")
            self.set_kb(KnowledgeBase.from_links(links))

    def set_kb(self, kb: KnowledgeBase, index: SearchIndex | None = None) -> None:
        """Link to these entities from now on. What the pipe has learnt does not depend on them."""
        if index and len(index.traits.table) != len(kb.entities):
            raise ValueError("the index is of another KB")
        self.load_encoders()
        embed = Parts.of(self.model).embedder.embed
        self.search = Search(kb, index or SearchIndex.build(kb, embed), embed)

    def load_encoders(self) -> None:
        self.model.initialize()

    def add_entries(
        self, entries: Sequence[changes.Entry], *, replace: bool = False, merge: bool = False
    ) -> None:
        if not entries:
            return
        if self.search is None or replace:
            self.set_kb(changes.with_entries(changes.survivors(self.kb, entries), entries).kb)
        else:
            change = changes.with_entries(self.search.kb, entries, merge=merge)
            self.search = self.search.edited(change)

    def remove_ids(self, ids: Sequence[str]) -> None:
        if self.search is not None:
            self.search = self.search.edited(changes.without(self.search.kb, ids))

    def count_links(self, links: Iterable[tuple[str, str]]) -> None:
        search = self._ranker().search
        self.search = replace(search, kb=changes.with_links(search.kb, links))

    def predict(self, docs: Iterable[Doc]) -> list[list[Mention]]:
        docs = list(docs)
        mentions = [earlier_mentions(doc, self.spans_key) for doc in docs]
        return [*map(with_names_joined, self.rerank(docs, mentions))]

    def set_annotations(self, docs: Iterable[Doc], mentions: Sequence[Sequence[Mention]]) -> None:
        for doc, in_doc in zip(docs, mentions, strict=True):
            write_mentions(doc, in_doc, self.thresholds)

    def rerank(
        self,
        docs: Sequence[Doc],
        mentions: Sequence[Sequence[Mention]],
        margin: float | None = None,
    ) -> list[list[Mention]]:
        """The same mentions, with new candidates for those that are not settled by `margin`."""
        margin = next(x for x in (margin, self.margin, self.tuned_margin) if x is not None)
        queries = (
            ((place, number), Query.of(source, mention))
            for place, source in enumerate(map(Source, docs))
            for number, mention in enumerate(mentions[place])
            if is_unsure(mention, margin) or source.narrows(mention)
        )
        result, ranker = [list(in_doc) for in_doc in mentions], self._ranker()
        with exactly(self.exact):
            # Lazily, so that what a doc's mentions share is let go after the last of them.
            for part in map(dict, minibatch(queries, QUERIES_AT_ONCE)):
                for (place, number), ranking in zip(
                    part, ranker.rank([*part.values()]), strict=True
                ):
                    result[place][number] = self._reranked(result[place][number], ranking)
        return result

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learns from the references' mentions, whatever the pipes before it would find."""
        examples, losses = list(examples), {} if losses is None else losses
        validate_examples(examples, "MprReranker.update")
        set_dropout_rate(self.model, drop)
        sources = [Source(example.reference) for example in examples]
        gold = [(Query(s, span, []), span.kb_id_) for s in sources for span in gold_spans(s.doc)]
        with exactly(self.exact):
            losses[self.name] = losses.get(self.name, 0.0) + learn(self._ranker(), gold)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        examples = list(examples)
        given = self.link_gold_mentions(examples)
        return self.scorer(examples, given=given, thresholds=self.thresholds, **kwargs)

    def link_gold_mentions(
        self, examples: Sequence[Example], linked: Sequence[Sequence[Mention]] | None = None
    ) -> list[list[Mention]]:
        """One mention for each of an example's `gold_spans`, which a linker may have `linked`."""
        docs = [example.reference for example in examples]
        return self.rerank(docs, linked or [[*map(bare, gold_spans(doc))] for doc in docs])

    def to_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> None:
        files.to_disk(self, Path(path), exclude)

    def from_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> "MprReranker":
        with reading(path):
            files.from_disk(self, Path(path), exclude)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return files.to_bytes(self, exclude)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "MprReranker":
        with reading(f"The data of '{self.name}'"):
            files.from_bytes(self, data, exclude)
        return self

    def _index_of_names(self, kb: KnowledgeBase) -> SearchIndex:
        self.load_encoders()
        names = replace(kb, entities=kb.entities.undescribed(range(len(kb.entities))))
        return SearchIndex.build(names, Parts.of(self.model).embedder.embed)

    def _reranked(self, mention: Mention, ranking: Ranking) -> Mention:
        reranked = replace(
            mention,
            candidates=scaled(ranking.candidates, mention.confidence),
            first_stage=scaled(ranking.first_stage, mention.confidence),
            proposed=mention.candidates,
            settled="",
        )
        if reranked.best != mention.best:
            reranked = replace(reranked, name="", url="")
        return described(reranked, self._ranker().search.kb)

    def _ranker(self) -> Ranker:
        if self.search is None:
            raise InputError(f"'{self.name}' has no entities yet. Train it, or call add_entities.")
        return Ranker(self.model, self.search, self.depth)
