from collections.abc import Iterable
from typing import cast

from django import template

from dashboard.catalog.models import Repository
from dashboard.history.models import HistoryStep
from dashboard.runs.models import Cell, Result
from dashboard.runs.states import FAILED, State
from dashboard.watch.models import Bisection, Triage
from dashboard.watch.models.triage import TriageIndex
from dashboard.watch.regressions import queries
from runner import FAILING

register = template.Library()
register.simple_tag(queries.culprits_of)


@register.simple_tag
def blaming(repository: Repository, steps: Iterable[HistoryStep]) -> list[Bisection]:
    return queries.blaming(repository, [step.sha for step in steps])


def triage_index(context: template.RequestContext) -> TriageIndex:
    """Read once for a request, however many failures its page shows."""
    kept = vars(context.request)
    if "triage_index" not in kept:
        kept["triage_index"] = context["repository"].triages.all().index()
    return cast(TriageIndex, kept["triage_index"])


@register.simple_tag(takes_context=True)
def triage_of_cell(context: template.RequestContext, cell: Cell) -> Triage | None:
    if cell.state not in (*FAILED, State.FLAKY) and cell.cleared != Cell.Cleared.IMPORT_ERROR:
        return None
    cause = cell.result.cause if cell.result else ""
    return triage_index(context).of(cell.test_id, cell.platform_id, cell.mode, cause)


@register.simple_tag(takes_context=True)
def triage_of_result(context: template.RequestContext, result: Result) -> Triage | None:
    if result.outcome not in FAILING:
        return None
    platform = result.environment.platform_id
    return triage_index(context).of(result.test_id, platform, result.mode, result.cause)


@register.simple_tag(takes_context=True)
def triages_behind(context: template.RequestContext, cause: str) -> list[Triage]:
    """The triage of a cause, and of the open regressions that have it."""
    index = triage_index(context)
    of_cause = [index.by_cause[cause]] if cause in index.by_cause else []
    return of_cause + index.regressions_by_cause.get(cause, [])


@register.filter
def of_result(triages: dict[int, Triage], result: int | None) -> Triage | None:
    return triages.get(result or 0)
