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
from dashboard.runs.models.results import BULKY
from dashboard.runs.modes import all_modes


@dataclass(frozen=True)
class ModeResults:
    cell: Cell
    results: list[Result]  # the latest of each variant, and the one that explains the state
    repeats: list[Repeats]
    differences: list[EnvironmentDifference]
    explained: Explained | None


def results_with_origin() -> QuerySet[Result]:
    related = ["test", "job__collection", "job__run", "commit__repository", "environment__platform"]
    unused = [f"job__collection__{name}" for name in ("variants", "enabled", "origins", "log")]
    return Result.objects.select_related(*related).defer(*unused)


def cells_by_mode(test: Test, platform: Platform | None) -> dict[str, Cell]:
    cells = test.cells.filter(platform=platform).select_related("result")
    return {cell.mode: cell for cell in cells.defer(*(f"result__{name}" for name in BULKY))}


def results_by_mode(test: Test, platform: Platform | None) -> list[ModeResults]:
    cells = cells_by_mode(test, platform)
    return results_of(test, [cells[mode] for mode in all_modes() if mode in cells])


def results_of(test: Test, cells: list[Cell]) -> list[ModeResults]:
    """Each cell's own result is replaced by the whole one."""
    deciding = [cell.result for cell in cells if cell.result]
    sources = {(result.mode, result.commit_id, result.environment_id) for result in deciding}
    candidates = test.results.filter(commit__in={result.commit_id for result in deciding})
    rows = candidates.values_list("id", "variant", "mode", "commit", "environment")
    latest = {row[1:3]: row[0] for row in rows if row[2:] in sources}
    ids = {*latest.values(), *(result.id for result in deciding)}
    results = results_with_origin().order_by().in_bulk(ids)
    ordered = sorted(results.values(), key=lambda result: (result.variant, -result.id))
    for cell in cells:
        cell.result = results.get(cell.result_id)
    repeats = repeats_behind(cells)
    elsewhere = list(differences(test, cells))
    about = explained([results[result.id] for result in deciding])
    return [
        ModeResults(
            cell,
            [result for result in ordered if result.mode == cell.mode],
            repeats.get(cell.id, []),
            [difference for difference in elsewhere if difference.mode == cell.mode],
            about.get(cell.result_id or 0),
        )
        for cell in cells
    ]
