"""The named features of a candidate that depend on the text around its mention.

To add one, add it to `CONTEXT_FEATURES`. A saved model that lacks it loads with its weights at 0.

The encoder sees only one window. These features compare a candidate with a few thousand characters
around the mention, and with the text's opening.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.arrays import Array
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.coherence import Topics
from spacy_bertentity.linker.profiles import Profile, WordSet, profiles_of, words_in

Values = NDArray[np.float64]


class Agreement(NamedTuple):
    """What some mentions' candidates share with their contexts. Each array has a value a pair."""

    mentions: NDArray[np.int64]  # the number of each pair's, ascending
    n_words: Array  # distinct ones in the text
    starts_name: Values  # the mention is how the candidate's longer name starts
    ends_name: Values
    other_title_words: Values  # that the mention lacks
    found_title_words: Values  # of those, in the text
    description_words: Values
    found_names: Values
    found_terms: Values
    mean_similarity: Values
    best_similarity: Values
    page_similarity: Values

    def share_of_best(self, values: Values, smoothing: float) -> Values:
        """Divide each value by the highest among its mention's candidates, after smoothing."""
        best = np.zeros(self.mentions[-1] + 1)
        np.maximum.at(best, self.mentions, values)
        return (values + smoothing) / (best[self.mentions] + smoothing)


class ContextFeature(NamedTuple):
    """A context feature's initial weight, and the function that computes it for each pair."""

    weight: float  # in a new model
    values: Callable[[Agreement], NDArray]


CONTEXT_FEATURES = {
    "text_length": ContextFeature(0.0, lambda x: np.log1p(x.n_words) / 6),
    "starts_name": ContextFeature(0.5, lambda x: x.starts_name),
    "ends_name": ContextFeature(0.5, lambda x: x.ends_name),
    "title_found": ContextFeature(0.5, lambda x: np.log1p(x.found_title_words)),
    "title_not_found": ContextFeature(
        -1.0, lambda x: np.log1p(x.other_title_words - x.found_title_words)
    ),
    "whole_title_found": ContextFeature(
        0.5, lambda x: (x.found_title_words == x.other_title_words) & (x.other_title_words > 0)
    ),
    "is_described": ContextFeature(0.0, lambda x: x.description_words > 0),
    "names_found": ContextFeature(0.3, lambda x: np.log1p(x.found_names)),
    "terms_found": ContextFeature(0.3, lambda x: np.log1p(x.found_terms)),
    "description_found": ContextFeature(
        1.0, lambda x: 2 * (x.found_names + x.found_terms) / (x.description_words + 5)
    ),
    "description_of_best": ContextFeature(
        0.0, lambda x: x.share_of_best(x.found_names + x.found_terms, 1) - 1
    ),
    "mean_coherence": ContextFeature(1.0, lambda x: np.log1p(100 * x.mean_similarity) / 2),
    "best_coherence": ContextFeature(0.5, lambda x: np.log1p(50 * x.best_similarity) / 2),
    "own_coherence": ContextFeature(0.3, lambda x: np.log1p(50 * x.page_similarity) / 2),
    "mean_coherence_of_best": ContextFeature(
        2.0, lambda x: x.share_of_best(x.mean_similarity, 0.005) - 1
    ),
    "best_coherence_of_best": ContextFeature(
        0.5, lambda x: x.share_of_best(x.best_similarity, 0.01) - 1
    ),
}


class Contexts:
    """The words and named entities of some texts, each of which surrounds some mentions."""

    def __init__(self, texts: Sequence[str], kb: KnowledgeBase, pages: Array) -> None:
        """Read `texts` by the aliases of `kb`. `pages` has each one's training page or `NO_ROW`."""
        self._words = [frozenset(words_in(text)) for text in texts]
        self._topics, self._entities = Topics(texts, kb, pages), kb.entities

    def features(
        self, contexts: Array, texts: Sequence[str], mentions: Array, entities: Array
    ) -> Array:
        """Return a row of `CONTEXT_FEATURES` for each pair of a mention and a candidate.

        Args:
            contexts: For each mention, the number of the text that surrounds it.
            texts: Each mention's text.
            mentions: Each pair's mention, by number, ascending.
            entities: Each pair's candidate, as a row of the KB.
        """
        if not len(entities):
            return np.zeros((0, len(CONTEXT_FEATURES)), np.float32)
        written, contexts = [*map(words_in, texts)], contexts[mentions]
        around = [*map(self._words.__getitem__, contexts.tolist())]
        profiles = profiles_of(self._entities, entities.tolist())
        counts = map(_shared_words, profiles, map(written.__getitem__, mentions.tolist()), around)
        columns = np.array([*counts], float).T
        similarities = self._topics.similarities(contexts, entities)
        agreement = Agreement(mentions, np.array([*map(len, around)]), *columns, *similarities)
        values = [feature.values(agreement) for feature in CONTEXT_FEATURES.values()]
        return np.array(values, np.float32).T


def _shared_words(profile: Profile, mention: WordSet, around: frozenset[str]) -> tuple[int, ...]:
    name, title, names, terms = profile
    others, is_longer = set(title).difference(mention), len(name) > len(mention)
    return (
        is_longer and name[: len(mention)] == mention,
        is_longer and name[-len(mention) :] == mention,
        len(others),
        len(others & around),
        len(names) + len(terms),
        len(around.intersection(names)),
        len(around.intersection(terms)),
    )
