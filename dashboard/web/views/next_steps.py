"""Blockers, ready tests and flaky ones."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository, Test
from dashboard.links import link
from dashboard.progress.enabling import ready as readiness
from dashboard.progress.failures import blockers as causes
from dashboard.progress.failures.flakiness import flaky_cells, repeats_behind
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.matrix import rows
from dashboard.runs.models import Result
from dashboard.web.views.filtered import Context, OneModeForm, filtered_page
from dashboard.web.views.pages import chosen_platform, paged, with_repository


@filtered_page("blockers")
def blockers(request: HttpRequest, chosen: Filter) -> Context:
    ranked = causes.ranked(chosen)
    page = paged(request, [row["cause"] for row in ranked])
    page.object_list = causes.blockers(chosen, list(page))
    most = ranked[0]["tests"] if ranked else 0
    return {"page": page, "tests": causes.blocked_tests(chosen), "most": most}


@filtered_page("blocker")
def blocker(request: HttpRequest, chosen: Filter, pk: int) -> Context:
    """The URL names a blocker by one of its results, since a cause is too long for that."""
    results = Result.objects.exclude(cause="").select_related("test", "job")
    example = get_object_or_404(results, id=pk, commit__repository=chosen.repository)
    found = next(iter(causes.blockers(chosen, [example.cause])), causes.Blocker(example.cause, pk))
    page = paged(request, sorted(found.failures))
    tests = Test.objects.filter(id__in=list(page)).select_related("file")
    test_rows = rows(chosen, list(tests.order_by("file__path", "class_name", "case")))
    return {
        "example": example,
        "blocker": found,
        "page": page,
        "modes": chosen.modes,
        "rows": [(r, found.failures[r.test.id], found.first_modes[r.test.id]) for r in test_rows],
    }


@filtered_page("ready", OneModeForm)
def ready(request: HttpRequest, chosen: Filter) -> Context:
    counts = readiness.counts(chosen)
    page = paged(request, readiness.ready_tests(chosen))
    advised = list(readiness.advise(chosen, page))
    return {
        "page": page,
        "rows": advised,
        "has_patch": any(not row.advice.held_back for row in advised),
        "modes": [(mode, counts.get(mode, 0)) for mode in chosen.modes],
    }


@require_safe
@with_repository
def patch(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = OneModeForm(request.GET)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
    chosen = form.chosen(repository, chosen_platform(request)[0])
    if not (text := readiness.patch_for(chosen)):
        messages.info(
            request, _("There is no patch: none of these tests can be enabled by an edit.")
        )
        return redirect(link("ready", platform=chosen.platform, **form.cleaned_data))
    disposition = content_disposition_header(True, f"enable-{chosen.mode}-{repository.tip}.patch")
    return HttpResponse(text, "text/x-diff", headers={"Content-Disposition": disposition})


@filtered_page("flaky")
def flaky(request: HttpRequest, chosen: Filter) -> Context:
    page = paged(request, flaky_cells(chosen))
    repeats = repeats_behind(list(page))
    return {"page": page, "rows": [(cell, repeats[cell.id]) for cell in page]}
