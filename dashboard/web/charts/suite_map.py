"""The suite as a treemap: an area's size is its tests, and its shade the share that is left."""

import posixpath
from typing import Any
from urllib.parse import quote

from django.utils.translation import gettext as _

from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.suite_map import Area
from dashboard.web.charts.labels import text
from dashboard.web.links import link

FRAME = -1  # a directory's place on the colour scale, where it has none


def map_chart(areas: list[Area], chosen: Filter) -> dict[str, Any]:
    ids = {area.path: str(number) for number, area in enumerate(areas)}
    matrix = link("matrix", platform=chosen.platform, mode=chosen.mode)
    shares = [a.tally.left / a.tally.applicable if a.files else FRAME for a in areas]
    trace = {
        "type": "treemap",
        "ids": list(ids.values()),
        "parents": ["", *(ids[area.parent] for area in areas[1:])],
        "labels": [text(label(area)) for area in areas],
        "values": [area.tally.applicable for area in areas],
        "text": [left(area) for area in areas],
        "hovertext": [hover(area) for area in areas],
        "customdata": [area.files and f"{matrix}&path={quote(area.path)}" for area in areas],
        "marker": {"colors": shares, "cmin": FRAME, "cmax": 1, "cornerradius": 3},
        "branchvalues": "total",
        "textinfo": "label+text",
        "hoverinfo": "text",
        "tiling": {"pad": 2},
    }
    layout = {"height": 360, "margin": {"l": 0, "r": 0, "t": 20, "b": 0}, "uirevision": "kept"}
    return {"data": [trace], "layout": layout | {"uniformtext": {"mode": "hide", "minsize": 11}}}


def label(area: Area) -> str:
    if area.files > 1:
        return _("%(count)s more files") % {"count": area.files}
    name = posixpath.basename(area.path)
    return (
        name.removeprefix("test_").removesuffix(".py") if area.files else f"{name}/  {left(area)}"
    )


def left(area: Area) -> str:
    counts = {"left": f"{area.tally.left:,}", "tests": f"{area.tally.applicable:,}"}
    return _("%(left)s of %(tests)s left") % counts


def hover(area: Area) -> str:
    counts = (f"{state.symbol} {count:,} {state.label}" for state, count in area.tally.present)
    return "<br>".join([f"<b>{text(area.path)}</b>", *counts])
