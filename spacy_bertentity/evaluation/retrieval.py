"""Zeshel's measures: recall of the candidates, and accuracy among them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

from spacy.training import Example

from spacy_bertentity import gold
from spacy_bertentity.evaluation.scorer import gold_spans, score_links
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Candidates, Mention, Thresholds

_RECALL_AT = (1, 4, 16, 64)


class RankOutcome(NamedTuple):
    """How the right entity of one given mention ranked, before and after reranking."""

    world: str
    category: str
    first_rank: float  # of the right entity before any reading, from 1; infinite if it is absent
    score: float  # its share of the candidates' scores in the end
    is_best: bool  # it came first in the end
    is_linked: bool  # and its score passed the threshold


def make_rerank_scorer() -> Callable[..., dict[str, Any]]:
    """Create the reranker's scorer, which is registered as `spacy_bertentity.rerank_scorer.v1`.

    Returns:
        A function that takes examples, and the `given` mentions' answers with their `thresholds`.
        It returns the keys of `score_ranks` with the prefix `rerank_`, and the `link_all_*` scores
        of the predicted docs' entities.
    """
    return _score_reranker


def _score_reranker(
    examples: Iterable[Example],
    *,
    given: Sequence[Sequence[Mention]],
    thresholds: Thresholds,
    **_: Any,
) -> dict[str, Any]:
    examples = list(examples)
    links = {key: x for key, x in score_links(examples).items() if key.startswith("link_all_")}
    ranks = score_ranks(examples, given, thresholds)
    return links | {f"rerank_{key}": value for key, value in ranks.items()}


def score_ranks(
    examples: Sequence[Example], given: Sequence[Sequence[Mention]], thresholds: Thresholds
) -> dict[str, Any]:
    """Score how the examples' gold entities were ranked, and whether they pass the thresholds.

    `given` holds, for each example, what its `gold_spans` were linked to. The keys:
        recall_K: The share whose entity is among the first stage's top K.
        unnormalized: The share whose best candidate is right.
        normalized: The same, over those whose entity is among the candidates.
        macro_normalized, macro_unnormalized: Their means over worlds.
        per_world, per_category: Both accuracies, and the number of `mentions`.
        accuracy: As `unnormalized`, but NIL is wrong.
        right_score: The right entity's mean share of the candidates' scores. It is steadier than
            accuracy on a small dev set, and so picks the reranker's best model.
    """
    outcomes = list(outcomes_of(examples, given, thresholds))
    by_world, by_category = _grouped(outcomes, "world"), _grouped(outcomes, "category")
    worlds = list(by_world.values()) or [_accuracies(outcomes)]
    return {
        **_accuracies(outcomes),
        **{f"macro_{key}": fmean(w[key] for w in worlds) for key in ("normalized", "unnormalized")},
        **{f"recall_{k}": _share([o.first_rank <= k for o in outcomes]) for k in _RECALL_AT},
        "accuracy": _share([outcome.is_linked for outcome in outcomes]),
        "right_score": _share([outcome.score for outcome in outcomes]),
        "per_world": by_world,
        "per_category": by_category,
    }


def outcomes_of(
    examples: Sequence[Example], given: Sequence[Sequence[Mention]], thresholds: Thresholds
) -> Iterator[RankOutcome]:
    """Yield how each gold entity of the examples ranks in `given`, and fares by the thresholds."""
    for example, mentions in zip(examples, given, strict=True):
        data = example.reference.user_data
        for span, mention in zip(gold_spans(example.reference), mentions, strict=True):
            if span.kb_id_ != NIL:
                yield RankOutcome(
                    data.get(gold.WORLD, ""),
                    data.get(gold.CATEGORIES, {}).get(gold.span_key(span), ""),
                    _rank(span.kb_id_, mention.first_stage or mention.candidates),
                    _share_of_scores(span.kb_id_, mention.candidates),
                    is_best=_rank(span.kb_id_, mention.candidates) == 1,
                    is_linked=thresholds.decide(mention) == span.kb_id_,
                )


def _rank(kb_id: str, candidates: Candidates) -> float:
    return next((n for n, (other, _) in enumerate(candidates, 1) if other == kb_id), inf)


def _share_of_scores(kb_id: str, candidates: Candidates) -> float:
    """NIL's score is left out: it swings from step to step while the ranking improves."""
    scores = dict(candidates)
    return scores.get(kb_id, 0.0) / (sum(scores.values()) or 1)


def _accuracies(outcomes: Sequence[RankOutcome]) -> dict[str, float]:
    return {
        "mentions": len(outcomes),
        "normalized": _share([outcome.is_best for outcome in outcomes if outcome.first_rank < inf]),
        "unnormalized": _share([outcome.is_best for outcome in outcomes]),
    }


def _grouped(outcomes: Sequence[RankOutcome], field: str) -> dict[str, dict[str, float]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[getattr(outcome, field)].append(outcome)
    return {name: _accuracies(group) for name, group in sorted(groups.items()) if name}


def _share(hits: Sequence[float]) -> float:
    return sum(hits) / max(len(hits), 1)
