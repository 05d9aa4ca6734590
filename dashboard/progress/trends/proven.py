"""The burn-up's second line: how many tests runs have shown to be migrated, commit by commit.

Flips give it for most tests. The few that a commit has moved, or taken a mode from, since the
first run are followed result by result: they stop counting there, before any run says so.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from dashboard.catalog.models import Test
from dashboard.grouping import grouped
from dashboard.history.models import Change, History
from dashboard.history.selection import Selection
from dashboard.history.source.modes import EnabledModes
from dashboard.progress.trends.burnup import Line, accumulated
from dashboard.runs.models import Cell, Flip, Job, Platform, Result, Run
from dashboard.runs.results.deciding import DECIDING, decide
from dashboard.runs.states import State

NAME = ("test__file", "test__class_name", "test__case")


class ProofEvent(NamedTuple):
    position: int
    is_run: bool  # at one position, the commit comes before its runs
    holds: bool  # for a run: the test is migrated. For a commit: it keeps the mode
    is_chosen: bool = False


def proven(
    history: History, mode: str, chosen: Selection, platform: Platform, among: Q | None = None
) -> Line:
    """A point at each commit at which a chosen test was run in the mode."""
    runs = Run.objects.filter(commit__repository=history.repository, commit__on_branch=True)
    runs = runs.filter(environment__platform=platform)
    steps = history.steps.filter(sha__in=runs.values("commit__sha"))
    if not (positions := dict(steps.values_list("sha", "position"))):
        return ()
    tests = Test.objects.filter(among or Q(), file__repository=history.repository)
    series = ProvenSeries(history, mode, platform, positions, Counter(), set())
    followed = series.follow(tests, chosen.has)
    rest = chosen.of(tests, "file__path").exclude(id__in=followed)
    if among or chosen != Selection():
        series.add_flips(Q(test__in=rest), rest, runs)
    else:  # files are far fewer than their tests
        files = history.repository.files.all()
        series.add_flips(Q(file__in=files) & ~Q(test__in=followed), rest, runs)
    points = accumulated({at: series.changes[at] for at in {*series.changes, *series.measured}})
    return tuple(point for point in points if point.position in series.measured)


@dataclass
class ProvenSeries:
    history: History
    mode: str
    platform: Platform
    positions: dict[str, int]  # of the commits that were run
    changes: Counter[int]
    measured: set[int]

    def add_flips(self, of_tests: Q, tests: QuerySet[Test], runs: QuerySet[Run]) -> None:
        own = Q(of_tests, platform=self.platform, mode=self.mode)
        rows = Flip.objects.filter(own).values_list("commit__depth")
        gained, lost = (Count("id", filter=Q(**{end: State.MIGRATED})) for end in ("now", "was"))
        read = runs.filter(commit__sha__in=self.positions)
        places = sorted(set(read.values_list("commit__depth", "commit__sha")))
        nets = list(rows.annotate(net=gained - lost))
        for depth, net in nets:
            # A flip at a commit that the history lacks counts from the next one that it has.
            for _, sha in places[bisect_left(places, (depth, "")) :][:1]:
                self.changes[self.positions[sha]] += net
        idle = (State.NOT_RUN, State.UNAVAILABLE)
        if nets or Cell.objects.filter(own).exclude(state__in=idle).exists():
            self.measured |= set(self.run_at(tests, runs))

    def run_at(self, tests: QuerySet[Test], runs: QuerySet[Run]) -> Iterator[int]:
        done = Job.objects.filter(run=OuterRef("id"), status=Job.Status.DONE)
        rows = runs.filter(Exists(done.filter(file__in=tests.values("file"))))
        for sha, modes in rows.values_list("commit__sha", "modes"):
            if self.mode in modes and sha in self.positions:
                yield self.positions[sha]

    def follow(self, tests: QuerySet[Test], has: Callable[[str, str], bool]) -> list[int]:
        """Follow, result by result, the tests that moved or lost the mode. Return their ids."""
        commits = self.disturbances()
        known = tests.filter(file__path__in={name[0] for name in commits})
        named = known.values_list("id", "file__path", "class_name", "case")
        found = {row[0]: commits[row[1:]] for row in named if row[1:] in commits}
        runs = self.run_events(list(found))
        for test, own in found.items():
            self.add_events(sorted(runs[test] + [self.event(has, *row[3:]) for row in own]))
        return list(found)

    def disturbances(self) -> dict[tuple[str, ...], list[tuple[Any, ...]]]:
        """Every change of each test that moved, was removed or lost the mode, by its name."""
        changes = Change.objects.filter(test__history=self.history)
        changes = changes.exclude(kind=Change.Kind.CHANGED, modes=F("old_modes"), old_file="")
        loses = Q(old_modes__contains=self.mode) & ~Q(modes__contains=self.mode)
        steps = self.history.steps.filter(position__gt=min(self.positions.values()))
        disturbing = Change.objects.filter(
            loses | Q(kind=Change.Kind.REMOVED) | ~Q(old_file=""), step__in=steps
        )
        rows = changes.filter(test__in=disturbing.values("test")).values_list(
            *NAME, "step__position", "file", "family", "kind", "old_modes", "modes"
        )
        return grouped(rows, lambda row: row[:3])

    def run_events(self, tests: list[int]) -> dict[int, list[ProofEvent]]:
        results = Result.objects.filter(
            test__in=tests,
            mode=self.mode,
            environment__platform=self.platform,
            commit__on_branch=True,
            job__status=Job.Status.DONE,  # so that no test is judged on some of its variants
        )
        rows: Any = results.values_list("test", "commit__sha", "environment", *DECIDING, named=True)
        found: dict[int, list[ProofEvent]] = defaultdict(list)
        for (test, sha), own in grouped(rows, lambda row: row[:2]).items():
            latest = [row for row in own if row.environment == own[-1].environment]
            state = decide(latest)[self.mode].state
            if sha in self.positions and state != State.UNAVAILABLE:
                found[test].append(ProofEvent(self.positions[sha], True, state == State.MIGRATED))
        return found

    def event(
        self,
        has: Callable[[str, str], bool],
        at: int,
        file: str,
        family: str,
        kind: str,
        *modes: str,
    ) -> ProofEvent:
        old, new = (EnabledModes.parse(text).has(self.mode) for text in modes)
        exists = kind != Change.Kind.REMOVED
        keeps = exists and (new is not False or old is False)
        return ProofEvent(at, False, keeps, exists and has(file, family))

    def add_events(self, events: list[ProofEvent]) -> None:
        """A result counts until the next, or until a commit removes its test or the mode."""
        is_migrated = is_chosen = False
        for event in events:
            self.changes[event.position] -= is_migrated and is_chosen
            if event.is_run:
                is_migrated = event.holds
                self.measured.update([event.position] if is_chosen else [])
            else:
                is_migrated, is_chosen = is_migrated and event.holds, event.is_chosen
            self.changes[event.position] += is_migrated and is_chosen
