"""The named features by which the rest of a text, and the user's other texts, bear on a spot."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spacy_bertentity.matching.context import Context
from spacy_bertentity.matching.link_features import Link, described_in_text, described_next
from spacy_bertentity.matching.span_features import phrase_feature
from spacy_bertentity.matching.spots import Spot
from spacy_bertentity.matching.weights import Feature


class Rivalry(NamedTuple):
    spot: Spot
    rivals: Sequence[Spot]  # the spots that overlap its edges
    given: Sequence[Spot]  # the given ones that do
    context: Context
    affinities: Mapping[str, float]  # how typical of mentions each word feature is

    @property
    def link(self) -> Link:
        return Link(self.spot, self.spot.best, self.context)


def _is_inside(inner: Spot, outer: Spot) -> bool:
    is_shorter = inner.end - inner.start < outer.end - outer.start
    return is_shorter and outer.start <= inner.start and inner.end <= outer.after


def _is_inside_name(x: Rivalry) -> bool:
    return any(_is_inside(x.spot, own) and own.is_name for own in x.rivals)


def _longer_rival(x: Rivalry) -> float:
    return max((own.first_confidence for own in x.rivals if _is_inside(x.spot, own)), default=0.0)


def _shorter_rival(x: Rivalry) -> float:
    return max((own.first_confidence for own in x.rivals if _is_inside(own, x.spot)), default=0.0)


def _runs_past_name(x: Rivalry) -> bool:
    starting = (own for own in x.rivals if own.start == x.spot.start and own.is_name)
    return not x.spot.best.is_keyed and any(own.end < x.spot.end for own in starting)


def _is_named_elsewhere(x: Rivalry) -> bool:
    return x.context.is_named_elsewhere(x.spot, x.spot.best)


def _mention_elsewhere(x: Rivalry) -> float:
    is_lower = x.spot.written.islower() and not x.spot.best.form.text.islower()
    return not is_lower and x.context.confidence_elsewhere(x.spot)


def _ends_longer_name(x: Rivalry) -> bool:
    return x.context.ends_longer_name(x.spot) and not _is_named_elsewhere(x)


def recurrence_feature(spot: Spot) -> str:
    return f"texts with {phrase_feature(spot)}"


def _recurrence(x: Rivalry, spot: Spot) -> float:
    """An unlisted phrase that many texts have is a term, and no chance run of words."""
    is_known = x.affinities and not spot.best.is_keyed
    return x.affinities.get(recurrence_feature(spot), 0.0) if is_known else 0.0


def _longer_recurs(x: Rivalry) -> float:
    return max((_recurrence(x, own) for own in x.rivals if _is_inside(x.spot, own)), default=0.0)


def _neighbours(x: Rivalry) -> float:
    return sum(x.affinities.get(own, 0.0) for own in x.spot.neighbours)


RIVAL_FEATURES: Mapping[str, Feature[Rivalry]] = {
    "is_inside_name": Feature(-4.6, -1.1, _is_inside_name),
    "is_inside_given": Feature(-6.0, -3.0, lambda x: any(_is_inside(x.spot, o) for o in x.given)),
    "longer_rival": Feature(-2.7, -2.4, _longer_rival),
    "shorter_rival": Feature(0.3, 0.4, _shorter_rival),
    "runs_past_name": Feature(0.6, -1.1, _runs_past_name),
    "named_elsewhere": Feature(1.0, 0.0, _is_named_elsewhere),
    "mention_elsewhere": Feature(0.3, 0.9, _mention_elsewhere),
    "ends_longer_name": Feature(-1.6, -0.8, _ends_longer_name),
    "described_in_text": Feature(0.8, -0.4, lambda x: described_in_text(x.link)),
    "described_next": Feature(0.7, 0.2, lambda x: described_next(x.link)),
    "coherence": Feature(1.1, 0.1, lambda x: x.context.coherence(x.spot.best)),
    "recurs": Feature(0.0, 0.3, lambda x: _recurrence(x, x.spot)),
    "longer_recurs": Feature(0.0, -0.6, _longer_recurs),
    "neighbours": Feature(0.0, 0.3, _neighbours),
    "usual_neighbours": Feature(1.8, 0.0, lambda x: x.affinities.get(phrase_feature(x.spot), 0.0)),
}
