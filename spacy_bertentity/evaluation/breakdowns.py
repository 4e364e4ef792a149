"""Scores for parts of the gold: each type of entity, and the overshadowed mentions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from spacy.training import Example

from spacy_bertentity.evaluation.counts import Counts
from spacy_bertentity.evaluation.scorer import (
    Answers,
    given_pairs,
    gold_spans,
    prf,
    read_truth,
    share,
    to_link,
)
from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import NIL, NO_ROW, KnowledgeBase
from spacy_bertentity.kb.keys import exact_keys
from spacy_bertentity.mentions import Mention, Thresholds


def score_types(answers: Answers, kb: KnowledgeBase) -> dict[str, dict[str, Any]]:
    """Return the answers' accuracy, precision, recall and F1 by entity type, commonest first.

    They are over all gold, and a link counts under the type of the entity that it names. That is
    the KB's type, or else the annotations' label.
    """
    types, counts, hits = _Types(answers, kb), defaultdict[str, Counts](Counts), defaultdict(list)
    for gold, mention in given_pairs(answers):
        if gold != NIL:
            hits[types[gold]].append(answers.thresholds.decide(mention) == gold)
    for example in answers.examples if answers.detects else ():
        truth = read_truth(example.reference)
        wanted, found = truth.links(), {*filter(truth.judges, map(to_link, example.predicted.ents))}
        for link in wanted | found:
            outcome = link in wanted and link in found, link not in wanted, link not in found
            counts[types[link.kb_id]] += Counts(*map(int, outcome))
    return {
        kind: {"gold": len(hits[kind]), "accuracy": share(hits[kind])}
        | (prf(counts[kind]) if answers.detects else {})
        for kind in sorted(hits.keys() | counts.keys(), key=lambda kind: (-len(hits[kind]), kind))
    }


class _Types(dict[str, str]):
    """By id: the KB's type, or else the label that the annotations give its mentions."""

    def __init__(self, answers: Answers, kb: KnowledgeBase) -> None:
        spans = (span for example in answers.examples for span in gold_spans(example.reference))
        self._kb, self._labels = kb, {span.kb_id_: span.label_ for span in spans}

    def __missing__(self, kb_id: str) -> str:
        (row,) = self._kb.entities.rows([kb_id])
        listed = "" if row == NO_ROW else self._kb.entities.text("type", row)
        return self.setdefault(kb_id, listed or self._labels.get(kb_id) or ENTITY)


def score_overshadowed(
    examples: Sequence[Example],
    given: Sequence[Sequence[Mention]],
    thresholds: Thresholds,
    kb: KnowledgeBase,
) -> dict[str, Any]:
    """Return the accuracy on overshadowed given mentions and on the others, for gold in the KB.

    A mention is overshadowed if its text links more often to another entity than to the right one,
    so that a dictionary gets it wrong.

    Args:
        examples: The annotated texts.
        given: For each example, the answers for its gold mentions.
        thresholds: The least scores of a link.
        kb: The KB whose link counts decide what is overshadowed.
    """
    hits: dict[bool, list[bool]] = {True: [], False: []}
    for example, mentions in zip(examples, given, strict=True):
        spans = gold_spans(example.reference)
        rows = kb.entities.rows([span.kb_id_ for span in spans])
        found = kb.aliases.exact(exact_keys(span.text for span in spans))
        for span, row, senses, mention in zip(spans, rows, found, mentions, strict=True):
            if row != NO_ROW:
                is_overshadowed = senses.links[row] < max(senses.links.values(), default=0)
                hits[is_overshadowed].append(thresholds.decide(mention) == span.kb_id_)
    return {
        "gold": len(hits[True]),
        "accuracy": sum(hits[True]) / max(len(hits[True]), 1),
        "other_gold": len(hits[False]),
        "other_accuracy": sum(hits[False]) / max(len(hits[False]), 1),
    }
