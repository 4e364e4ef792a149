"""The entities of a KB, each known by its row number."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spacy_bertentity.kb.columns import SortedIndex, numbers, with_index
from spacy_bertentity.kb.keys import keys_of

NIL = "NIL"
NO_ROW = -1
_FEW_ROWS = 12  # for which a loop is quicker than setting up Arrow's kernel

ENTITY_SCHEMA = pa.schema(
    {
        "id": pa.large_string(),
        "name": pa.large_string(),
        "description": pa.large_string(),
        "type": pa.large_string(),
        "links": pa.int64(),
        "url": pa.large_string(),
        "count": pa.float64(),
    }
)
# As JSON. Only a table in which some entity has any has this column, so a wiki's has none.
_META = pa.field("meta", pa.large_string())


@dataclass(frozen=True)
class Entity:
    """One thing that mentions can be linked to. `links` counts the corpus's links to it."""

    id: str
    name: str
    description: str = ""
    type: str = ""
    links: int = 0
    url: str = ""
    count: float = 0.0  # how common it is, on any scale; 0 if that is unknown
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)  # its source's other columns

    @property
    def text(self) -> str:
        """The description, led by the name."""
        is_led = self.description.startswith(self.name)
        return self.description if is_led else f"{self.name} {self.description}".strip()


# A removed entity's row stays, blank, so that no other entity's number changes.
REMOVED = Entity("", "")


class EntityList:
    """An immutable Arrow table of entities, indexed by row and by id."""

    def __init__(self, table: pa.Table) -> None:
        self.table = _completed(table)
        self.links: NDArray[np.int64] = numbers(table, "links")
        self.counts: NDArray[np.float64] = numbers(self.table, "count")
        self._by_id = SortedIndex(table, "id")

    @classmethod
    def build(cls, rows: pa.Table) -> "EntityList":
        """Index `rows` with the columns of `ENTITY_SCHEMA`, of which the last two are optional."""
        table = _without_index(_completed(rows))
        return cls(with_index(table, "id", keys_of(table["id"].to_pylist())))

    @classmethod
    def of(cls, entities: Iterable[Entity]) -> "EntityList":
        """Build a list of these entities, in their order."""
        return cls.build(_as_table(entities))

    def edited(self, changes: Mapping[int, Entity]) -> "EntityList":
        """Return a copy with the entities of `changes` in their rows, which may be new ones."""
        order = np.arange(max(len(self), max(changes, default=-1) + 1))
        order[list(changes)] = len(self) + np.arange(len(changes))
        parts = _without_index(self.table), _as_table(changes.values())
        return self.build(pa.concat_tables(parts, promote_options="default").take(order))

    def first(self, size: int) -> "EntityList":
        """Return the first `size` entities, without copying their texts."""
        is_kept = numbers(self.table, "id_row") < size
        table = self.table.drop_columns(["id_key", "id_row"]).slice(0, size)
        for name in ("id_key", "id_row"):
            table = table.append_column(name, pa.array(numbers(self.table, name)[is_kept]))
        return EntityList(table)

    def undescribed(self, rows: Sequence[int]) -> "EntityList":
        """Return the entities of these rows, with empty descriptions."""
        table = self.table.drop_columns("description").take(pa.array(rows, pa.int64()))
        return self.build(table.append_column("description", pa.repeat("", len(rows))))

    def with_links(self, links: NDArray[np.int64]) -> "EntityList":
        """Return a copy with these link counts, one for each row."""
        place = self.table.column_names.index("links")
        return EntityList(self.table.set_column(place, "links", pa.array(links)))

    @property
    def removed(self) -> NDArray[np.int32]:
        """The blank rows that removed entities have left."""
        return self._by_id.find(keys_of([REMOVED.id]))[0]

    def __len__(self) -> int:
        return self.table.num_rows

    def __getitem__(self, row: int) -> Entity:
        fields = {name: self.table[name][row].as_py() for name in ENTITY_SCHEMA.names}
        meta = self.text(_META.name, row) if _META.name in self.table.column_names else None
        return Entity(**fields, meta=json.loads(meta) if meta else {})

    def __contains__(self, entity_id: object) -> bool:
        return isinstance(entity_id, str) and self.rows([entity_id]) != [NO_ROW]

    def rows(self, ids: Sequence[str]) -> list[int]:
        """Return the row of each id, or `NO_ROW`."""
        if not len(self):
            return [NO_ROW] * len(ids)
        keys = keys_of(ids)
        return np.where(keys == 0, NO_ROW, self._by_id.first(keys)).tolist()  # 0 is a blank id's

    def text(self, column: str, row: int) -> str:
        """Return a row's value in a text column, such as "name"."""
        return self.table[column][row].as_py()

    def values(self, column: str, rows: Sequence[int] | NDArray[Any]) -> list[str]:
        """Return these rows' values in a column, such as "id"."""
        if len(rows) <= _FEW_ROWS:
            return [cell.as_py() for cell in map(self.table[column].__getitem__, rows)]
        return self.table[column].take(pa.array(rows, pa.int64())).to_pylist()


def _as_table(entities: Iterable[Entity]) -> pa.Table:
    rows = [*map(vars, entities)]
    table = pa.Table.from_struct_array(pa.array(rows, pa.struct(ENTITY_SCHEMA)))
    meta = [json.dumps(dict(row["meta"])) if row["meta"] else None for row in rows]
    return table.append_column(_META, pa.array(meta, _META.type)) if any(meta) else table


def _without_index(table: pa.Table) -> pa.Table:
    """The entities' own columns, in their usual order and types."""
    has_meta = _META.name in table.column_names and table[_META.name].null_count < len(table)
    schema = ENTITY_SCHEMA.append(_META) if has_meta else ENTITY_SCHEMA
    return table.select(schema.names).cast(schema)


def _completed(table: pa.Table) -> pa.Table:
    """Add blank `url` and `count` columns, which a wiki's table and formats 1 and 2 may lack."""
    for name, blank in ("url", ""), ("count", 0.0):
        if name not in table.column_names:
            column = pa.repeat(pa.scalar(blank, ENTITY_SCHEMA.field(name).type), table.num_rows)
            # In its usual place, so that a table equals the same one of a later version.
            table = table.add_column(ENTITY_SCHEMA.get_field_index(name), name, column)
    return table
