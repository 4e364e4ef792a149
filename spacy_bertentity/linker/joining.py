"""Joining what a trained head and the matcher say about one doc."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from spacy.tokens import Doc

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.mentions import Candidates, Mention, Thresholds, noisy_or


def joined_mentions(
    doc: Doc,
    from_head: Sequence[Mention],
    matched: Sequence[Mention],
    kb: KnowledgeBase,
    n_trained: int,
) -> list[Mention]:
    """Merge the mentions that the head and the matcher of added entities have for a doc.

    Of overlapping detections, an added entity's name stays, unless it is inside a longer alias.

    Args:
        doc: The doc.
        from_head: The head's mentions, with the given ones first.
        matched: The matcher's, which start with the same given ones.
        kb: The linker's KB.
        n_trained: How many of the KB's first entities the head was trained on.

    Returns:
        The given mentions, and then the detected in the text's order.
    """
    by_edges = {mention.edges: mention for mention in from_head}
    covering = {at: found for found in from_head if not found.given for at in range(*found.edges)}
    given, named = list[Mention](), list[Mention]()
    for place, mention in enumerate(matched):
        text = doc[mention.start : mention.end].text
        if mention.is_forced:
            (given if mention.given else named).append(mention)
            continue
        mention = replace(
            mention, candidates=_left_by_head(text, mention.candidates, kb, n_trained)
        )
        if mention.given:
            given.append(_both(from_head[place], mention))
        elif mention.edges in by_edges and not mention.characters:
            named.append(_both(by_edges[mention.edges], mention))
        elif not _gives_way(doc, mention, covering, kb):
            named.append(mention)
    taken = {at for mention in named for at in range(*mention.edges)}
    others = [
        found for found in from_head if not found.given and taken.isdisjoint(range(*found.edges))
    ]
    return given + sorted(named + others, key=lambda mention: mention.edges)


def _gives_way(
    doc: Doc, named: Mention, covering: Mapping[int, Mention], kb: KnowledgeBase
) -> bool:
    """Whether the head's detections, by the tokens that they cover, overrule the matcher's."""
    if named.score < Thresholds().detected:
        return any(token in covering for token in range(*named.edges))
    around = covering.get(named.start)
    if around is None or around.end < named.end or around.edges == named.edges:
        return False
    candidates = kb.aliases.closest(doc[around.start : around.end].text)
    return bool(candidates.links or candidates.named)


def _both(from_head: Mention, matched: Mention) -> Mention:
    confidence = 1 - (1 - from_head.confidence) * (1 - matched.confidence)
    candidates = noisy_or(from_head.candidates, matched.candidates)
    return replace(from_head, candidates=candidates, confidence=confidence)


def _left_by_head(text: str, matched: Candidates, kb: KnowledgeBase, n_trained: int) -> Candidates:
    """The matcher knows nothing of a text's other candidates, so its scores give way."""
    alias, rows = kb.aliases.closest(text), kb.entities.rows([kb_id for kb_id, _ in matched])
    trained = [row for row in alias.links if row < n_trained]
    if all(map(kb.is_added, (*alias.links, *alias.named))) and len(trained) < 2:
        return matched
    total = alias.links.total() + len(alias.named)
    return [
        (kb_id, score * (1 + (alias.links[row] + 1) / total) / 2)
        for (kb_id, score), row in zip(matched, rows, strict=True)
        if row in alias.named and not (row in trained and len(trained) > 1)
    ]
