"""What the pages that list findings share: a platform, and a filter by path, name and mode."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.provenance import Provenance
from dashboard.web.forms.fields import PathField
from dashboard.web.forms.filter import FilterForm
from dashboard.web.views.pages import View, chosen_platform, show, with_repository

Context = dict[str, Any]


class ListForm(FilterForm):
    path = PathField(widget=forms.SearchInput(attrs={"placeholder": _("directory or file")}))
    state = None  # type: ignore[assignment]


class OneModeForm(ListForm):
    """For a page that shows one mode at a time, and offers the choice itself."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["mode"].widget = forms.HiddenInput()

    def clean_mode(self) -> str:
        return str(self.cleaned_data["mode"] or "pir")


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
                chosen = Filter(repository, platform, **form.cleaned_data)
                context |= {"filter": chosen, "warnings": Provenance.of(chosen).warnings}
                context |= contents(request, chosen, **kwargs)
            return show(request, repository, template, **context)

        return view

    return decorate
