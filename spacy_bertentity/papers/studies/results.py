"""A study's tables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_bertentity.storage import read_meta, unused, write_meta

_FORMAT = 1

_DRAWS = 2000

# A row for each page: what it adds to a measure's numerator, and to its denominator.
Tally = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A value, with the ends of its 95% confidence interval."""

    value: float
    low: float
    high: float


Cell = str | int | float | Estimate | None
ResultRow = dict[str, Cell]  # by column
Tables = dict[str, list[ResultRow]]  # by title


def shown(rows: Sequence[ResultRow]) -> tuple[list[str], list[list[str]]]:
    """Return a table's header, and its rows with every cell formatted for print."""
    header = list(dict.fromkeys(column for row in rows for column in row))
    return header, [[_text(row.get(column)) for column in header] for row in rows]


def write_tables(tables: Tables, options: dict[str, Any], path: Path) -> None:
    """Write tables and their options to `path` as JSON. A file of other options is moved aside."""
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


def estimate(tally: Tally, seed: int, less: Tally | None = None) -> Estimate:
    """Return a tally's percentage, with an interval from a seeded bootstrap over whole pages.

    A tally has each page's numerator and denominator. With `less`, the result is the difference
    from that tally's percentage, on the same draws.
    """
    random, pages = np.random.default_rng(seed), len(tally)

    def measure(drawn: NDArray[np.int64]) -> float:
        return _percent(tally[drawn]) - (0 if less is None else _percent(less[drawn]))

    draws = [measure(random.integers(pages, size=pages)) for _ in range(_DRAWS)]
    return Estimate(measure(np.arange(pages)), *np.percentile(draws, [2.5, 97.5]).tolist())


def _percent(tally: Tally) -> float:
    hits, total = tally.sum(0)
    return float(100 * hits / max(total, 1))
