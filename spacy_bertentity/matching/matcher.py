"""The matcher: from a KB's added entities, and a doc, to mentions with ranked candidates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from spacy.tokens import Doc

from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.changes import Change
from spacy_bertentity.matching.calibration import calibrated
from spacy_bertentity.matching.catalogue import Catalogue
from spacy_bertentity.matching.detection import Detector
from spacy_bertentity.matching.files import StoredMatcher
from spacy_bertentity.matching.finder import Finder
from spacy_bertentity.matching.forms import build_forms
from spacy_bertentity.matching.learnt import Learnt, default_link_weights
from spacy_bertentity.matching.lexicon import Lexicon
from spacy_bertentity.matching.meanings import Meanings
from spacy_bertentity.matching.ranking import Ranker
from spacy_bertentity.matching.spots import Spot
from spacy_bertentity.matching.text import Text
from spacy_bertentity.matching.weights import Weights
from spacy_bertentity.matching.words import analyzer_for


class Matcher:
    """It never changes: an edit or a lesson gives a new one."""

    def __init__(
        self,
        kb: KnowledgeBase,
        lang: str,
        encoder: SentenceEncoder | None,
        forms: pa.Table | None = None,
        learnt: Learnt | None = None,
        meanings: Meanings | None = None,
    ) -> None:
        """`meanings` are an earlier matcher's, whose cached vectors are still of use."""
        meanings = meanings or (Meanings(encoder) if encoder else None)
        self.encoder, self.learnt = encoder, learnt or Learnt()
        if forms is None:
            forms = build_forms(kb, kb.aliases.declared.tolist(), analyzer_for(lang), encoder)
        self.catalogue = Catalogue(kb, forms, lang, Lexicon(lang, self.learnt.word_counts))
        self.finder = Finder(self.catalogue, meanings, self.learnt.piece_vectors)

    def edited(self, change: Change) -> "Matcher":
        """Follow a change to the KB, for the cost of the entities that changed."""
        old, kb = self.catalogue, change.kb
        written = [row for row in change.written if kb.is_added(row)]
        kept = old.forms.filter(~np.isin(old.entities, [*change.written, *change.removed]))
        new = build_forms(kb, written, old.analyzer, self.encoder)
        return Matcher(
            kb,
            old.lang,
            self.encoder,
            pa.concat_tables([kept, new]).combine_chunks(),
            self.learnt.outdated(),
            self.finder.meanings,
        )

    def with_changed_encoder(self) -> "Matcher":
        """A copy without what the encoder's earlier weights gave."""
        old = self.catalogue
        return Matcher(old.kb, old.lang, self.encoder, old.forms, self.learnt.outdated())

    def knowing(self, learnt: Learnt) -> "Matcher":
        old = self.catalogue
        return Matcher(old.kb, old.lang, self.encoder, old.forms, learnt, self.finder.meanings)

    @cached_property
    def link_weights(self) -> Weights:
        return self.learnt.link_weights or calibrated(self.finder, default_link_weights())

    def prepare(self) -> Ranker:
        """Calibrate now, and not for the first text."""
        return self.ranker

    def stored(self) -> StoredMatcher:
        return StoredMatcher(
            self.catalogue.forms, replace(self.learnt, link_weights=self.link_weights)
        )

    def __reduce__(self) -> tuple[type["Matcher"], tuple[Any, ...]]:
        """A worker process is sent no caches."""
        return Matcher, (self.catalogue.kb, self.catalogue.lang, self.encoder, *self.stored())

    def read(self, doc: Doc) -> Text:
        return Text(doc, self.catalogue.analyzer, self.learnt.abbreviations)

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.finder, self.link_weights)

    @cached_property
    def detector(self) -> Detector:
        return Detector(self.ranker, self.learnt)

    def link(
        self, texts: Sequence[Text], given: Sequence[Sequence[Spot]], detect: bool
    ) -> list[list[Spot]]:
        """Give the given spots their candidates, and return each text's other mentions."""
        self.ranker.look_up([*chain(*given)])
        contexts, detected = [], []
        for text, spots in zip(texts, given, strict=True):
            proposed, context = self.detector.survey(text, spots, variants=detect)
            contexts.append(context)
            detected.append(self.detector.choose(proposed, spots, context) if detect else [])
        # For all texts at once, to fill the transformer's batches.
        self.ranker.compare_meanings(chain(*given, *detected))
        for spots, found, context in zip(given, detected, contexts, strict=True):
            self.ranker.rank([*spots, *found], context)
        return detected
