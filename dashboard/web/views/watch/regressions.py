from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from dashboard.catalog.models import Repository
from dashboard.messages import translated
from dashboard.watch.bisection import starting
from dashboard.watch.regressions import queries
from dashboard.web.access import actor
from dashboard.web.forms.filter import SearchForm
from dashboard.web.views.pages import chosen_platform, paged, show, with_repository
from runner import SetupError

MAX_SUSPECTS = 10  # shown unfolded


@require_safe
@with_repository
def regressions(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    closed, form = "closed" in request.GET, SearchForm(request.GET)
    q = form.cleaned_data["q"] if form.is_valid() else ""
    page = paged(request, [] if form.errors else queries.found(repository, platform, closed, q))
    return show(
        request,
        repository,
        "watch/regressions",
        platform=platform,
        platforms=platforms,
        closed=closed,
        form=form,
        page=page,
        rows=queries.overviews(page),
    )


@require_safe
@with_repository
def regression(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(queries.regressions_of(repository), id=pk)
    (row,) = queries.overviews([found])
    blamed = row.bisection.blamed.count() if row.bisection else 0
    return show(
        request,
        repository,
        "watch/regression",
        regression=found,
        row=row,
        platform=found.platform,
        blamed=blamed,
        is_bisecting=found.bisections.filter(finished_at=None).exclude(started_by=None).exists(),
        likeliest=found.suspects[:MAX_SUSPECTS],
        other_suspects=found.suspects[MAX_SUSPECTS:],
        splits=found.splits.only("id"),
        page=paged(request, queries.cells_of(found)),
    )


@require_POST
@with_repository
def bisect(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(repository.regressions, id=pk)
    try:
        return redirect(starting.of_regression(found, actor(request)))
    except SetupError as error:
        messages.error(request, translated(error))
        return redirect(found)
