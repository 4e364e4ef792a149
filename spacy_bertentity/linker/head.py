"""The classifier over all entities. A query is a token's vector, or a mention's mean vector.

The paper's head scores every token against every entity and Nil by a dot product, and uses no alias
table. The gated head scores only mentions, by a scaled cosine with learned priors added. Each score
is a sigmoid, so a mention's scores do not add up to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, normalize

from spacy_bertentity.linker.networks import Gate, PriorFeatures, Priors
from spacy_bertentity.linker.settings import HeadSettings, TableLayout
from spacy_bertentity.linker.table import EntityTable

_SCALE = 18.0
# The scale and the offset learn in these units, so that they keep pace with weights of size 1.
_UNIT = 4.0
# A listed entity with this logit is more likely right than not, and settles its query.
_SETTLED = 0.0


@dataclass(frozen=True)
class HeadShape:
    """The sizes of a head's inputs, and the initial weights of its pair features."""

    width: int
    n_token_features: int
    n_query_features: int
    pair_weights: list[float]


class Terms(NamedTuple):
    """A batch's logits, unexpanded: `queries @ rows.T + query_bias + entity bias + pair bonus`."""

    queries: Tensor
    query_bias: Tensor
    pair_query: Tensor
    pair_entity: Tensor
    pair_bonus: Tensor

    def part(self, start: int, end: int) -> "Terms":
        """Return the terms of the queries `start:end`, numbered from 0.

        Other queries' pairs stay, with a bonus of 0, as dropping them would wait for a GPU.
        """
        inside = (self.pair_query >= start) & (self.pair_query < end)
        pairs = (self.pair_query - start) * inside, self.pair_entity, self.pair_bonus * inside
        return Terms(self.queries[start:end], self.query_bias[start:end], *pairs)


class Head(nn.Module):
    """The layers that turn query vectors into logits over the entity table.

    The table is no submodule, as it has a separate optimiser and file.

    Args:
        settings: The architecture and the training settings.
        shape: The sizes of the inputs.
        table: The entities' vectors.
        links: Each entity's number of links in the KB.
    """

    def __init__(
        self, settings: HeadSettings, shape: HeadShape, table: EntityTable, links: Tensor
    ) -> None:
        super().__init__()
        self.settings = settings
        self.set_entities(table, links)
        self.gate = Gate(shape.width, shape.n_token_features) if settings.gate else None
        self.nil_row = None if settings.gate else nn.Parameter(torch.zeros(shape.width))
        self.calibration = nn.Parameter(torch.zeros(2)) if settings.cosine else None
        self.priors = (
            Priors(shape.width, shape.n_query_features, shape.pair_weights)
            if settings.priors
            else None
        )
        self.to(table.rows.device)

    def set_entities(self, table: EntityTable, links: Tensor, removed: Sequence[int] = ()) -> None:
        """Score against `table` from now on, given each entity's number of `links`.

        The `removed` entities are never an answer. They and `links` may go on past the table.
        """
        self.table, links = table, links[: len(table)].to(table.rows)
        least_links = int(links[table.tail.start - 1]) if table.tail.start else 0
        self.layout = TableLayout(len(table), table.tail, least_links)
        self.frequency = links.log1p()
        self._row_frequency = table.of_rows(self.frequency)
        self.usual_frequency = (self.frequency @ links) / links.sum().clamp(min=1)
        gone = torch.tensor([row for row in removed if row < len(table)], dtype=torch.long)
        self._is_removed = torch.zeros_like(links, dtype=torch.bool)
        self._is_removed.index_fill_(0, gone.to(links.device), True)
        self._is_row_removed = table.of_rows(self._is_removed) if len(gone) else None

    def project_rows(self, rows: Tensor) -> Tensor:
        """Scale rows to length 1 if the head scores by cosines, or else return them as they are."""
        return normalize(rows, dim=1) if self.settings.cosine else rows

    def terms(self, vectors: Tensor, features: PriorFeatures) -> Terms:
        """Return the parts of the logits that do not need the whole entity table.

        `vectors` has a row for each token or mention to score, and `features` their priors' inputs.
        """
        queries, bias = vectors, vectors.new_full((len(vectors),), self.settings.offset)
        if self.calibration is not None:
            scale, offset = _UNIT * self.calibration
            queries, bias = (_SCALE + scale) * normalize(vectors, dim=1), bias + offset
        query, entity = features.pair_query, features.pair_entity
        bonus, is_rowless = vectors.new_zeros(len(query)), features.pair_is_rowless
        if self.priors is not None:
            cosines = cosine_similarity(vectors[query], self.table.read(entity)).detach()
            of_row = (_unless(values, is_rowless) for values in (cosines, self.frequency[entity]))
            prior, bonus = self.priors(vectors, features, *of_row)
            bias = bias + prior
        terms = Terms(queries, bias, query, entity, bonus)
        return terms if is_rowless is None else self._without_rows(terms, is_rowless)

    def _without_rows(self, terms: Terms, is_rowless: Tensor) -> Terms:
        """Take off these pairs' bonus what a row and its frequency will add to their logits."""
        assert self.priors is not None
        entity, table = terms.pair_entity, self.table
        bonus = (
            terms.pair_bonus - self.priors.frequency_weight * self.frequency[entity] * is_rowless
        )
        hidden = (is_rowless & table.has_row(entity)).nonzero()[:, 0]
        if len(hidden):
            rows = self.project_rows(table.lookup_rows(table.rows_of(entity[hidden])))
            products = (terms.queries[terms.pair_query[hidden]] * rows).sum(1)
            bonus = bonus.index_add(0, hidden, -products)
        return terms._replace(pair_bonus=bonus)

    def label_rows(self, labels: Tensor) -> Tensor:
        """Return the rows of the entities in `labels`, which pass a gradient to the table."""
        # Normalising rows of length 1 changes no logit, but keeps the gradient on the sphere.
        return self.project_rows(self.table.lookup(labels))

    def logits(self, terms: Terms, labels: Tensor, rows: Tensor | None = None) -> Tensor:
        """Return a matrix of logits, with a row for each query in `terms` and a column a label.

        `labels` are sorted entities, and `rows` their vectors, if those are at hand. Without priors
        and with an offset of 0, a logit's sigmoid is p(j | v, h) = σ(E_j c_i) in Section 3.1 of
        Broscheit (2019).
        """
        logits = terms.queries @ (self.label_rows(labels) if rows is None else rows).T
        logits = logits + terms.query_bias[:, None]
        if self.priors is None:
            return logits
        logits = logits + self.priors.frequency_weight * self.frequency[labels]
        return add_cells(logits, labels, terms.pair_query, terms.pair_entity, terms.pair_bonus)

    def nil_logits(self, vectors: Tensor) -> Tensor:
        """Return each vector's logit for Nil, which only a head without a gate has a row for."""
        assert self.nil_row is not None
        return vectors @ self.nil_row

    @torch.no_grad()
    def top(
        self,
        terms: Terms,
        k: int,
        popularity: float = 0.0,
        is_approximate: Sequence[bool] = (),
        search_all: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """Find each query's best entities in the whole table.

        Args:
            terms: The queries, with their biases and their aliases' candidates.
            k: How many entities to find for each.
            popularity: The weight of an entity's log link count, added as training sees fewer
                well-known entities than text has: editors seldom link them, and their fragments are
                capped.
            is_approximate: For each query, whether a shorter search will do.
            search_all: Whether to search the table's index even for a query with a candidate that
                is more likely right than not. Otherwise that query gets only its candidates.

        Returns:
            The highest logits and their entities, a row a query. Empty places have a logit of -inf.
        """
        popularity = 0.0 if self.priors is None else popularity
        weight = 0.0 if self.priors is None else self.priors.frequency_weight + popularity
        query_bias = terms.query_bias - popularity * self.usual_frequency
        query, entity, k = terms.pair_query, terms.pair_entity, min(k, len(self.table))
        if not len(entity):
            logits, entities = self._search(terms.queries, k, weight, is_approximate)
            return logits + query_bias[:, None], entities
        products = (terms.queries[query] * self.table.read(entity)).sum(1)
        of_pairs = products + weight * self.frequency[entity] + terms.pair_bonus
        of_pairs.masked_fill_(self._is_removed[entity], -torch.inf)
        if search_all or not self.table.is_searched_by_index():
            logits, entities = self._search(terms.queries, k, weight, is_approximate)
        else:
            is_open = np.ones(len(query_bias), bool)
            is_open[query[of_pairs + query_bias[query] > _SETTLED].numpy()] = False
            logits, entities = self._search_some(terms.queries, k, weight, is_approximate, is_open)
        logits, entities = _with_pairs(terms, logits, entities, of_pairs, k)
        return logits + query_bias[:, None], entities

    def _search(
        self, queries: Tensor, k: int, weight: Tensor | float, is_approximate: Sequence[bool]
    ) -> tuple[Tensor, Tensor]:
        row_bias = weight * self._row_frequency
        if self._is_row_removed is not None:
            row_bias.masked_fill_(self._is_row_removed, -torch.inf)
        return self.table.search(queries, k, row_bias, is_approximate)

    def _search_some(
        self,
        queries: Tensor,
        k: int,
        weight: Tensor | float,
        is_approximate: Sequence[bool],
        is_open: NDArray[np.bool_],
    ) -> tuple[Tensor, Tensor]:
        logits = queries.new_full((len(queries), k), -torch.inf)
        entities = torch.zeros_like(logits, dtype=torch.long)
        if is_open.any():
            places = torch.from_numpy(np.flatnonzero(is_open))
            values, found = self._search(
                queries[places], k, weight, [*compress(is_approximate, is_open)]
            )
            logits[places, : found.shape[1]], entities[places, : found.shape[1]] = values, found
        return logits, entities


def add_cells(
    matrix: Tensor, labels: Tensor, rows: Tensor, entities: Tensor, values: Tensor
) -> Tensor:
    """Return a copy of a matrix with values added to some cells, without waiting for a GPU.

    Args:
        matrix: A matrix with a column for each label.
        labels: The columns' entities, sorted.
        rows: Each value's row.
        entities: Each value's entity. One that is not among the labels is skipped.
        values: What to add.
    """
    if not len(labels):
        return matrix
    columns = torch.searchsorted(labels, entities.contiguous()).clamp(max=len(labels) - 1)
    cells, values = rows * len(labels) + columns, values * (labels[columns] == entities)
    return matrix.flatten().index_add(0, cells, values).view_as(matrix)


def _with_pairs(
    terms: Terms, logits: Tensor, entities: Tensor, of_pairs: Tensor, k: int
) -> tuple[Tensor, Tensor]:
    """Merge in the listed pairs, whose bonus the search over the table did not see."""
    query, entity = terms.pair_query, terms.pair_entity
    slot = torch.arange(len(query), device=query.device) - torch.searchsorted(query, query)
    pair_logits = logits.new_full((len(logits), int(slot.max()) + 1), -torch.inf)
    pair_entities = torch.full_like(pair_logits, -1, dtype=torch.long)
    pair_logits[query, slot], pair_entities[query, slot] = of_pairs, entity
    repeated = (entities[:, :, None] == pair_entities[:, None, :]).any(2)
    merged = torch.cat([logits.masked_fill(repeated, -torch.inf), pair_logits], 1)
    best = merged.topk(min(k, merged.shape[1]))
    # An empty slot is among the best only if there are too few entities. It scores 0.
    entities = torch.cat([entities, pair_entities.clamp(min=0)], 1)
    return best.values, entities.gather(1, best.indices)


def _unless(values: Tensor, is_rowless: Tensor | None) -> Tensor:
    return values if is_rowless is None else values.masked_fill(is_rowless, 0)
