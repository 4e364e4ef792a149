"""A mention's candidates before any is read, with probabilities from the search and the linker."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.mentions import Candidates, best_first

# However sure the linker is, the search keeps this much, as the linker knows only some entities.
_SEARCH_SHARE = 0.02


class Shortlist(NamedTuple):
    """A mention's candidates with their probabilities, and NIL's.

    The best is first, and equals go by id, so that the order in which they came cannot matter.
    """

    candidates: Candidates
    nil: float

    @classmethod
    def of(
        cls, ids: Sequence[str], logits: NDArray[np.float32], proposed: Candidates, nil: bool
    ) -> "Shortlist":
        """Return a mention's candidates with probabilities, from the linker and the first stage.

        The linker's keep their scores, scaled to a sum just under 1 at most, and the first stage
        shares out the rest.

        Args:
            ids: The candidates that the search found.
            logits: The first stage's logit for each of them, and then for NIL.
            proposed: The linker's candidates with their scores.
            nil: Whether NIL gets any probability.
        """
        *found, none = softmax(logits if nil else np.append(logits[:-1], -1e4)).tolist()
        trust = (1 - _SEARCH_SHARE) / max(1.0, sum(score for _, score in proposed))
        left = 1 - trust * sum(score for _, score in proposed)
        scores = {kb_id: left * score for kb_id, score in zip(ids, found, strict=True)}
        for kb_id, score in _ties_broken(proposed, dict(zip(ids, found, strict=True))):
            scores[kb_id] = scores.get(kb_id, 0.0) + trust * score
        return cls(best_first(scores.items()), left * none)

    def worth_reading(self, most: int, least_score: float) -> int:
        """Count the first candidates with `least_score`, up to `most`. The best always counts."""
        likely = sum(score >= least_score for _, score in self.candidates[1:most])
        return min(len(self.candidates), 1 + likely)

    def logits(self) -> NDArray[np.float64]:
        """Return the candidates' log probabilities, and then NIL's."""
        return np.log(np.maximum([*(score for _, score in self.candidates), self.nil], 1e-30))


def _ties_broken(proposed: Candidates, searched: dict[str, float]) -> Candidates:
    """Namesakes that the linker cannot tell apart share their total as the search would."""
    ties = defaultdict(list)
    for kb_id, score in proposed:
        ties[score].append(kb_id)
    shared = []
    for score, ids in ties.items():
        weights = [searched.get(kb_id, 0.0) + 1e-30 for kb_id in ids]
        shared += [
            (i, score * len(ids) * w / sum(weights)) for i, w in zip(ids, weights, strict=True)
        ]
    return shared


def softmax(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    """Turn a vector of logits into probabilities, in float64."""
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return weights / weights.sum()
