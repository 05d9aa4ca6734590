from heapq import nlargest

from django.http import HttpRequest

from dashboard.history.models import History
from dashboard.progress.trends.burnup import BurnUp, folders
from dashboard.progress.trends.disagreements import findings
from dashboard.progress.trends.proven import proven
from dashboard.web.charts.burnup import burnup_chart
from dashboard.web.forms.history import HistoryFilter
from dashboard.web.views.history.pages import Context, history_page
from dashboard.web.views.matrix import crumbs
from dashboard.web.views.pages import chosen_platform
from runner import MODES

LARGEST = 8


@history_page("burnup")
def burnup(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    platform, platforms = chosen_platform(request)
    target = form.search.target
    mode = form.value("mode") or target.known[target.mode].base  # git knows only built-in modes
    chosen, disagreeing = form.selection, findings(history)
    series = BurnUp.of(history, mode, chosen, disagreeing)
    measured = proven(history, mode, chosen, platform) if platform else ()
    top, *inside = folders(history, chosen, disagreeing)
    moves = (point for point in series.enabled if point.position or not history.start)
    largest = {p.position: p for p in nlargest(LARGEST, moves, key=lambda p: abs(p.change))}
    wanted = [0, history.read - 1, *largest, *(point.position for point in measured[-1:])]
    steps = {step.position: step for step in history.steps.filter(position__in=wanted)}
    return {
        "platform": platform,
        "platforms": platforms,
        "mode": mode,
        "modes": list(MODES),
        "offered": [each for each in target.shown_with(mode) if each in MODES],
        "chosen": chosen,
        "crumbs": crumbs(chosen.path),
        "chart": burnup_chart(history, series, measured),
        "first": steps[0],
        "last": steps[history.read - 1],
        "top": top,
        "enabled": top.tests[mode, True],
        "unknown": top.tests[mode, None],
        "proven": measured and (measured[-1].tests, steps[measured[-1].position]),
        "folders": [top, *inside],
        "largest": [(steps[position], point) for position, point in largest.items()],
    }
