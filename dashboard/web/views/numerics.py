"""Diffs and tolerances: across the suite, and of one test over time."""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository, Test
from dashboard.progress.filtering.current_results import current_call_sites
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.numerics import rankings
from dashboard.progress.numerics.precision import PRECISIONS, coverage
from dashboard.progress.numerics.tolerance_edits import edits_by_column, tolerance_edits_of
from dashboard.progress.numerics.tolerance_history import ToleranceHistory
from dashboard.runs.modes import all_modes
from dashboard.web.charts.tolerance import MEASURES, EditMarker, ToleranceChart, fitting_measure
from dashboard.web.views.filtered import Context, OneModeForm, filtered_page
from dashboard.web.views.pages import chosen_platform, paged, show, test_of, with_repository


@filtered_page("numerics")
def ranking(request: HttpRequest, chosen: Filter, name: str = "near") -> Context:
    if name not in rankings.RANKINGS:
        raise Http404
    ranking = rankings.RANKINGS[name]
    page = paged(request, ranking.rows(chosen))
    measured = bool(page) or current_call_sites(chosen).exists()
    return {"kind": name, "ranking": ranking, "page": page, "measured": measured}


@filtered_page("across")
def across(request: HttpRequest, chosen: Filter) -> Context:
    return {"page": paged(request, rankings.across_modes(chosen))}


@filtered_page("precision", OneModeForm)
def precision(request: HttpRequest, chosen: Filter) -> Context:
    operators = coverage(chosen)
    return {
        "page": paged(request, operators),
        "with_gaps": sum(bool(operator.gaps) for operator in operators),
        "precisions": PRECISIONS,
        "modes": [(mode, None) for mode in all_modes()],
    }


@require_safe
@with_repository
def tolerance(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    test = test_of(repository, pk)
    platform, platforms = chosen_platform(request)
    history = ToleranceHistory.of(test, platform)
    context: Context = {
        "test": test,
        "platform": platform,
        "platforms": platforms,
        "history": history,
    }
    if history.call_sites:
        context |= chart_of(request, test, history)
        rescued = current_call_sites(Filter(repository, platform)).exclude(rescued_by="")
        here = rescued.filter(test=test, name=context["site"])
        context["rescued"] = sorted(set(here.values_list("mode", "rescued_by")))
    return show(request, repository, "tolerance", **context)


def chart_of(request: HttpRequest, test: Test, history: ToleranceHistory) -> Context:
    asked = request.GET.get("site", "")
    site = asked if asked in history.call_sites else next(iter(history.call_sites))
    measure = request.GET.get("measure", "")
    measure = measure if measure in MEASURES else fitting_measure(history.call_sites[site])
    changes = tolerance_edits_of(test, history, site)
    marks = [
        EditMarker.of(x, own) for x, own in edits_by_column(changes or [], history.columns).items()
    ]
    return {
        "changes": changes,
        "site": site,
        "missing": asked not in ("", site),
        "measure": measure,
        "measures": [(name, _(each.title)) for name, each in MEASURES.items()],
        "chart": ToleranceChart(history.columns, site, MEASURES[measure]).figure(marks),
    }
