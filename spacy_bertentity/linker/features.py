"""The named features of a mention, and of its pair with each candidate, that the priors weigh.

To add one, add it to its table. A saved model that lacks it loads with its weights at zero.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from spacy_bertentity.arrays import Array, group_sum, positions
from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.linker.context import CONTEXT_FEATURES
from spacy_bertentity.linker.longer_names import Name, longer_names
from spacy_bertentity.linker.lookup import Alias, AliasLookup
from spacy_bertentity.linker.name_parts import named_in_part
from spacy_bertentity.linker.settings import TableLayout


class MentionQueries:
    """The mention texts of an alias `lookup`, with the longer `names` that each is short for."""

    def __init__(self, lookup: AliasLookup, names: Iterable[Name]) -> None:
        self.lookup, self.texts, self.size = lookup, lookup.texts, len(lookup.texts)
        self.longer = longer_names(lookup.numbers.tolist(), self.texts, names)
        self.links, self.loose_links = lookup.total[[Alias.EXACT, Alias.LOOSE]]
        self.n_words = np.array([len(text.split()) for text in self.texts])
        self.is_unknown = self.longer.entity == NO_ROW

    def any(self, is_so: Array) -> Array:
        """Return whether each text has a longer name that `is_so` marks."""
        return group_sum(self.longer.text, is_so, self.size) > 0


class Pairs:
    """Each `query` with each of its candidates, as an `entity`, sorted in that order.

    `links`, `prior` and `is_name` have a row for each `Alias`, and a column for each pair.
    """

    def __init__(self, queries: MentionQueries, layout: TableLayout, *, with_parts: bool) -> None:
        """Pair `queries` with those of their candidates that are in the table's `layout`.

        `with_parts` adds entities whose names start or end with a query's text. Only the context
        can speak for those, so they are of no use without it.
        """
        lookup, longer = queries.lookup, queries.longer
        candidates, passages, width = (
            lookup.candidates,
            lookup.passages,
            len(lookup.passages.kb.entities) + 1,
        )
        sources = [candidates[candidates.is_suggested], longer]
        sources += [named_in_part(lookup)] if with_parts else []
        text = np.concatenate([source.text for source in sources])
        entity = np.concatenate([source.entity for source in sources])
        keys = np.unique((text * width + entity)[(entity >= 0) & (entity < layout.n_entities)])
        (self.query, self.entity), self.size = np.divmod(keys, width), len(keys)
        # What is no candidate lands in a last column, which is dropped.
        counts = np.zeros((2, len(Alias), self.size + 1))
        places = positions(keys, candidates.text * width + candidates.entity)
        counts[:, candidates.alias, places] = candidates.links, candidates.is_name
        self.links, self.is_name = counts[..., :-1]
        self.prior = self.links / np.maximum(lookup.total[:, self.query], 1)
        self.longer, self._of_longer = longer, positions(keys, longer.text * width + longer.entity)
        from_page = passages.page_links.to_entities(lookup.numbers[self.query], self.entity)
        self.entity_links = np.maximum(passages.kb.entities.links[self.entity] - from_page, 0)
        self.is_rowless = layout.is_rowless(self.entity, self.entity_links, from_page)
        self.is_concept = passages.kb.are_concepts(self.entity)

    def any(self, is_so: Array | None) -> Array:
        """Return whether each pair's entity has a longer name that `is_so` marks (`None`: any)."""
        return group_sum(self._of_longer + 1, is_so, self.size + 1)[1:] > 0


class PairFeature(NamedTuple):
    """A pair feature's initial weight, and the function that computes it for each pair."""

    weight: float  # in a new model, so that the dictionary counts before anything is trained
    values: Callable[[Pairs], Array]


def _share_outside_vocabulary(x: MentionQueries) -> Array:
    candidates = x.lookup.candidates
    is_outside = (candidates.alias == Alias.LOOSE) & (candidates.entity == NO_ROW)
    return group_sum(candidates.text, candidates.links * is_outside, x.size) / np.maximum(
        x.loose_links, 1
    )


def _log_longer_names(x: MentionQueries) -> Array:
    distinct = {*zip(x.longer.text.tolist(), x.longer.entity.tolist(), strict=True)}
    return np.log1p(group_sum(np.array([text for text, _ in distinct], np.int64), None, x.size))


QUERY_FEATURES: dict[str, Callable[[MentionQueries], Array | Sequence[bool]]] = {
    "is_one_word": lambda x: x.n_words == 1,
    "is_two_words": lambda x: x.n_words == 2,
    "is_lower": lambda x: [*map(str.islower, x.texts)],
    "is_upper": lambda x: [*map(str.isupper, x.texts)],
    "is_linked": lambda x: x.links > 0,
    "log_links": lambda x: np.log1p(x.links) / 4,
    "loose_log_links": lambda x: np.log1p(x.loose_links) / 4,
    "link_probability": lambda x: x.links / (x.links + x.lookup.unlinked[Alias.EXACT] + 1),
    "share_outside_vocabulary": _share_outside_vocabulary,
    "is_name": lambda x: x.lookup.is_named[Alias.LOOSE],
    "ends_longer_name": lambda x: x.any(x.longer.is_end),
    "starts_longer_name": lambda x: x.any(x.longer.is_start),
    "ends_unknown_name": lambda x: x.any(x.longer.is_end & x.is_unknown),
    "starts_unknown_name": lambda x: x.any(x.longer.is_start & x.is_unknown),
    "abbreviates_unknown_name": lambda x: x.any(x.longer.is_acronym & x.is_unknown),
    "in_unknown_name": lambda x: x.any(x.is_unknown),
    "log_longer_names": _log_longer_names,
}


def _of_alias(name: str, alias: Alias) -> dict[str, PairFeature]:
    return {
        f"{name}_is_linked": PairFeature(1.0, lambda x: x.links[alias] > 0),
        f"{name}_prior": PairFeature(1.5, lambda x: x.prior[alias]),
        f"{name}_log_prior": PairFeature(
            1.0, lambda x: np.log(x.prior[alias] + (x.links[alias] == 0)) / 4
        ),
        f"{name}_log_links": PairFeature(1.0, lambda x: np.log1p(x.links[alias]) / 4),
        f"{name}_is_name": PairFeature(1.0, lambda x: x.is_name[alias]),
    }


PAIR_FEATURES = {
    **_of_alias("exact", Alias.EXACT),
    **_of_alias("loose", Alias.LOOSE),
    "ends_longer_name": PairFeature(4.0, lambda x: x.any(x.longer.is_end)),
    "starts_longer_name": PairFeature(2.0, lambda x: x.any(x.longer.is_start)),
    "abbreviates_longer_name": PairFeature(4.0, lambda x: x.any(x.longer.is_acronym)),
    "in_longer_name": PairFeature(1.0, lambda x: x.any(None)),
    "start_is_linked": PairFeature(0.5, lambda x: x.links[Alias.START] > 0),
    "start_prior": PairFeature(1.0, lambda x: x.prior[Alias.START]),
    "end_is_linked": PairFeature(0.5, lambda x: x.links[Alias.END] > 0),
    "end_prior": PairFeature(1.0, lambda x: x.prior[Alias.END]),
    # The first stands in for the product with a row, and the second for the entity's frequency.
    "is_rowless": PairFeature(11.0, lambda x: x.is_rowless),
    "rowless_log_links": PairFeature(0.0, lambda x: x.is_rowless * np.log1p(x.entity_links) / 4),
    "is_concept": PairFeature(0.0, lambda x: x.is_concept),
}


def pair_weights(has_context: bool) -> dict[str, float]:
    """Return the initial weight of each feature of a mention-candidate pair, in column order.

    The keys are the features' names, and include the `CONTEXT_FEATURES` if the head `has_context`.
    """
    weights = {name: feature.weight for name, feature in PAIR_FEATURES.items()}
    of_context = {name: feature.weight for name, feature in CONTEXT_FEATURES.items()}
    return weights | of_context if has_context else weights


def query_matrix(queries: MentionQueries) -> Array:
    """Return a row of `QUERY_FEATURES` for each mention text in `queries`."""
    return np.array([values(queries) for values in QUERY_FEATURES.values()], np.float32).T


def pair_matrix(pairs: Pairs) -> Array:
    """Return a row of `PAIR_FEATURES` for each pair."""
    return np.array([feature.values(pairs) for feature in PAIR_FEATURES.values()], np.float32).T
