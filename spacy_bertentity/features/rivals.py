"""Evidence that a span is a mention, from the spans that overlap it and those that repeat it."""

from functools import cached_property

import numpy as np

from spacy_bertentity.arrays import Array, Table, group_max, paired, ranges
from spacy_bertentity.model.scorer import Feature, Features


class OverlappingSpans:
    """Detected spans, each with those that contain it and those that it contains.

    Args:
        spans: The spans, in text order.
        confidence: The probability so far that each is a mention.
        match: The matched name of each one's best candidate.
        context: What the rest of the text says of that candidate.
    """

    def __init__(self, spans: Table, confidence: Array, match: Table, context: Table) -> None:
        self.span, self.confidence, self.match, self.context = spans, confidence, match, context
        firsts = spans.start.searchsorted(spans.start)
        outer, inner = ranges(firsts, spans.start.searchsorted(spans.after) - firsts)
        lengths = spans.end - spans.start
        is_inside = (spans.end[inner] <= spans.after[outer]) & (lengths[inner] < lengths[outer])
        self.inner, self.outer = inner[is_inside], outer[is_inside]

    def of_longer(self, values: Array) -> Array:
        """Return, for each span, the highest value among the spans that contain it."""
        return group_max(self.inner, values[self.outer], len(values))

    def of_shorter(self, values: Array) -> Array:
        """Return, for each span, the highest value among the spans inside it."""
        return group_max(self.outer, values[self.inner], len(values))

    @cached_property
    def confidence_elsewhere(self) -> Array:
        """How much more confident the clearest repeat of each span in its text is."""
        repeats = np.unique(paired(self.span.text, self.span.cased), return_inverse=True)[1]
        return group_max(repeats, self.confidence, len(repeats))[repeats] - self.confidence


def _turns_name_round(x: OverlappingSpans) -> Array:
    is_as_listed = x.match.is_name & x.match.is_in_order & (x.span.n_content > 1)
    return ~x.match.is_in_order * x.of_shorter(is_as_listed)


RIVAL_FEATURES: Features = {
    "overlaps": {
        "is_inside_name": Feature(
            "it lies inside a longer name",
            -3.0,
            -3.0,
            lambda x: x.of_longer(x.match.is_name & (x.confidence > 0.1)),
        ),
        "is_inside_given": Feature(
            "it lies inside a given mention", -6.0, -3.0, lambda x: x.span.is_inside_given
        ),
        "turns_name_round": Feature(
            "it turns one name round, and contains another as it is listed",
            -0.5,
            -1.5,
            _turns_name_round,
        ),
        "longer_rival": Feature(
            "a longer span is likely", -2.7, -2.4, lambda x: x.of_longer(x.confidence)
        ),
    },
    "rest of the text": {
        "is_part_of_named": Feature(
            "the text has the whole name too",
            1.0,
            0.5,
            lambda x: x.context.is_named_elsewhere & ~x.match.is_name,
        ),
        "is_mention_elsewhere": Feature(
            "the same words are a clearer mention elsewhere",
            1.0,
            0.9,
            lambda x: x.confidence_elsewhere,
        ),
        "is_surname_elsewhere": Feature(
            "the text has it after another name",
            -1.6,
            -0.5,
            lambda x: x.context.is_surname_elsewhere,
        ),
        "is_described": Feature(
            "the text has a rare word of its description",
            0.8,
            0.0,
            lambda x: x.context.described_in_text,
        ),
    },
}
