"""The reported results that belong on a test's page, and on a pull request's."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from dashboard.catalog.models import Repository
from dashboard.reported.models import CiLog, ReportedResult


def results() -> QuerySet[ReportedResult]:
    return ReportedResult.objects.select_related("file", "log").defer(
        "log__unmatched", "log__unfinished"
    )


def of_test(
    repository: Repository, path: str, class_name: str, case: str
) -> QuerySet[ReportedResult]:
    """Its own results and those of its whole file, newest first."""
    own = results().filter(Q(case="") | Q(class_name=class_name, case=case))
    return own.filter(file__repository=repository, file__path=path).order_by("-log_id", "id")


def of_change(repository: Repository, pr: int | None, shas: Collection[str]) -> QuerySet[CiLog]:
    """The logs that were imported for a pull request, or for one of these commits."""
    return repository.ci_logs.filter(Q(sha__in=shas) | Q(pr=pr or 0))
