"""Why each span of a text was linked or not, as rows and as a table."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Column, Table

from spacy_bertentity.display.pages import TEMPLATES
from spacy_bertentity.matching.reasons import Reason
from spacy_bertentity.readers.messages import printable

_TITLES = ("Span", "Outcome", "Score", "Threshold", "Candidates", "Evidence")
_SHOWN_CANDIDATES = 3
_LEAST_WIDTH = 120


class Candidate(NamedTuple):
    """An entity that a span might link to, with its score from 0 to 1."""

    id: str
    name: str
    score: float


class Row(NamedTuple):
    """One span. `start` and `end` count characters, and `kb_id` is NIL unless it is linked."""

    text: str
    start: int
    end: int
    kb_id: str
    outcome: str  # such as "linked", or "under the threshold"
    score: float
    threshold: float
    candidates: list[Candidate]
    evidence: list[Reason]


@dataclass(frozen=True, repr=False)
class Explanation:
    """The `rows` of all spans that were considered, in text order. It prints as a table."""

    rows: list[Row]

    def __repr__(self) -> str:
        if not self.rows:
            return "No span was considered: none was given, and none was found that is like a name."
        columns = (Column(title, overflow="fold") for title in _TITLES)
        table = Table(*columns, box=box.HORIZONTALS, show_edge=False, show_lines=True)
        for cells in self._cells():
            table.add_row(*("\n".join(map(printable, lines)) for lines in cells))
        width, out = max(Console().width, _LEAST_WIDTH), io.StringIO()
        Console(file=out, width=width, markup=False, emoji=False, force_jupyter=False).print(table)
        return "\n".join(map(str.rstrip, out.getvalue().splitlines()))

    def _repr_html_(self) -> str:
        return TEMPLATES.get_template("explanation.html").render(titles=_TITLES, rows=self._cells())

    def _cells(self) -> Iterator[list[list[str]]]:
        """For each row, the lines of each cell."""
        for row in self.rows:
            candidates = [
                f"{score:.2f} {kb_id}" + (f" ({name})" if name not in ("", kb_id) else "")
                for kb_id, name, score in row.candidates[:_SHOWN_CANDIDATES]
            ]
            plain = row.text, row.outcome, f"{row.score:.2f}", f"{row.threshold:.2f}"
            yield [*([cell] for cell in plain), candidates, [*map(str, row.evidence)]]
