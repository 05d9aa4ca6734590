"""Opens a regression for the tests that were migrated and now are broken.

It reads the latest states, not events, so a round that is lost or repeated changes nothing.
"""

from collections.abc import Collection as Paths
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from dashboard.catalog.models import Repository
from dashboard.grouping import grouped
from dashboard.runs.models import Cell, Collection, FileState, Flip, Job, Result, Run
from dashboard.runs.modes import all_modes
from dashboard.runs.results.deciding import DECIDING, decide
from dashboard.runs.states import State
from dashboard.watch.causes import kind_of
from dashboard.watch.models import RegressedCell, Regression, Triage

SAME_CELL = {"test": OuterRef("test"), "platform": OuterRef("platform"), "mode": OuterRef("mode")}


class Measured(NamedTuple):
    """A cell's state at one commit with one build."""

    state: str
    commit: int
    depth: int
    environment: int
    job: int
    cause: str


class Break(NamedTuple):
    cell: Cell
    good: Measured
    job: int  # that first saw it fail
    cause: str
    is_import_error: bool


def open_new(repository: Repository, paths: Paths[str]) -> None:
    """`paths` are the tip's. A run's failures wait for its end, so that they are seen together."""
    cells = [cell for cell in unwatched(repository) if cell.file.path in paths]
    breaks = list(filter(None, map(break_of, cells)))
    jobs = Job.objects.select_related("run").defer("spec").in_bulk({each.job for each in breaks})
    ended = [each for each in breaks if jobs[each.job].run.finished_at]

    def togetherness(each: Break) -> tuple[object, ...]:
        run = jobs[each.job].run
        return run.commit_id, run.environment_id, kind_of(each.cause), each.is_import_error

    for together in grouped(ended, togetherness).values():
        add(repository, together, jobs[together[0].job].run)


def unwatched(repository: Repository) -> QuerySet[Cell]:
    """The failing cells that were once migrated, and are in no open regression."""
    failing_files = FileState.objects.filter(collection__status=Collection.Status.IMPORT_ERROR)
    suspect_files = Q(subtotals__state=State.BROKEN) | Q(states__in=failing_files)
    files = repository.files.filter(suspect_files).values("id")
    failing = Q(state=State.BROKEN) | Q(cleared=Cell.Cleared.IMPORT_ERROR)
    cells = Cell.objects.filter(failing, file__in=files, mode__in=list(all_modes()))
    cells = cells.filter(Exists(Flip.objects.filter(now=State.MIGRATED, **SAME_CELL)))
    cells = cells.exclude(Exists(RegressedCell.objects.filter(ending="", **SAME_CELL)))
    return cells.exclude(job__in=Job.objects.filter(run__finished_at=None)).select_related("file")


def break_of(cell: Cell) -> Break | None:
    """Its first bad result starts its present run of failures, however long ago it was good."""
    since_good: list[Measured] = []
    for good in newest_first(cell):
        if good.state == State.MIGRATED:
            break
        if good.state not in (State.FLAKY, State.UNAVAILABLE):
            since_good.append(good)
    else:
        return None
    if cell.state != State.BROKEN:
        return None if since_good else import_break_of(cell, good)
    failures = list(takewhile(lambda each: each.state == State.BROKEN, since_good))
    return Break(cell, good, failures[-1].job, failures[-1].cause, False) if failures else None


def import_break_of(cell: Cell, good: Measured) -> Break | None:
    """The first of the failed imports that the file's history now ends with."""
    collections = Collection.objects.filter(
        job__file=cell.file_id,
        job__run__environment__platform=cell.platform_id,
        job__run__commit__on_branch=True,
        job__run__commit__depth__gte=good.depth,
    ).order_by("-job__run__commit__depth", "-id")
    first = None
    for status, job, cause in collections.values_list("status", "job", "cause"):
        if status != Collection.Status.IMPORT_ERROR:
            break
        first = Break(cell, good, job, cause, True)
    return first


def newest_first(cell: Cell) -> Iterator[Measured]:
    results = Result.objects.filter(
        test=cell.test_id,
        mode=cell.mode,
        environment__platform=cell.platform_id,
        commit__on_branch=True,
        job__status=Job.Status.DONE,  # so that no state rests on only some of its variants
    ) | Result.objects.filter(id=cell.result_id or 0)
    fields = ["commit", "commit__depth", "environment", "job", "cause", *DECIDING]
    rows: Any = results.order_by("-commit__depth", "-id").values_list(*fields, named=True)
    for _, at_commit in groupby(rows, lambda row: row.commit):
        for same_build in grouped(at_commit, lambda row: row.environment).values():
            decision = decide(same_build[::-1])[cell.mode]
            yield Measured(decision.state, *decision.result[:5])


@transaction.atomic
def add(repository: Repository, breaks: list[Break], run: Run) -> None:
    newest = max((each.good for each in breaks), key=lambda good: good.depth)
    alike = {
        "platform_id": breaks[0].cell.platform_id,
        "is_import_error": breaks[0].is_import_error,
        "bad_commit_id": run.commit_id,
        "bad_environment_id": run.environment_id,
    }
    # A finished bisection has not looked at these tests, so they cannot join its regression.
    joinable = repository.regressions.filter(closed_at=None, **alike).exclude(
        bisections__finished_at__lte=timezone.now()
    )
    same_kind = (each for each in joinable if kind_of(each.cause) == kind_of(breaks[0].cause))
    regression = next(same_kind, None) or Regression.objects.create(
        repository=repository,
        good_commit_id=newest.commit,
        good_environment_id=newest.environment,
        is_scheduled=run.origin == Run.Origin.SCHEDULER,
        broke_at=run.finished_at or run.created_at,
        **alike,
    )
    RegressedCell.objects.bulk_create(
        RegressedCell(
            regression=regression,
            test_id=each.cell.test_id,
            platform_id=each.cell.platform_id,
            mode=each.cell.mode,
            good_commit_id=each.good.commit,
            good_environment_id=each.good.environment,
            job_id=each.job,
            cause=each.cause,
        )
        for each in breaks
    )
    name_cause(regression)
    repository.touch()


def name_cause(regression: Regression) -> None:
    first, *others = regression.cells.values_list("cause", flat=True).distinct()[:2]
    regression.cause = kind_of(first) if others else first
    regression.save(update_fields=["cause"])


def split_off(regression: Regression, cells: list[int]) -> None:
    """Give these cells a regression of their own. The caller holds a transaction."""
    moving = regression.cells.filter(id__in=cells)
    if newest := moving.order_by("-good_commit__depth").first():
        other = Regression.objects.get(id=regression.id)
        other.pk, other.split_from, other.suspects, other.commit_count = None, regression, [], None
        other.good_commit, other.good_environment = newest.good_commit, newest.good_environment
        other.save()
        moving.update(regression=other)
        name_cause(regression)
        name_cause(other)
        for triage in Triage.objects.filter(regression=regression):
            triage.pk, triage.regression = None, other
            triage.save()
