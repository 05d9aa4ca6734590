from django.db.models import Count
from django.http import HttpRequest

from pirboard.dashboard.history import queries
from pirboard.dashboard.history.models import Gap, History, ToleranceChange
from pirboard.dashboard.history.selection import Selection
from pirboard.dashboard.web.history_forms import HistoryFilter
from pirboard.dashboard.web.views.history.pages import Context, history_page
from pirboard.dashboard.web.views.pages import paged


@history_page("tolerances", tab="tolerances")
def tolerances(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    changes = Selection(form.value("path")).of(
        ToleranceChange.objects.filter(step__history=history)
    )
    changes = form.search(changes, "file", "function", "parameter", "step__title", pr="step__pr")
    counts = dict(changes.values_list("loosened").annotate(count=Count("id")))
    changes = changes.select_related("step").order_by("-loosened", "-step__position", "id")
    return {
        "page": paged(request, changes),
        "loosened": counts.get(True, 0),
        "tightened": counts.get(False, 0),
    }


@history_page("never_run", tab="never-run")
def never_run(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    classes, warnings = queries.never_run(history)
    return {
        "classes": classes,
        "files": len({idle.file for idle in classes}),
        "fixtures": warnings,
        "is_searching": history.files.filter(is_searched=False).exists(),
    }


@history_page("unread", tab="unread")
def unread(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    gaps = Gap.objects.filter(step__history=history).select_related("step")
    return {"page": paged(request, gaps.order_by("-step__position", "id"))}
