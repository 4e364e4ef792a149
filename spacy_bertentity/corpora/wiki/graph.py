"""A wiki's link graph, kept on disk by DuckDB: English Wikipedia has over 100M links."""

import shutil
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from spacy_bertentity.corpora.wiki.export import write_aliases, write_entities, write_neighbours
from spacy_bertentity.kb.knowledge_base import ALIASES, ENTITIES, NEIGHBOURS, finish_folder

_LEAST_MEMORY, _MOST_MEMORY = 10**9, 6 * 10**9  # bytes for DuckDB, which keeps the rest on disk
_POPULAR_ENTITIES = 1000  # the paper's k
_MAX_NIL_RATE = 0.99
_PROPS_AT_ONCE = 100_000


class Target(NamedTuple):
    """The entity that a title leads to."""

    id: str
    named: bool
    split: str | None  # of the page with this very title


class LinkGraph:
    """Resolves the links of parsed pages to entities, in a database inside `folder`.

    It uses `workers` threads, but four at most. Call `add_page_props`, and then `resolve`, before
    any other method.
    """

    def __init__(self, folder: Path, workers: int) -> None:
        limits: dict[str, Any] = {"memory_limit": f"{_LEAST_MEMORY}B", "threads": min(workers, 4)}
        self._folder = folder
        for stale in folder.glob("graph.duckdb*"):  # of an interrupted run
            shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
        self._db = duckdb.connect(folder / "graph.duckdb", config=limits)
        self._db.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
        self._db.execute("CREATE TABLE props (number BIGINT, property TEXT, value TEXT)")

    def close(self) -> None:
        """Close the database."""
        self._db.close()

    def add_page_props(self, props: Iterable[tuple[int, str, str]]) -> None:
        """Store the wiki's page `props`, each as a page id, a property and its value."""
        stream = iter(props)
        while rows := list(islice(stream, _PROPS_AT_ONCE)):
            columns = [pa.array(column) for column in zip(*rows, strict=True)]
            self._db.from_arrow(pa.table(columns, ["a", "b", "c"])).insert_into("props")

    def resolve(self, parsed: list[Path], **settings: bool | int | str) -> None:
        """Build the tables of pages, links, entities and aliases from the parsed batches.

        The settings are the variables of graph.sql: `keep_red_links`, `entities` and `min_links`.
        """
        for name, value in settings.items():
            self._db.execute(f"SET VARIABLE {name} = ?", [value])
        memory = sum(path.stat().st_size for path in parsed) * 4 // 3
        self._db.execute(f"SET memory_limit = '{min(max(memory, _LEAST_MEMORY), _MOST_MEMORY)}B'")
        self._db.read_parquet([str(path) for path in parsed]).create_view("parsed")
        self._db.execute(_sql("graph.sql"))

    def links_concepts(self) -> bool:
        """Whether common nouns and dates count as named entities."""
        return self._rows("FROM links_concepts")[0][0]

    def targets(self, batch: int) -> dict[str, Target]:
        """Map the titles of a numbered batch's pages, and of their links, to entities."""
        rows = self._rows("SELECT title, id, named, split FROM batch_titles WHERE batch = ?", batch)
        return {title: Target(*target) for title, *target in rows}

    def sparse_batches(self) -> dict[int, int]:
        """Map each batch that has pages skimmed for the KB alone to the characters of the rest."""
        query = "SELECT batch, sum(characters) FROM pages GROUP BY batch HAVING bool_or(is_skimmed)"
        return dict(self._rows(query))

    def frequent_aliases(self, limit: int) -> pa.Table:
        """Return linkable entities' `limit` commonest aliases, with link counts and entity ids."""
        self._db.execute(
            """CREATE TABLE frequent AS
               WITH most_used AS (
                   SELECT alias, sum(aliases.links)::BIGINT AS links
                   FROM aliases JOIN entities USING (entity) GROUP BY alias HAVING bool_or(linkable)
                   ORDER BY 2 DESC, alias LIMIT ?)
               SELECT alias, most_used.links, list(id ORDER BY id) FILTER (aliases.links > 0) AS ids
               FROM most_used JOIN aliases USING (alias) JOIN entities USING (entity)
               GROUP BY ALL""",
            [limit],
        )
        return pa.table(self._db.sql("FROM frequent ORDER BY links DESC, alias"))

    def write_kb(self, unlinked: Counter[str], base_url: str) -> None:
        """Write the KB to the folder "kb" beside the graph, with the wiki's `base_url`.

        `unlinked` counts each frequent alias's uses without a link on the labelled training pages.
        """
        columns = {
            "alias": pa.array(unlinked.keys(), pa.string()),
            "unlinked": pa.array(unlinked.values(), pa.int64()),
        }
        self._db.register("unlinked", pa.table(columns))
        folder, labelled = self._folder / "kb", self._labelled_share()
        folder.mkdir(exist_ok=True)
        ((n_entities, n_named),) = self._rows(
            "SELECT count(*), count_if(reachable)::INT FROM entities"
        )
        write_entities(self._db, folder / ENTITIES)
        aliases = _sql("unlinked.sql").replace("$labelled", f"{labelled!r}::DOUBLE")
        write_aliases(self._db, aliases, folder / ALIASES)
        write_neighbours(self._db, n_entities, folder / NEIGHBOURS)
        finish_folder(
            folder,
            n_linkable=self.vocabulary_size(),
            nil_rate=min(self._nil_rate(labelled), _MAX_NIL_RATE),
            base_url=base_url,
            worlds={},
            n_named=n_named,
            has_neighbours=True,
        )

    def vocabulary_size(self) -> int:
        """Count the linkable entities, which are the named ones with enough links."""
        return self._rows("SELECT count(*) FROM entities WHERE linkable")[0][0]

    def has_wikidata_ids(self) -> bool:
        """Whether page_props gave any page a QID."""
        return self._rows("SELECT count(item) > 0 FROM pages")[0][0]

    def page_counts(self) -> dict[str, int]:
        """Count the pages by split, or by why they are in none."""
        rows = self._rows(
            """SELECT CASE WHEN split IS NOT NULL THEN split
                           WHEN pages.redirect IS NOT NULL THEN 'redirect'
                           WHEN pages.is_disambiguation THEN 'disambiguation'
                           ELSE 'without text' END AS kind, count(*)
               FROM pages LEFT JOIN articles USING (title)
               GROUP BY kind ORDER BY 2 DESC, kind"""
        )
        return dict(rows)

    def link_counts(self) -> Counter[str | None]:
        """Count the dropped links by reason, and the kept ones under `None`."""
        return Counter(dict(self._rows("SELECT dropped, count(*) FROM links GROUP BY dropped")))

    def links_to_top(self, size: int) -> int:
        """Count the kept links that lead to the first `size` entities."""
        return self._rows(
            """SELECT count(*) FROM links JOIN entities ON entities.title = target
               WHERE dropped IS NULL AND entity < ?""",
            size,
        )[0][0]

    def _labelled_share(self) -> float:
        """Of the counted links, those on pages that were also searched for unlinked aliases."""
        query = "SELECT count_if(split = 'train'), count(*) FROM links WHERE is_counted"
        ((labelled, counted),) = self._rows(query)
        return max(labelled or 0, 1) / max(counted, 1)

    def _nil_rate(self, labelled: float) -> float:
        """Return the mean p(Nil|m) of the most linked entities, each under its commonest alias.

        This is the Nil rate in Section 3.2 of Broscheit (2019), by which unlinked uses are cut.
        """
        return self._rows(
            """WITH popular AS (
                   SELECT first(alias ORDER BY links DESC, alias) AS alias
                   FROM aliases WHERE entity < ? GROUP BY entity
               ), totals AS (
                   SELECT alias, sum(links) * ? AS links
                   FROM aliases SEMI JOIN popular USING (alias) GROUP BY alias)
               SELECT round(coalesce(avg(coalesce(unlinked / (unlinked + links), 0)), 0), 6)
               FROM popular JOIN totals USING (alias) LEFT JOIN unlinked USING (alias)""",
            min(_POPULAR_ENTITIES, self.vocabulary_size()),
            labelled,
        )[0][0]

    def _rows(self, query: str, *values: float) -> list[Any]:
        return self._db.execute(query, values).fetchall()


def _sql(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
