"""One call site's diffs against its tolerance, on a log scale.

A log axis has no place for 0, NaN or "not measured", so each gets a labelled row beyond its ends.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dashboard.history.models import ToleranceChange
from dashboard.progress.numerics.tolerance_history import Column, WorstDiff
from dashboard.runs.results.reasons import outcome_name
from dashboard.web.charts.labels import text
from dashboard.web.figures import figure, share, tolerance
from runner import MODES, Comparison

Trace = dict[str, Any]

MAX_DECADE = 60  # beyond it, a figure is drawn at the end of the axis
MAX_LABELS = 12
MAX_HOVERED = 8
SYMBOLS = {"0": "circle-open", "NaN": "star", "∞": "triangle-up", "not measured": "square-open"}


@dataclass(frozen=True)
class Measure:
    title: str
    diff: str  # a field of Comparison
    tolerance: str

    def limit(self, comparison: Comparison) -> float:
        return float(getattr(comparison, self.tolerance)) if self.tolerance else 1


MEASURES = {
    "absolute": Measure(gettext_noop("max abs diff"), "max_abs_diff", "atol"),
    "relative": Measure(gettext_noop("max rel diff"), "max_rel_diff", "rtol"),
    "share": Measure(gettext_noop("share of the tolerance used"), "tolerance_used", ""),
}


def fitting_measure(comparison: Comparison) -> str:
    """The measure whose tolerance, atol or rtol, allows the larger diff."""
    by_rtol = comparison.rtol * (comparison.scale or 1)
    return "relative" if by_rtol > comparison.atol else "absolute"


class LogAxis:
    def __init__(self, figures: list[float | None]) -> None:
        decades = [math.log10(each) for each in figures if each and math.isfinite(each)] or [-6, 0]
        self.low = max(min(math.floor(min(decades)), MAX_DECADE - 1), -MAX_DECADE)
        self.high = max(min(math.ceil(max(decades)), MAX_DECADE), self.low + 2)
        self.gap = (self.high - self.low) / 7
        steps = {"not measured": -2, "0": -1, "∞": 1, "NaN": 2, gettext_noop("changed by"): 3}
        self.rows: dict[str, float] = {
            name: 10.0 ** ((self.low if step < 0 else self.high) + step * self.gap)
            for name, step in steps.items()
        }

    def place(self, value: float | None) -> float:
        if row := row_of(value):
            return self.rows[row]
        assert value
        return min(max(value, 10.0**self.low), 10.0**self.high)

    def layout(self, title: str) -> dict[str, Any]:
        decades = range(self.low, self.high + 1, math.ceil((self.high - self.low) / 8))
        ticks = {f"1e{decade}" if decade else "1": 10.0**decade for decade in decades} | self.rows
        return {
            "type": "log",
            "title": {"text": title, "font": {"size": 13}},
            "range": [self.low - 2.6 * self.gap, self.high + 3.9 * self.gap],
            "tickvals": list(ticks.values()),
            "ticktext": [f"{_(label)}  " for label in ticks],
            "automargin": True,
            "fixedrange": True,
        }

    def bands(self) -> Iterator[dict[str, Any]]:
        """Shade the labelled rows, to show that they are off the scale."""
        for edge, sign in ((self.low, -1), (self.high, 1)):
            y0, y1 = (10.0 ** (edge + sign * steps * self.gap) for steps in (0.5, 4))
            box = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": y0, "y1": y1}
            yield box | {"fillcolor": "#8080800f", "line": {"width": 0}, "layer": "below"}


def row_of(value: float | None) -> str:
    if value is None:
        return "not measured"
    if math.isnan(value):
        return "NaN"
    return {0: "0", math.inf: "∞"}.get(value, "")


@dataclass(frozen=True)
class EditMarker:
    """A change to the written tolerance."""

    x: float  # between two columns
    label: str
    hover: str
    url: str

    @classmethod
    def of(cls, x: float, changes: list[ToleranceChange]) -> "EditMarker":
        """Edits between the same two columns share one marker, which links to the last."""
        steps = list(dict.fromkeys(change.step for change in changes))
        label = f"{steps[-1]}" + (f" +{len(steps) - 1}" if len(steps) > 1 else "")
        lines = [
            f"{change.step} {change.step.title[:60]}: {change.parameter} "
            + " → ".join(
                _("exact") if value is None else figure(value) for value in (change.old, change.new)
            )
            for change in changes[-MAX_HOVERED:]
        ]
        return cls(x, label, "\n".join(lines), steps[-1].get_absolute_url())


class ToleranceChart:
    def __init__(self, columns: list[Column], site: str, measure: Measure) -> None:
        self.columns, self.measure = columns, measure
        self.series: dict[str, dict[int, WorstDiff]] = {}
        for index, column in enumerate(columns):
            for mode, point in column.points(site).items():
                self.series.setdefault(mode, {})[index] = point
        points = [point for own in self.series.values() for point in own.values()]
        limits = [measure.limit(point.comparison) for point in points if point.comparison]
        self.axis = LogAxis([*map(self.diff, points), *limits])

    def diff(self, point: WorstDiff) -> float | None:
        return getattr(point.comparison, self.measure.diff, None)

    def figure(self, marks: list[EditMarker]) -> dict[str, Any]:
        modes = [mode for mode in dict.fromkeys([*MODES, *self.series]) if mode in self.series]
        step = min(0.1, 0.6 / len(modes))  # side by side, or equal diffs would hide each other
        diffs = [self.diffs(m, (n - (len(modes) - 1) / 2) * step) for n, m in enumerate(modes)]
        return {
            "data": [*self.tolerances(), *diffs, *([self.marks(marks)] if marks else [])],
            "layout": {
                "height": 460,
                "margin": {"l": 10, "r": 10, "t": 0, "b": 10},
                "xaxis": self.commits(),
                "yaxis": self.axis.layout(_(self.measure.title)),
                "shapes": [*self.axis.bands(), *map(rule, marks)],
                "hovermode": "closest",
                "showlegend": True,
                "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
            },
        }

    def commits(self) -> dict[str, Any]:
        several_builds = len({column.build for column in self.columns}) > 1
        shown = range(len(self.columns))[:: -math.ceil(len(self.columns) / MAX_LABELS)][::-1]
        labels = [
            f"{column.commit.sha[:7]}<br>{column.commit.committed_at:%Y-%m-%d}"
            + (f"<br>{text(column.build)}" if several_builds else "")
            for column in map(self.columns.__getitem__, shown)
        ]
        return {
            "tickvals": list(shown),
            "ticktext": labels,
            "range": [-0.9, len(self.columns) - 0.1],
            "showgrid": False,
            "zeroline": False,
            "automargin": True,
            "fixedrange": True,
        }

    def diffs(self, mode: str, shift: float) -> Trace:
        points = self.series[mode]
        return {
            "mode": "lines+markers",
            "name": text(mode),
            "meta": f"mode-{mode if mode in MODES else 'own'}",
            "x": [index + shift for index in points],
            "y": [self.axis.place(self.diff(point)) for point in points.values()],
            "line": {"width": 1},
            "marker": {"size": 10, "symbol": [self.symbol(point) for point in points.values()]},
            "hovertext": [self.hover(index, point) for index, point in points.items()],
            "hoverinfo": "text",
            "customdata": [point.result.get_absolute_url() for point in points.values()],
        }

    def symbol(self, point: WorstDiff) -> str:
        failed = point.comparison and not point.comparison.passed
        return SYMBOLS.get(row_of(self.diff(point)), "x" if failed else "circle")

    def hover(self, index: int, point: WorstDiff) -> str:
        commit, result, made = self.columns[index].commit, point.result, point.comparison
        lines = [
            f"{commit} {commit.subject[:70]}",
            f"{result.mode} {result.variant}: {outcome_name(result.outcome)}",
        ]
        if made:
            lines.append(_("max abs diff") + f" {figure(made.max_abs_diff)}")
            lines.append(_("max rel diff") + f" {figure(made.max_rel_diff)}")
            lines.append(f"{tolerance(made)}; " + _("Used") + f" {share(made.tolerance_used)}")
        return "<br>".join(map(text, lines if made else [*lines, _("not measured at this site")]))

    def tolerances(self) -> Iterator[Trace]:
        """A line for each tolerance. Modes mostly share one, and it breaks where there is none."""
        for exact, name in (
            (False, self.measure.tolerance or _("limit")),
            (True, _("exact equality")),
        ):
            lines: dict[tuple[tuple[int, float], ...], list[str]] = {}
            for mode, points in self.series.items():
                if limits := tuple(self.limits(points, exact)):
                    lines.setdefault(limits, []).append(mode)
            for number, limits in enumerate(lines):
                yield self.line(dict(limits), exact) | {
                    "name": name,
                    "legendgroup": name,
                    "showlegend": not number,
                }

    def limits(self, points: dict[int, WorstDiff], exact: bool) -> Iterator[tuple[int, float]]:
        for index, point in points.items():
            if made := point.comparison:
                is_exact = not (made.atol or made.rtol)
                if is_exact == exact and (exact or self.measure.limit(made)):
                    yield index, 0 if exact else self.measure.limit(made)

    def line(self, limits: dict[int, float], exact: bool) -> Trace:
        x: list[float | None] = []
        y: list[float | None] = []
        for index, limit in limits.items():
            gap = [] if index + 1 in limits else [None]
            x += [index - 0.5, index + 0.5, *gap]
            y += [self.axis.place(limit), self.axis.place(limit), *gap]
        style = {"width": 2, "dash": "dot" if exact else "solid"}
        look = {"meta": "broken" if exact else "muted", "line": style, "hoverinfo": "skip"}
        return {"mode": "lines", "x": x, "y": y, **look}

    def marks(self, marks: list[EditMarker]) -> Trace:
        return {
            "mode": "markers+text",
            "meta": "accent",
            "showlegend": False,
            "x": [mark.x for mark in marks],
            "y": [self.axis.rows["changed by"]] * len(marks),
            "marker": {"size": 10, "symbol": "diamond"},
            "text": [text(mark.label) for mark in marks],
            "textposition": "top center",
            "hovertext": [text(mark.hover).replace("\n", "<br>") for mark in marks],
            "hoverinfo": "text",
            "customdata": [mark.url for mark in marks],
        }


def rule(mark: EditMarker) -> dict[str, Any]:
    ends = {"x0": mark.x, "x1": mark.x, "yref": "paper", "y0": 0, "y1": 0.93}
    return {
        "type": "line",
        **ends,
        "line": {"width": 1, "dash": "dot"},
        "opacity": 0.4,
        "layer": "below",
    }
