from collections.abc import Iterable

from django import template

from dashboard.catalog.models import Repository
from dashboard.history.models import HistoryStep
from dashboard.watch.models import Bisection
from dashboard.watch.regressions import queries

register = template.Library()
register.simple_tag(queries.culprits_of)


@register.simple_tag
def blaming(repository: Repository, steps: Iterable[HistoryStep]) -> list[Bisection]:
    return queries.blaming(repository, [step.sha for step in steps])
