from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from pirboard.dashboard.catalog.models import Repository, Test
from pirboard.dashboard.progress.flakiness import Difference, Repeats, differences, repeats_behind
from pirboard.dashboard.runs.models import Cell, Platform, Result
from pirboard.dashboard.runs.modes import all_modes
from pirboard.dashboard.runs.states import FAILED
from pirboard.dashboard.web.views.pages import chosen_platform, paged, show, with_repository


@dataclass(frozen=True)
class Section:
    cell: Cell
    results: list[Result]  # the latest of each variant, and the one that explains the state
    repeats: list[Repeats]
    differences: list[Difference]

    @property
    def variants_differ(self) -> bool:
        outcomes = {(result.outcome, result.proof) for result in self.results}
        return len(outcomes) > 1 and any(result.variant for result in self.results)


@require_safe
@with_repository
def test(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    test = get_object_or_404(
        Test.objects.select_related("file"), id=pk, file__repository=repository
    )
    platform, platforms = chosen_platform(request)
    history = test.results.filter(environment__platform=platform).brief().order_by("-id")
    modes = sections(test, platform)
    return show(
        request,
        repository,
        "test",
        test=test,
        platform=platform,
        platforms=platforms,
        sections=modes,
        first_failing=next((s.cell.mode for s in modes if s.cell.state in FAILED), None),
        has_figures=test.sites.filter(platform=platform).exists(),
        file_state=test.file.states.filter(platform=platform).select_related("collection").first(),
        page=paged(request, history.select_related("commit", "environment")),
    )


@require_safe
@with_repository
def result(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    result = get_object_or_404(in_full(), id=pk, commit__repository=repository)
    return show(request, repository, "result", result=result, platform=result.environment.platform)


def in_full() -> QuerySet[Result]:
    related = ["test", "job__collection", "commit__repository", "environment__platform"]
    return Result.objects.select_related(*related)


def sections(test: Test, platform: Platform | None) -> list[Section]:
    cells = {c.mode: c for c in test.cells.filter(platform=platform).select_related("result")}
    deciding = [cell.result for cell in cells.values() if cell.result]
    sources = {(result.mode, result.commit_id, result.environment_id) for result in deciding}
    candidates = test.results.filter(commit__in={result.commit_id for result in deciding})
    rows = candidates.values_list("id", "variant", "mode", "commit", "environment")
    latest = {row[1:3]: row[0] for row in rows if row[2:] in sources}
    ids = {*latest.values(), *(result.id for result in deciding)}
    results = list(in_full().filter(id__in=ids).order_by("variant", "-id"))
    repeats, elsewhere = repeats_behind(list(cells.values())), list(differences(test, platform))
    return [
        Section(
            cells[mode],
            [result for result in results if result.mode == mode],
            repeats.get(cells[mode].id, []),
            [difference for difference in elsewhere if difference.mode == mode],
        )
        for mode in all_modes()
        if mode in cells
    ]
