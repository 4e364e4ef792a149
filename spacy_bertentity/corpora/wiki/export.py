"""From the link graph's tables to the files of a KB, with no table in memory whole."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from spacy_bertentity.kb.aliases import ALIAS_SCHEMA
from spacy_bertentity.kb.entities import ENTITY_SCHEMA
from spacy_bertentity.kb.keys import Keys, exact_keys, keys_of, loose_keys
from spacy_bertentity.kb.neighbours import MAX_SOURCES, MAX_TARGETS, NEIGHBOURS_SCHEMA
from spacy_bertentity.kb.spooling import Spool

_ENTITIES_A_LIST = 1_000_000  # DuckDB cannot keep lists on disk while it gathers them

_ENTITIES = """
    SELECT id, entities.name, coalesce(short_description, lead, '') AS description,
        if(named, coalesce(type, ''), '') AS type, entities.links, '' AS url, 0.0 AS count
    FROM entities LEFT JOIN parsed USING (batch, place)
    LEFT JOIN short_descriptions USING (batch, place) ORDER BY entity"""
# Spellings that differ only in spacing have one key, and become one row.
_MERGED_ALIASES = """
    CREATE TABLE merged AS
    WITH pairs AS (
        SELECT alias, entity, key, loose, (sum(links) OVER pair)::BIGINT AS links,
            max(is_name::UTINYINT) OVER pair AS is_name, max(unlinked) OVER pair AS unlinked
        FROM read_parquet(?) WINDOW pair AS (PARTITION BY key, entity)
        QUALIFY row_number() OVER (PARTITION BY key, entity ORDER BY alias) = 1
    )
    SELECT *, row_number() OVER (ORDER BY key, is_name DESC, entity) - 1 AS row FROM pairs"""
# Only among the entities that a linker keeps, or it could not tell a training page's own edges.
_EDGES = """
    CREATE TABLE edges AS
    SELECT page.entity::INT AS source, linked.entity::INT AS target
    FROM links JOIN entities AS page ON page.title = source
    JOIN entities AS linked ON linked.title = target
    WHERE is_counted AND linked.reachable AND page.reachable
    UNION SELECT entity::INT, entity::INT FROM entities SEMI JOIN (
        FROM articles WHERE split NOT IN ('dev', 'test') AND has_links) USING (title)
    WHERE reachable"""
# A page's own entity always stays. The others are a sample that depends on the rows alone.
_LISTS = """
    WITH sampled AS (
        SELECT {of} AS entity, {item} AS item FROM edges WHERE {of} >= $start AND {of} < $end
        QUALIFY {most} >= row_number() OVER (
            PARTITION BY {of}
            ORDER BY source != target, (source * 48271::BIGINT + target) * 16807 % 1000003, item)
    ), lists AS (SELECT entity, list(item ORDER BY item) AS items FROM sampled GROUP BY entity)
    SELECT coalesce(items, []) AS {name}
    FROM range($start, $end) AS wanted(entity) LEFT JOIN lists USING (entity) ORDER BY entity"""

Database = duckdb.DuckDBPyConnection


def write_entities(db: Database, path: Path) -> None:
    """Write the entities in the link graph's `db` to a KB's file at `path`, indexed by id."""
    spool, keyed = Spool(path), path.with_suffix(".parquet")
    spool.add(_parts(db, _ENTITIES), ENTITY_SCHEMA)
    _write_keyed(_parts(db, "SELECT entity AS row, id FROM entities"), "id", keyed, key=keys_of)
    index = "SELECT key AS id_key, row AS id_row FROM read_parquet(?) ORDER BY key, row"
    spool.add(_parts(db, index, [str(keyed)]), _index_schema("id"))
    spool.write()
    keyed.unlink()


def write_aliases(db: Database, query: str, path: Path) -> None:
    """Write a KB's file of aliases to `path`, with an index of their normalised forms.

    `query` selects each pair of an alias and an entity in `db`, with the columns of `ALIAS_SCHEMA`.
    """
    spool, keyed = Spool(path), path.with_suffix(".parquet")
    _write_keyed(_parts(db, query), "alias", keyed, key=exact_keys, loose=loose_keys)
    db.execute(_MERGED_ALIASES, [str(keyed)])
    keyed.unlink()
    schema = pa.schema([*ALIAS_SCHEMA, ("key", pa.uint64()), ("links_so_far", pa.int64())])
    rows = "SELECT *, (sum(links) OVER (ORDER BY row))::BIGINT AS links_so_far FROM merged"
    spool.add(_parts(db, f"{rows} ORDER BY row"), schema)
    index = "SELECT loose AS loose_key, row AS loose_row FROM merged ORDER BY loose, row"
    spool.add(_parts(db, index), _index_schema("loose"))
    spool.write()
    db.execute("DROP TABLE merged")


def write_neighbours(db: Database, n_entities: int, path: Path) -> None:
    """Write to `path` a sample of the links to and from each of the `n_entities` in `db`."""
    db.execute(_EDGES)
    spool = Spool(path)
    for name, of, item, most in (
        ("sources", "target", "source", MAX_SOURCES),
        ("targets", "source", "target", MAX_TARGETS),
    ):
        query = _LISTS.format(name=name, of=of, item=item, most=most)
        ranges = (
            {"start": start, "end": min(start + _ENTITIES_A_LIST, n_entities)}
            for start in range(0, n_entities, _ENTITIES_A_LIST)
        )
        parts = (part for bounds in ranges for part in _parts(db, query, bounds))
        spool.add(parts, pa.schema([NEIGHBOURS_SCHEMA.field(name)]))
    spool.write()
    db.execute("DROP TABLE edges")


def _parts(db: Database, query: str, values: Any = None) -> Iterator[pa.RecordBatch]:
    yield from pa.RecordBatchReader.from_stream(db.sql(query, params=values))


def _write_keyed(
    parts: Iterable[pa.RecordBatch], column: str, path: Path, **keys: Callable[[list[str]], Keys]
) -> None:
    """The rows, with further columns for the keys of one column's texts."""
    writer = None
    for part in parts:
        texts = part[column].to_pylist()
        for name, keys_of_texts in keys.items():
            part = part.append_column(name, pa.array(keys_of_texts(texts)))
        writer = writer or pq.ParquetWriter(path, part.schema)
        writer.write(part)
    assert writer is not None
    writer.close()


def _index_schema(name: str) -> pa.Schema:
    return pa.schema({f"{name}_key": pa.uint64(), f"{name}_row": pa.int32()})
