"""The named features of a mention, and of its pair with each candidate, that the priors weigh.

To add one, add it to its table. A saved model that lacks it loads with its weights at zero.
"""

from collections.abc import Callable, Sequence
from math import log, log1p
from typing import NamedTuple

import torch

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.kb.aliases import Senses
from spacy_bertentity.linker.longer_names import LongerName, LongerNames
from spacy_bertentity.linker.lookup import Lookup, look_up
from spacy_bertentity.linker.networks import Features
from spacy_bertentity.search.passage import Passage


class Sense(NamedTuple):
    """How one alias relates to one entity."""

    links: int = 0
    prior: float = 0.0
    is_name: bool = False

    @classmethod
    def of(cls, senses: Senses, entity: int) -> "Sense":
        links = senses.links.get(entity, 0)
        return cls(links, links and links / senses.links.total(), entity in senses.named)


class Pair:
    """A mention's lookup, narrowed to one candidate."""

    def __init__(self, lookup: Lookup, entity: int) -> None:
        self.lookup, self.entity = lookup, entity
        self.exact, self.loose = Sense.of(lookup.exact, entity), Sense.of(lookup.loose, entity)
        self.start, self.end = Sense.of(lookup.start, entity), Sense.of(lookup.end, entity)
        self.longer = _names_of(lookup, entity)


class PairFeature(NamedTuple):
    weight: float  # in a new model, so that the dictionary counts before anything is trained
    value: Callable[[Pair], float]


QUERY_FEATURES: dict[str, Callable[[Lookup], float]] = {
    "is_one_word": lambda x: len(x.text.split()) == 1,
    "is_two_words": lambda x: len(x.text.split()) == 2,
    "is_lower": lambda x: x.text.islower(),
    "is_upper": lambda x: x.text.isupper(),
    "is_linked": lambda x: x.exact.links.total() > 0,
    "log_links": lambda x: log1p(x.exact.links.total()) / 4,
    "loose_log_links": lambda x: log1p(x.loose.links.total()) / 4,
    "link_probability": lambda x: (n := x.exact.links.total()) / (n + x.exact.unlinked + 1),
    "share_outside_vocabulary": lambda x: Sense.of(x.loose, NO_ROW).prior,
    "is_name": lambda x: bool(x.loose.named),
    "ends_longer_name": lambda x: any(name.is_end for name in x.longer),
    "starts_longer_name": lambda x: any(name.is_start for name in x.longer),
    "ends_unknown_name": lambda x: any(name.is_end for name in _names_of(x, NO_ROW)),
    "starts_unknown_name": lambda x: any(name.is_start for name in _names_of(x, NO_ROW)),
    "abbreviates_unknown_name": lambda x: any(name.is_acronym for name in _names_of(x, NO_ROW)),
    "in_unknown_name": lambda x: bool(_names_of(x, NO_ROW)),
    "log_longer_names": lambda x: log1p(len({name.entity for name in x.longer})),
}

PAIR_FEATURES = {
    "exact_is_linked": PairFeature(1.0, lambda x: x.exact.links > 0),
    "exact_prior": PairFeature(1.5, lambda x: x.exact.prior),
    "exact_log_prior": PairFeature(1.0, lambda x: log(x.exact.prior or 1) / 4),
    "exact_log_links": PairFeature(1.0, lambda x: log1p(x.exact.links) / 4),
    "exact_is_name": PairFeature(1.0, lambda x: x.exact.is_name),
    "loose_is_linked": PairFeature(1.0, lambda x: x.loose.links > 0),
    "loose_prior": PairFeature(1.5, lambda x: x.loose.prior),
    "loose_log_prior": PairFeature(1.0, lambda x: log(x.loose.prior or 1) / 4),
    "loose_log_links": PairFeature(1.0, lambda x: log1p(x.loose.links) / 4),
    "loose_is_name": PairFeature(1.0, lambda x: x.loose.is_name),
    "ends_longer_name": PairFeature(4.0, lambda x: any(own.is_end for own in x.longer)),
    "starts_longer_name": PairFeature(2.0, lambda x: any(own.is_start for own in x.longer)),
    "abbreviates_longer_name": PairFeature(4.0, lambda x: any(own.is_acronym for own in x.longer)),
    "in_longer_name": PairFeature(1.0, lambda x: bool(x.longer)),
    "start_is_linked": PairFeature(0.5, lambda x: x.start.links > 0),
    "start_prior": PairFeature(1.0, lambda x: x.start.prior),
    "end_is_linked": PairFeature(0.5, lambda x: x.end.links > 0),
    "end_prior": PairFeature(1.0, lambda x: x.end.prior),
}


class FeatureExtractor:
    """Gathers the features of a batch's queries, in the order in which they are added."""

    def __init__(self, enabled: bool, n_rows: int) -> None:
        self._enabled, self._n_rows = enabled, n_rows
        self._queries: list[list[float]] = []
        self._pairs: list[list[float]] = []
        self._cells: list[tuple[int, int]] = []

    def add(self, passage: Passage, texts: Sequence[str], names: LongerNames) -> None:
        """Append a query for each of a passage's texts."""
        if not self._enabled:
            return
        distinct = list(dict.fromkeys(texts))
        found = dict(
            zip(distinct, map(self._values, look_up(passage, distinct, names)), strict=True)
        )
        for query, pairs in map(found.__getitem__, texts):
            self._cells += [(len(self._queries), entity) for entity in pairs]
            self._pairs += pairs.values()
            self._queries.append(query)

    def features(self, device: torch.device) -> Features:
        """All that was added, as the tensors that the head takes."""
        queries = torch.tensor(self._queries, dtype=torch.float32, device=device)
        pairs = torch.tensor(self._pairs, dtype=torch.float32, device=device)
        cells = torch.tensor(self._cells, dtype=torch.long, device=device).reshape(-1, 2)
        return Features(
            queries.reshape(-1, len(QUERY_FEATURES)),
            pairs.reshape(-1, len(PAIR_FEATURES)),
            *cells.T.contiguous(),
        )

    def _values(self, lookup: Lookup) -> tuple[list[float], dict[int, list[float]]]:
        pairs = (Pair(lookup, entity) for entity in lookup.candidates(self._n_rows))
        return (
            [value(lookup) for value in QUERY_FEATURES.values()],
            {pair.entity: [value(pair) for _, value in PAIR_FEATURES.values()] for pair in pairs},
        )


def _names_of(lookup: Lookup, entity: int) -> list[LongerName]:
    return [name for name in lookup.longer if name.entity == entity]
