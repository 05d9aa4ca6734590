"""A test's page, which shows one mode at a time, the list of its results, and one result."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository, Test
from dashboard.history.queries import TestInGit
from dashboard.progress.failures.source import source_of
from dashboard.progress.numerics.near_misses import tolerance_to_pass
from dashboard.progress.overview.mode_results import (
    cells_by_mode,
    results_of,
    results_with_origin,
)
from dashboard.progress.overview.mode_row import ModeRow
from dashboard.progress.overview.target import Target
from dashboard.progress.trends.timeline import Timeline
from dashboard.runs.explaining.queries import explained
from dashboard.runs.models import Cell, Collection
from dashboard.runs.modes import meaning
from dashboard.runs.states import FAILED, State
from dashboard.watch.regressions.queries import open_regression
from dashboard.watch.strip import queries as strip
from dashboard.web.views.filtered import Context
from dashboard.web.views.pages import chosen_platform, paged, show, test_of, with_repository
from dashboard.web.views.tolerance import tolerance_panel

LISTED = ["test", "commit", "environment__paddle", "created_at", "mode", "variant"]
LISTED += ["outcome", "proof", "max_abs_diff"]


@require_safe
@with_repository
def test(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    test = test_of(repository, pk)
    platform, platforms = chosen_platform(request)
    target = Target(platform)
    row = ModeRow(cells_by_mode(test, platform), target, request.GET.get("mode", ""))
    in_git = TestInGit(test)
    unimportable = Collection.objects.filter(
        id__in=test.file.states.filter(platform=platform).values("collection"),
        status=Collection.Status.IMPORT_ERROR,
    )
    return show(
        request,
        repository,
        "test",
        test=test,
        platform=platform,
        platforms=platforms,
        target=target,
        cells=row.cells,
        import_error=unimportable.values("cause", "job_id").first(),
        results=test.results.filter(environment__platform=platform).count(),
        timeline=in_git.written and Timeline.of(in_git.written),
        **(mode_panel(test, row, row.opened) if row.opened else {}),
        **tolerance_panel(in_git, row, request.GET),
    )


def mode_panel(test: Test, row: ModeRow, cell: Cell) -> Context:
    (section,) = results_of(test, [cell])
    failure = cell.result if cell.state in FAILED else None
    return {
        "section": section,
        "mode_meaning": meaning(row.target.known[cell.mode]),
        "state": State(cell.state),
        "has_failed": bool(failure),
        "fails_earlier": row.failure_before(cell),
        "would_pass": failure and tolerance_to_pass(failure),
        "regressed": open_regression(cell),
        "source": cell.result and source_of(cell.result),
    }


@require_safe
@with_repository
def results(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    test = test_of(repository, pk)
    platform, platforms = chosen_platform(request)
    row = ModeRow(cells_by_mode(test, platform), Target(platform))
    own = test.results.filter(environment__platform=platform).only(*LISTED).order_by("-id")
    return show(
        request,
        repository,
        "test_results",
        test=test,
        platform=platform,
        platforms=platforms,
        strip=strip.of_test(test, platform, row.modes),
        page=paged(request, own.select_related("commit", "environment")),
    )


@require_safe
@with_repository
def result(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    result = get_object_or_404(results_with_origin(), id=pk, commit__repository=repository)
    context = {"platform": result.environment.platform, "explained": explained([result])[pk]}
    return show(request, repository, "result", result=result, source=source_of(result), **context)
