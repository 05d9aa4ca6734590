"""Keeps the latest states up to date as collections and results arrive."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from dashboard.catalog.models import TestFile
from dashboard.grouping import grouped
from dashboard.runs.models import Cell, Collection, FileState, Flip, Job, Result
from dashboard.runs.modes import all_modes
from dashboard.runs.results import bulk, subtotals
from dashboard.runs.results.deciding import DECIDING, decide
from dashboard.runs.results.locks import lock
from dashboard.runs.states import UNMEASURED, WORKING, State

CellKey = tuple[int, str]  # a test's id and a mode
Source = tuple[int | None, int | None]  # a commit's id and an environment's

COPIED = ("operator", "precision", "tested_precision")  # from the result, under the same names
NO_RESULT = {"state": State.NOT_RUN.value, "result_id": None, "job_id": None, "measured_at": None}
NO_RESULT |= dict.fromkeys(COPIED, "")


class CellState(NamedTuple):
    """What a cell shows now."""

    state: str
    result: int | None
    commit: int | None
    depth: int | None
    environment: int | None


def apply_collection(collection: Collection) -> None:
    job, run = collection.job, collection.job.run
    place: dict[str, Any] = {"file_id": job.file_id, "platform_id": run.environment.platform_id}
    latest = FileState.objects.filter(**place)
    fields = ["job__run__commit__depth", "enabled", "status"]
    facts = latest.values_list(*(f"collection__{name}" for name in fields))
    depth, before, status_before = next(iter(facts), (0, {}, ""))
    if not run.commit.on_branch or depth > run.commit.depth:
        return
    state = {"collection_id": collection.id, "stale": False, "checked_id": run.commit_id}
    bulk.write(FileState, [place | state], key=list(place))
    cells = Cell.objects.filter(**place)
    if collection.status == Collection.Status.IMPORT_ERROR:
        clear(cells, job, Cell.Cleared.IMPORT_ERROR)
        return
    applies = collection.status != Collection.Status.NOT_APPLICABLE
    if applies and status_before == Collection.Status.NOT_APPLICABLE:
        clear(cells, job, "")
    if applies and (dropped := enabled_places(before) - enabled_places(collection.enabled)):
        earlier = cells.filter(result__enabled=True, commit__depth__lt=run.commit.depth)
        clear(among(earlier, dropped), job, Cell.Cleared.OPTED_OUT)
    tests = {int(test) for test in collection.variants}
    known = set(cells.values_list("test", "mode"))
    if gone := {test for test, _ in known} - tests:
        flip_measured(cells.filter(test__in=gone), job)
        cells.filter(test__in=gone).delete()
    new = sorted({(test, mode) for mode in all_modes() for test in tests} - known)
    empty = place | NO_RESULT | {"commit_id": None, "cleared": ""}
    bulk.write(Cell, [empty | {"test_id": test, "mode": mode} for test, mode in new])
    if not applies:  # in every mode, also those that this job does not run
        left = cells.exclude(state=State.NOT_APPLICABLE)
        clear(left, job, Cell.Cleared.OTHER_BUILDS, State.NOT_APPLICABLE)


def enabled_places(enabled: dict[str, list[str]]) -> set[CellKey]:
    return {(int(test), mode) for test, modes in enabled.items() for mode in modes}


def apply_doubts(job: Job, places: set[CellKey]) -> None:
    """Clear the green cells of tests that failed a first try and await their second.

    A job that stops before the second try must not leave such a failure looking green.
    """
    run = job.run
    passing = Cell.objects.filter(
        file=job.file,
        platform=run.environment.platform_id,
        commit__depth__lte=run.commit.depth,
        result__outcome="pass",
        result__order_dependent=False,  # such a test always fails on its first try
    )
    if places and run.commit.on_branch:
        clear(among(passing, places), job, Cell.Cleared.DOUBT)


def among(cells: QuerySet[Cell], places: set[CellKey]) -> QuerySet[Cell]:
    rows = cells.values_list("id", "test", "mode")
    return Cell.objects.filter(id__in=[row[0] for row in rows if row[1:] in places])


def clear(cells: QuerySet[Cell], job: Job, why: str, state: State = State.NOT_RUN) -> None:
    flip_measured(cells, job, state)
    cells.update(**NO_RESULT | {"state": state}, commit=job.run.commit, cleared=why)


def flip_measured(cells: QuerySet[Cell], job: Job, state: State = State.NOT_RUN) -> None:
    measured = cells.exclude(state=State.NOT_RUN).values_list("test", "mode", "state")
    at = job.started_at or timezone.now()
    bulk.write(Flip, [flip(job, row[:2], row[2], state, at) for row in measured])


def flip(job: Job, place: CellKey, was: str, now: str, at: datetime) -> bulk.Row:
    return row_at(job, place) | {"commit_id": job.run.commit_id, "was": was, "now": now, "at": at}


def row_at(job: Job, place: CellKey) -> bulk.Row:
    platform = job.run.environment.platform_id
    return {"test_id": place[0], "mode": place[1], "file_id": job.file_id, "platform_id": platform}


def complete_places(job: Job, places: set[CellKey]) -> set[CellKey]:
    results = job.results.filter(test__in={test for test, _ in places}).order_by()
    arrived = Counter(place for place in results.values_list("test", "mode") if place in places)
    return with_all_variants(job, arrived)


def with_all_variants(job: Job, arrived: Counter[CellKey]) -> set[CellKey]:
    """The cells whose variants have all arrived. Or the first to pass would turn one green."""
    collected = Collection.objects.filter(job=job).values_list("variants", flat=True).first() or {}
    return {p for p, count in arrived.items() if count >= len(collected.get(str(p[0]), ()))}


def all_places(job: Job) -> set[CellKey]:
    return set(job.results.values_list("test", "mode"))


def apply_results(job: Job, places: set[CellKey]) -> None:
    run = job.run
    if not run.commit.on_branch or not places:
        return
    own = Cell.objects.filter(
        platform=run.environment.platform_id, test__in={test for test, _ in places}
    )
    fields = ["state", "result", "commit", "commit__depth", "result__environment"]
    cells = {row[:2]: CellState(*row[2:]) for row in own.values_list("test", "mode", *fields)}
    changed, flips, measured = [], [], once_measured(cells, job)
    for key, (state, result) in decisions(sources_of(cells, job, places)).items():
        cell = cells[key]
        if (cell.state, cell.result) != (state, result.id):
            changed.append(row_at(job, key) | showing(result) | {"state": state})
        was = "" if cell.state in UNMEASURED and key not in measured else cell.state
        if cell.state != state and (was or state in WORKING):
            flips.append(flip(job, key, was, state, result.created_at))
    bulk.write(Cell, changed, key=["test_id", "platform_id", "mode"])
    bulk.write(Flip, flips)


def once_measured(cells: dict[CellKey, CellState], job: Job) -> set[CellKey]:
    """The cells that have lost a measured state. Other empty ones await their first result."""
    emptied = {key[0] for key, cell in cells.items() if cell.commit and cell.state in UNMEASURED}
    own = Flip.objects.filter(platform=job.run.environment.platform_id, test__in=emptied)
    return set(
        own.filter(file=job.file_id).exclude(was__in=["", *UNMEASURED]).values_list("test", "mode")
    )


def sources_of(
    cells: dict[CellKey, CellState], job: Job, places: set[CellKey]
) -> dict[CellKey, Source]:
    """The commit and environment whose results decide each cell, now that `job` has reported."""
    sources: dict[CellKey, Source] = {}
    for key, cell in cells.items():
        if key in places and (cell.depth or 0) <= job.run.commit.depth:
            sources[key] = job.run.commit_id, job.run.environment_id
        elif cell.result:
            sources[key] = cell.commit, cell.environment
    return sources


def decisions(sources: dict[CellKey, Source]) -> dict[CellKey, tuple[str, Any]]:
    """The state of each cell, and the row of the result that explains it."""
    results = Result.objects.filter(
        test__in={test for test, _ in sources},
        commit__in={commit for commit, _ in sources.values()},
    )
    fields = ["id", "test", "job", "commit", "environment", "created_at", *COPIED, *DECIDING]
    rows: Iterable[Any] = results.values_list(*fields, named=True)
    counted = [r for r in rows if sources.get((r.test, r.mode)) == (r.commit, r.environment)]
    return {
        (test, mode): (decision.state.value, decision.result)
        for test, own in grouped(counted, lambda row: row.test).items()
        for mode, decision in decide(own).items()
    }


def showing(result: Any) -> bulk.Row:
    ids = {"result_id": result.id, "commit_id": result.commit, "job_id": result.job}
    copied = {name: getattr(result, name) for name in COPIED}
    return ids | copied | {"measured_at": result.created_at, "cleared": ""}


def finish(job: Job) -> None:
    places = all_places(job)
    # Under --enabled-only, some cells never get all of their variants.
    if partial := places - complete_places(job, places):
        apply_results(job, partial)
        subtotals.recount(job.file_id)
    later = job.file.cells.filter(
        platform=job.run.environment.platform_id, commit__depth__gt=job.run.commit.depth
    )
    if places and job.run.commit.on_branch and later.exists():
        rebuild(job.file)  # so that its flips are in the order of the commits


@transaction.atomic
def rebuild(file: TestFile) -> None:
    """Replay a file's history, after commits have joined or left the tracked branch."""
    lock(file.id)
    file.cells.all().delete()
    file.states.all().delete()
    file.flips.all().delete()
    collections = Collection.objects.filter(job__file=file, job__run__commit__on_branch=True)
    collections = collections.select_related("job__run__commit", "job__run__environment")
    for collection in collections.order_by("job__run__commit__depth", "id"):
        job, places = collection.job, all_places(collection.job)
        apply_collection(collection)
        apply_doubts(job, {(test, mode) for test, mode in collection.doubts})
        apply_results(
            job, places if job.status == Job.Status.DONE else complete_places(job, places)
        )
    subtotals.recount(file.id)
