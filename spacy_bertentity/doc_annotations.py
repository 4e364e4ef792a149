"""All that passes between pipes: a span group holds the mentions, and `doc.ents` follows it.

- A given entity keeps its boundaries and label. NIL never replaces an id that it came with.
- A detected mention enters `doc.ents` only if it is linked and overlaps no given one.
- Blocked tokens enter no entity. Other tokens keep their IOB marks, even missing ones, and become
  "O" only in a doc that had no marks.
- Writing the same mentions twice gives the same doc.

Each mention's record is in the group's attrs, so it survives `DocBin`. It is keyed by character
offsets, as spaCy does not update span groups when tokens are merged or split.
"""

from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.tokens import Doc, Span, SpanGroup

import spacy_bertentity.extensions  # noqa: F401
from spacy_bertentity.gold import LINKS, PREDICTED, current_spans, link_groups, span_key
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Edges, Mention, Thresholds, disjoint, unlinked_mention

_Record = dict[str, Any]  # a mention as it is stored in its span group's attrs

_LISTS = ("candidates", "first_stage", "proposed")
_UNLESS_EMPTY = ("group", "name", "url", "linker", "is_forced")
_GIVEN_ID = "given_id"  # in a record: the id that the span came with, which takes the place of NIL
_BEGINS = 3  # spaCy's number for the IOB tag "B"
# Scores of two KBs do not compare, so one linker overrules another only when it is this sure.
_OVERRULING_SCORE = 0.9


@dataclass(frozen=True)
class Scope:
    """Where a pipe writes on a doc, and what it leaves as it is."""

    output_key: str = LINKS
    linker: str = ""  # empty for a reranker, which follows every linker that writes its group
    labels_discard: Collection[str] = ()
    overwrite: bool = True

    def owns(self, linker: str) -> bool:
        """Return whether this pipe may rewrite that linker's answers in the output group."""
        return not self.linker or linker in ("", self.linker)

    def leaves_alone(self, span: Span) -> bool:
        """Return whether a span has a discarded label, or another component's id that must stay."""
        if span.label_ in self.labels_discard:
            return True
        if self.overwrite or span.kb_id_ in ("", NIL):
            return False
        group = link_groups(span.doc).get(self.output_key)
        record = None if group is None else group.attrs[PREDICTED].get(span_key(span))
        if not record or record.get("kb_id", span.kb_id_) != span.kb_id_:
            return True
        return not self.owns(record.get("linker", ""))


WHOLE_DOC = Scope()


def given_mentions(doc: Doc, spans_key: str = LINKS, scope: Scope = WHOLE_DOC) -> list[Mention]:
    """Return a doc's mentions to link: its entities and grouped spans that no linker detected.

    `spans_key` names the user's span group. Spans that the `scope` leaves alone are skipped.
    """
    given = _DocAnnotations(doc, {spans_key, scope.output_key}).given.values()
    return [unlinked_mention(span, key) for key, span in given if not scope.leaves_alone(span)]


def read_mentions(doc: Doc, output_key: str | None = None) -> list[Mention]:
    """Return the mentions that pipes wrote to a doc's span group `output_key`, or to any."""
    keys = link_groups(doc) if output_key is None else [output_key]
    return [answer.mention() for key in keys for answer in _read_answers(doc, key)]


def answered_mentions(doc: Doc, output_key: str) -> list[Mention]:
    """Return the mentions in a doc's span group `output_key`, each with its id as `settled`."""
    return [answer.mention(answer.kb_id) for answer in _read_answers(doc, output_key)]


def write_mentions(
    doc: Doc, mentions: Sequence[Mention], thresholds: Thresholds, scope: Scope = WHOLE_DOC
) -> None:
    """Replace a pipe's mentions in its span group and in `doc.ents`. Other linkers' stay.

    Args:
        doc: The doc, which is changed in place.
        mentions: The pipe's mentions, with their candidates.
        thresholds: The least scores of a link.
        scope: The group to write, and the spans to leave alone.
    """
    _DocWriter(doc, scope, {mention.group for mention in mentions}).write(mentions, thresholds)


def blocked_tokens(doc: Doc) -> set[int]:
    """Return the indices of the tokens that `doc.set_ents(blocked=...)` keeps out of entities."""
    iob, labels = doc.to_array([ENT_IOB, ENT_TYPE]).T
    return set(np.flatnonzero((iob == _BEGINS) & (labels == 0)).tolist())


class _Annotation(NamedTuple):
    """What a pipe says of a mention, in the form that a doc holds."""

    edges: Edges
    span: Span
    kb_id: str  # or NIL, even where the span keeps the id that it came with
    given: bool
    record: _Record

    def mention(self, settled: str = "") -> Mention:
        record = self.record
        fields = {name: record[name] for name in (*_UNLESS_EMPTY, "confidence") if name in record}
        fields |= {name: [*map(tuple, record[name])] for name in _LISTS if name in record}
        return Mention(*self.edges, self.span.label_, self.given, settled=settled, **fields)

    @property
    def is_sure(self) -> bool:
        scores = (score for _, score in self.record["candidates"])
        return self.kb_id != NIL and next(scores, 0.0) >= _OVERRULING_SCORE


def _read_answers(doc: Doc, key: str) -> list[_Annotation]:
    group = link_groups(doc).get(key)
    return [] if group is None else _answers(current_spans(doc, key), group.attrs[PREDICTED])


def _answers(spans: Iterable[Span], records: dict[str, _Record]) -> list[_Annotation]:
    answers = []
    for span in spans:
        if record := records.get(span_key(span)):
            is_kept = record.get("kb_id") == NIL and record.get(_GIVEN_ID) == span.kb_id_
            kb_id = NIL if is_kept else span.kb_id_
            answers.append(
                _Annotation((span.start, span.end), span, kb_id, record["given"], record)
            )
    return answers


class _DocAnnotations:
    """A doc's entities, its given spans and the pipes' answers, each read once."""

    def __init__(self, doc: Doc, keys: Iterable[str]) -> None:
        self.ents = {(ent.start, ent.end): ent for ent in doc.ents}
        self.records: dict[str, dict[str, _Record]] = {}  # by the group's key, as are the next two
        self.answers: dict[str, list[_Annotation]] = {}
        self.user_spans: dict[str, list[Span]] = {}
        self.given: dict[Edges, tuple[str, Span]] = {}  # with the key of its group, if any
        if doc.spans:
            self._read_groups(doc, {LINKS, *keys})
        # With an id that no linker gave it, an entity has become another component's.
        detected = {
            (answer.edges, answer.span.label, kb_id)
            for answers in self.answers.values()
            for answer in answers
            if not answer.given
            for kb_id in (answer.span.kb_id, 0)
        }
        for edges, ent in self.ents.items():
            if (edges, ent.label, ent.kb_id) not in detected:
                self.given[edges] = self.given[edges][0] if edges in self.given else "", ent

    def _read_groups(self, doc: Doc, keys: set[str]) -> None:
        spans = {}
        for key, group in link_groups(doc).items():
            spans[key], self.records[key] = current_spans(doc, key), group.attrs[PREDICTED]
            self.answers[key] = _answers(spans[key], self.records[key])
            keys.update(answer.record.get("group", "") for answer in self.answers[key])
        for key in sorted(keys - {""}):
            answers = self.answers.get(key, ())
            ours = {answer.edges for answer in answers if answer.record.get("group") != key}
            in_group = spans[key] if key in spans else current_spans(doc, key)
            self.user_spans[key] = [s for s in in_group if (s.start, s.end) not in ours]
            self.given |= {(s.start, s.end): (key, s) for s in self.user_spans[key] if len(s)}

    def given_id(self, span: Span) -> str:
        """Return the id that a span had before any of our pipes gave it one. NIL counts as none."""
        if (kb_id := span.kb_id_) in ("", NIL):
            return ""
        for records in self.records.values():
            record = records.get(span_key(span))
            if record and record.get("kb_id", kb_id) == kb_id:
                return str(record.get(_GIVEN_ID, ""))
        return kb_id


class _DocWriter(_DocAnnotations):
    """What a doc has before a pipe writes, and how the pipe's mentions join that."""

    def __init__(self, doc: Doc, scope: Scope, groups: Iterable[str]) -> None:
        super().__init__(doc, (scope.output_key, *groups))
        self.doc, self.scope = doc, scope
        self.has_marks = bool(np.count_nonzero(doc.to_array(ENT_IOB)))
        self.blocked = blocked_tokens(doc) if self.has_marks else set()
        self.alone = {edges for edges, (_, span) in self.given.items() if scope.leaves_alone(span)}
        grouped = [span for spans in self.user_spans.values() for span in spans]
        self.given_ids = {
            (span.start, span.end): kb_id
            for span in (*grouped, *self.ents.values())
            if span.kb_id and (kb_id := self.given_id(span))
        }

    def write(self, mentions: Iterable[Mention], thresholds: Thresholds) -> None:
        new: dict[Edges, _Annotation] = {}
        for mention in mentions:
            edges = mention.start, mention.end
            if edges in self.alone:
                continue
            # Of two mentions with the same edges, the given one stays.
            if mention.given or (self._is_free(edges) and not (edges in new and new[edges].given)):
                new[edges] = self._answer(edges, mention, thresholds.decide(mention))
        beside, standing = self._foreign_answers(new)
        answers = new | standing
        shown = [
            answer
            for edges, answer in answers.items()
            if (answer.given or answer.kb_id != NIL) and (edges in new or edges in self.ents)
        ]
        self._write_ents(shown, standing)
        for key in {answer.record.get("group") for answer in new.values()}:
            if key and key != self.scope.output_key and key not in self.records:
                self._write_ids(self.doc.spans[key], answers.values())
        kept = {edges: answer for edges, answer in beside.items() if standing.get(edges) is answer}
        self._write_group(beside | new | kept)

    def _is_free(self, edges: Edges) -> bool:
        return not self.blocked or self.blocked.isdisjoint(range(*edges))

    def _answer(self, edges: Edges, mention: Mention, kb_id: str) -> _Annotation:
        record = _record(mention, kb_id, mention.linker or self.scope.linker)
        if given_id := self.given_ids.get(edges):
            record[_GIVEN_ID] = given_id
        shown_id = given_id if given_id and kb_id == NIL else kb_id
        span_id = self.ents[edges].id if edges in self.ents else 0
        span = Span(self.doc, *edges, mention.label, kb_id=shown_id, span_id=span_id)
        return _Annotation(edges, span, kb_id, mention.given, record)

    def _foreign_answers(
        self, new: dict[Edges, _Annotation]
    ) -> tuple[dict[Edges, _Annotation], dict[Edges, _Annotation]]:
        """Return other linkers' answers in the output group, and their lasting links in any."""
        if not self.answers:
            return {}, {}
        key = self.scope.output_key
        beside = {
            answer.edges: answer
            for answer in self.answers.get(key, ())
            if not self.scope.owns(answer.record.get("linker", "")) or answer.edges in self.alone
        }
        elsewhere = (a for other, answers in self.answers.items() if other != key for a in answers)
        foreign = (*elsewhere, *beside.values())
        return beside, {a.edges: a for a in foreign if self._stands(a, new.get(a.edges))}

    def _stands(self, other: _Annotation, new: _Annotation | None) -> bool:
        """Whether another linker's link is on the doc, and stays whatever this pipe says."""
        ent = self.ents.get(other.edges)
        is_in_force = other.kb_id != NIL and (ent.kb_id_ == other.kb_id if ent else other.given)
        return is_in_force and not (self.scope.overwrite and new is not None and new.is_sure)

    def _write_ents(self, answers: Sequence[_Annotation], standing: Container[Edges]) -> None:
        """Set `doc.ents`, preferring the user's entity, then a given span, then the longest."""

        def precedence(answer: _Annotation) -> tuple[bool, bool, bool, int, int]:
            start, end = edges = answer.edges
            is_users = edges in self.ents and edges in self.given
            gives_way = not self.scope.overwrite and edges not in standing
            return not answer.given, not is_users, gives_way, start - end, start

        spans = [(edges, ent) for edges, ent in self.ents.items() if edges in self.alone]
        spans += [(a.edges, a.span) for a in sorted(answers, key=precedence)]
        ents = dict(disjoint([pair for pair in spans if self._is_free(pair[0])], itemgetter(0)))
        if removed := [ent for edges, ent in self.ents.items() if edges not in ents]:
            for ent in removed:
                for token in ent:  # spaCy leaves the ids of removed entities on their tokens
                    token.ent_kb_id = 0
            self.doc.set_ents([], outside=removed, default="unmodified")
        self.doc.set_ents([*ents.values()], default="unmodified" if self.has_marks else "outside")

    def _write_ids(self, group: SpanGroup, answers: Iterable[_Annotation]) -> None:
        ids = {span_key(answer.span): answer.kb_id for answer in answers}
        for place, span in enumerate(list(group)):
            if kb_id := ids.get(span_key(span)):
                span.kb_id_ = (self.given_id(span) or NIL) if kb_id == NIL else kb_id
                group[place] = span  # type: ignore[index]

    def _write_group(self, answers: dict[Edges, _Annotation]) -> None:
        key, unlinked = self.scope.output_key, self.alone.difference(answers)
        user_spans = self.user_spans.get(key, ())
        spans = [span for span in user_spans if not len(span) or (span.start, span.end) in unlinked]
        spans += [answer.span for answer in answers.values()]
        spans.sort(key=lambda span: (span.start, -span.end))
        records = {span_key(answer.span): answer.record for answer in answers.values()}
        self.doc.spans[key] = SpanGroup(self.doc, name=key, attrs={PREDICTED: records}, spans=spans)


def _record(mention: Mention, kb_id: str, linker: str) -> _Record:
    record: _Record = {"kb_id": kb_id, "given": mention.given, "confidence": mention.confidence}
    for name in _LISTS:
        if (pairs := getattr(mention, name)) is not None:
            record[name] = [*map(list, pairs)]
    for name in _UNLESS_EMPTY:
        if value := getattr(mention, name):
            record[name] = value
    if linker:
        record["linker"] = linker
    return record
