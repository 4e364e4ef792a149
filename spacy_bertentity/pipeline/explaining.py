"""Running a pipeline on one text, to say why each span was linked or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from spacy.language import Language
from spacy.tokens import Doc

from spacy_bertentity.display.explanation import Candidate, Explanation, Row
from spacy_bertentity.display.pages import DisplayedEntity
from spacy_bertentity.doc_annotations import answered_mentions, given_mentions
from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.matching.linking import by_offsets
from spacy_bertentity.matching.reasons import Reason, considered
from spacy_bertentity.mentions import Edges, Mention
from spacy_bertentity.pipe import LinkingPipe
from spacy_bertentity.pipeline.answering import enabled_pipes
from spacy_bertentity.pipeline.loading import last_trained
from spacy_bertentity.search.passage import TokenPassages


@dataclass
class _Span:
    """What the last pipe that looked at some characters made of them."""

    pipe: LinkingPipe
    mention: Mention
    reasons: list[Reason] = field(default_factory=list)
    is_forbidden: bool = False


def explain(nlp: Language, text: str | Doc) -> Explanation:
    """Say why each span of a text that the pipeline considered was linked or not.

    Args:
        nlp: A pipeline whose linker or reranker has entities.
        text: A text, or a doc with given mentions, which is left as it is.

    Returns:
        An explanation, which prints as a table and shows itself in a notebook. Each of its `rows`
        is a span, with its outcome, candidates, score, threshold and weightiest evidence.

    Raises:
        InputError: If no such component is enabled.

    Example:
        >>> row = explain(nlp, "Chevron raised its dividend.").rows[0]
        >>> row.text, row.kb_id, row.outcome
        ('Chevron', 'CVX', 'linked')
    """
    last_trained(nlp, "The pipeline")
    doc = nlp.make_doc(text) if isinstance(text, str) else text.copy()
    spans: dict[Edges, _Span] = {}
    linking_pipes, is_detected = enabled_pipes(nlp), False
    for _, pipe in nlp.pipeline:
        if not (isinstance(pipe, LinkingPipe) and pipe in linking_pipes):
            doc = pipe(doc)
            continue
        if isinstance(pipe, BertEntityLinker) or not is_detected:
            spans |= {
                edges: x for edges, x in _considered(pipe, doc) if not _is_linked(spans.get(edges))
            }
        doc, is_detected = pipe(doc), True
        for mention in answered_mentions(doc, pipe.output_key):
            if pipe.scope.owns(mention.linker):
                span = doc[mention.start : mention.end]
                known = spans.setdefault((span.start_char, span.end_char), _Span(pipe, mention))
                known.pipe, known.mention = pipe, mention
        (forbidden,) = pipe.overrules.forbidden([doc])
        for (start, end), known in spans.items():
            if forbidden[start] >= end and not known.mention.given:
                known.is_forbidden, known.mention = True, replace(known.mention, settled="")
    linked = [edges for edges in sorted(spans) if _is_linked(spans[edges])]
    whole = doc.text
    return Explanation([_row(whole, edges, spans[edges], linked) for edges in sorted(spans)])


def _is_linked(span: _Span | None) -> bool:
    return span is not None and span.mention.settled not in ("", NIL)


def _considered(pipe: LinkingPipe, doc: Doc) -> Iterator[tuple[Edges, _Span]]:
    """A wiki's aliases in the doc, and the matcher's spans, before the pipe has decided."""
    kb = pipe.require_kb()
    if isinstance(pipe, BertEntityLinker) and pipe.is_trained and pipe.detect:
        passage, unfound = TokenPassages([doc], kb), Mention(0, 0, ENTITY, False, [])
        starts, ends = passage.start[passage.matches.starts], passage.end[passage.matches.ends - 1]
        for edges in zip(starts.tolist(), ends.tolist(), strict=True):
            yield edges, _Span(pipe, unfound)
    if pipe.matcher:
        given = by_offsets([doc], [given_mentions(doc, pipe.spans_key, pipe.scope)])
        (allowed,), always = pipe.restrictions([doc]), pipe.overrules.always
        for answer, reasons in considered(
            pipe.matcher,
            doc.text,
            given,
            pipe.n_candidates,
            detect=pipe.detect,
            allowed=allowed,
            always=always,
        ):
            mention = Mention(0, 0, ENTITY, answer.span < len(given), answer.candidates)
            yield (answer.start, answer.end), _Span(pipe, mention, reasons)


def _row(text: str, edges: Edges, span: _Span, linked: Sequence[Edges]) -> Row:
    mention, kb, words = span.mention, span.pipe.require_kb(), text[slice(*edges)]
    thresholds, reasons = span.pipe.thresholds, [*span.reasons]
    if not mention.candidates and not mention.settled and not reasons:
        senses = kb.aliases.lookup(words).ranked()[: span.pipe.n_candidates]
        mention = replace(
            mention, candidates=[(kb.entities.text("id", row), 0.0) for row, _ in senses]
        )
        reasons.append(Reason("the model does not take it for a mention"))
    if not kb.is_added_id(mention.best):
        reasons += _wiki_reasons(words, mention, kb)
    if mention.first_stage and mention.first_stage != mention.candidates:
        before = dict(mention.proposed or mention.first_stage).get(mention.best, 0.0)
        reasons.append(Reason(f"the reranker read it, and moved its score from {before:.2f}"))
    threshold = thresholds.given if mention.given else thresholds.detected
    rivals = [text[start:end] for start, end in linked if start < edges[1] and edges[0] < end]
    return Row(
        words,
        *edges,
        mention.settled or NIL,
        _outcome(span, mention.score < threshold, rivals),
        mention.score,
        threshold,
        [
            Candidate(kb_id, DisplayedEntity.of(kb_id, kb).name, score)
            for kb_id, score in mention.candidates
        ],
        reasons,
    )


def _outcome(span: _Span, is_weak: bool, rivals: Sequence[str]) -> str:
    if _is_linked(span):
        return "linked by always_link" if span.mention.is_forced else "linked"
    if span.is_forbidden:
        return "ruled out by never_link"
    if not span.mention.candidates:
        return "no candidate, or none that is allowed"
    if rivals and not span.mention.given:
        return f'overlaps "{rivals[0]}"'
    return "under the threshold" if is_weak else "left to another span or component"


def _wiki_reasons(words: str, mention: Mention, kb: KnowledgeBase) -> Iterator[Reason]:
    """Yield a wiki's evidence. It has no weights, as a network weighs it with the context."""
    if not mention.candidates:
        return
    senses, (row,) = kb.aliases.closest(words), kb.entities.rows([mention.best])
    if mention.confidence < 1:
        yield Reason(f"the model is {mention.confidence:.0%} sure that it is a mention")
    if row in senses.named:
        yield Reason("it is the entity's title, or a redirect to it")
    if senses.total:
        yield Reason(f"{senses.links[row]} of the {senses.total} links with this text go there")
    if senses.unlinked:
        yield Reason(f"the wiki leaves it unlinked {senses.unlinked} times")
