"""The mentions that earlier pipes left on a doc, as the reranker takes them and hands them on."""

from collections.abc import Container, Sequence
from dataclasses import replace

from spacy.tokens import Doc

from spacy_bertentity.doc_annotations import WHOLE_DOC, Scope, answered_mentions, given_mentions
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.kb.restriction import Restriction
from spacy_bertentity.mentions import Mention, narrowed


def earlier_mentions(
    doc: Doc, spans_key: str, scope: Scope = WHOLE_DOC, known: Container[str] | None = None
) -> list[Mention]:
    """Return a doc's mentions: the linkers' with their answers, and other given ones without.

    Args:
        doc: The doc, as earlier pipes left it.
        spans_key: A span group with given mentions, besides `doc.ents`.
        scope: The span group that linkers write to, and the labels to leave alone.
        known: The KB's ids. A link to any other is another KB's, and stays as it is.
    """
    found = {
        mention.edges: mention if _is_foreign(mention, known) else _unread(mention)
        for mention in answered_mentions(doc, scope.output_key)
    }
    given = []
    for plain in given_mentions(doc, spans_key, scope):
        linked = found.pop(plain.edges, None)
        # A detected mention's scores also say how likely it is to be one, so they are dropped.
        mention = linked if linked and linked.given else plain
        given.append(replace(mention, label=plain.label, group=plain.group))
    return given + [mention for mention in found.values() if not mention.given]


def within(
    doc: Doc, mentions: Sequence[Mention], allowed: Restriction, kb: KnowledgeBase
) -> Sequence[Mention]:
    """Return the mentions with only their allowed candidates. Links to another KB stay.

    Args:
        doc: The mentions' doc.
        mentions: The mentions.
        allowed: The ids and types that the doc may be linked to.
        kb: The reranker's KB.
    """
    if not allowed:
        return mentions
    is_foreign = [
        bool(mention.settled) and _is_foreign(mention, kb.entities) for mention in mentions
    ]
    pairs = zip(mentions, is_foreign, strict=True)
    return [mention if stays else narrowed(doc, mention, allowed, kb) for mention, stays in pairs]


def is_unsure(mention: Mention, margin: float) -> bool:
    """Return whether `mention` has no answer, or is not reranked and leads by at most `margin`."""
    return not mention.settled or (mention.lead <= margin and mention.proposed is None)


def with_names_joined(mentions: Sequence[Mention]) -> list[Mention]:
    """Join touching mentions that were read as one entity: a linker may cut up a new name."""
    joined: list[Mention] = []
    for mention in mentions:
        if joined and _continues(joined[-1], mention):
            first = joined.pop()
            surer = max(first, mention, key=lambda piece: piece.score)
            mention = replace(surer, start=first.start, end=mention.end)
        joined.append(mention)
    return joined


def _continues(first: Mention, second: Mention) -> bool:
    are_read = all(not piece.given and piece.first_stage for piece in (first, second))
    return are_read and first.end == second.start and first.best == second.best


def _is_foreign(mention: Mention, known: Container[str] | None) -> bool:
    return known is not None and mention.settled != NIL and mention.settled not in known


def _unread(mention: Mention) -> Mention:
    """A second run starts from what the linker said, as the first did."""
    if mention.proposed is None:
        return mention
    return replace(
        mention, candidates=mention.proposed, first_stage=None, proposed=None, settled=""
    )
