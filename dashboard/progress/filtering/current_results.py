"""The results and call sites on which today's states rest. History does not add to them."""

from collections.abc import Collection
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull

from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import CallSite, Cell, Result


def results_behind(chosen: Filter, states: Collection[str] = ()) -> QuerySet[Result]:
    """The results of every variant in the filter's cells. A cell names only the worst."""
    results = Result.objects.filter(job__in=chosen.subtotals().values("job")).order_by()
    cells = chosen.cells()
    if not chosen.picks_tests:  # the jobs are those of the filter's files already
        cells = chosen.selected(
            Cell.objects.filter(platform=chosen.platform, mode__in=chosen.modes)
        )
    return results.filter(has_cell(cells.filter(state__in=states) if states else cells, "job"))


def current_call_sites(chosen: Filter) -> QuerySet[CallSite]:
    measured = chosen.cells().exclude(result=None)
    return CallSite.objects.filter(has_cell(measured, "commit"), platform=chosen.platform)


def any_call_site(chosen: Filter) -> bool:
    same = {name: OuterRef(name) for name in ("test", "platform", "mode", "commit")}
    return (
        chosen.cells()
        .exclude(result=None)
        .filter(is_found(CallSite.objects.filter(**same)))
        .exists()
    )


def has_cell(cells: QuerySet[Cell], same: str) -> IsNull:
    return is_found(cells.filter(**{name: OuterRef(name) for name in ("test", "mode", same)}))


def is_found(rows: QuerySet[Any]) -> IsNull:
    """Like Exists, but looked up for each outer row. PostgreSQL would first hash all of `rows`."""
    return IsNull(Subquery(rows.values("id")[:1]), False)
