"""From queries to ranked candidates: search, shortlist, read."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.util import minibatch

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.mentions import Candidates, best_first
from spacy_bertentity.reranker.cascade import Cascade, repeat_key
from spacy_bertentity.reranker.model import RerankerModel, RerankerModules
from spacy_bertentity.reranker.paragraphs import BriefReading, ReaderTexts
from spacy_bertentity.reranker.query import Query
from spacy_bertentity.reranker.search import Pool, Search
from spacy_bertentity.reranker.settings import ReaderSettings
from spacy_bertentity.reranker.shims import encoding_once
from spacy_bertentity.reranker.shortlist import Shortlist, softmax

# On a CPU: enough to fill the encoder's batches, and so few that a long text costs no more memory.
QUERIES_AT_ONCE = 64
_LEAST_MATCHED = 0.03


class Depth(NamedTuple):
    """How many candidates are kept, how many are read at most, and the least score to be read."""

    n_candidates: int
    n_read: int
    least_read_score: float


class Reranking(NamedTuple):
    """A query's candidates before and after reading, best first."""

    first_stage: Candidates
    candidates: Candidates


class Scored(NamedTuple):
    """A query's candidates, with the first stage's logit for each and then for NIL."""

    ids: list[str]
    logits: NDArray[np.float32]


class _Case(NamedTuple):
    query: Query
    first: Query  # of its repeats, whose context is read for them all
    shortlist: Shortlist
    scores: dict[str, float]  # the reader's, for the shortlist's first candidates


@dataclass(frozen=True)
class Ranker:
    """Runs the search, the first stage and the reader over queries."""

    model: RerankerModel
    search: Search
    depth: Depth
    skip_added: bool = False  # the matcher proposes added entities, and the search does not
    cascade: Cascade | None = None  # without one, every query is read in full
    reads_added: bool = True  # whether the reader may overrule the matcher

    @property
    def settings(self) -> ReaderSettings:
        """The model's reading and training settings."""
        return RerankerModules.of(self.model).head.settings

    @property
    def leaves_all_to_matcher(self) -> bool:
        """Whether there is nothing to search for and nothing to read."""
        return self.skip_added and self.search.has_only_added and not self.reads_added

    @property
    def queries_at_once(self) -> int:
        """How many queries are ranked together: all on a GPU, as each round waits for it."""
        is_on_cpu = RerankerModules.of(self.model).network.first_stage.nil.is_cpu
        return QUERIES_AT_ONCE if is_on_cpu else sys.maxsize

    @torch.no_grad()
    def rank(self, queries: Sequence[Query]) -> list[Reranking]:
        """Return the candidates of each of `queries`, before and after they are read.

        In a cascade, a doc's repeats of a name share one search and one reading.
        """
        repeats, rankings = defaultdict(list), dict[int, Reranking]()
        for place, query in enumerate(queries):
            if self.leaves_all_to_matcher and query.listed is None and query.source.world is None:
                proposed = query.proposed[: self.depth.n_candidates]
                rankings[place] = Reranking(proposed, proposed)
            else:
                repeats[repeat_key(query) if self.cascade else place].append(place)
        for part in minibatch(repeats.values(), self.queries_at_once):
            groups = [[queries[place] for place in places] for places in part]
            rankings.update(zip(chain(*part), self._rank(groups), strict=True))
        return [rankings[place] for place in range(len(queries))]

    def first_stage(self, queries: Sequence[Query], also: Sequence[Sequence[str]]) -> list[Scored]:
        """Search for the candidates of `queries`, and return their ids and first-stage logits.

        A query's candidates include any that its doc lists for it, and its ids in `also`.
        """
        wanted = self.wanted_rows(queries, also)
        return self.fuse(self.search.pools(queries, wanted, skip_added=self.skip_added))[1]

    def wanted_rows(
        self, queries: Sequence[Query], also: Sequence[Sequence[str]]
    ) -> list[list[int]]:
        """Return for each of `queries` the KB rows that its doc lists, and its ids' in `also`."""
        return [
            [*self._listed_rows(query), *self.search.kb.entities.rows(ids)]
            for query, ids in zip(queries, also, strict=True)
        ]

    def fuse(self, pools: Sequence[Pool]) -> tuple[torch.Tensor, list[Scored]]:
        """Score the candidates in `pools` from their features, with the first stage.

        Returns the logits twice: padded on the device with NIL's last, and for each pool.
        """
        entities, network = (
            self.search.kb.entities,
            RerankerModules.of(self.model).network.first_stage,
        )
        shape = len(pools), max(len(pool.rows) for pool in pools), len(network.weights)
        features = np.zeros(shape, np.float32)
        for padded, pool in zip(features, pools, strict=True):
            padded[: len(pool.rows)] = pool.features
        logits = network(torch.from_numpy(features).to(network.nil.device))
        return logits, [
            Scored(entities.values("id", rows.tolist()), np.append(row[: len(rows)], row[-1]))
            for (rows, _), row in zip(pools, logits.detach().cpu().numpy(), strict=True)
        ]

    def shortlist(self, query: Query, scored: Scored, allowed: Iterable[str] | None) -> Shortlist:
        """Return a query's best candidates, by the linker's scores and the first stage's `scored`.

        It keeps `n_candidates`, or all of the `allowed` ids and no others if those are given.
        """
        chosen = set(scored.ids if allowed is None else allowed)
        if allowed is None and query.source.world is None:
            chosen.update(dict(query.proposed))  # the KB may lack some
        if query.source.allowed:
            chosen = set(query.source.allowed.allowed_ids(self.search.kb, [*chosen]))
        places = [place for place, kb_id in enumerate(scored.ids) if kb_id in chosen]
        whole = Shortlist.of(
            [scored.ids[place] for place in places],
            scored.logits[[*places, -1]],
            [candidate for candidate in query.proposed if candidate[0] in chosen],
            nil=self.settings.nil_rate > 0,
        )
        limit = self.depth.n_candidates if allowed is None else None
        return whole._replace(candidates=whole.candidates[:limit])

    def reading(self, query: Query, candidates: Candidates) -> ReaderTexts:
        """Return the query's span with the texts of its `candidates`, for the reader.

        A candidate outside the KB is read by its id.
        """
        entities, ids = self.search.kb.entities, [kb_id for kb_id, _ in candidates]
        texts = [
            kb_id.replace("_", " ") if row == NO_ROW else entities[row].text
            for kb_id, row in zip(ids, entities.rows(ids), strict=True)
        ]
        return ReaderTexts(
            query.span, texts, query.source.split(RerankerModules.of(self.model).encoder.splitter)
        )

    def base_logits(self, shortlist: Shortlist) -> NDArray[np.float64]:
        """Return what the reader's scores are added to: the shortlist's logits, with NIL's last."""
        logits = shortlist.logits()
        if not self.settings.add_first_stage:
            logits[:] = 0
        return logits if self.settings.nil_rate else np.append(logits[:-1], -1e4)

    def _rank(self, groups: Sequence[Sequence[Query]]) -> list[Reranking]:
        proposed = [[kb_id for query in group for kb_id, _ in query.proposed] for group in groups]
        pools = self.first_stage([group[0] for group in groups], proposed)
        cases = []
        for group, pool in zip(groups, pools, strict=True):
            for query in group:
                shortlist = self.shortlist(query, pool, query.listed)
                count = self.n_to_read(query, shortlist)
                if count and self.cascade:
                    count = min(count, self.cascade.n_to_read(query, shortlist.candidates))
                unread = dict.fromkeys(dict(shortlist.candidates[:count]), 0.0)
                cases.append(_Case(query, group[0], shortlist, unread))
        shortlisted = [[*case.scores] for case in cases]
        if not self.cascade:
            self._read(cases, shortlisted)
            return [*map(self._ranking, cases)]
        with encoding_once():
            self._read(cases, shortlisted, BriefReading)
            if self.settings.has_further_paragraphs:
                self._read(cases, [self._still_close(self.cascade, case) for case in cases])
        return [*map(self._ranking, cases)]

    def _still_close(self, cascade: Cascade, case: _Case) -> list[str]:
        read = self._ranking(case).candidates[: len(case.scores)]
        return cascade.to_read_further(case.query, read)

    def _read(
        self,
        cases: Sequence[_Case],
        wanted: Sequence[list[str]],
        kind: type[ReaderTexts] = ReaderTexts,
    ) -> None:
        """Set each case's scores of its `wanted` ids."""
        pairs = {  # each once, though several repeats may want it
            (id(case.first), kb_id): case.first
            for case, ids in zip(cases, wanted, strict=True)
            for kb_id in ids
        }
        if not pairs:
            return
        readings = [
            kind(*self.reading(first, [(kb_id, 0.0) for _, kb_id in keys]))
            for first, keys in groupby(pairs, pairs.__getitem__)
        ]
        scores = self.model.ops.to_numpy(self.model.predict(readings)).tolist()
        by_pair = dict(zip(pairs, scores, strict=True))
        for case, ids in zip(cases, wanted, strict=True):
            case.scores.update({kb_id: by_pair[id(case.first), kb_id] for kb_id in ids})

    def n_to_read(self, query: Query, shortlist: Shortlist) -> int:
        """Return how many of the first candidates in a query's `shortlist` are worth reading.

        The matcher has weighed the names, so its candidates are read only to tell them apart.
        """
        most, least = self.depth.n_read, self.depth.least_read_score
        if not self.is_matched(query, shortlist):
            return shortlist.worth_reading(most, least)
        if not self.reads_added:
            return 0
        count = shortlist.worth_reading(most, max(least, _LEAST_MATCHED))
        entities = self.search.kb.entities
        rows = entities.rows([kb_id for kb_id, _ in shortlist.candidates[:count]])
        descriptions = entities.values("description", [row for row in rows if row != NO_ROW])
        return count if len(set(descriptions)) > 1 else 0

    def is_matched(self, query: Query, shortlist: Shortlist) -> bool:
        """Return whether the best in a query's `shortlist` is an added entity from the matcher."""
        if not self.skip_added or query.listed is not None or not shortlist.candidates:
            return False
        return self.search.kb.is_added_id(shortlist.candidates[0][0])

    def _ranking(self, case: _Case) -> Reranking:
        """Apply the softmax, Equation 11 of Tang et al. (2021), with NIL and unread candidates."""
        query, _, shortlist, scores = case
        if not scores:
            return Reranking(shortlist.candidates, shortlist.candidates)
        logits, count = self.base_logits(shortlist), len(scores)
        logits[:count] += [*scores.values()]
        # Unread candidates stay behind the last one read, by as much as the first stage had them.
        first = shortlist.logits()
        logits[count:-1] = logits[:count].min() + first[count:-1] - first[count - 1] - 1e-6
        shares = softmax(logits)[:-1]
        if self.is_matched(query, shortlist):  # NIL keeps what the calibration gave it
            shares = softmax(logits[:-1]) * sum(score for _, score in shortlist.candidates)
        final = zip(dict(shortlist.candidates), shares.tolist(), strict=True)
        return Reranking(shortlist.candidates, best_first(final))

    def _listed_rows(self, query: Query) -> list[int]:
        listed, among = query.listed or [], self.search.kb.rows_of(query.source.world)
        rows = self.search.kb.entities.rows(listed)
        for kb_id, row in zip(listed, rows, strict=True):
            if row not in among:
                raise InputError(f"The KB has no '{kb_id}', a candidate for '{query.span.text}'.")
        return rows
