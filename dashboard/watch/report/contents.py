"""A report's findings. Everything is dated by its commit, in UTC."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, QuerySet

from dashboard.history import queries as history_queries
from dashboard.history.models import Change, History, ToleranceChange
from dashboard.history.source.modes import EnabledModes
from dashboard.id_lists import id_list
from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.trends.levels import Level, flips_of, levels, runs_in
from dashboard.runs.models import Job
from dashboard.runs.states import State
from dashboard.watch.models import Regression
from dashboard.watch.regressions import queries as regression_queries
from runner import MODES

MOST_ROWS = 30  # of each list; the totals count all
STANDING = {State.MIGRATED.value: 2, State.READY.value: 1}


class FileChange(NamedTuple):
    path: str
    tests: int
    states: list[tuple[State, int]]  # that they ended in


@dataclass
class Movement:
    """The tests that gained, or those that lost."""

    by_file: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def tests(self) -> int:
        return sum(states.total() for states in self.by_file.values())

    @property
    def files(self) -> list[FileChange]:
        largest = sorted(self.by_file.items(), key=lambda item: (-item[1].total(), item[0]))
        return [
            FileChange(path, own.total(), [(state, own[state]) for state in State if own[state]])
            for path, own in largest[:MOST_ROWS]
        ]


@dataclass
class Author:
    name: str
    commits: set[int] = field(default_factory=set)
    enabled: int = 0  # tests
    disabled: int = 0


@dataclass
class Report:
    chosen: Filter  # with one mode
    since: date
    until: date

    @cached_property
    def _levels(self) -> list[Level]:
        return [level for level in levels(self.chosen) if level.day <= self.until]

    @cached_property
    def runs(self) -> list[Level]:
        """The commits in these dates that the mode was run at."""
        return [level for level in self._levels if level.day >= self.since]

    @cached_property
    def ends(self) -> tuple[Level, Level] | None:
        """The commits that are compared, or None if there are not two.

        The first is the last one that was run before the dates, or else the first in them.
        """
        compared = self._levels[-len(self.runs) - 1 :]
        return (compared[0], compared[-1]) if len(compared) > 1 else None

    @property
    def first_measured(self) -> int:
        """Tests whose first result worked. They raise the figures, but are not gains."""
        return self.ends[1].worked_at_first - self.ends[0].worked_at_first if self.ends else 0

    @cached_property
    def files_not_run(self) -> int:
        """Registered files that no run between the two commits took in."""
        between = {"commit__depth__range": self._depths}
        # Today's states answer for most files, and spare a look at the jobs of every run.
        current = self.chosen.subtotals().filter(mode=self.chosen.mode, **between)
        seen = current.filter(job__status=Job.Status.DONE).values("file")
        if not (rest := set(self.chosen.files().exclude(id__in=seen).values_list("id", flat=True))):
            return 0
        runs = runs_in(self.chosen).filter(**between)
        done = Job.objects.filter(run__in=runs, file__in=id_list(rest), status=Job.Status.DONE)
        return len(rest) - done.values("file").distinct().count()

    @property
    def _depths(self) -> tuple[int, int]:
        return (self.ends[0].depth + 1, self.ends[1].depth) if self.ends else (1, 0)

    @property
    def gained(self) -> Movement:
        return movements(self.chosen, self._depths)[True]

    @property
    def lost(self) -> Movement:
        return movements(self.chosen, self._depths)[False]

    @property
    def _moments(self) -> tuple[datetime, datetime]:
        return (
            datetime.combine(self.since, time.min, UTC),
            datetime.combine(self.until, time.max, UTC),
        )

    @property
    def _regressions(self) -> QuerySet[Regression]:
        """Those of every mode, since any enabled test that breaks turns CI red."""
        own = regression_queries.regressions_of(self.chosen.repository).defer("suspects")
        own = own.select_related(None).select_related("triage")  # its rows show no commit
        return own.filter(
            platform=self.chosen.platform, bad_commit__committed_at__range=self._moments
        )

    @cached_property
    def regression_count(self) -> int:
        return self._regressions.count()

    @cached_property
    def regressions(self) -> list[regression_queries.Overview]:
        return regression_queries.overviews(self._regressions[:MOST_ROWS])

    @cached_property
    def history(self) -> History | None:
        return History.objects.shown(self.chosen.repository)

    @cached_property
    def read_days(self) -> tuple[date, date] | None:
        """The part of these dates that has been read from git, if any."""
        if not self.history or not self.history.read:
            return None
        ends = self.history.steps.filter(position__in=[0, self.history.read - 1])
        days = [moment.date() for moment in ends.values_list("committed_at", flat=True)]
        first = max(days[0], self.since) if self.history.start else self.since
        tip = self.chosen.repository.tip
        last = self.until if tip and tip.sha == self.history.tip else min(days[-1], self.until)
        return (first, last) if first <= last else None

    @property
    def is_read_in_part(self) -> bool:
        return self.read_days not in (None, (self.since, self.until))

    @property
    def _loosened(self) -> QuerySet[ToleranceChange]:
        return ToleranceChange.objects.filter(
            step__history=self.history, step__committed_at__range=self._moments, loosened=True
        )

    @cached_property
    def loosened_count(self) -> int:
        return self._loosened.count()

    @cached_property
    def loosened(self) -> list[ToleranceChange]:
        return list(
            self._loosened.select_related("step").order_by("-step__position", "id")[:MOST_ROWS]
        )

    @property
    def knows_contributors(self) -> bool:
        """Git is read for the built-in modes only."""
        return bool(self.read_days) and self.chosen.mode in MODES

    @cached_property
    def contributors(self) -> list[Author]:
        """The authors of the commits that switched the mode in tests that already existed."""
        return authors(self.history, self.chosen.mode, self._moments) if self.history else []


@kept()
def authors(history: History, mode: str, moments: tuple[datetime, datetime]) -> list[Author]:
    changes = history_queries.mode_changes(history)
    changes = changes.filter(step__committed_at__range=moments, kind=Change.Kind.CHANGED)
    rows = changes.values_list("step__author", "step__position", "old_modes", "modes")
    found: dict[str, Author] = {}
    for author, position, old, new, tests in rows.annotate(Count("id")):
        had, has = (EnabledModes.parse(modes).has(mode) for modes in (old, new))
        if {had, has} == {True, False}:
            contributor = found.setdefault(author, Author(author))
            contributor.commits.add(position)
            contributor.enabled += tests if has else 0
            contributor.disabled += 0 if has else tests
    return sorted(found.values(), key=lambda each: (each.disabled - each.enabled, each.name))


@kept()
def movements(chosen: Filter, depths: tuple[int, int]) -> dict[bool, Movement]:
    """By whether the tests rose, from their first state at these depths to their last."""
    flips = flips_of(chosen).exclude(was="").filter(commit__depth__range=depths).order_by("id")
    ends: dict[int, tuple[int, str, str]] = {}
    for test, file, was, now in flips.values_list("test", "file", "was", "now"):
        ends[test] = file, ends[test][1] if test in ends else was, now
    moved = {True: Movement(), False: Movement()}
    paths = dict(chosen.files().values_list("id", "path"))
    for file, was, now in ends.values():
        if rise := STANDING.get(now, 0) - STANDING.get(was, 0):
            moved[rise > 0].by_file[paths.get(file, "")][now] += 1
    return moved
