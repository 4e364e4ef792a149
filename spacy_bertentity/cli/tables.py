"""Tables in the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

_WIDEST = 1000


def print_gains(gains: Iterable[tuple[str, int, float, float]]) -> None:
    """Print the gains: each a measure, its count, and its held-out share before and after."""
    rows = [(name, f"{size:,}", f"{old:.1%}", f"{new:.1%}") for name, size, old, new in gains]
    print_table(["Held out", "Count", "Before", "After"], rows)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a header and rows, whose first column holds names and whose others hold figures."""
    figures = (Column(title, justify="right") for title in header[1:])
    table = Table(header[0], *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    # A narrow terminal wraps whole lines, which loses less than figures that are cut short.
    Console(markup=False, highlight=False, width=_WIDEST).print(table, "")
