"""The results and call sites on which today's states rest. History does not add to them."""

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull

from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.models import Cell, Result, Site


def results_behind(chosen: Filter, cells: QuerySet[Cell]) -> QuerySet[Result]:
    """Of some of the filter's cells: every variant's, where a cell names only the worst."""
    own = cells.filter(test=OuterRef("test"), mode=OuterRef("mode"), job=OuterRef("job"))
    results = Result.objects.filter(job__in=chosen.subtotals().values("job")).order_by()
    # Not Exists, for which PostgreSQL would first hash every cell.
    return results.filter(IsNull(Subquery(own.values("id")[:1]), False))


def current_sites(chosen: Filter) -> QuerySet[Site]:
    own = chosen.cells().filter(
        test=OuterRef("test"), mode=OuterRef("mode"), commit=OuterRef("commit")
    )
    return Site.objects.filter(Exists(own.exclude(result=None)), platform=chosen.platform)
