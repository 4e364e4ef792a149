"""A scatter plot as SVG."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from spacy_bertentity.display.pages import TEMPLATES

_MOST_TICKS = 6


class Point(NamedTuple):
    """A labelled point of a scatter plot. The points of a `group` are drawn alike."""

    label: str
    group: str
    x: float
    y: float


class Axis(NamedTuple):
    """One axis of a plot, which runs from its first tick to its last."""

    title: str
    ticks: list[float]

    @classmethod
    def around(cls, title: str, values: Sequence[float]) -> "Axis":
        """Create an axis with a title, and round ticks that reach past the values on both sides."""
        least = (max(values) - min(values) or 1) / (_MOST_TICKS - 1)
        power = 10 ** floor(log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        places = range(ceil(min(values) / step) - 1, floor(max(values) / step) + 2)
        return cls(title, [round(place * step, 9) for place in places])

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def render_plot(points: Sequence[Point], x_title: str, y_title: str) -> str:
    """Return an SVG scatter plot of the points, with `x_title` and `y_title` on its axes."""
    return TEMPLATES.get_template("plot.svg").render(
        points=points,
        across=Axis.around(x_title, [point.x for point in points]),
        up=Axis.around(y_title, [point.y for point in points]),
    )
