from collections.abc import Iterable
from functools import lru_cache

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from dashboard.catalog.models import Repository
from dashboard.history.models import HistoryStep
from dashboard.links import link
from dashboard.runs.models import Cell, Result
from dashboard.runs.states import FAILED, State
from dashboard.watch.models import Bisection, Triage
from dashboard.watch.models.triage import TriageIndex
from dashboard.watch.regressions import queries
from dashboard.watch.strip.queries import Square
from dashboard.web.per_request import once_per_request
from runner import FAILING

register = template.Library()
register.simple_tag(queries.culprits_of)


@register.simple_tag
def blaming(repository: Repository, steps: Iterable[HistoryStep]) -> list[Bisection]:
    return queries.blaming(repository, [step.sha for step in steps])


@once_per_request
def triage_index(context: template.RequestContext) -> TriageIndex:
    repository: Repository = context["repository"]
    return repository.triages.all().index()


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


@register.filter
def as_squares(squares: list[Square]) -> str:
    """In Python, since a template would take much of the page's time for so many."""
    language = get_language()
    return format_html_join("", "{}", ([as_square(each, language)] for each in squares))


@lru_cache(maxsize=256)  # most are blank, and alike in every mode
def as_square(square: Square, language: str) -> str:
    commit, state = square.commit, square.state
    name = f"{f'#{commit.pr}' if commit.pr else commit.sha[:10]} {commit.title[:100]}"
    if state and square.result:
        markup, url = (
            '<a class="chip {}" href="{}" title="{}: {}">{}</a>',
            link("result", square.result),
        )
        return format_html(markup, state.value, url, name, state.label, state.symbol)
    if square.fails_to_import:
        markup = '<span class="chip unimportable" title="{}: {}">!</span>'
        return format_html(markup, name, _("fails to import"))
    return format_html('<span class="chip blank" title="{}"></span>', name)
