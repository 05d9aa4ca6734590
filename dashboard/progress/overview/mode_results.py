"""One test in each mode: its state, and the results behind that."""

from dataclasses import dataclass

from django.db.models import QuerySet

from dashboard.catalog.models import Test
from dashboard.progress.failures.flakiness import (
    EnvironmentDifference,
    Repeats,
    differences,
    repeats_behind,
)
from dashboard.runs.explaining.queries import Explained, explained
from dashboard.runs.models import Cell, Platform, Result
from dashboard.runs.modes import all_modes


@dataclass(frozen=True)
class ModeResults:
    cell: Cell
    results: list[Result]  # the latest of each variant, and the one that explains the state
    repeats: list[Repeats]
    differences: list[EnvironmentDifference]
    explained: Explained | None

    @property
    def variants_differ(self) -> bool:
        outcomes = {(result.outcome, result.proof) for result in self.results}
        return len(outcomes) > 1 and any(result.variant for result in self.results)


def results_with_origin() -> QuerySet[Result]:
    related = ["test", "job__collection", "job__run", "commit__repository", "environment__platform"]
    return Result.objects.select_related(*related)


def results_by_mode(test: Test, platform: Platform | None) -> list[ModeResults]:
    cells = {c.mode: c for c in test.cells.filter(platform=platform).select_related("result")}
    deciding = [cell.result for cell in cells.values() if cell.result]
    sources = {(result.mode, result.commit_id, result.environment_id) for result in deciding}
    candidates = test.results.filter(commit__in={result.commit_id for result in deciding})
    rows = candidates.values_list("id", "variant", "mode", "commit", "environment")
    latest = {row[1:3]: row[0] for row in rows if row[2:] in sources}
    ids = {*latest.values(), *(result.id for result in deciding)}
    results = list(results_with_origin().filter(id__in=ids).order_by("variant", "-id"))
    repeats, elsewhere = repeats_behind(list(cells.values())), list(differences(test, platform))
    about = explained([each for each in results if each in deciding])
    return [
        ModeResults(
            cells[mode],
            [result for result in results if result.mode == mode],
            repeats.get(cells[mode].id, []),
            [difference for difference in elsewhere if difference.mode == mode],
            about.get(cells[mode].result_id or 0),
        )
        for mode in all_modes()
        if mode in cells
    ]
