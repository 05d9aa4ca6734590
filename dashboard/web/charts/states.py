"""Tests by state, in a bar for each mode."""

from typing import Any

from django.utils.translation import gettext as _

from dashboard.progress.overview.totals import Progress
from dashboard.runs.models import Platform
from dashboard.runs.states import State
from dashboard.web.links import link


def states_chart(modes: list[Progress], platform: Platform | None) -> dict[str, Any]:
    shown = [state for state in State if any(mode.counts[state] for mode in modes)]
    return {
        "data": [bars(state, modes, platform) for state in shown],
        "layout": {
            "barmode": "stack",
            "bargap": 0.3,
            "height": 40 * len(modes) + 80,
            "margin": {"l": 10, "r": 10, "t": 0, "b": 40},
            "xaxis": {
                "title": {"text": _("tests"), "font": {"size": 13}},
                "fixedrange": True,
                "dtick": 1 if modes[0].counts.total() < 10 else None,  # no half tests
                "zeroline": False,
            },
            "yaxis": {
                "type": "category",
                "autorange": "reversed",
                "automargin": True,
                "fixedrange": True,
                "ticksuffix": "  ",
            },
            "legend": {"orientation": "h", "traceorder": "normal", "y": 1, "yanchor": "bottom"},
            "uniformtext": {"mode": "hide", "minsize": 12},
        },
    }


def bars(state: State, modes: list[Progress], platform: Platform | None) -> dict[str, Any]:
    counts = [mode.counts[state] for mode in modes]
    return {
        "type": "bar",
        "orientation": "h",
        "name": f"{state.symbol} {state.label}",
        "meta": state.value,
        "y": [mode.mode for mode in modes],
        "x": counts,
        "text": [f"{state.symbol} {count:,}" if count else "" for count in counts],
        "textposition": "inside",
        "textangle": 0,
        "insidetextanchor": "middle",
        "hovertemplate": f"%{{y}}: %{{x:,}} {state.label}<extra></extra>",
        "customdata": [
            link("matrix", platform=platform, mode=mode.mode, state=state) for mode in modes
        ],
    }
