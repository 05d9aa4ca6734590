"""Failures that a wider tolerance would mend, and nothing else would have to."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from dashboard.runs.models import Result
from runner import FAILING

SAME_STATE = ("test", "mode", "commit", "environment")  # the results that decide a cell together


def only_on_tolerance(results: QuerySet[Result]) -> QuerySet[Result]:
    """None counts while another variant or seed of its test fails in any other way."""
    beside = Result.objects.filter(**{name: OuterRef(name) for name in SAME_STATE})
    otherwise = beside.filter(outcome__in=FAILING, passing_tolerance__isnull=True)
    return results.filter(~Exists(otherwise), outcome__in=FAILING, passing_tolerance__isnull=False)


def tolerance_to_pass(result: Result) -> dict[str, float]:
    """The atol, or else the rtol, that would let a failure pass in every variant, if any would."""
    if not result.passing_tolerance:
        return {}
    together = Result.objects.filter(**{name: getattr(result, name) for name in SAME_STATE})
    needs: list[Any] = list(only_on_tolerance(together).values_list("passing_tolerance", flat=True))
    return {
        name: max(each[name] for each in needs)
        for name in ("atol", "rtol")
        if needs and all(each[name] for each in needs)
    }
