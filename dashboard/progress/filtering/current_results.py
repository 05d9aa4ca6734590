"""The results and call sites on which today's states rest. History does not add to them."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull

from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import CallSite, Result


def results_behind(chosen: Filter, states: Collection[str] = ()) -> QuerySet[Result]:
    """The results of every variant in the filter's cells. A cell names only the worst."""
    own = chosen.cells().filter(test=OuterRef("test"), mode=OuterRef("mode"), job=OuterRef("job"))
    results = Result.objects.filter(job__in=chosen.subtotals().values("job")).order_by()
    if states:
        return results.filter(Exists(own.filter(state__in=states)))
    # Not Exists, for which PostgreSQL would first hash all the cells.
    return results.filter(IsNull(Subquery(own.values("id")[:1]), False))


def current_call_sites(chosen: Filter) -> QuerySet[CallSite]:
    own = chosen.cells().filter(
        test=OuterRef("test"), mode=OuterRef("mode"), commit=OuterRef("commit")
    )
    return CallSite.objects.filter(Exists(own.exclude(result=None)), platform=chosen.platform)
