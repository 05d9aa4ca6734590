"""Diffs and tolerances across the suite."""

from django.http import Http404, HttpRequest

from dashboard.progress.filtering.current_results import any_call_site
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.numerics import rankings
from dashboard.progress.numerics.precision import PRECISIONS, coverage
from dashboard.runs.modes import all_modes
from dashboard.web.views.filtered import Context, OneModeForm, filtered_page
from dashboard.web.views.pages import paged


@filtered_page("numerics")
def ranking(request: HttpRequest, chosen: Filter, name: str = "near") -> Context:
    if name not in rankings.RANKINGS:
        raise Http404
    ranking = rankings.RANKINGS[name]
    page = paged(request, ranking.rows(chosen))
    # This only words an empty list, which is not worth running a search again for.
    measured = bool(page) or chosen.picks_tests or any_call_site(chosen)
    group = rankings.DIFFS if name in rankings.DIFFS else rankings.WEAK_CHECKS
    return {"kind": name, "ranking": ranking, "group": group, "page": page, "measured": measured}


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
