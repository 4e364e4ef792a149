"""The matcher's answers for docs, as the mentions that pass between pipes."""

from collections.abc import Sequence
from dataclasses import replace

from spacy.tokens import Doc

from spacy_bertentity.arrays import Array
from spacy_bertentity.candidates.spans import GivenSpan
from spacy_bertentity.gold import ENTITY, text_of
from spacy_bertentity.kb.restriction import Restriction
from spacy_bertentity.matching.answers import ScoredSpan, answers
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.mentions import Mention
from spacy_bertentity.text.languages import rules_for
from spacy_bertentity.text.normalizing import IS_UNSPACED


def match_mentions(
    matcher: Matcher,
    docs: Sequence[Doc],
    given: Sequence[Sequence[Mention]],
    n_candidates: int,
    *,
    detect: bool,
    allowed: Sequence[Restriction] = (),
    always: Array | None = None,
) -> list[list[Mention]]:
    """Return each doc's given mentions in order and then its detected ones, with candidates.

    Args:
        matcher: Finds and ranks the catalogue's entities.
        docs: The docs, which are not changed.
        given: Each doc's mentions to link.
        n_candidates: The most candidates of a mention.
        detect: Whether to find further mentions.
        allowed: For each doc, the ids and types that may be linked.
        always: A mask over KB rows, of the entities whose names are mentions wherever they stand.
    """
    if not (docs and (detect or any(given))):
        return [[] for _ in docs]
    ranking = matcher.rank(
        [*map(text_of, docs)], by_offsets(docs, given), detect=detect, always=always
    )
    found = answers(ranking, n_candidates, detect=detect, allowed=allowed) if ranking else []
    ordered = iter(found)
    linked = [
        [
            replace(mention, candidates=answer.candidates, is_forced=answer.is_forced)
            for mention, answer in zip(in_doc, ordered, strict=False)
        ]
        for in_doc in given
    ]
    taken = [{mention.edges for mention in in_doc} for in_doc in given]
    for answer in ordered:
        mention = _detected(docs[answer.text], answer)
        if mention and mention.edges not in taken[answer.text]:
            linked[answer.text].append(mention)
    return linked


def by_offsets(docs: Sequence[Doc], mentions: Sequence[Sequence[Mention]]) -> list[GivenSpan]:
    """Turn each doc's mentions into one list of spans, by doc number and character offsets."""
    return [
        GivenSpan(number, span.start_char, span.end_char, mention.label)
        for number, (doc, in_doc) in enumerate(zip(docs, mentions, strict=True))
        for mention in in_doc
        for span in [doc[mention.start : mention.end]]
    ]


def _detected(doc: Doc, answer: ScoredSpan) -> Mention | None:
    span = doc.char_span(answer.start, answer.end, alignment_mode="expand")
    assert span is not None
    inside = None
    if (first := span.start_char) != answer.start or span.end_char != answer.end:
        inside, text = (answer.start, answer.end), span.text
        around = (text[max(cut - first - 1, 0) : cut - first + 1] for cut in inside)
        if rules_for(doc.lang_).is_segmented and any(map(_is_inside_word, around)):
            return None
    return Mention(
        span.start,
        span.end,
        ENTITY,
        False,
        answer.candidates,
        answer.confidence,
        characters=inside,
        is_forced=answer.is_forced,
    )


def _is_inside_word(pair: str) -> bool:
    return len(IS_UNSPACED.findall(pair)) == 2
