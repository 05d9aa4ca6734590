from django.db.models import Q
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from pirboard.dashboard.catalog import models as catalog
from pirboard.dashboard.history.models import History
from pirboard.dashboard.history.source.modes import Modes
from pirboard.dashboard.progress.findings import current_modes
from pirboard.dashboard.progress.timeline import Timeline
from pirboard.dashboard.web.history_forms import HistoryFilter
from pirboard.dashboard.web.views.history.pages import Context, history_page
from pirboard.dashboard.web.views.pages import paged
from pirboard.runner import MODES

SHOWN = {"enabled": True, "off": False, "unknown": None}


@history_page("tests", tab="tests")
def tests(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    found = form.selection.of(history.tests.filter(exists=True))
    found = form.search(found, "file", "class_name", "case")
    measured = current_modes(history)
    if mode := form.value("mode"):
        wanted = SHOWN.get(form.value("show"), True)
        texts = found.values_list("modes", flat=True).distinct()
        written = Q(modes__in=[text for text in texts if Modes.parse(text).has(mode) is wanted])
        run = Q(id__in=[test for test, modes in measured.items() if modes.has(mode) is wanted])
        found = found.filter(written & ~Q(id__in=measured) | run)
    page = paged(request, found.order_by("file", "class_name", "case"))
    rows = [(test, measured.get(test.id, test.enabled)) for test in page]
    return {"page": page, "rows": rows, "modes": list(MODES), "chosen": form.selection}


@history_page("test", tab="tests")
def test(request: HttpRequest, history: History, form: HistoryFilter, pk: int) -> Context:
    test = get_object_or_404(history.tests, id=pk)
    named = catalog.Test.objects.filter(class_name=test.class_name, case=test.case)
    run = named.filter(file__repository=history.repository, file__path=test.file).first()
    return {"test": test, "timeline": Timeline.of(test), "run": run}
