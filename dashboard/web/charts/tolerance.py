"""One call site's diffs by commit, each against the limit that it had to keep.

A column is one commit and build. Each mode has a lane in it, and a limit is drawn only across the
lanes of the modes that had it, so that no point is read against another mode's limit.
"""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from dashboard.grouping import grouped
from dashboard.links import link
from dashboard.progress.numerics.tolerance_history import Column, Series, WorstDiff
from dashboard.runs.results.reasons import outcome_name
from dashboard.runs.results.tolerances import fails_otherwise, limit_of
from dashboard.web.charts.labels import text
from dashboard.web.charts.log_axis import (
    CHANGED,
    NOT_MEASURED,
    OTHER_FAILURE,
    Height,
    LogAxis,
    height_of,
)
from dashboard.web.charts.tolerance_markers import Marker
from dashboard.web.figures import figure, share, tolerance
from runner import MODES

Trace = dict[str, Any]


class ToleranceChart:
    def __init__(self, columns: list[Column], series: Series, markers: list[Marker]) -> None:
        self.columns, self.series, self.markers = columns, series, markers
        self.lanes = [mode for mode in dict.fromkeys([*MODES, *series]) if mode in series]
        self.limits = {mode: limits_of(series[mode]) for mode in self.lanes}
        self.axis = LogAxis(
            [
                *(diff_height(point) for own in series.values() for point in own.values()),
                *(height_of(limit) for own in self.limits.values() for limit in own.values()),
                *([CHANGED] if markers else []),
            ]
        )

    def figure(self) -> dict[str, Any]:
        changes = [self.changes()] if self.markers else []
        return {
            "data": [*self.limit_lines(), *map(self.diffs, self.lanes), *changes],
            "layout": {
                "height": (230 if self.axis.has_scale else 110) + 30 * len(self.axis.rows),
                "margin": {"l": 10, "r": 24, "t": 4, "b": 10},
                "xaxis": self.commits(),
                "yaxis": self.axis.layout(_("max abs diff")),
                "shapes": [*self.axis.bands(), *map(self.rule, self.markers)],
                "hovermode": "closest",
                "showlegend": False,  # the page has its own, which wraps on a phone
            },
        }

    def x(self, index: int, mode: str, across: float = 0.5) -> float:
        """`across` runs from 0 at the left of the mode's lane to 1 at its right."""
        return round(index - 0.5 + (self.lanes.index(mode) + across) / len(self.lanes), 4)

    def commits(self) -> dict[str, Any]:
        several_builds = len({column.build for column in self.columns}) > 1
        labels = [
            f"{column.commit.sha[:7]}<br>{column.commit.committed_at:%Y-%m-%d}"
            + (f"<br>{text(column.build)}" if several_builds else "")
            for column in self.columns
        ]
        return {
            "tickvals": list(range(len(self.columns))),
            "ticktext": labels,
            "tickangle": 0,
            "ticklabeloverflow": "allow",
            "range": [-0.55, len(self.columns) - 0.45],
            "showgrid": False,
            "zeroline": False,
            "automargin": True,
            "fixedrange": True,
        }

    def diffs(self, mode: str) -> Trace:
        points = self.series[mode]
        return {
            "mode": "markers",
            "name": text(mode),
            "meta": colour_of(mode),
            "x": [self.x(index, mode) for index in points],
            "y": [self.axis.place(diff_height(point)) for point in points.values()],
            "marker": {"size": 10, "symbol": list(map(symbol, points.values()))},
            "hovertext": [self.hover(index, point) for index, point in points.items()],
            "hoverinfo": "text",
            "customdata": [link("result", point.reading.result) for point in points.values()],
        }

    def hover(self, index: int, point: WorstDiff) -> str:
        commit, reading, made = self.columns[index].commit, point.reading, point.comparison
        lines = [
            f"{commit} {commit.subject[:70]}",
            f"{reading.mode} {reading.variant}: {outcome_name(reading.outcome)}",
        ]
        if made:
            lines.append(_("max abs diff") + f" {figure(made.max_abs_diff)}")
            lines.append(f"{tolerance(made)}; " + _("Used") + f" {share(made.tolerance_used)}")
        return "<br>".join(map(text, lines if made else [*lines, _("not measured at this site")]))

    def limit_lines(self) -> Iterator[Trace]:
        """Modes that had the same limits throughout share a line."""
        sharing = grouped(
            filter(self.limits.get, self.lanes),
            lambda mode: tuple((at, figure(limit)) for at, limit in self.limits[mode].items()),
        )
        for modes in sharing.values():
            name = text(_("limit in %(modes)s") % {"modes": ", ".join(modes)})
            x, y = zip(*self.corners(modes), strict=True)
            yield {
                "mode": "lines",
                "name": name,
                "meta": colour_of(modes[0]) if len(sharing) > 1 else "muted",
                "x": x,
                "y": y,
                "line": {"width": 2},
                "hovertext": name,
                "hoverinfo": "text",
            }

    def corners(self, modes: list[str]) -> Iterator[tuple[float | None, float | None]]:
        """A line breaks wherever a lane is not one of its own."""
        end = None
        for index in self.limits[modes[0]]:
            for mode in modes:
                if end not in (None, start := self.x(index, mode, 0)):
                    yield None, None
                end, y = (
                    self.x(index, mode, 1),
                    self.axis.place(height_of(self.limits[mode][index])),
                )
                yield from [(start, y), (end, y)]

    def changes(self) -> Trace:
        return {
            "mode": "markers+text",
            "meta": "ink",
            "cliponaxis": False,
            "x": [marker.x for marker in self.markers],
            "y": [self.axis.place(CHANGED)] * len(self.markers),
            "marker": {"size": 9, "symbol": "diamond"},
            "text": ["<br>".join(map(text, marker.label)) for marker in self.markers],
            "textposition": [self.side_of(marker) for marker in self.markers],
            "hovertext": ["<br>".join(map(text, marker.hover)) for marker in self.markers],
            "hoverinfo": "text",
            "customdata": [marker.url for marker in self.markers],
        }

    def side_of(self, marker: Marker) -> str:
        """A label near an edge leans inwards, or it would be cut off."""
        along = (marker.x + 0.5) / len(self.columns)
        return "top right" if along < 0.1 else "top left" if along > 0.9 else "top center"

    def rule(self, marker: Marker) -> dict[str, Any]:
        ends = {"x0": marker.x, "x1": marker.x, "y1": self.axis.place(CHANGED)}
        look = {"line": {"width": 1, "dash": "dot"}, "opacity": 0.4, "layer": "below"}
        return {"type": "line", "y0": self.axis.bottom, **ends, **look}


def limits_of(points: dict[int, WorstDiff]) -> dict[int, float]:
    limits = {at: limit_of(point.comparison) for at, point in points.items() if point.comparison}
    return {at: limit for at, limit in limits.items() if limit is not None}


def diff_height(point: WorstDiff) -> Height:
    made = point.comparison
    if made is None:
        return NOT_MEASURED
    return OTHER_FAILURE if fails_otherwise(made) else height_of(made.max_abs_diff)


def symbol(point: WorstDiff) -> str:
    if point.comparison is None:
        return "square-open"
    return "circle" if point.comparison.passed else "x"


def colour_of(mode: str) -> str:
    return f"mode-{mode if mode in MODES else 'own'}"
