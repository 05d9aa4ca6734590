from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from dashboard.catalog.models import Repository
from dashboard.links import link
from dashboard.messages import translated
from dashboard.watch.bisection import advancing, starting
from dashboard.web.access import actor
from dashboard.web.views.pages import paged, show, with_repository
from runner import SetupError


@require_safe
@with_repository
def bisections(request: HttpRequest, repository: Repository) -> HttpResponse:
    page = paged(request, repository.bisections.defer("commits"))
    return show(request, repository, "watch/bisections", page=page)


@require_safe
@with_repository
def bisection(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(repository.bisections.select_related("environment__platform"), id=pk)
    steps = found.steps.order_by("position", "id")
    rows = [(step, step.diffs.get(found.call_site)) for step in steps]
    return show(request, repository, "watch/bisection", bisection=found, rows=rows)


@require_POST
@with_repository
def cancel(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(repository.bisections, id=pk)
    advancing.cancel(found, actor(request))
    return redirect(found)


@require_POST
@with_repository
def bisect_diff(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    call_site = get_object_or_404(starting.grown_call_sites(repository), id=pk)
    try:
        return redirect(starting.of_diff(call_site, actor(request)))
    except SetupError as error:
        messages.error(request, translated(error))
        return redirect(link("test", call_site.test_id, platform=call_site.platform))
