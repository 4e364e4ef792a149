"""Mentions on a `Doc`: `doc.spans["links"]` holds them all, and `doc.ents` is derived from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup

from spacy_bertentity.extensions import record
from spacy_bertentity.gold import ENTITY, LINKS, PREDICTED, span_key
from spacy_bertentity.kb import NIL, NO_ROW, KnowledgeBase

Candidates = list[tuple[str, float]]  # ids and scores, best first

_LISTS = ("candidates", "first_stage", "proposed")
_TEXTS = ("group", "name", "url")


@dataclass(frozen=True)
class Mention:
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

    @property
    def best(self) -> str:
        return self.candidates[0][0] if self.candidates else NIL

    @property
    def score(self) -> float:
        return self.candidates[0][1] if self.candidates else 0.0

    @property
    def lead(self) -> float:
        """How far the best candidate's score is above the next one's."""
        return self.score - (self.candidates[1][1] if self.candidates[1:] else 0.0)


@dataclass(frozen=True)
class Thresholds:
    """The least score with which a mention is linked."""

    detected: float = 0.3
    given: float = 0.05

    def unless(self, **set_in_config: float | None) -> "Thresholds":
        return replace(self, **{key: x for key, x in set_in_config.items() if x is not None})

    def decide(self, mention: Mention) -> str:
        if mention.settled:
            return mention.settled
        least = self.given if mention.given else self.detected
        return mention.best if mention.score >= least else NIL


def bare(span: Span, group: str = "") -> Mention:
    """A given mention that is not linked yet."""
    return Mention(span.start, span.end, span.label_ or ENTITY, True, [], group=group)


def given_mentions(doc: Doc, spans_key: str = LINKS) -> list[Mention]:
    """`doc.ents`, less those that an earlier run detected, and the user's spans in the groups."""
    earlier = read_mentions(doc)
    groups = {
        (span.start, span.end): (key, span)
        for key in sorted({LINKS, spans_key, *(mention.group for mention in earlier)} - {""})
        for span in doc.spans.get(key, ())
        if len(span) and (key != LINKS or not record(span) or record(span).get("group") == LINKS)
    }
    for ent in _given_ents(doc, earlier):
        key, _ = groups.get((ent.start, ent.end), ("", None))
        groups[ent.start, ent.end] = key, ent
    return [bare(span, key) for key, span in groups.values()]


def read_mentions(doc: Doc) -> list[Mention]:
    return [
        Mention(span.start, span.end, span.label_, **_read_record(ours))
        for span in doc.spans.get(LINKS, ())
        if (ours := record(span))
    ]


def write_mentions(doc: Doc, mentions: Sequence[Mention], thresholds: Thresholds) -> None:
    mentions = sorted(mentions, key=lambda mention: (mention.start, -mention.end))
    ent_ids = {(ent.start, ent.end): ent.id_ for ent in doc.ents}
    spans = [Span(doc, m.start, m.end, m.label, kb_id=thresholds.decide(m)) for m in mentions]
    for span in spans:
        span.id_ = ent_ids.get((span.start, span.end), "")
    pairs = list(zip(spans, mentions, strict=True))
    ents = _choose_ents(doc, pairs)
    for ent in doc.ents:
        for token in ent:  # spaCy leaves the ids of removed entities on their tokens
            token.ent_kb_id_ = ""
    doc.set_ents(ents)
    for key in {mention.group for mention in mentions} - {"", LINKS}:
        _write_ids(doc.spans[key], spans)
    doc.spans[LINKS] = spans
    doc.spans[LINKS].attrs[PREDICTED] = {span_key(span): _record(m) for span, m in pairs}


def _given_ents(doc: Doc, earlier: Sequence[Mention]) -> list[Span]:
    ours = {(m.start, m.end, m.label) for m in earlier if not m.given}
    return [ent for ent in doc.ents if (ent.start, ent.end, ent.label_) not in ours]


def _choose_ents(doc: Doc, pairs: Sequence[tuple[Span, Mention]]) -> list[Span]:
    """Of overlapping ones: the user's entity, else the longest given span, else the detected."""
    before = {(ent.start, ent.end) for ent in _given_ents(doc, read_mentions(doc))}

    def precedence(pair: tuple[Span, Mention]) -> tuple[bool, bool, int]:
        span, mention = pair
        return not mention.given, (span.start, span.end) not in before, -len(span)

    ents: list[Span] = []
    taken: set[int] = set()
    for span, mention in sorted(pairs, key=precedence):
        tokens = range(span.start, span.end)
        if (mention.given or span.kb_id_ != NIL) and taken.isdisjoint(tokens):
            ents.append(span)
            taken.update(tokens)
    return ents


def _write_ids(group: SpanGroup, linked: Sequence[Span]) -> None:
    ids = {(span.start, span.end): span.kb_id for span in linked}
    for place, span in enumerate(list(group)):
        span.kb_id = ids.get((span.start, span.end), span.kb_id)
        group[place] = span  # type: ignore[index]


def _record(mention: Mention) -> dict[str, Any]:
    lists = {name: getattr(mention, name) for name in _LISTS}
    stored = {name: [*map(list, pairs)] for name, pairs in lists.items() if pairs is not None}
    texts = {name: getattr(mention, name) for name in _TEXTS if getattr(mention, name)}
    return {"given": mention.given, "confidence": mention.confidence, **stored, **texts}


def _read_record(ours: dict[str, Any]) -> dict[str, Any]:
    return ours | {name: [*map(tuple, ours[name])] for name in _LISTS if name in ours}


def described(mention: Mention, kb: KnowledgeBase) -> Mention:
    """With what the KB says of its best candidate. A given mention keeps its label."""
    return all_described([mention], kb)[0]


def all_described(mentions: Sequence[Mention], kb: KnowledgeBase) -> list[Mention]:
    ids = [*{mention.best for mention in mentions}]
    rows = {
        kb_id: row for kb_id, row in zip(ids, kb.entities.rows(ids), strict=True) if row != NO_ROW
    }
    types, names = (kb.entities.values(column, [*rows.values()]) for column in ("type", "name"))
    facts = dict(zip(rows, zip(types, names, kb.urls([*rows.values()]), strict=True), strict=True))
    return [_with_facts(m, *facts[m.best]) if m.best in facts else m for m in mentions]


def _with_facts(mention: Mention, kind: str, name: str, url: str) -> Mention:
    label = mention.label if mention.given else kind or ENTITY
    return replace(mention, label=label, name=name, url=url)


def scaled(candidates: Candidates, factor: float) -> Candidates:
    return [(kb_id, score * factor) for kb_id, score in candidates]
