"""What the pages that list findings share: a platform, and a filter by path, name and mode."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.provenance import warnings_behind
from dashboard.runs.models import Platform
from dashboard.runs.states import State
from dashboard.web.forms.filter import FilterForm
from dashboard.web.views.pages import View, chosen_platform, show, with_repository

Context = dict[str, Any]


class ListForm(FilterForm):
    state = None  # type: ignore[assignment]

    def chosen(self, repository: Repository, platform: Platform | None) -> Filter:
        return Filter(repository, platform, hiding=True, **self.cleaned_data)


class OneModeForm(ListForm):
    """For a page that shows one mode at a time, by default the target, and offers the choice."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["mode"].widget = forms.HiddenInput()

    def chosen(self, repository: Repository, platform: Platform | None) -> Filter:
        asked = super().chosen(repository, platform)
        return asked if asked.mode else replace(asked, mode=asked.target.mode)


def filtered_page(
    template: str, form_class: type[ListForm] = ListForm
) -> Callable[[Callable[..., Context]], View]:
    """Turn a function from a filter to a page's contents into a view."""

    def decorate(contents: Callable[..., Context]) -> View:
        @require_safe
        @with_repository
        @wraps(contents)
        def view(request: HttpRequest, repository: Repository, **kwargs: Any) -> HttpResponse:
            platform, platforms = chosen_platform(request)
            form = form_class(request.GET)
            context: Context = {"form": form, "platform": platform, "platforms": platforms}
            if form.is_valid():
                chosen = form.chosen(repository, platform)
                warnings = SimpleLazyObject(lambda: warnings_behind(chosen.whole()))
                context |= {"filter": chosen, "warnings": warnings}
                context |= contents(request, chosen, **kwargs)
                if not context.get("page", True):
                    in_any_mode = issubclass(form_class, OneModeForm)
                    context |= why_empty(replace(chosen, mode="") if in_any_mode else chosen)
            return show(request, repository, template, **context)

        return view

    return decorate


def why_empty(chosen: Filter) -> Context:
    """An empty list is good news only if it is about some tests, and they have been run."""
    cells = chosen.cells()
    if cells.exclude(state=State.NOT_RUN).exists():
        return {}
    is_narrowed = bool(chosen.q or chosen.path)
    return {"no_match": True} if is_narrowed and not cells.exists() else {"not_run": True}
