"""A sample of a wiki's link graph, by which a candidate is compared with a text's other names."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spacy_bertentity.arrays import ranges
from spacy_bertentity.kb.columns import whole_column

# A page is known by its entity's row, and counts as linking to that entity too.
MAX_SOURCES, MAX_TARGETS = 32, 96
NEIGHBOURS_SCHEMA = pa.schema(
    {"sources": pa.large_list(pa.int32()), "targets": pa.large_list(pa.int32())}
)

Rows = NDArray[np.int32]
_Places = NDArray[np.int64]


class Neighbours:
    """A table of the pages that link to each entity, and the entities that its page links to."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        columns = (whole_column(table, name) for name in NEIGHBOURS_SCHEMA.names)
        self._sources, self._targets = (
            (column.offsets.to_numpy(), column.values.to_numpy()) for column in columns
        )

    def sources(self, entities: NDArray[np.integer]) -> tuple[Rows, _Places]:
        """Return the pages that link to the entities, and for each its index into `entities`."""
        return _gathered(*self._sources, entities)

    def targets(self, pages: NDArray[np.integer]) -> tuple[Rows, _Places]:
        """Return the entities that the pages link to, and for each its index into `pages`."""
        return _gathered(*self._targets, pages)


def _gathered(edges: _Places, values: Rows, rows: NDArray[np.integer]) -> tuple[Rows, _Places]:
    """An entity that was added later lies past the table, and has no neighbours."""
    last = len(edges) - 1
    starts = edges[np.minimum(rows, last)]
    counts = edges[np.minimum(rows + 1, last)] - starts
    owners, places = ranges(starts, counts)
    return values[places], owners
