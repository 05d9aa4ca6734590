"""Failures grouped by cause, and ranked by the tests that they block."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from django.db.models import Exists, OuterRef, Q

from pirboard.dashboard.progress.current import results_behind
from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.runs.modes import all_modes
from pirboard.dashboard.runs.states import FAILED, State
from pirboard.runner import FAILING


@dataclass
class Blocker:
    cause: str
    example: int  # a result's id
    failures: dict[int, int] = field(default_factory=dict)  # a result of each test, by its id
    files: set[int] = field(default_factory=set)
    broken: set[int] = field(default_factory=set)  # tests that have the mode enabled
    first_modes: dict[int, str] = field(default_factory=dict)  # by test, whatever the cause

    @property
    def tests(self) -> int:
        return len(self.failures)

    @property
    def starts(self) -> list[tuple[str, int]]:
        return Counter(self.first_modes.values()).most_common()


def blockers(chosen: Filter, cause: str | None = None) -> list[Blocker]:
    order = {mode: place for place, mode in enumerate(all_modes())}
    first = first_failing_modes(chosen, order)
    found: dict[str, Blocker] = {}
    for _, result, text, test, file, enabled in sorted(_failures(chosen, cause, order)):
        blocker = found.setdefault(text, Blocker(text, result))
        blocker.failures.setdefault(test, result)
        blocker.files.add(file)
        blocker.first_modes[test] = first.get(test, "")
        if enabled:
            blocker.broken.add(test)
    return sorted(found.values(), key=lambda blocker: (-len(blocker.failures), blocker.cause))


def _failures(
    chosen: Filter, cause: str | None, order: dict[str, int]
) -> Iterator[tuple[int, int, str, int, int, bool]]:
    cells = chosen.cells().filter(state__in=FAILED)
    # Under a broken cell, a forced variant's failure is not what broke it.
    blocked = cells.filter(test=OuterRef("test"), mode=OuterRef("mode"), state=State.BLOCKED)
    results = results_behind(cells).filter(Q(enabled=True) | Exists(blocked), outcome__in=FAILING)
    results = results if cause is None else results.filter(cause=cause)
    fields = ("mode", "id", "cause", "test", "job__file", "enabled")
    for mode, result, text, test, file, enabled in results.values_list(*fields):
        yield order[mode], result, text, test, file, enabled


def first_failing_modes(chosen: Filter, order: dict[str, int]) -> dict[int, str]:
    failing = replace(chosen, mode="").cells().filter(state__in=FAILED).values_list("test", "mode")
    return dict(sorted(failing, key=lambda row: -order[row[1]]))
