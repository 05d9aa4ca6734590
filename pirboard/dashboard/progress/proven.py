"""The burn-up's second line: how many tests runs have shown to be migrated, commit by commit."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.core.cache import cache
from django.db.models import Count, F, Max

from pirboard.dashboard.catalog import models as catalog
from pirboard.dashboard.grouping import grouped
from pirboard.dashboard.history.models import Change, History
from pirboard.dashboard.history.selection import Selection
from pirboard.dashboard.history.source.modes import Modes
from pirboard.dashboard.progress.burnup import Point, accumulated
from pirboard.dashboard.runs.models import Job, Platform, Result
from pirboard.dashboard.runs.states import State, decide

DECIDING = ("mode", "variant", "enabled", "outcome", "proof", "assertions", "asked", "observed")


class Event(NamedTuple):
    position: int
    is_run: bool  # at one position, the commit comes before its runs
    holds: bool  # a run: it is migrated. A commit: it keeps the mode
    is_chosen: bool = False


def proven(history: History, mode: str, chosen: Selection, platform: Platform) -> list[Point]:
    """A point at each commit at which a chosen test was run in the mode."""
    runs: dict[int, list[Event]] = defaultdict(list)
    for position, verdicts in _measured(history, mode, platform):
        for test, is_migrated in verdicts.items():
            runs[test].append(Event(position, True, is_migrated))
    changes: Counter[int] = Counter()
    measured: set[int] = set()
    for test, commits in _commits(history, mode, chosen, set(runs)):
        _follow(sorted(runs[test] + commits), changes, measured)
    points = accumulated({position: changes[position] for position in {*changes, *measured}})
    return [point for point in points if point.position in measured]


def _follow(events: list[Event], changes: Counter[int], measured: set[int]) -> None:
    """A result counts until the next, or until a commit removes its test or the mode."""
    is_migrated = is_chosen = False
    for event in events:
        changes[event.position] -= is_migrated and is_chosen
        if event.is_run:
            is_migrated = event.holds
            measured.update([event.position] if is_chosen else [])
        else:
            is_migrated, is_chosen = is_migrated and event.holds, event.is_chosen
        changes[event.position] += is_migrated and is_chosen


def _measured(
    history: History, mode: str, platform: Platform
) -> Iterator[tuple[int, dict[int, bool]]]:
    jobs = Job.objects.filter(
        run__commit__repository=history.repository,
        run__environment__platform=platform,
        status=Job.Status.DONE,  # so that no test is judged on some of its variants
    )
    commits = jobs.values_list("run__commit__sha").annotate(Count("id"), Max("finished_at"))
    steps = history.steps.filter(sha__in=jobs.values("run__commit__sha"))
    positions = dict(steps.values_list("sha", "position"))
    for sha, count, last in commits:
        if sha in positions:
            results = Result.objects.filter(job__in=jobs.filter(run__commit__sha=sha), mode=mode)
            key = f"proven.{history.id}.{sha}.{platform.id}.{mode}.{count}.{last.timestamp()}"
            if (verdicts := cache.get(key)) is None:
                cache.set(key, verdicts := _verdicts(results, mode), timeout=3600)
            yield positions[sha], verdicts


def _verdicts(results: Any, mode: str) -> dict[int, bool]:
    rows = results.values_list("test", "environment", *DECIDING, named=True)
    states = {
        test: decide([row for row in own if row.environment == own[-1].environment])[mode].state
        for test, own in grouped(rows, lambda row: row.test).items()
    }
    return {test: s == State.MIGRATED for test, s in states.items() if s != State.UNAVAILABLE}


def _commits(
    history: History, mode: str, chosen: Selection, tests: set[int]
) -> Iterator[tuple[int, list[Event]]]:
    """Where each test was at each step. One that only runs know stays where they found it."""
    if not tests:
        return
    files = catalog.TestFile.objects.filter(repository=history.repository, jobs__isnull=False)
    changes = Change.objects.filter(test__history=history, test__file__in=files.values("path"))
    changes = changes.exclude(kind=Change.Kind.CHANGED, modes=F("old_modes"), old_file="")
    name = ("test__file", "test__class_name", "test__case")
    rows = changes.values_list(
        *name, "step__position", "file", "family", "kind", "old_modes", "modes"
    )
    by_name = grouped(rows, lambda row: row[:3])
    known = catalog.Test.objects.filter(file__repository=history.repository)
    for test, family, *key in known.values_list("id", "family", "file__path", "class_name", "case"):
        if test in tests:
            events = [_event(mode, chosen, *row[3:]) for row in by_name.get(tuple(key), ())]
            yield test, events or [Event(0, False, True, chosen.has(key[0], family))]


def _event(
    mode: str, chosen: Selection, position: int, file: str, family: str, kind: str, *modes: str
) -> Event:
    old, new = (Modes.parse(text).has(mode) for text in modes)
    exists = kind != Change.Kind.REMOVED
    keeps = exists and (new is not False or old is False)
    return Event(position, False, keeps, exists and chosen.has(file, family))
