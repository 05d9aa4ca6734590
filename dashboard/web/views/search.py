from django.http import HttpRequest

from dashboard.progress.filtering.filter import Filter
from dashboard.progress.filtering.query import about_error
from dashboard.progress.filtering.search import MOST, Search
from dashboard.progress.overview.matrix import SelectedTests, rows
from dashboard.pulls.queries import pulls_found
from dashboard.web.views.filtered import Context, filtered_page
from dashboard.web.views.pages import paged

MOST_TESTS = 20  # on a page, which has other kinds of finds too


@filtered_page("search")
def search(request: HttpRequest, chosen: Filter) -> Context:
    if not chosen.terms:
        return {}
    found = Search(chosen)
    tests = SelectedTests(found.tests)
    page = paged(request, tests, MOST_TESTS)
    triages = chosen.repository.triages.all().current().mentioning(*found.words)
    triages = triages if found.words else triages.none()
    return {
        "filter": found.tests,
        "page": page,
        "rows": rows(found.tests, list(page)),
        "modes": chosen.modes,
        "steps": found.steps(),
        "pulls": pulls_found(found),
        "causes": [(cause, tests, about_error(cause)) for cause, tests in found.causes()],
        "triage_rows": [(triage, about_error(triage.cause)) for triage in triages[:MOST]],
        "import_errors": found.import_errors(),
        "in_git": found.tests_in_git(),
    }
