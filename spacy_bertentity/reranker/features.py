"""The named features of a candidate that the first stage weighs.

To add one, add it to a table. A saved model that lacks it loads with its weights at zero.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.search.signals import Scores
from spacy_bertentity.search.title_words import TitleOverlap
from spacy_bertentity.search.traits import TraitValues
from spacy_bertentity.search.usage import MentionUsage, without_possessive


@dataclass(frozen=True)
class PoolFacts:
    """The search scores, link counts and word overlaps of one mention's candidates.

    Each array has a value for each candidate. The first stage's features are computed from these.
    """

    text: str  # the mention's
    page: int  # the fingerprint of its document
    rows: NDArray[np.int64]
    traits: TraitValues
    scores: Mapping[str, Scores]  # of each of the search's signals
    links: NDArray[np.int64]  # on other pages, with any text
    alias_links: NDArray[np.int64]  # on other pages, with the mention's text
    alias_total: int
    titles: NDArray[np.int64]  # 2 if the text is exactly a title, and 1 if loosely
    usage: MentionUsage
    overlap: TitleOverlap


class FirstStageFeature(NamedTuple):
    """A first-stage feature's initial weight, and the function that computes it."""

    weight: float  # in a new model
    values: Callable[[PoolFacts], NDArray[Any]]


def _signal(name: str, weight: float, relative_weight: float) -> dict[str, FirstStageFeature]:
    """A search signal's score, and that score as a share of the pool's best."""
    return {
        name: FirstStageFeature(weight, lambda x: x.scores[name]),
        f"{name}_of_best": FirstStageFeature(
            relative_weight, lambda x: x.scores[name] / x.scores[name].max(initial=1e-6)
        ),
    }


def _of_mention(value: Callable[[list[str]], float]) -> FirstStageFeature:
    """The same for every candidate, so it only changes how the other features are weighed."""
    return FirstStageFeature(
        0.0, lambda x: np.full(len(x.rows), value(without_possessive(x.text).split() or [""]))
    )


TEXT_FEATURES = {
    **_signal("name", 1.0, 1.0),
    **_signal("spelling", 1.0, 1.0),
    **_signal("opening", 1.0, 1.0),
    **_signal("text", 1.0, 1.0),
    **_signal("context", 0.0, 2.0),
    **_signal("subject", 0.0, 1.0),
    **_signal("named_in_document", 0.0, 0.0),
    **_signal("name_vector", 4.0, 0.0),
    **_signal("summary_vector", 2.0, 0.0),
    "is_title": FirstStageFeature(1.0, lambda x: x.titles / 2),
    "is_this_page": FirstStageFeature(
        -2.0, lambda x: (x.traits.fingerprint == np.uint64(x.page)) & (x.page > 0)
    ),
    "length": FirstStageFeature(0.5, lambda x: np.log1p(x.traits.length) / 5),
    "citations": FirstStageFeature(1.0, lambda x: np.log1p(x.traits.citations) / 5),
    **_signal("neighbours", 0.0, 0.0),
    **_signal("topic", 0.0, 0.0),
    "last_word_used": FirstStageFeature(0.0, lambda x: x.usage.last_word),
    "used": FirstStageFeature(0.0, lambda x: x.usage.together),
    "used_as_written": FirstStageFeature(0.0, lambda x: x.usage.as_written),
    "used_whole": FirstStageFeature(0.0, lambda x: x.usage.whole),
    "used_before_punctuation": FirstStageFeature(0.0, lambda x: x.usage.before_punctuation),
    "used_enclosed": FirstStageFeature(0.0, lambda x: x.usage.enclosed),
    "used_as_name": FirstStageFeature(0.0, lambda x: x.usage.as_name),
    "used_as_owner": FirstStageFeature(0.0, lambda x: x.usage.as_owner),
    "whole_uses": FirstStageFeature(0.0, lambda x: np.log1p(x.usage.n_whole) / 2),
    "title_in_mention": FirstStageFeature(0.0, lambda x: x.overlap.in_mention),
    "title_in_context": FirstStageFeature(0.0, lambda x: x.overlap.rest_in_context),
    "title_in_document": FirstStageFeature(0.0, lambda x: x.overlap.rest_in_document),
    "key_word_in_mention": FirstStageFeature(0.0, lambda x: x.overlap.key_in_mention),
    "key_word_in_document": FirstStageFeature(
        0.0, lambda x: np.log1p(x.overlap.key_in_document) / 2
    ),
    "key_word_citations": FirstStageFeature(0.0, lambda x: x.overlap.key_citations / 5),
    "common_start": FirstStageFeature(0.0, lambda x: x.overlap.common_start),
    "mention_is_lower": _of_mention(lambda words: "".join(words).islower()),
    "mention_ends_in_name": _of_mention(lambda words: words[-1][:1].isupper()),
    "mention_length": _of_mention(lambda words: np.log1p(len(words))),
}

COUNT_FEATURES = {
    "prior": FirstStageFeature(4.0, lambda x: x.alias_links / (x.alias_total + 1)),
    "alias_links": FirstStageFeature(0.5, lambda x: np.log1p(x.alias_links)),
    "links": FirstStageFeature(0.2, lambda x: np.log1p(x.links)),
}


def feature_matrix(facts: PoolFacts) -> NDArray[np.float32]:
    """Return a row for each candidate in `facts`: `TEXT_FEATURES`, and then `COUNT_FEATURES`."""
    features = [*TEXT_FEATURES.values(), *COUNT_FEATURES.values()]
    return np.stack([feature.values(facts) for feature in features], 1, dtype=np.float32)


def untrained_logits(facts: PoolFacts, without: tuple[str, ...]) -> NDArray[np.float64]:
    """Return a logit for each candidate in `facts`, by the features' initial weights.

    The search signals that `without` names count as 0.
    """
    blank = dict.fromkeys(without, np.zeros(len(facts.rows), np.float32))
    weights = [feature.weight for feature in (TEXT_FEATURES | COUNT_FEATURES).values()]
    return feature_matrix(replace(facts, scores={**facts.scores, **blank})) @ np.array(weights)
