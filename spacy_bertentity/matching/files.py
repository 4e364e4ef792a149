"""What a matcher stores: its forms, and what fitting has taught it.

- `matcher.json`: the fitted weights by feature name, word weights, word counts and abbreviations.
  Only fitting to annotations stores the general weights. A feature without one takes its default.
- `forms.arrow`: each way of writing each added entity, with its keys.
- `vocabulary.arrow`: the forms' words, with their stems and frequencies.
- `senses.arrow`: after fitting to texts, a key, a bias and a float16 vector for each sense.
- `pieces.arrow`: static vectors that format 1 tuned, which are still used.

The keys of words and phrases in `text/`, and the numbers of kinds in `candidates/`, are part of the
format.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from spacy_bertentity.candidates.forms import Forms
from spacy_bertentity.kb.columns import map_table, table_from_bytes, table_to_bytes, write_table
from spacy_bertentity.model.scorer import Weights
from spacy_bertentity.storage import check_version, read_meta, write_meta
from spacy_bertentity.storage.component import StoredPart
from spacy_bertentity.storage.migrations.matcher import upgraded_matcher

FORMAT = 2


@dataclass(frozen=True)
class FittedState:
    """What fitting teaches a matcher, beyond what its catalogue says."""

    weights: Weights = field(default_factory=dict)  # those that replace the default ones
    word_weights: Weights = field(default_factory=dict)  # of the features of particular words
    word_counts: Mapping[str, int] = field(default_factory=dict)  # in the user's texts
    abbreviations: Mapping[str, str] = field(default_factory=dict)  # that those texts define
    piece_vectors: pa.Table | None = None  # which only matchers of format 1 tuned
    senses: pa.Table | None = None  # how common each sense of a name is, and its usual context
    is_fitted: bool = False


class StoredMatcher(NamedTuple):
    """The part of a matcher that is saved with its component."""

    forms: Forms | None  # None if they are of an earlier format, and must be built from the KB
    fitted_state: FittedState

    def to_disk(self, path: Path) -> None:
        """Write the JSON file and the Arrow tables to the folder `path`."""
        path.mkdir(parents=True, exist_ok=True)
        write_meta(path / "matcher.json", self._meta())
        for name, table in self._tables().items():
            write_table(table, path / f"{name}.arrow")

    @classmethod
    def from_disk(cls, path: Path) -> "StoredMatcher":
        """Load the folder `path`, of this format or an earlier one, memory-mapping its tables."""
        meta = read_meta(path / "matcher.json", FORMAT)
        return cls._assemble(meta, lambda name: map_table(path / f"{name}.arrow"))

    def to_dict(self) -> dict[str, Any]:
        """Return the contents as strings and bytes, for a msgpack message."""
        tables = {name: table_to_bytes(table) for name, table in self._tables().items()}
        return {"meta": json.dumps(self._meta()), **tables}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "StoredMatcher":
        """Load the `data` that `to_dict` returned, in this format or an earlier one."""
        meta = check_version(json.loads(data["meta"]), FORMAT, "The matcher")
        return cls._assemble(meta, lambda name: table_from_bytes(data[name]))

    def _tables(self) -> dict[str, pa.Table]:
        assert self.forms is not None
        fitted_state = {
            name: getattr(self.fitted_state, field) for name, field in _TABLE_FIELDS.items()
        }
        return self.forms._asdict() | {name: x for name, x in fitted_state.items() if x is not None}

    def _meta(self) -> dict[str, Any]:
        fitted_state = {name: getattr(self.fitted_state, name) for name in _JSON_FIELDS}
        return {"format": FORMAT, "tables": [*self._tables()], **fitted_state}

    @classmethod
    def _assemble(cls, meta: Mapping[str, Any], read: Callable[[str], pa.Table]) -> "StoredMatcher":
        meta = upgraded_matcher(meta)
        tables = {name: read(name) for name in meta["tables"]}
        fitted_state = {name: meta[name] for name in _JSON_FIELDS}
        fitted_state |= {field: tables.pop(name, None) for name, field in _TABLE_FIELDS.items()}
        return cls(Forms(**tables) if tables else None, FittedState(**fitted_state))


_TABLE_FIELDS = {"pieces": "piece_vectors", "senses": "senses"}
_JSON_FIELDS = [x.name for x in fields(FittedState) if x.name not in _TABLE_FIELDS.values()]

MATCHER = StoredPart(
    "matcher",
    StoredMatcher.to_disk,
    StoredMatcher.from_disk,
    StoredMatcher.to_dict,
    StoredMatcher.from_dict,
)
