"""The table that the command prints."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from benchmarks.catalogues.tasks import Row

_FIGURES = ("Accuracy / F1", "NIL", "Build s", "Peak GB", "Tokens/s", "Wiki tokens/s", "Ratio")


def print_rows(rows: Sequence[tuple[str, Row]]) -> None:
    """Each row comes with its catalogue's name. Columns that no row fills are left out."""
    cells = [_cells(row) for _, row in rows]
    titles = [title for title in _FIGURES if any(title in own for own in cells)]
    columns = (Column(title, justify="right") for title in titles)
    table = Table("Catalogue", "System", *columns, box=box.MARKDOWN)
    for (catalogue, row), own in zip(rows, cells, strict=True):
        table.add_row(catalogue, row.system, *(own.get(title, "") for title in titles))
    Console(markup=False, highlight=False, width=1000).print(table)


def _cells(row: Row) -> dict[str, str]:
    if isinstance(row.outcome, str):
        return {"Accuracy / F1": row.outcome}
    accuracy, f1, nil = row.outcome
    cells = {"Accuracy / F1": f"{_percent(accuracy)} / {_percent(f1):>4}"}
    if nil is not None:
        cells["NIL"] = _percent(nil)
    if row.cost:
        cells |= {"Build s": f"{row.cost.seconds:.0f}", "Peak GB": f"{row.cost.gigabytes:.1f}"}
    if row.speed:
        own, wiki = row.speed
        cells |= {"Tokens/s": f"{own:,.0f}", "Wiki tokens/s": f"{wiki:,.0f}"}
        cells["Ratio"] = f"{own / wiki:.2f}"
    return cells


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"
