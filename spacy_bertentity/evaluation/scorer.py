"""The scores that training, `spacy evaluate` and `bertentity evaluate` report.

`link_f`, `link_weak_f` and `link_top1` are the measures of Section 4.3 of Broscheit (2019).
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spacy.attrs import ENT_IOB, IDX, LENGTH
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_bertentity.evaluation.counts import Counts, Link, Truth
from spacy_bertentity.gold import LINKS, gold_mentions
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Mention, Thresholds

# The two ways of asking, by their thresholds' names.
TITLES = {"detected": "Finding and linking", "given": "Mentions given"}


class Answers(NamedTuple):
    """What a pipeline or a baseline made of some examples, with mentions given and to find."""

    examples: Sequence[Example]
    given: Sequence[Sequence[Mention]]  # for each one's `gold_spans`
    thresholds: Thresholds
    detects: bool  # whether the predicted docs have mentions that it found


def make_link_scorer() -> Callable[..., dict[str, Any]]:
    """Create the linker's scorer, which is registered as `spacy_bertentity.link_scorer.v1`.

    Returns:
        `score_links`, which takes examples and returns the `link_*` scores.
    """
    return score_links


def score_links(
    examples: Iterable[Example],
    *,
    vocabulary: Container[str] | None = None,
    given: Sequence[Sequence[Mention]] | None = None,
    thresholds: Thresholds | None = None,
    **_: Any,
) -> dict[str, Any]:
    """Score the predicted docs' entities against the gold, micro-averaged over offsets and id.

    NIL on either side is no link. A link on a gold NIL, or on gold outside the vocabulary, is a
    false positive. One on unannotated tokens counts neither way, unless it overlaps a gold mention.

    Args:
        examples: Predicted docs with their references.
        vocabulary: The ids that can be linked to, or `None` for all.
        given: For each example, what its `gold_spans` were linked to when they were given.
        thresholds: Those that decide between a given mention's best candidate and NIL.
        **_: spaCy's other settings for scorers, which are ignored.

    Returns:
        `link_p`, `link_r` and `link_f` for strong matches, the same with `link_weak_` for weak
        ones, and the number `link_gold`. With `given`, also `link_accuracy`, and `link_top1`, which
        ignores the thresholds (the paper's ED). All are over gold in the vocabulary (the paper's
        InKB), and have `link_all_` twins over all gold.
    """
    examples = list(examples)
    truths = [read_truth(example.reference) for example in examples]
    predicted = [[*map(to_link, example.predicted.ents)] for example in examples]
    scores: dict[str, Any] = {}
    rows = {}
    for prefix, title, known in (
        ("link_", "in vocabulary", vocabulary),
        ("link_all_", "all", None),
    ):
        scores[f"{prefix}gold"] = sum(len(truth.links(known)) for truth in truths)
        for infix, match in (("", Truth.strong), ("weak_", Truth.weak)):
            counts = sum(map(match, truths, predicted, [known] * len(truths)), Counts())
            rows[f"{match.__name__}, {title}"] = row = prf(counts)
            scores |= {prefix + infix + key: value for key, value in row.items()}
        if given is not None:
            scores[prefix + "accuracy"] = accuracy(truths, given, known, thresholds or Thresholds())
            scores[prefix + "top1"] = accuracy(truths, given, known, None)
    # `spacy evaluate` prints only the keys that it knows; `--spans-key links` selects these.
    strong = {f"spans_{LINKS}_{key}": scores[f"link_{key}"] for key in "prf"}
    return scores | strong | {f"spans_{LINKS}_per_type": rows}


def gold_spans(reference: Doc) -> list[Span]:
    """Return a reference doc's gold mentions that state an id, or NIL."""
    return [span for span in gold_mentions(reference) if span.kb_id_]


def read_truth(reference: Doc) -> Truth:
    """Return a reference doc's gold mentions, and the stretches that have no annotated id."""
    tokens = reference.to_array([IDX, LENGTH, ENT_IOB]).astype(int).reshape(-1, 3).tolist()
    missing = [(start, start + length) for start, length, iob in tokens if not iob]
    missing += [(ent.start_char, ent.end_char) for ent in reference.ents if not ent.kb_id_]
    return Truth([*map(to_link, gold_spans(reference))], missing)


def given_answers(
    truths: Sequence[Truth],
    given: Sequence[Sequence[Mention]],
    vocabulary: Container[str] | None,
) -> Iterator[tuple[Mention, str]]:
    """Yield (answer in `given`, right id) for each gold link of the truths in the vocabulary."""
    for truth, mentions in zip(truths, given, strict=True):
        for (_, _, kb_id), mention in zip(truth.mentions, mentions, strict=True):
            if kb_id != NIL and (vocabulary is None or kb_id in vocabulary):
                yield mention, kb_id


def accuracy(
    truths: Sequence[Truth],
    given: Sequence[Sequence[Mention]],
    vocabulary: Container[str] | None,
    thresholds: Thresholds | None,
) -> float:
    """Return the share of gold links in the vocabulary that get their id when they are given.

    Args:
        truths: Each text's gold.
        given: For each text, the answers for its gold mentions.
        vocabulary: The ids that count, or `None` for all.
        thresholds: The least scores of a link. With `None`, the best candidate always counts.
    """
    hits = [
        kb_id == (thresholds.decide(mention) if thresholds else mention.best)
        for mention, kb_id in given_answers(truths, given, vocabulary)
    ]
    return sum(hits) / max(len(hits), 1)


def to_link(span: Span) -> Link:
    """Return a span's character offsets and id."""
    return Link(span.start_char, span.end_char, span.kb_id_)


def prf(counts: Counts) -> dict[str, float]:
    """Return the counts' precision, recall and F1, under the keys "p", "r" and "f"."""
    return {"p": counts.precision, "r": counts.recall, "f": counts.f1}


def given_pairs(answers: Answers) -> Iterator[tuple[str, Mention]]:
    """Yield each gold mention's id or NIL, with the answer that it got when it was given."""
    for example, mentions in zip(answers.examples, answers.given, strict=True):
        yield from zip(
            (span.kb_id_ for span in gold_spans(example.reference)), mentions, strict=True
        )


def score_given(answers: Answers) -> dict[str, Any]:
    """Score the answers for given mentions, over all gold. A share of nothing is `None`.

    `accuracy` is over the `gold` links, and `precision` over the `links` that were made, where one
    on a gold NIL is wrong. Of the `nil_gold` NILs, `nil_accuracy` is the share that get no link
    when they are given, and `nil_undetected` the share that get none in the plain text.
    """
    pairs = [(gold, answers.thresholds.decide(mention)) for gold, mention in given_pairs(answers)]
    links = [gold == answer for gold, answer in pairs if answer != NIL]
    nils = [answer == NIL for gold, answer in pairs if gold == NIL]
    found = [gold == answer for gold, answer in pairs if gold != NIL]
    return {
        "gold": len(found),
        "accuracy": share(found),
        "links": len(links),
        "precision": share(links),
        "nil_gold": len(nils),
        "nil_accuracy": share(nils),
        "nil_undetected": share([*_nils_left_alone(answers)]) if answers.detects else None,
    }


def share(hits: list[bool]) -> float | None:
    """Return the share of the hits that are true, or `None` for an empty list."""
    return sum(hits) / len(hits) if hits else None


def _nils_left_alone(answers: Answers) -> Iterator[bool]:
    """For each gold NIL, whether no wrong link that was found touches it."""
    for example in answers.examples:
        truth, found = read_truth(example.reference), {*map(to_link, example.predicted.ents)}
        wrong = Truth([link for link in found - truth.links() if truth.judges(link)])
        yield from (not wrong.touches(gold) for gold in truth.mentions if gold.kb_id == NIL)
