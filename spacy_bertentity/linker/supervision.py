"""What one example says about each word and mention of its predicted doc."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, IDX
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_bertentity import gold
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.longer_names import LongerNames
from spacy_bertentity.search.passage import OwnLinks, Passage, Range


class GoldMention(NamedTuple):
    words: Range
    entity: int | None  # `NO_ROW` if the table has no row for it, `None` if it is not stated


class WeakMention(NamedTuple):
    words: Range
    entities: dict[int, float]
    is_whole_name: bool


@dataclass
class Supervision:
    passage: Passage
    mentions: list[GoldMention]  # longest last, so that an outer mention sets the words' labels
    weak: list[WeakMention]
    names: LongerNames
    outside_weight: NDArray[np.float32]  # how sure it is that a word in none of those is plain
    n_widened: int

    @classmethod
    def of(cls, example: Example, kb: KnowledgeBase, unsure_weight: float) -> "Supervision":
        reference = example.reference
        if reference.text != example.predicted.text:
            raise ValueError("An example's predicted and reference docs must have the same text.")
        spans = [*gold.gold_mentions(reference), *reference.spans.get(gold.IMPLIED, ())]
        spans = [span for span in spans if span.label_ != gold.CONCEPT]
        own_links, names = _page_context(reference, spans, kb)
        passage = Passage(example.predicted, kb, own_links)
        mentions = _mentions(passage, spans)
        edges = {*passage.starts.tolist(), *passage.ends.tolist()}
        return cls(
            passage,
            sorted(mentions, key=lambda mention: mention.words[1] - mention.words[0]),
            _weak_mentions(passage, reference),
            names,
            _outside_weight(passage, reference, unsure_weight),
            n_widened=sum(not {span.start_char, span.end_char} <= edges for span in spans),
        )


def _page_context(
    reference: Doc, spans: list[Span], kb: KnowledgeBase
) -> tuple[OwnLinks, LongerNames]:
    in_doc = [gold.PageName(span.text, span.kb_id_, counted=False) for span in spans]
    names = [gold.PageName(*name) for name in reference.user_data.get(gold.PAGE_NAMES, in_doc)]
    rows = kb.entities.rows([name.kb_id for name in names])
    counted = [(name.text, row) for name, row in zip(names, rows, strict=True) if name.counted]
    longer = [(n.text, row) for n, row in zip(names, rows, strict=True) if not n.text.islower()]
    return OwnLinks(*zip(*counted, strict=True)), LongerNames(longer)


def _mentions(passage: Passage, spans: list[Span]) -> list[GoldMention]:
    rows = passage.kb.entities.rows([span.kb_id_ for span in spans])
    mentions = [
        GoldMention(passage.cover(span.start_char, span.end_char), row if span.kb_id_ else None)
        for span, row in zip(spans, rows, strict=True)
    ]
    return [mention for mention in mentions if mention.words[0] < mention.words[1]]


def _weak_mentions(passage: Passage, reference: Doc) -> list[WeakMention]:
    return [
        WeakMention(
            passage.cover(span.start_char, span.end_char),
            passage.kb.weak_label(span.text),
            is_whole_name=span.label_ != gold.PART_OF_NAME,
        )
        for span in reference.spans.get(gold.WEAK, ())
    ]


def _outside_weight(passage: Passage, reference: Doc, unsure_weight: float) -> NDArray[np.float32]:
    """Words without annotation teach nothing, except on wiki pages, where most are plain."""
    starts, iob = reference.to_array([IDX, ENT_IOB]).astype(np.int64).reshape(-1, 2).T
    is_annotated = iob[starts.searchsorted(passage.starts, "right") - 1] > 0
    unsure = unsure_weight if gold.WEAK in reference.spans else 0.0
    return np.where(is_annotated, 1.0, unsure).astype(np.float32)
