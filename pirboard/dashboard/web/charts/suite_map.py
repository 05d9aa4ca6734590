"""The suite as a treemap: an area's size is its tests, and its shade the share that is left."""

import posixpath
from typing import Any
from urllib.parse import quote

from django.utils.translation import gettext as _

from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.progress.suite_map import Area
from pirboard.dashboard.web.charts.labels import text
from pirboard.dashboard.web.links import link


def map_chart(areas: list[Area], chosen: Filter) -> dict[str, Any]:
    ids = {area.path: str(number) for number, area in enumerate(areas)}
    matrix = link("matrix", platform=chosen.platform, mode=chosen.mode)
    left = _("%(left)s of %(tests)s left")
    shares = [area.tally.left / area.tally.applicable for area in areas]
    trace = {
        "type": "treemap",
        "ids": list(ids.values()),
        "parents": ["", *(ids[area.parent] for area in areas[1:])],
        "labels": [text(label(area)) for area in areas],
        "values": [area.tally.applicable for area in areas],
        "text": [left % {"left": a.tally.left, "tests": a.tally.applicable} for a in areas],
        "hovertext": [hover(area) for area in areas],
        "customdata": [area.files and f"{matrix}&path={quote(area.path)}" for area in areas],
        "marker": {"colors": shares, "cmin": 0, "cmax": 1, "cornerradius": 3},
        "branchvalues": "total",
        "maxdepth": 3,
        "textinfo": "label+text",
        "hoverinfo": "text",
        "tiling": {"pad": 2},
    }
    layout = {"height": 360, "margin": {"l": 0, "r": 0, "t": 24, "b": 0}, "uirevision": "kept"}
    return {"data": [trace], "layout": layout | {"uniformtext": {"mode": "hide", "minsize": 11}}}


def label(area: Area) -> str:
    if area.files > 1:
        return _("%(count)s more files") % {"count": area.files}
    return posixpath.basename(area.path).removeprefix("test_").removesuffix(".py") or "/"


def hover(area: Area) -> str:
    counts = (f"{state.symbol} {count:,} {state.label}" for state, count in area.tally.present)
    return "<br>".join([f"<b>{text(area.path)}</b>", *counts])
