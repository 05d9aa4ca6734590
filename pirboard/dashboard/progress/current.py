"""The results and call sites on which today's states rest. History does not add to them."""

from django.db.models import Exists, OuterRef, QuerySet

from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.models import Cell, Result, Site


def results_behind(cells: QuerySet[Cell]) -> QuerySet[Result]:
    """Every variant's, where a cell itself names only the worst."""
    own = cells.filter(test=OuterRef("test"), mode=OuterRef("mode"), job=OuterRef("job"))
    return Result.objects.filter(Exists(own), job__in=cells.values("job")).order_by()


def current_sites(chosen: Filter) -> QuerySet[Site]:
    own = chosen.cells().filter(
        test=OuterRef("test"), mode=OuterRef("mode"), commit=OuterRef("commit")
    )
    return Site.objects.filter(Exists(own.exclude(result=None)), platform=chosen.platform)
