"""A study's tables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

from spacy_bertentity.storage import read_meta, unused, write_meta

_FORMAT = 1


@dataclass(frozen=True)
class Estimate:
    """With its 95% confidence interval."""

    value: float
    low: float
    high: float


Cell = str | int | float | Estimate | None
Row = dict[str, Cell]  # by column
Tables = dict[str, list[Row]]  # by title


def shown(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """The header, and the rows as text."""
    header = list(dict.fromkeys(column for row in rows for column in row))
    return header, [[_text(row.get(column)) for column in header] for row in rows]


def write_tables(tables: Tables, options: dict[str, Any], path: Path) -> None:
    """Tables that were made with other options are moved aside."""
    if path.exists() and read_meta(path, _FORMAT).get("options") != options:
        print(f"The earlier tables are now in {path.rename(unused(f'{path}.earlier'))}")
    plain = {
        title: [
            {key: asdict(x) if is_dataclass(x) else x for key, x in row.items()} for row in rows
        ]
        for title, rows in tables.items()
    }
    write_meta(path, {"format": _FORMAT, "options": options, "tables": plain})


def _text(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        return f"{cell.value:.1f} ({cell.low:.1f} to {cell.high:.1f})"
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else cell or ""
