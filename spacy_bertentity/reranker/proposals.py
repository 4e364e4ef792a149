"""The matcher as the reranker's first stage for added entities, where no linker has been that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from spacy.tokens import Doc

from spacy_bertentity.arrays import Array, among
from spacy_bertentity.candidates.spans import GivenSpan
from spacy_bertentity.doc_annotations import blocked_tokens
from spacy_bertentity.features.reading import has_rivals
from spacy_bertentity.gold import link_groups, text_of
from spacy_bertentity.kb.restriction import Restriction
from spacy_bertentity.matching.linking import match_mentions
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.matching.rereading import reread, sentences_of
from spacy_bertentity.mentions import Mention, characters_of, noisy_or
from spacy_bertentity.pipe import Mentions
from spacy_bertentity.pipe.overrules import with_forced
from spacy_bertentity.reranker.handover import is_unsure

Place = tuple[int, int]  # a doc's number, and that of one of its mentions


@dataclass(frozen=True)
class Proposer:
    """Asks the matcher for mentions and candidates of added entities, in a batch of docs."""

    matcher: Matcher
    n_candidates: int
    allowed: Sequence[Restriction] = ()  # for each doc
    always: Array | None = None  # for each entity, whether `always_link` names it

    def with_detected(self, docs: Sequence[Doc], mentions: Mentions) -> list[list[Mention]]:
        """Add the matcher's detections to the mentions of each doc that no pipe has annotated.

        The other docs gain only those that `always_link` asks for.
        """
        is_new = [_is_unannotated(doc) and not x for doc, x in zip(docs, mentions, strict=True)]
        places = [at for at in range(len(docs)) if is_new[at] or self.always is not None]
        given = [[mention for mention in in_doc if mention.given] for in_doc in mentions]
        result = [[*in_doc] for in_doc in mentions]
        for at, found in self._match(docs, given, places, detect=True).items():
            forced = [replace(mention, settled="") for mention in found if mention.is_forced]
            result[at] = found if is_new[at] else with_forced(mentions[at], forced)
        return result

    def with_candidates(self, docs: Sequence[Doc], mentions: Mentions, margin: float) -> Mentions:
        """Return each doc's `mentions`, with added entities as candidates of unsure given ones.

        A mention is unsure if it has no answer, or its best candidate leads by at most `margin`.
        """
        kb = self.matcher.kb

        def is_due(mention: Mention) -> bool:
            rows = kb.entities.rows([kb_id for kb_id, _ in mention.candidates])
            return mention.given and is_unsure(mention, margin) and not any(map(kb.is_added, rows))

        places = [place for place, in_doc in enumerate(mentions) if any(map(is_due, in_doc))]
        matched = self._match(docs, mentions, places, detect=False)
        return [
            _joined(in_doc, matched[place], is_due) if place in matched else in_doc
            for place, in_doc in enumerate(mentions)
        ]

    def reread(
        self, docs: Sequence[Doc], mentions: Mentions, margin: float
    ) -> dict[Place, Mention]:
        """Score again, by their sentences, unsure mentions whose candidates were all added.

        A mention is unsure if it has no answer, or its best candidate leads by at most `margin`.
        Returns those that got new scores, by their numbers in `docs` and in that doc's `mentions`.
        """
        kb = self.matcher.kb
        due = [
            (at, number)
            for at, in_doc in enumerate(mentions)
            for number, mention in enumerate(in_doc)
            if is_unsure(mention, margin)
            and (has_rivals(mention.candidates) or (mention.given and mention.candidates))
        ]
        ids = [*{kb_id for at, number in due for kb_id, _ in mentions[at][number].candidates}]
        added = set(compress(ids, among(np.array(kb.entities.rows(ids)), kb.aliases.declared)))
        due = [(at, n) for at, n in due if added.issuperset(dict(mentions[at][n].candidates))]
        if not due:
            return {}
        numbers = {at: number for number, at in enumerate(dict.fromkeys(at for at, _ in due))}
        chosen = [mentions[at][number] for at, number in due]
        given = [
            GivenSpan(numbers[at], *characters_of(docs[at], x))
            for (at, _), x in zip(due, chosen, strict=True)
        ]
        texts, ranked = [text_of(docs[at]) for at in numbers], [x.candidates for x in chosen]
        index, is_given = self.matcher.index, [x.given for x in chosen]
        found = reread(sentences_of(index, texts, given, ranked, is_given), self.matcher.scorer)
        return {due[n]: replace(chosen[n], candidates=scores) for n, scores in found.items()}

    def _match(
        self, docs: Sequence[Doc], mentions: Mentions, places: Sequence[int], *, detect: bool
    ) -> dict[int, list[Mention]]:
        chosen, given = [docs[at] for at in places], [mentions[at] for at in places]
        allowed = [self.allowed[at] for at in places] if self.allowed else []
        found = match_mentions(
            self.matcher,
            chosen,
            given,
            self.n_candidates,
            detect=detect,
            allowed=allowed,
            always=self.always,
        )
        return dict(zip(places, found, strict=True))


def _is_unannotated(doc: Doc) -> bool:
    if link_groups(doc):
        return False
    # Blocking some tokens marks the others as outside, although nothing has looked at them.
    return not doc.has_annotation("ENT_IOB") or (not doc.ents and bool(blocked_tokens(doc)))


def _joined(
    mentions: Sequence[Mention], matched: Sequence[Mention], is_due: Callable[[Mention], bool]
) -> list[Mention]:
    return [
        replace(mention, candidates=noisy_or(mention.candidates, new.candidates))
        if is_due(mention)
        else mention
        for mention, new in zip(mentions, matched, strict=True)
    ]
