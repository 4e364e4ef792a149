"""Which mentions the reranker searches and reads for. The others keep the linker's answer.

Searching and reading for one mention costs as much as the linker spends on hundreds of tokens, and
a linker that has weighed every named entity of a wiki leaves little to find. So the mentions that
such a linker detects get a separate margin, which is chosen on the wiki's dev pages.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Mention
from spacy_bertentity.pipe import Mentions
from spacy_bertentity.reranker.handover import is_unsure
from spacy_bertentity.reranker.proposals import Place
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.ranking import Ranker


@dataclass(frozen=True)
class MentionSelector:
    """Chooses the mentions for `ranker`, by how far their best candidate leads the second."""

    ranker: Ranker
    margin: float  # the largest lead with which a mention is ranked again
    detected_margin: float | None  # the same for a detected mention, if it has a separate one
    least_linker_score: float  # in a cascade, a detected NIL that scores less is left alone

    def queries(
        self,
        sources: Iterable[Source],
        mentions: Mentions,
        proposals: Mentions,
        reread: Mapping[Place, Mention],
    ) -> Iterator[dict[Place, Query]]:
        """Yield each doc's queries for the mentions to rerank, keyed by (doc, mention) numbers.

        A mention whose doc limits its candidates is chosen however sure the linker was.

        Args:
            sources: The docs.
            mentions: Each doc's mentions, as earlier pipes left them.
            proposals: The same mentions with the matcher's candidates.
            reread: Those that the matcher scored again by their sentences, which are all chosen.
        """
        for place, source in enumerate(sources):
            yield {
                (place, number): Query.of(
                    source, reread.get((place, number), proposals[place][number])
                )
                for number, mention in enumerate(mentions[place])
                if self._is_open(mention) or source.narrows(mention) or (place, number) in reread
            }

    def _is_open(self, mention: Mention) -> bool:
        if self.ranker.leaves_all_to_matcher and self.ranker.search.kb.is_added_id(mention.best):
            return not mention.settled
        if (cascade := self.ranker.cascade) and mention.settled and not mention.given:
            is_hopeless = mention.settled == NIL and mention.score < self.least_linker_score
            if is_hopeless or not cascade.is_worth_searching(mention):
                return False
        return is_unsure(mention, self._margin_of(mention))

    def _margin_of(self, mention: Mention) -> float:
        if self.detected_margin is None:
            return self.margin
        if mention.given:
            return 1.0 if mention.settled == NIL else self.margin
        # A wiki's dev pages say nothing of added entities.
        kb, best_two = self.ranker.search.kb, (kb_id for kb_id, _ in mention.candidates[:2])
        has_added = len(kb.aliases.declared) and any(map(kb.is_added_id, best_two))
        return self.margin if has_added else self.detected_margin
