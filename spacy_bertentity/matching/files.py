"""A matcher's stored part: its forms, and what it has learnt."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from spacy_bertentity.candidates.forms import Forms
from spacy_bertentity.kb.columns import map_table, table_from_bytes, table_to_bytes, write_table
from spacy_bertentity.matching.fitted_state import FittedState
from spacy_bertentity.storage import check_version, read_meta, write_meta
from spacy_bertentity.storage.component import StoredPart
from spacy_bertentity.storage.migrations.matcher import upgraded_matcher

FORMAT = 2


class StoredMatcher(NamedTuple):
    forms: Forms | None  # None if they are of an earlier format, and must be built from the KB
    learnt: FittedState

    def to_disk(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        write_meta(path / "matcher.json", self._meta())
        for name, table in self._tables().items():
            write_table(table, path / f"{name}.arrow")

    @classmethod
    def from_disk(cls, path: Path) -> "StoredMatcher":
        meta = read_meta(path / "matcher.json", FORMAT)
        return cls._assemble(meta, lambda name: map_table(path / f"{name}.arrow"))

    def to_dict(self) -> dict[str, Any]:
        tables = {name: table_to_bytes(table) for name, table in self._tables().items()}
        return {"meta": json.dumps(self._meta()), **tables}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "StoredMatcher":
        meta = check_version(json.loads(data["meta"]), FORMAT, "The matcher")
        return cls._assemble(meta, lambda name: table_from_bytes(data[name]))

    def _tables(self) -> dict[str, pa.Table]:
        assert self.forms is not None
        learnt = {name: getattr(self.learnt, field) for name, field in _TABLE_FIELDS.items()}
        return self.forms._asdict() | {name: x for name, x in learnt.items() if x is not None}

    def _meta(self) -> dict[str, Any]:
        learnt = {name: getattr(self.learnt, name) for name in _JSON_FIELDS}
        return {"format": FORMAT, "tables": [*self._tables()], **learnt}

    @classmethod
    def _assemble(cls, meta: Mapping[str, Any], read: Callable[[str], pa.Table]) -> "StoredMatcher":
        meta = upgraded_matcher(meta)
        tables = {name: read(name) for name in meta["tables"]}
        learnt = {name: meta[name] for name in _JSON_FIELDS}
        learnt |= {field: tables.pop(name, None) for name, field in _TABLE_FIELDS.items()}
        return cls(Forms(**tables) if tables else None, FittedState(**learnt))


_TABLE_FIELDS = {"pieces": "piece_vectors", "senses": "senses"}
_JSON_FIELDS = [x.name for x in fields(FittedState) if x.name not in _TABLE_FIELDS.values()]

MATCHER = StoredPart(
    "matcher",
    StoredMatcher.to_disk,
    StoredMatcher.from_disk,
    StoredMatcher.to_dict,
    StoredMatcher.from_dict,
)
