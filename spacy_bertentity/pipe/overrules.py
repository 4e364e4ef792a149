"""The settings `always_link` and `never_link`, with which a user overrules detection."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from spacy.tokens import Doc

from spacy_bertentity.arrays import Array, among
from spacy_bertentity.gold import ENTITY, text_of
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.aliases import ANCHOR, AliasCandidates
from spacy_bertentity.kb.restriction import Restriction
from spacy_bertentity.mentions import Edges, Mention, best_first, characters_of, described
from spacy_bertentity.search.passage import TokenPassages
from spacy_bertentity.text.phrases import Phrases
from spacy_bertentity.text.words import analyzer_for


class Overrules:
    """The values of `always_link` and `never_link`, prepared for one KB."""

    def __init__(
        self, always_link: bool | Collection[str], never_link: Collection[str], kb: KnowledgeBase
    ) -> None:
        self.always_link, self.never_link, self.kb = always_link, never_link, kb
        self._forbidden: dict[str, Phrases] = {}

    @cached_property
    def always(self) -> Array | None:
        """For each row of the KB, whether its names are always mentions. None if no row's are."""
        if not self.always_link:
            return None
        is_named = np.full(len(self.kb.entities), self.always_link is True)
        is_named &= ~self.kb.are_concepts(np.arange(len(is_named)))
        if not isinstance(self.always_link, bool):
            rows = self.kb.entities.rows([*self.always_link])
            is_named[[row for row in rows if row != NO_ROW]] = True
            if NO_ROW in rows:
                unknown = [*self.always_link][[*rows].index(NO_ROW)]
                warnings.warn(f"always_link takes ids, and the KB lacks {unknown!r}.", stacklevel=2)
        return is_named

    def applied(
        self,
        docs: Sequence[Doc],
        mentions: Sequence[list[Mention]],
        allowed: Sequence[Restriction],
        *,
        detect: bool,
    ) -> list[list[Mention]]:
        """Add the wiki's names that must be linked, and drop the detections that must not be.

        An added entity's names are the matcher's to find, as it knows all of their forms.

        Args:
            docs: The docs.
            mentions: Each doc's mentions so far.
            allowed: The ids and types that each doc may be linked to.
            detect: Whether new mentions may be added. Otherwise only given ones are forced.

        Returns:
            Each doc's mentions afterwards.
        """
        if self.always is not None and len(self.kb.aliases.declared) < len(self.kb.entities):
            titles = map(self._titles, docs, mentions, allowed)
            forced = ([m for m in in_doc if m.given or detect] for in_doc in titles)
            mentions = [*map(with_forced, mentions, forced)]
        if not self.never_link:
            return [*mentions]
        return [
            [
                mention
                for mention in in_doc
                if mention.given or not _is_forbidden(doc, mention, places)
            ]
            for doc, in_doc, places in zip(docs, mentions, self.forbidden(docs), strict=True)
        ]

    def forbidden(self, docs: Sequence[Doc]) -> list[Array]:
        """Locate the phrases of `never_link`, with the marks around their words, in each doc.

        Returns for each character the furthest end of a phrase that starts there or earlier.
        """
        texts, analyzer = (
            [*map(text_of, docs)],
            analyzer_for(lang := docs[0].lang_ if docs else "xx"),
        )
        reaches = [np.zeros(len(text) + 1, np.int64) for text in texts]
        if lang not in self._forbidden:
            names = analyzer.split([*self.never_link])
            self._forbidden[lang] = Phrases(names, *names.bounds())
        phrases, words = self._forbidden[lang], analyzer.split(texts)
        for length in set((phrases.end - phrases.start).tolist()) - {0}:
            starts = np.arange(max(len(words) - length, 0))
            runs = Phrases(words, starts, starts + length)
            for start in starts[among(_key(runs), _key(phrases))].tolist():
                first = words.start[start] - len(words.gaps[start].rpartition(" ")[2])
                last = words.end[start + length - 1]
                last += len(words.gaps[start + length].partition(" ")[0])
                reach = reaches[words.text[start]]
                reach[first] = max(reach[first], last)
        return [*map(np.maximum.accumulate, reaches)]

    def _titles(
        self, doc: Doc, mentions: Sequence[Mention], allowed: Restriction
    ) -> Iterator[Mention]:
        """The scores that the pipe gave choose among namesakes, and else their links do."""
        kb, passage = self.kb, TokenPassages([doc], self.kb)
        matches, earlier = kb.aliases.matches(passage.words), {x.edges: x for x in mentions}
        texts = passage.surfaces(matches.starts, matches.ends)
        named = [*map(self._named, texts, kb.aliases.exact(matches.keys))]
        for place in matches.longest(
            (matches.is_name > ANCHOR) | np.array([*map(bool, named)], bool)
        ):
            rows = named[place]
            links = dict(zip(kb.entities.values("id", rows), kb.entities.links[rows], strict=True))
            if not (ids := allowed.allowed_ids(kb, [*links]) if allowed else [*links]):
                continue
            first, last = passage.token[[matches.starts[place], matches.ends[place] - 1]].tolist()
            mention = earlier.get((first, last + 1), Mention(first, last + 1, ENTITY, False, []))
            scores = Counter({kb_id: x for kb_id, x in mention.candidates if kb_id in ids and x})
            scores = scores or Counter({kb_id: int(links[kb_id]) + 1 for kb_id in ids})
            shares = best_first((kb_id, score / scores.total()) for kb_id, score in scores.items())
            forced = replace(mention, candidates=shares, confidence=1.0, is_forced=True, settled="")
            yield described(forced, kb)

    def _named(self, text: str, candidates: AliasCandidates) -> list[int]:
        """The wiki's entities with this text as a title or a name, if any must be linked."""
        assert self.always is not None
        kb, rows = self.kb, [row for row in {*candidates.named, *candidates.links} if row >= 0]
        found = np.array(rows, np.int64)
        for row in found[kb.are_concepts(found) & self.always[found]].tolist():
            if kb.entities.text("name", row).lower() == text.lower():
                return [row]  # the linker would choose among its named namesakes only
        rows = [
            row for row in rows if row in candidates.named or kb.entities.text("name", row) == text
        ]
        rows = [row for row in rows if not kb.is_added(row)]
        return rows if self.always[rows].any() else []


def _key(phrases: Phrases) -> Array:
    """The same for any letter case and plurals, but not across other punctuation."""
    words, places = phrases.words, np.arange(len(phrases.words), dtype=np.uint64)
    keys = np.where(words.stem > 0, words.singular, words.plain)
    ordered = phrases.sum(keys * places) - phrases.sum(keys) * (
        places[phrases.start] - np.uint64(1)
    )
    return ordered + phrases.marks


def _is_forbidden(doc: Doc, mention: Mention, forbidden: Array) -> bool:
    """Whether a mention lies within a phrase of `never_link`, by `Overrules.forbidden`."""
    start, end = characters_of(doc, mention)
    return bool(forbidden[start] >= end)


def with_forced(mentions: Sequence[Mention], forced: Sequence[Mention]) -> list[Mention]:
    """Merge in `forced` mentions. Each ousts the unforced detections that it overlaps."""
    fixed = {at for m in mentions if m.given or m.is_forced for at in range(*m.edges)}
    given: dict[Edges, Mention] = {m.edges: m for m in forced if m.given}
    new = [m for m in forced if not m.given and fixed.isdisjoint(range(*m.edges))]
    taken = {at for mention in new for at in range(*mention.edges)}
    kept = [m for m in mentions if not m.given and taken.isdisjoint(range(*m.edges))]
    return [
        *(given.get(mention.edges, mention) for mention in mentions if mention.given),
        *sorted(kept + new, key=lambda mention: mention.edges),
    ]
