"""How many tests work and how many of them are enabled, at each commit that was run."""

from typing import Any

from django.utils.translation import gettext as _

from dashboard.links import link
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.totals import StateCounts
from dashboard.progress.trends.levels import Level, daily
from dashboard.web.charts.burnup import layout

MOST_POINTS = 120  # beyond which a point stands for a day


def trend_chart(series: list[Level], tally: StateCounts, chosen: Filter) -> dict[str, Any]:
    points = daily(series) if len(series) > MOST_POINTS else series
    shared = {
        "type": "scatter",
        "x": [f"{point.at:%Y-%m-%d %H:%M:%S}" for point in points],
        "mode": "lines+markers",
        "line": {"shape": "hv", "width": 2},  # nothing is known between two runs
        "marker": {"size": 6 if len(points) < 50 else 3},
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": list(map(label, points, [points[0], *points])),
        "customdata": [
            link("report", platform=chosen.platform, mode=chosen.mode, since=day, until=day)
            for day in (point.day for point in points)
        ],
    }
    migrated = {"name": _("migrated"), "meta": "migrated", "y": [p.migrated for p in points]}
    works = {"name": _("works"), "meta": "ready", "y": [p.works for p in points]}
    goal = {
        "type": "scatter",
        "name": _("all tests today"),
        "meta": "skipped",
        "mode": "lines",
        "line": {"dash": "dot", "width": 2},
        "hoverinfo": "skip",
        "x": [shared["x"][0], shared["x"][-1]],  # type: ignore[index]
        "y": [tally.applicable] * 2,
    }
    traces = [shared | migrated | {"fill": "tozeroy"}, shared | works | {"fill": "tonexty"}, goal]
    frame = layout(tally.applicable)
    frame["height"] = 250
    frame["xaxis"] |= {
        "nticks": 4,
        "tickformat": "%Y-%m-%d" if points[-1].day > points[0].day else None,
    }
    return {"data": traces, "layout": frame}


def label(level: Level, before: Level) -> str:
    counts = {"works": f"{level.works:,}", "migrated": f"{level.migrated:,}"}
    lines = [
        f"{level.sha[:10]} · {level.day}",
        _("%(works)s work, of which %(migrated)s are enabled") % counts,
    ]
    if first := level.worked_at_first - before.worked_at_first:
        lines.append(_("%(number)s of them were first run here") % {"number": f"{first:,}"})
    return "<br>".join(lines)
