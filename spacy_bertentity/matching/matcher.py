"""The matcher: from a KB's added entities, and texts, to mentions with ranked candidates."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from spacy_bertentity.arrays import Array, Table
from spacy_bertentity.candidates.forms import Forms, build_forms, edited_forms
from spacy_bertentity.candidates.index import NameIndex
from spacy_bertentity.candidates.retrieval import Retriever
from spacy_bertentity.candidates.spans import GivenSpan, WordPassages, propose_spans
from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.features import LINK_TABLES, MENTION_TABLES
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.matching.files import FittedState
from spacy_bertentity.matching.ranking import CandidatePool, Ranking
from spacy_bertentity.model.scorer import Scorer, default_weights, priors
from spacy_bertentity.model.vectors import Vectors
from spacy_bertentity.text.abbreviations import Abbreviations
from spacy_bertentity.text.words import Analyzer, analyzer_for


class Matcher:
    """Finds and ranks a KB's added entities. It never changes: an edit gives a new one."""

    index: NameIndex

    def __init__(
        self,
        kb: KnowledgeBase,
        lang: str,
        encoder: SentenceEncoder | None,
        forms: Forms | None = None,
        fitted_state: FittedState | None = None,
        *,
        like: "Matcher | None" = None,
    ) -> None:
        """Index the KB's added entities.

        Args:
            kb: The KB.
            lang: spaCy's code for the language.
            encoder: Embeds names. Without one, words are compared by their letters.
            forms: The entities' surface forms, which by default are derived from the KB.
            fitted_state: What fitting has taught, if anything.
            like: A matcher with the same encoder, whose caches are kept where they hold.
        """
        self.kb, self.lang, self.encoder, self.fitted_state = (
            kb,
            lang,
            encoder,
            fitted_state or FittedState(),
        )
        self.forms = forms or build_forms(kb, kb.aliases.declared.tolist(), lang)
        counts, pieces = self.fitted_state.word_counts, self.fitted_state.piece_vectors
        analyzer = like.index.analyzer if like and like.fitted_state.word_counts is counts else None
        vectors = like.index.vectors if like and like.fitted_state.piece_vectors is pieces else None
        analyzer = analyzer or (Analyzer(lang, counts) if counts else analyzer_for(lang))
        self.index = NameIndex(kb, analyzer, vectors or Vectors(encoder, pieces), self.forms)
        self.retriever = Retriever(self.index)
        # A feature that was added since the default weights were fitted has its priors.
        weights = {**priors(*LINK_TABLES, *MENTION_TABLES), **default_weights()}
        self.scorer = Scorer(
            {**weights, **self.fitted_state.weights}, self.fitted_state.word_weights
        )

    def edited(self, kb: KnowledgeBase, changed: Sequence[int]) -> "Matcher":
        """Return a matcher for another KB, which differs in the entities of the `changed` rows."""
        return self.with_forms(kb, edited_forms(self.forms, kb, changed, self.lang))

    def with_forms(self, kb: KnowledgeBase, forms: Forms) -> "Matcher":
        """Return a matcher for another KB and its forms, with the same fitted state."""
        return Matcher(kb, self.lang, self.encoder, forms, self.fitted_state, like=self)

    def with_fitted_state(self, fitted_state: FittedState) -> "Matcher":
        """Return a matcher for the same KB with another fitted state."""
        return Matcher(self.kb, self.lang, self.encoder, self.forms, fitted_state, like=self)

    def with_changed_encoder(self) -> "Matcher":
        """Return a copy without the cached vectors that the encoder's earlier weights gave."""
        return Matcher(self.kb, self.lang, self.encoder, self.forms, self.fitted_state)

    def __reduce__(self) -> tuple[type["Matcher"], tuple[Any, ...]]:
        """Pickle it for a worker process, without its caches."""
        return Matcher, (self.kb, self.lang, self.encoder, self.forms, self.fitted_state)

    def candidates(
        self, texts: Sequence[str], given: Sequence[GivenSpan] = (), *, detect: bool = True
    ) -> CandidatePool:
        """Return the texts' given and proposed spans with their candidate names, unscored.

        Without `detect`, only listed names are proposed, as context for the given spans.
        """
        return CandidatePool(*self._propose(texts, given, detect), given, self.retriever)

    def rank(
        self,
        texts: Sequence[str],
        given: Sequence[GivenSpan] = (),
        *,
        detect: bool = True,
        always: Array | None = None,
    ) -> Ranking | None:
        """Return the texts' spans with their scored candidates, or None if there is no span.

        Args:
            texts: The batch's texts.
            given: The mentions to link, by their text's number and character offsets.
            detect: Whether phrases that are no listed name are proposed too.
            always: A mask over KB rows, of the entities whose names are always mentions.
        """
        passages, spans = self._propose(texts, given, detect)
        if not len(spans.start):
            return None
        return Ranking(CandidatePool(passages, spans, given, self.retriever), self.scorer, always)

    def _propose(
        self, texts: Sequence[str], given: Sequence[GivenSpan], detect: bool
    ) -> tuple[WordPassages, Table]:
        words = self.index.analyzer.split(texts)
        passages = WordPassages(words, self.index, self._abbreviations, self.fitted_state.senses)
        return passages, propose_spans(passages, given, variants=detect)

    @cached_property
    def _abbreviations(self) -> Abbreviations:
        return Abbreviations(self.index.analyzer, self.fitted_state.abbreviations)
