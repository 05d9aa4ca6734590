"""The files that no build's CMake registers: since when, and how their tests fare if run."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, QuerySet

from dashboard.history.models import Change, History, HistoryStep, SourceTest
from dashboard.history.source.modes import TURNED_OFF
from dashboard.runs.models import Cell, Collection, FileState, Platform
from runner import FAILING


@dataclass
class Outcomes:
    """A file's latest results in one mode, in tests."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    unmeasured: int = 0  # not run, or unavailable here

    @property
    def passes(self) -> bool | None:
        """None unless a test failed, or some passed and none is left to run."""
        if self.failed:
            return False
        return True if self.passed and not self.unmeasured else None


@dataclass
class TurnedOffFile:
    file: str
    tests: int
    since: HistoryStep
    was_ever_on: bool | None  # None if it was already off at the first commit that was read
    modes: dict[str, Outcomes] = field(default_factory=dict)  # those with a result
    fails_to_import: bool = False
    is_stale: bool = False  # it, or a file that it depends on, has changed since it ran
    measured_at: datetime | None = None


def turned_off_files(history: History, tests: QuerySet[SourceTest]) -> list[TurnedOffFile]:
    """Among these tests' files, with the most recently turned off first."""
    off = tests.filter(exists=True, modes=TURNED_OFF)
    turning = Change.objects.filter(test__in=off, modes=TURNED_OFF).exclude(old_modes=TURNED_OFF)
    rows = turning.order_by("step__position").values_list(
        "test", "test__file", "step__position", "kind"
    )
    last_by_test = {test: (file, at, kind) for test, file, at, kind in rows}
    counts = Counter(file for file, _, _ in last_by_test.values())
    # A file has been off for as long as its oldest test. Later tests were added to it as it was.
    first = {file: (at, kind) for file, at, kind in sorted(last_by_test.values(), reverse=True)}
    steps = history.steps.filter(position__in={at for at, _ in first.values()})
    by_position = {step.position: step for step in steps}
    found = []
    for file, (at, kind) in first.items():
        step = by_position[at]
        was_ever_on = None if step.is_start else kind != Change.Kind.ADDED
        found.append(TurnedOffFile(file, counts[file], step, was_ever_on))
    return sorted(found, key=lambda one: (-one.since.position, one.file))


def with_results(
    files: list[TurnedOffFile], history: History, platform: Platform | None
) -> list[TurnedOffFile]:
    by_path = {one.file: one for one in files}
    own = {"platform": platform, "file__repository": history.repository, "file__path__in": by_path}
    states = FileState.objects.filter(**own).values_list(
        "file__path", "stale", "collection__status", "collection__job__started_at"
    )
    for path, is_stale, status, started_at in states:
        one = by_path[path]
        one.is_stale, one.measured_at = is_stale, started_at
        one.fails_to_import = status == Collection.Status.IMPORT_ERROR
    cells = Cell.objects.filter(**own).values_list("file__path", "mode", "result__outcome")
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for path, mode, outcome, count in cells.annotate(Count("id")):
        outcomes[path, mode][outcome] += count
    for (path, mode), counts in outcomes.items():
        passed, failed = counts["pass"], sum(counts[outcome] for outcome in FAILING)
        if measured := passed + failed + counts["skip"]:
            unmeasured = counts.total() - measured - counts["not_applicable"]
            by_path[path].modes[mode] = Outcomes(passed, failed, counts["skip"], unmeasured)
    return files
