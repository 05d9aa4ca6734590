"""Failures grouped by cause, and ranked by the tests that they block."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Case, Count, Min, QuerySet, When

from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Failure


@dataclass
class Blocker:
    cause: str
    example: int  # a result's id
    failures: dict[int, int] = field(default_factory=dict)  # a result of each test, by its id
    files: set[int] = field(default_factory=set)
    broken: set[int] = field(default_factory=set)  # tests that have the mode enabled
    first_modes: dict[int, str] = field(default_factory=dict)  # where each test first fails

    @property
    def tests(self) -> int:
        return len(self.failures)

    @cached_property
    def starts(self) -> list[tuple[str, int]]:
        return Counter(self.first_modes.values()).most_common()


def failures(chosen: Filter) -> QuerySet[Failure]:
    return chosen.failures().filter(blocks=True)


@kept()
def ranked(chosen: Filter) -> list[Any]:
    """Each `cause`, with its number of `tests` and an `example`. Enough for the overview."""
    causes = failures(chosen).values("cause")
    counted = causes.annotate(tests=Count("test", distinct=True), example=Min("result"))
    return list(counted.order_by("-tests", "cause"))


@kept()
def blocked_tests(chosen: Filter) -> int:
    return failures(chosen).values("test").distinct().count()


def blockers(chosen: Filter, wanted: Collection[str]) -> list[Blocker]:
    """Of these causes, those that block a test, in the same order."""
    order = {mode: place for place, mode in enumerate(chosen.modes)}
    results = failures(chosen).filter(cause__in=wanted)
    rows = results.values_list("mode", "result", "cause", "test", "file", "enabled")
    first = first_failing_modes(chosen.whole())
    found: dict[str, Blocker] = {}
    for _, result, text, test, file, enabled in sorted(rows, key=lambda r: (order[r[0]], r[1])):
        blocker = found.get(text) or found.setdefault(text, Blocker(text, result))
        blocker.failures.setdefault(test, result)
        blocker.files.add(file)
        blocker.first_modes[test] = first.get(test, "")
        if enabled:
            blocker.broken.add(test)
    return [found[cause] for cause in wanted if cause in found]


@kept(4)
def first_failing_modes(chosen: Filter) -> dict[int, str]:
    own = failures(chosen)
    place = Case(*(When(mode=mode, then=place) for place, mode in enumerate(chosen.modes)))
    return {test: chosen.modes[at] for test, at in own.values_list("test").annotate(at=Min(place))}
