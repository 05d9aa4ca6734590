"""A log axis has no place for 0, NaN or "not measured", so each gets a row beyond its ends."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

MAX_DECADE = 60  # beyond it, a figure is drawn at the end of the axis
MAX_TICKS = 6

NOT_MEASURED = gettext_noop("not measured")
OTHER_FAILURE = gettext_noop("other failure")
CHANGED = gettext_noop("new tolerance")
BELOW, ABOVE = ("0", NOT_MEASURED), ("∞", "NaN", OTHER_FAILURE, CHANGED)  # from the scale outwards

Height = float | str  # a figure on the scale, or the name of a row


def height_of(figure: float | None) -> Height:
    if figure is None:
        return NOT_MEASURED
    if math.isnan(figure):
        return "NaN"
    return {0: "0", math.inf: "∞"}.get(figure, figure)


class LogAxis:
    """It has only the rows that are used, and no scale if nothing is on it."""

    def __init__(self, heights: Iterable[Height]) -> None:
        used = set(heights)
        decades = [math.log10(each) for each in used if not isinstance(each, str)]
        self.has_scale = bool(decades)
        self.low: int = max(min(math.floor(min(decades, default=0)), MAX_DECADE - 1), -MAX_DECADE)
        self.high: int = max(min(math.ceil(max(decades, default=0)), MAX_DECADE), self.low + 1)
        self.gap = (self.high - self.low) / (5 if decades else 0.5)
        self.below, self.above = ([row for row in rows if row in used] for rows in (BELOW, ABOVE))
        self.rows: dict[str, float] = {
            row: 10.0 ** (edge + sign * step * self.gap)
            for edge, sign, rows in self.ends()
            for step, row in enumerate(rows, 1)
        }

    @property
    def bottom(self) -> float:
        return math.pow(10, self.low - (len(self.below) + 0.5) * self.gap)

    def ends(self) -> list[tuple[int, int, list[str]]]:
        return [(self.low, -1, self.below), (self.high, 1, self.above)]

    def place(self, height: Height) -> float:
        if isinstance(height, str):
            return self.rows[height]
        return min(max(height, math.pow(10, self.low)), math.pow(10, self.high))

    def layout(self, title: str) -> dict[str, Any]:
        decades = range(self.low, self.high + 1, math.ceil((self.high - self.low) / MAX_TICKS))
        ticks = {f"1e{each}" if each else "1": 10.0**each for each in decades if self.has_scale}
        ticks |= self.rows
        room = 1.6 if CHANGED in self.rows else 0.5  # its labels stand above it
        return {
            "type": "log",
            "title": {"text": title, "font": {"size": 13}, "standoff": 12},
            "range": [math.log10(self.bottom), self.high + (len(self.above) + room) * self.gap],
            "tickvals": list(ticks.values()),
            "ticktext": [f"{_(label)}  " for label in ticks],
            "automargin": True,
            "fixedrange": True,
        }

    def bands(self) -> Iterator[dict[str, Any]]:
        """Shade the rows, to show that they are off the scale."""
        for edge, sign, rows in self.ends():
            if rows and self.has_scale:
                y0, y1 = (10.0 ** (edge + sign * steps * self.gap) for steps in (0.5, 6))
                box = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": y0, "y1": y1}
                yield box | {"fillcolor": "#80808014", "line": {"width": 0}, "layer": "below"}
