"""Tests that have a mode enabled, and proven, over time."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from dashboard.history.models import History, HistoryStep
from dashboard.keeping import kept
from dashboard.progress.trends.burnup import BurnUp, BurnupPoint, Line, steps_under
from dashboard.web.charts.labels import text
from dashboard.web.templatetags.pirboard import chart

LONGEST = 70  # of a commit's title


def burnup_chart(history: History, lines: BurnUp, proven: Line) -> str:
    """As HTML, or nothing if there are no tests."""
    return _drawn(history, lines, proven, get_language()) if lines.total else ""


@kept()
def _drawn(history: History, lines: BurnUp, proven: Line, language: str | None) -> str:
    axis = TimeAxis(steps_under(history, lines, proven))
    traces = [
        axis.line(_("all tests"), "skipped", lines.total, mode="lines"),
        axis.line(_("enabled (from git)"), "ready", lines.enabled),
    ]
    if lines.unknown:
        traces.append(axis.line(_("unknown"), "unproven", lines.unknown, mode="lines"))
    if proven:
        traces.append(axis.trace(_("proven (from runs)"), "migrated", proven, "lines+markers", 10))
    figure = {"data": traces, "layout": layout(max(point.tests for point in lines.total))}
    return chart("burnup", figure, _("Tests that are enabled and proven, over time"))


def layout(highest: int) -> dict[str, Any]:
    return {
        "height": 380,
        "uirevision": "kept",  # a refresh leaves the zoom alone
        "margin": {"l": 10, "r": 10, "t": 0, "b": 10},
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "xaxis": {
            "type": "date",
            "tickformat": "%Y-%m-%d",
            "automargin": True,
            "showgrid": False,
            "ticksuffix": "  ",
        },
        "yaxis": {
            "ticklabelstandoff": 6,  # or a point on the axis would cover a label
            "title": {"text": _("tests"), "font": {"size": 13}, "standoff": 12},
            "rangemode": "tozero",
            "tickformat": ",d",
            "dtick": 1 if highest < 10 else None,  # no half tests
            "automargin": True,
        },
    }


@dataclass
class TimeAxis:
    steps: dict[int, HistoryStep]  # by position, in order

    def __post_init__(self) -> None:
        # Dates need not grow along a branch, and a line must not run backwards.
        dates = accumulate((step.committed_at for step in self.steps.values()), max)
        self.dates = {at: str(date)[:19] for at, date in zip(self.steps, dates, strict=True)}

    def line(
        self, name: str, colour: str, points: Line, mode: str = "lines+markers"
    ) -> dict[str, Any]:
        """From the first step to the last, as git has a figure for each."""
        first, last = min(self.steps), max(self.steps)
        if not points or points[0].position > first:
            points = (BurnupPoint(first, 0, 0), *points)
        if points[-1].position < last:
            points = (*points, BurnupPoint(last, points[-1].tests, 0))
        return self.trace(name, colour, points, mode, 4 if len(points) > 50 else 7)

    def trace(self, name: str, colour: str, points: Line, mode: str, size: int) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": mode,
            "name": name,
            "meta": colour,
            "line": {"shape": "hv", "width": 2},
            "marker": {"size": size},
            "x": [self.dates[point.position] for point in points],
            "y": [point.tests for point in points],
            "hovertext": [self._label(name, point, colour != "migrated") for point in points],
            "hoverinfo": "text",
            "customdata": [self.steps[point.position].get_absolute_url() for point in points],
        }

    def _label(self, name: str, point: BurnupPoint, is_of_git: bool) -> str:
        step = self.steps[point.position]
        is_step = point.change and not step.is_start and is_of_git
        change = f" ({point.change:+,})" if is_step else ""
        title = text(step.title if len(step.title) <= LONGEST else f"{step.title[: LONGEST - 1]}…")
        head = f"<b>{point.tests:,}</b>{change} {name}"
        return f"{head}<br>{step} · {step.committed_at.date()}<br>{title}"
