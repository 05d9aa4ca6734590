"""Two runs or platforms, side by side."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository, Test
from dashboard.progress.failures import compare as comparing
from dashboard.progress.failures.compare import nature, side_of
from dashboard.runs.models import Environment, Platform, Run
from dashboard.web.forms.compare import CompareForm
from dashboard.web.views.pages import paged, show, with_repository


@require_safe
@with_repository
def compare(request: HttpRequest, repository: Repository) -> HttpResponse:
    asked = "first" in request.GET or "second" in request.GET
    form = CompareForm(repository, request.GET if asked else {})
    context = contents(request, repository, **form.cleaned_data) if form.is_valid() else {}
    return show(request, repository, "compare", form=form, **context)


def contents(
    request: HttpRequest,
    repository: Repository,
    first: Run | Platform,
    second: Run | Platform,
    change: str,
) -> dict[str, Any]:
    compared = comparing.compare(repository, *(side_of(repository, s) for s in (first, second)))
    page = paged(request, [each for each in compared.changes if change in ("", each.kind)])
    tests = Test.objects.select_related("file").in_bulk({each.test for each in page})
    environments = Environment.objects.in_bulk()
    return {
        "compared": compared,
        "kinds": [(k, *comparing.CHANGES[k], n) for k, n in compared.counts.items()],
        "change": change,
        "first": first,
        "second": second,
        "platform": second if isinstance(second, Platform) else second.environment.platform,
        "unfinished": [
            s
            for s in (first, second)
            if isinstance(s, Run) and s.jobs.exclude(status="done").exists()
        ],
        "page": page,
        "rows": [
            (c, comparing.CHANGES[c.kind][0], tests[c.test], nature(c, environments)) for c in page
        ],
    }
