"""What the History pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.history.models import History
from dashboard.web.forms.history import HistoryFilter
from dashboard.web.views.pages import View, chosen_platform, show, with_repository

Context = dict[str, Any]


def history_page(template: str) -> Callable[[Callable[..., Context | HttpResponse]], View]:
    """Make a page of a function that gives its context. With no history, it is not called."""

    def decorate(view: Callable[..., Context | HttpResponse]) -> View:
        @require_safe
        @with_repository
        @wraps(view)
        def page(request: HttpRequest, repository: Repository, **kwargs: Any) -> HttpResponse:
            history = History.objects.shown(repository)
            form = HistoryFilter(request.GET, repository, chosen_platform(request)[0])
            shared = {"history": history, "form": form}
            if not history or not history.read:
                return show(request, repository, "history/base", **shared)
            context = view(request, history, form, **kwargs)
            if isinstance(context, HttpResponse):
                return context
            return show(request, repository, f"history/{template}", **shared, **context)

        return page

    return decorate
