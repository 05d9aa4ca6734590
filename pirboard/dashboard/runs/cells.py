"""Keeps the latest states up to date as collections and results arrive."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from pirboard.dashboard.catalog.models import Commit, TestFile
from pirboard.dashboard.grouping import grouped
from pirboard.dashboard.runs.models import Cell, Collection, FileState, Job, Result
from pirboard.dashboard.runs.modes import all_modes
from pirboard.dashboard.runs.states import State, decide

Place = tuple[int, str]  # a test's id and a mode


def lock(file_id: int) -> None:
    """Jobs on one file take turns. SQLite ignores this, having one writer anyway."""
    list(TestFile.objects.select_for_update(no_key=True).filter(id=file_id).values("id"))


def apply_collection(collection: Collection) -> None:
    job, run = collection.job, collection.job.run
    place: dict[str, Any] = {"file": job.file, "platform": run.environment.platform}
    newer = FileState.objects.filter(
        **place, collection__job__run__commit__depth__gt=run.commit.depth
    )
    if not run.commit.on_branch or newer.exists():
        return
    before = FileState.objects.filter(**place).values_list("collection__enabled", flat=True).first()
    latest = {"collection": collection, "stale": False, "checked": run.commit}
    FileState.objects.update_or_create(**place, defaults=latest)
    cells = Cell.objects.filter(**place)
    if collection.status == Collection.Status.IMPORT_ERROR:
        clear(cells, run.commit, Cell.Cleared.IMPORT_ERROR)
        return
    if dropped := enabled_places(before or {}) - enabled_places(collection.enabled):
        earlier = cells.filter(result__enabled=True, commit__depth__lt=run.commit.depth)
        clear(among(earlier, dropped), run.commit, Cell.Cleared.OPTED_OUT)
    tests = {int(test) for test in collection.variants}
    known = set(cells.values_list("test", "mode"))
    cells.filter(test__in={test for test, _ in known} - tests).delete()
    wanted = {(test, mode) for mode in all_modes() for test in tests}
    Cell.objects.bulk_create(
        Cell(**place, test_id=test, mode=mode) for test, mode in sorted(wanted - known)
    )


def enabled_places(enabled: dict[str, list[str]]) -> set[Place]:
    return {(int(test), mode) for test, modes in enabled.items() for mode in modes}


def apply_doubts(job: Job, places: set[Place]) -> None:
    """A job that stops early has sent its passes, so it must not leave a failure looking green."""
    run = job.run
    passing = Cell.objects.filter(
        file=job.file,
        platform=run.environment.platform,
        commit__depth__lte=run.commit.depth,
        result__outcome="pass",
        result__order_dependent=False,  # such a test always fails on its first try
    )
    if places and run.commit.on_branch:
        clear(among(passing, places), run.commit, Cell.Cleared.DOUBT)


def among(cells: QuerySet[Cell], places: set[Place]) -> QuerySet[Cell]:
    rows = cells.values_list("id", "test", "mode")
    return Cell.objects.filter(id__in=[row[0] for row in rows if row[1:] in places])


def clear(cells: QuerySet[Cell], commit: Commit, why: Cell.Cleared) -> None:
    cells.update(
        state=State.NOT_RUN, result=None, job=None, measured_at=None, commit=commit, cleared=why
    )


def complete_places(job: Job, places: set[Place]) -> set[Place]:
    """A cell waits for all of its variants, or the first to pass would turn it green."""
    collected = Collection.objects.filter(job=job).values_list("variants", flat=True).first() or {}
    arrived = Counter(
        job.results.filter(test__in={test for test, _ in places}).values_list("test", "mode")
    )
    return {place for place in places if arrived[place] >= len(collected.get(str(place[0]), ()))}


def all_places(job: Job) -> set[Place]:
    return set(job.results.values_list("test", "mode"))


def apply_results(job: Job, places: set[Place]) -> None:
    run = job.run
    if not run.commit.on_branch or not places:
        return
    cells = Cell.objects.filter(
        platform=run.environment.platform, test__in={test for test, _ in places}
    ).select_related("commit")
    sources = sources_of(cells, job, places)
    results = Result.objects.brief().filter(
        test__in={test for test, _ in sources},
        commit__in={commit for commit, _ in sources.values()},
    )
    counted = [
        r for r in results if sources.get((r.test_id, r.mode)) == (r.commit_id, r.environment_id)
    ]
    verdicts = {test: decide(part) for test, part in grouped(counted, lambda r: r.test_id).items()}
    changed = []
    for cell in cells:
        verdict = verdicts.get(cell.test_id, {}).get(cell.mode)
        if verdict and (cell.state, cell.result_id) != (verdict.state, verdict.result.id):
            changed.append(cell_for(cell, verdict.state, verdict.result))
    Cell.objects.bulk_create(
        changed,
        update_conflicts=True,
        unique_fields=["test", "platform", "mode"],
        update_fields=["state", "result", "commit", "job", "measured_at", "cleared"],
    )


def sources_of(cells: Iterable[Cell], job: Job, places: set[Place]) -> dict[Place, tuple[int, int]]:
    """The commit and environment whose results decide each cell, now that `job` has reported."""
    shown = Result.objects.filter(id__in=[cell.result_id for cell in cells if cell.result_id])
    rows = shown.values_list("test", "mode", "commit", "environment")
    sources = {(test, mode): (commit, environment) for test, mode, commit, environment in rows}
    for cell in cells:
        is_newest = cell.commit is None or cell.commit.depth <= job.run.commit.depth
        if is_newest and (cell.test_id, cell.mode) in places:
            sources[cell.test_id, cell.mode] = job.run.commit_id, job.run.environment_id
    return sources


def cell_for(cell: Cell, state: State, result: Result) -> Cell:
    return Cell(
        test_id=cell.test_id,
        platform_id=cell.platform_id,
        mode=cell.mode,
        state=state,
        result=result,
        commit_id=result.commit_id,
        file_id=cell.file_id,
        job_id=result.job_id,
        measured_at=result.created_at,
    )


@transaction.atomic
def rebuild(file: TestFile) -> None:
    """Replay a file's history, after commits have joined or left the tracked branch."""
    lock(file.id)
    file.cells.all().delete()
    file.states.all().delete()
    collections = Collection.objects.filter(job__file=file, job__run__commit__on_branch=True)
    for collection in collections.order_by("job__run__commit__depth", "id"):
        job, places = collection.job, all_places(collection.job)
        apply_collection(collection)
        apply_doubts(job, {(test, mode) for test, mode in collection.doubts})
        apply_results(
            job, places if job.status == Job.Status.DONE else complete_places(job, places)
        )
