"""A mention with its candidates, and the thresholds that decide whether it is linked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from spacy.tokens import Doc, Span

from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import NIL, NO_ROW, KnowledgeBase
from spacy_bertentity.kb.restriction import Restriction

Candidates = list[tuple[str, float]]  # ids and scores, best first
Edges = tuple[int, int]  # in tokens
Key = TypeVar("Key")


@dataclass(frozen=True)
class Mention:
    """A span of tokens that may name an entity, with the candidates that pipes have given it."""

    start: int  # in tokens
    end: int
    label: str
    given: bool  # it was in `doc.ents` or a span group before any linker ran
    candidates: Candidates
    confidence: float = 1.0  # that it is a mention at all; the scores have this as a factor
    # Once the reranker has read it: its scores before the reading, and the linker's candidates.
    first_stage: Candidates | None = None
    proposed: Candidates | None = None
    settled: str = ""  # an earlier pipe's id or NIL, which no threshold changes
    group: str = ""  # the span group that it was given in, if any
    name: str = ""  # of its best candidate
    url: str = ""
    linker: str = ""  # the name of the one whose answer this is, as a pipeline may have several
    characters: Edges | None = None  # its offsets, if it is only a part of its first or last token
    is_forced: bool = False  # by `always_link`, so that no threshold holds it back

    def replace(self, **fields: Any) -> "Mention":
        """Return a copy with other values, several times as fast as `dataclasses.replace`."""
        copy = object.__new__(Mention)
        vars(copy).update(vars(self), **fields)
        return copy

    @property
    def edges(self) -> Edges:
        """The first token, and the one after the last."""
        return self.start, self.end

    @property
    def best(self) -> str:
        """The id of the best candidate, or NIL if there is none."""
        return self.candidates[0][0] if self.candidates else NIL

    @property
    def score(self) -> float:
        """The score of the best candidate, or 0 if there is none."""
        return self.candidates[0][1] if self.candidates else 0.0

    @property
    def lead(self) -> float:
        """How far the best candidate's score is above the next one's."""
        return self.score - (self.candidates[1][1] if self.candidates[1:] else 0.0)


@dataclass(frozen=True)
class Thresholds:
    """The least scores with which a detected mention and a given one are linked."""

    detected: float = 0.3
    given: float = 0.05

    def overridden(self, **set_in_config: float | None) -> "Thresholds":
        """Return a copy in which the values that are not None replace the present ones."""
        values = {key: x for key, x in set_in_config.items() if x is not None}
        return Thresholds(**vars(self) | values)

    def decide(self, mention: Mention) -> str:
        """Return the id that the mention is linked to, or NIL."""
        if mention.settled:
            return mention.settled
        least = self.given if mention.given else self.detected
        return mention.best if mention.score >= least or mention.is_forced else NIL


def unlinked_mention(span: Span, group: str = "") -> Mention:
    """Turn a span of `doc.ents`, or of the named `group`, into an unlinked given mention."""
    return Mention(span.start, span.end, span.label_ or ENTITY, True, [], group=group)


def characters_of(doc: Doc, mention: Mention) -> Edges:
    """Return a mention's character offsets in its doc's text."""
    span = doc[mention.start : mention.end]
    return mention.characters or (span.start_char, span.end_char)


def described(mention: Mention, kb: KnowledgeBase) -> Mention:
    """Return a mention with its best candidate's name and URL in `kb`, and if detected its type."""
    return all_described([mention], kb)[0]


def all_described(mentions: Sequence[Mention], kb: KnowledgeBase) -> list[Mention]:
    """Return the mentions, each with its best candidate's name and URL in `kb`.

    A detected mention also takes that entity's type as its label.
    """
    ids = [*{mention.best for mention in mentions}]
    rows = {
        kb_id: row for kb_id, row in zip(ids, kb.entities.rows(ids), strict=True) if row != NO_ROW
    }
    types, names = (kb.entities.values(column, [*rows.values()]) for column in ("type", "name"))
    facts = dict(zip(rows, zip(types, names, kb.urls([*rows.values()]), strict=True), strict=True))
    return [_with_facts(m, *facts[m.best]) if m.best in facts else m for m in mentions]


def _with_facts(mention: Mention, kind: str, name: str, url: str) -> Mention:
    label = mention.label if mention.given else kind or ENTITY
    return mention.replace(label=label, name=name, url=url)


def narrowed(doc: Doc, mention: Mention, allowed: Restriction, kb: KnowledgeBase) -> Mention:
    """Return a mention with only the allowed candidates.

    Args:
        doc: The mention's doc.
        mention: The mention. If it loses its best candidate, an earlier pipe's answer is dropped.
        allowed: The ids and types that may be linked.
        kb: The KB that has the candidates.
    """
    candidates = allowed.narrowed(mention.candidates, doc[mention.start : mention.end].text, kb)
    if candidates[:1] == mention.candidates[:1]:
        return replace(mention, candidates=candidates)
    label = mention.label if mention.given else ENTITY
    return replace(mention, candidates=candidates, settled="", label=label, name="", url="")


def disjoint(items: Iterable[Key], edges: Callable[[Key], Edges]) -> list[Key]:
    """Return the items whose token `edges` overlap none that was kept before them."""
    kept: list[Key] = []
    taken: set[int] = set()
    for item in items:
        if taken.isdisjoint(places := range(*edges(item))):
            kept.append(item)
            taken.update(places)
    return kept


def best_first(candidates: Iterable[tuple[str, float]]) -> Candidates:
    """Sort candidates, which are pairs of an id and a score, by falling score and then by id."""
    return sorted(candidates, key=lambda candidate: (-candidate[1], candidate[0]))


def noisy_or(
    first: Sequence[tuple[Key, float]], second: Sequence[tuple[Key, float]]
) -> list[tuple[Key, float]]:
    """Merge the (key, score) pairs of `first` and `second` by noisy-or, best first.

    A key that one of them lacks has the score 0 there.
    """
    scores = {key: score for key, score in first if score}
    for key, score in second:
        scores[key] = 1 - (1 - scores.get(key, 0.0)) * (1 - score)
    return sorted(scores.items(), key=lambda pair: -pair[1])


def scaled(candidates: Candidates, factor: float) -> Candidates:
    """Return the candidates with each score multiplied by the factor."""
    return [(kb_id, score * factor) for kb_id, score in candidates]
