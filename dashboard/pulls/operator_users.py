"""The test files that were seen to run a changed operator."""

from collections.abc import Iterable

from django.db.models import Count

from dashboard.catalog.models import Repository
from dashboard.runs.models import OperatorSet, OperatorUse

MAX_OPERATORS = 200
MAX_FILES = 100  # for each operator: nearly every test runs `full` or `scale`


def files_running(repository: Repository, operators: Iterable[str]) -> dict[str, str]:
    """By path, one of the operators. The files with the most tests that run it come first."""
    found: dict[str, str] = {}
    for name in sorted(operators)[:MAX_OPERATORS]:
        uses = OperatorUse.objects.filter(
            operators__in=OperatorSet.holding(name), test__file__repository=repository
        )
        counted = uses.values_list("test__file__path").annotate(tests=Count("test", distinct=True))
        for path, _ in counted.order_by("-tests", "test__file__path")[:MAX_FILES]:
            found.setdefault(path, name)
    return found
