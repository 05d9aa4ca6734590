"""Progress on one platform: migrated tests, out of those that a mode applies to."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Max, Min, Q, Sum

from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.states import UNMEASURED, State

STATES = list(State)  # which is quicker to go through


@dataclass
class StateCounts:
    """How many tests are in each state, in one mode."""

    mode: str
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def present(self) -> list[tuple[State, int]]:
        return [(state, count) for state in STATES if (count := self.counts.get(state))]

    @property
    def migrated(self) -> int:
        return self.counts.get(State.MIGRATED, 0)

    @property
    def ready(self) -> int:
        return self.counts.get(State.READY, 0)

    @property
    def works(self) -> int:
        return self.migrated + self.ready

    @property
    def not_working(self) -> int:
        """Those that have not run are among them."""
        return self.applicable - self.works

    @property
    def applicable(self) -> int:
        return self.counts.total() - self.counts.get(State.NOT_APPLICABLE, 0)

    @property
    def left(self) -> int:
        return self.applicable - self.migrated

    @property
    def percent(self) -> int | None:
        return self.percent_of(self.migrated)

    def percent_of(self, tests: int) -> int | None:
        """None where nothing ran, which is not 0%. Rounded down, so that 100 means all."""
        if all(state in UNMEASURED for state, count in self.counts.items() if count):
            return None
        return 100 * tests // self.applicable


@dataclass
class Progress(StateCounts):
    dates: list[datetime] = field(default_factory=list)
    behind: int = 0  # results from before the tip

    @property
    def oldest(self) -> datetime | None:
        return min(self.dates, default=None)

    @property
    def newest(self) -> datetime | None:
        return max(self.dates, default=None)


@kept()
def progress(chosen: Filter) -> list[Progress]:
    """In the filter's mode, or else in each."""
    modes = {mode: Progress(mode) for mode in ([chosen.mode] if chosen.mode else chosen.modes)}
    is_behind = Q(job__isnull=False) & ~Q(commit=chosen.repository.tip_id)
    subtotals = chosen.subtotals().filter(mode__in=modes).values_list("mode", "state")
    rows = subtotals.annotate(
        total=Sum("tests"),
        first=Min("oldest"),
        last=Max("newest"),
        behind=Sum("tests", filter=is_behind, default=0),
    )
    for mode, state, tests, oldest, newest, behind in rows:
        modes[mode].counts[state] = tests
        modes[mode].dates += filter(None, [oldest, newest])
        modes[mode].behind += behind
    return list(modes.values())


@kept()
def count_tests(chosen: Filter) -> int:
    return chosen.cells().values("test").distinct().count()
