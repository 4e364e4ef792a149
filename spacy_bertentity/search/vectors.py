"""Unit vectors for texts about entities, any number an entity, read in place."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import torch
from tqdm import trange

from spacy_bertentity.arrays import prefix_sums, ranges
from spacy_bertentity.kb.columns import numbers, whole_column
from spacy_bertentity.search.quantised import Floats, Quantised
from spacy_bertentity.search.segments import Segmented, places_among
from spacy_bertentity.search.signals import Rows, Scores, Signal, best_of, reads_all
from spacy_bertentity.search.vector_index import VectorIndex, is_many

Embed = Callable[[Sequence[str]], Floats]

_VECTORS_AT_ONCE = 8192
_REACH = 4096
_CANDIDATES_EACH = 2  # for each entity wanted, as one may have several of the nearest vectors
_CENTRES = b"centres"


class VectorTable(Segmented):
    """A `table` of entities' 8-bit unit vectors, sorted by entity, with an IVF index if many."""

    def __init__(self, table: pa.Table) -> None:
        super().__init__(table)
        self._entities, vectors = numbers(table, "entity"), whole_column(table, "vector")
        codes = vectors.values.to_numpy().reshape(-1, vectors.type.list_size)
        self._vectors = Quantised(codes, numbers(table, "scale"))
        self._index: VectorIndex | None = None
        if "cell" in table.column_names:
            centres = np.frombuffer(b64decode(table.schema.metadata[_CENTRES]), "<f4")
            cells = numbers(table, "cell")
            self._index = VectorIndex(
                self._vectors, torch.tensor(centres).view(-1, codes.shape[1]), cells
            )

    @classmethod
    def build(cls, texts: Sequence[Sequence[str]], embed: Embed) -> "VectorTable":
        """Embed the texts of each entity. At least one entity has any."""
        flat = [text for of_entity in texts for text in of_entity]
        starts = trange(0, len(flat), _VECTORS_AT_ONCE, desc="Indexing", disable=None, delay=2)
        codes, scales = Quantised.in_blocks(
            embed(flat[at : at + _VECTORS_AT_ONCE]) for at in starts
        )
        columns = {
            "entity": np.repeat(np.arange(len(texts), dtype=np.int32), [*map(len, texts)]),
            "scale": scales,
            "vector": pa.FixedSizeListArray.from_arrays(codes.ravel(), codes.shape[1]),
        }
        return cls(pa.table(columns))

    @classmethod
    def _of_records(cls, records: pa.Table) -> "VectorTable":
        return cls(records.combine_chunks())

    def _records(self) -> pa.Table:
        return self.table.select(["entity", "scale", "vector"]).replace_schema_metadata()

    def whole(self) -> pa.Table:
        """Return the table to save, with all edits merged in, and its clusters if it is large."""
        merged = VectorTable(super().whole()) if len(self._stale) else self
        if not is_many(len(merged.table)):
            return merged._records()
        index = merged._ivf()
        centres = b64encode(index.centres.numpy().astype("<f4").tobytes())
        table = merged._records().append_column("cell", pa.array(index.assignments))
        return table.replace_schema_metadata({_CENTRES: centres})

    def cosines(self, queries: Floats, among: range) -> Scores:
        """Return a matrix of the cosines of `queries` with the entities `among` a range.

        An entity's cosine is that of its nearest vector, or 0 if it has none.
        """
        result = np.zeros((len(queries), len(among)), np.float32)
        for segment, stale in self.segments():
            for entities, cosines in segment._blocks(queries, among):
                result[:, entities - among.start] = cosines
            result[:, places_among(stale, among)] = 0
        return result

    def search(self, queries: Floats, among: range, count: int) -> list[Signal]:
        """Find for each of `queries` the `count` entities `among` a range with the best cosines.

        Each result has the rows of those with a positive cosine, and a function that scores others.
        """
        start, end = self._places(among)
        if reads_all(min(len(among), end - start)):
            return [Signal.of_all(scores, among, count) for scores in self.cosines(queries, among)]
        is_stale = np.isin(self._entities[start:end], self._stale) if len(self._stale) else False
        wanted, gone = _CANDIDATES_EACH * count, np.flatnonzero(is_stale)
        near = self._ivf().search(queries, wanted, _REACH, range(start, end), gone)
        added = list(self._added._blocks(queries, among)) if self._added else []
        signals = []
        for place, query in enumerate(queries):
            candidates = [self._entities[near[place]]]
            candidates += [entities[best_of(cosines[place], count)] for entities, cosines in added]
            scorers = [(partial(part._cosines_at, query), stale) for part, stale in self.segments()]
            signals.append(Signal.of_segments(candidates, scorers, count))
        return signals

    def _ivf(self) -> VectorIndex:
        self._index = self._index or VectorIndex.build(self._vectors)
        return self._index

    def _places(self, among: range) -> list[int]:
        return self._entities.searchsorted(np.array([among.start, among.stop], np.int32)).tolist()

    def _cosines_at(self, query: Floats, rows: Rows) -> Scores:
        starts = self._entities.searchsorted(rows)
        counts = self._entities.searchsorted(rows, "right") - starts
        firsts = prefix_sums(counts)[:-1]
        vectors = self._vectors.take(ranges(starts, counts)[1])
        cosines = np.zeros(len(rows), np.float32)
        cosines[counts > 0] = np.maximum.reduceat(vectors.products(query), firsts[counts > 0])
        return cosines

    def _blocks(self, queries: Floats, among: range) -> Iterator[tuple[Rows, Scores]]:
        start, end = self._places(among)
        while start < end:
            last = self._entities[min(start + _VECTORS_AT_ONCE, end) - 1]
            block = slice(start, int(self._entities.searchsorted(last, "right")))
            entities, firsts = np.unique(self._entities[block], return_index=True)
            cosines = self._vectors.take(block).all_products(queries)
            is_single = len(entities) == cosines.shape[1]
            yield entities, cosines if is_single else np.maximum.reduceat(cosines, firsts, axis=1)
            start = block.stop
