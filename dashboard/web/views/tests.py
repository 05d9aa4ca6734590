from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.overview.mode_results import results_by_mode, results_with_origin
from dashboard.runs.explaining.queries import explained
from dashboard.runs.states import FAILED
from dashboard.watch.regressions.queries import open_regressions
from dashboard.watch.strip import queries as strip
from dashboard.web.views.pages import chosen_platform, paged, show, test_of, with_repository


@require_safe
@with_repository
def test(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    test = test_of(repository, pk)
    platform, platforms = chosen_platform(request)
    history = test.results.filter(environment__platform=platform).brief().order_by("-id")
    modes = results_by_mode(test, platform)
    return show(
        request,
        repository,
        "test",
        test=test,
        platform=platform,
        platforms=platforms,
        sections=modes,
        first_failing=next((s.cell.mode for s in modes if s.cell.state in FAILED), None),
        strip=strip.of_test(test, platform),
        regressions=open_regressions(test, platform),
        has_figures=test.call_sites.filter(platform=platform).exists(),
        file_state=test.file.states.filter(platform=platform).select_related("collection").first(),
        page=paged(request, history.select_related("commit", "environment")),
    )


@require_safe
@with_repository
def result(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    result = get_object_or_404(results_with_origin(), id=pk, commit__repository=repository)
    context = {"platform": result.environment.platform, "explained": explained([result])[pk]}
    return show(request, repository, "result", result=result, **context)
