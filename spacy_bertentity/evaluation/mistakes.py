"""Each error with its kind, and accuracy by how often an entity is linked."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from spacy.training import Example

from spacy_bertentity.evaluation.counts import Link
from spacy_bertentity.evaluation.scorer import Answers, given_answers, read_truth, to_link
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.mentions import Candidates

_FREQUENCIES = (0, 1, 3, 10, 100, 1000)


class MistakeKind(StrEnum):
    """Why a link is wrong or absent. The values are the report's headings."""

    missed = "Missed"
    spurious = "Spurious"
    boundary = "Wrong boundary"
    entity = "Wrong entity"
    not_in_kb = "Not in the KB"
    not_a_candidate = "Not among the candidates"


class Mistake(NamedTuple):
    """One error in a `text`: the gold link, the link that was found, or both."""

    kind: MistakeKind
    text: str
    gold: Link | None
    found: Link | None
    candidates: Candidates


def detected_mistakes(answers: Answers, kb: KnowledgeBase) -> list[Mistake]:
    """Return the answers' errors in the plain texts. `kb` tells which ids could be linked."""
    return [mistake for example in answers.examples for mistake in _in_doc(example, kb)]


def given_mistakes(answers: Answers, kb: KnowledgeBase) -> list[Mistake]:
    """Return the answers' errors on given mentions. `kb` tells which ids could be linked."""
    mistakes = []
    for example, mentions in zip(answers.examples, answers.given, strict=True):
        text = example.reference.text
        for gold, mention in zip(read_truth(example.reference).mentions, mentions, strict=True):
            answer = answers.thresholds.decide(mention)
            if answer != gold.kb_id:
                found = None if answer == NIL else gold._replace(kb_id=answer)
                kind = _kind(gold, found, mention.candidates, kb)
                mistakes.append(Mistake(kind, text, gold, found, mention.candidates))
    return mistakes


def hits_by_frequency(answers: Answers, kb: KnowledgeBase) -> dict[str, list[bool]]:
    """Return whether each given mention's answer is right, in bands of its links in `kb`."""
    truths = [read_truth(example.reference) for example in answers.examples]
    bands = defaultdict(list)
    for mention, kb_id in given_answers(truths, answers.given, kb.entities):
        links = kb.entities.links[kb.entities.rows([kb_id])[0]]
        bands[bisect_right(_FREQUENCIES, links)].append(answers.thresholds.decide(mention) == kb_id)
    return {_band_name(band): bands[band] for band in sorted(bands)}


def _band_name(band: int) -> str:
    if band == len(_FREQUENCIES):
        return f"{_FREQUENCIES[-1]:,} or more"
    least, most = _FREQUENCIES[band - 1], _FREQUENCIES[band] - 1
    return f"{least} to {most}" if least < most else f"{least}"


def _in_doc(example: Example, kb: KnowledgeBase) -> Iterator[Mistake]:
    """One for each gold link that was not found, and for each wrong link that none explains."""
    truth, doc, text = read_truth(example.reference), example.predicted, example.reference.text
    gold = truth.links()
    predicted = {link for link in map(to_link, doc.ents) if truth.judges(link)}
    wrong = sorted(predicted - gold)
    unexplained = set(wrong)
    for link in sorted(gold - predicted):
        found = _overlapping(link, wrong)
        candidates = _candidates(example, found or link)
        unexplained -= {found}
        yield Mistake(_kind(link, found, candidates, kb), text, link, found, candidates)
    for link in sorted(unexplained):
        yield Mistake(MistakeKind.spurious, text, None, link, _candidates(example, link))


def _overlapping(gold: Link, links: Sequence[Link]) -> Link | None:
    return next((link for link in links if link.start < gold.end and gold.start < link.end), None)


def _candidates(example: Example, link: Link) -> Candidates:
    span = example.predicted.char_span(link.start, link.end)
    return [] if span is None else span._.link_candidates


def _kind(gold: Link, found: Link | None, candidates: Candidates, kb: KnowledgeBase) -> MistakeKind:
    """Return the first kind of mistake that fits."""
    if gold.kb_id == NIL:
        return MistakeKind.spurious
    if gold.kb_id not in kb.entities:
        return MistakeKind.not_in_kb
    if found and found[:2] != gold[:2]:
        return MistakeKind.boundary
    if candidates and gold.kb_id not in dict(candidates):
        return MistakeKind.not_a_candidate
    return MistakeKind.entity if found else MistakeKind.missed
