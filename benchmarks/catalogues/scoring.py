"""One scoring for every system, from the parts that `bertentity evaluate` uses."""

from collections.abc import Container, Sequence

from spacy.training import Example

from benchmarks.catalogues.tasks import Scores
from spacy_bertentity.evaluation.counts import Counts, Link
from spacy_bertentity.evaluation.scorer import accuracy, read_truth
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Mention, Thresholds


def score(
    examples: Sequence[Example],
    ids: Container[str],
    given: Sequence[Sequence[Mention]],
    thresholds: Thresholds,
    found: Sequence[Sequence[Link]] | None,
) -> Scores:
    """`given` answers each example's `gold_spans`, and `found` has the links in its bare text."""
    truths = [read_truth(example.reference) for example in examples]
    unlinked = [
        thresholds.decide(mention) == NIL
        for truth, mentions in zip(truths, given, strict=True)
        for gold, mention in zip(truth.mentions, mentions, strict=True)
        if gold.kb_id == NIL
    ]
    f1 = None
    if found is not None:
        counts = (truth.strong(links, ids) for truth, links in zip(truths, found, strict=True))
        f1 = sum(counts, Counts()).f1
    nil = sum(unlinked) / len(unlinked) if unlinked else None
    return Scores(accuracy(truths, given, ids, thresholds), f1, nil)
