from django.http import HttpRequest

from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.progress.matrix import rows
from pirboard.dashboard.progress.query import about_error
from pirboard.dashboard.progress.search import Search
from pirboard.dashboard.pulls.listing import pulls_found
from pirboard.dashboard.web.views.filtered import Context, listing
from pirboard.dashboard.web.views.pages import paged


@listing("search")
def search(request: HttpRequest, chosen: Filter) -> Context:
    if not chosen.terms:
        return {}
    found = Search(chosen)
    page = paged(request, found.tests.tests())
    return {
        "filter": found.tests,
        "page": page,
        "rows": rows(found.tests, list(page)),
        "modes": chosen.modes,
        "steps": found.steps(),
        "pulls": pulls_found(found),
        "causes": [(cause, tests, about_error(cause)) for cause, tests in found.causes()],
        "in_git": found.tests_in_git(),
    }
