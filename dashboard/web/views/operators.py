from django.http import HttpRequest

from dashboard.progress.failures.operators import rank
from dashboard.progress.filtering.filter import Filter
from dashboard.web.views.filtered import Context, OneModeForm, filtered_page
from dashboard.web.views.pages import paged


@filtered_page("operators", OneModeForm)
def operators(request: HttpRequest, chosen: Filter) -> Context:
    ranking = rank(chosen)
    return {
        "page": paged(request, ranking.operators),
        "unnamed": ranking.unnamed,
        "modes": [(mode, None) for mode in chosen.modes],
    }
