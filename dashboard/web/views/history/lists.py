from django.db.models import Count
from django.http import HttpRequest

from dashboard.history import queries
from dashboard.history.models import History
from dashboard.progress.enabling.turned_off import with_results
from dashboard.web.forms.history import HistoryFilter
from dashboard.web.views.history.pages import Context, history_page
from dashboard.web.views.pages import chosen_platform, paged


@history_page("tolerances")
def tolerances(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    changes = form.tolerance_changes(history)
    counts = dict(changes.order_by().values_list("loosened").annotate(count=Count("id")))
    return {
        "page": paged(request, changes),
        "loosened": counts.get(True, 0),
        "tightened": counts.get(False, 0),
    }


@history_page("turned_off")
def turned_off(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    platform, platforms = chosen_platform(request)
    page = paged(request, form.turned_off(history))
    rows = with_results(list(page), history, platform)
    return {"page": page, "rows": rows, "platform": platform, "platforms": platforms}


@history_page("never_run")
def never_run(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    classes, functions, fixtures = queries.never_run(history)
    return {
        "classes": classes,
        "files": len({entry.file for entry in classes}),
        "functions": functions,
        "fixtures": fixtures,
        "is_searching": history.files.filter(is_searched=False).exists(),
    }


@history_page("unread")
def unread(request: HttpRequest, history: History, form: HistoryFilter) -> Context:
    return {"page": paged(request, queries.gaps(history))}
