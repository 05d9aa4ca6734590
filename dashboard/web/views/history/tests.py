from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from dashboard.catalog import models as catalog
from dashboard.history.models import History
from dashboard.history.queries import find_test
from dashboard.links import link
from dashboard.progress.trends.disagreements import current_modes
from dashboard.progress.trends.timeline import Timeline
from dashboard.web.forms.history import HistoryFilter
from dashboard.web.views.history.pages import Context, history_page
from dashboard.web.views.pages import paged
from runner import MODES


@history_page("tests")
def tests(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    measured = current_modes(history)
    page = paged(request, form.tests(history, measured))
    rows = [(test, measured.get(test.id, test.enabled)) for test in page]
    return {"page": page, "rows": rows, "modes": list(MODES), "chosen": form.selection}


@history_page("test")
def test(
    request: HttpRequest, history: History, form: HistoryFilter, pk: int
) -> Context | HttpResponse:
    """Only a test that no run has listed needs a page of its own here."""
    test = get_object_or_404(history.tests, id=pk)
    named = catalog.Test.objects.filter(class_name=test.class_name, case=test.case)
    known = named.filter(file__repository=history.repository, file__path=test.file).first()
    if known and find_test(history, test.file, test.class_name, test.case) == test:
        return redirect(link("test", known.id, platform=request.GET.get("platform")))
    return {"test": test, "timeline": Timeline.of(test)}
