"""When every test will be migrated, if the recent rate holds and no test is added."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from django.db.models import Sum

from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.totals import StateCounts
from dashboard.progress.trends.levels import Level, daily
from dashboard.runs.states import UNMEASURED

RECENT = timedelta(weeks=8)
FEWEST_DAYS = 4  # on which commits were run
SHORTEST = timedelta(weeks=2)
HORIZON = 3650  # days; a later date says nothing


@dataclass(frozen=True)
class Pace:
    """One count on its way to all tests. Each answer is in days, and infinite for never."""

    gains: list[tuple[int, int]]  # each step's net gain, and its days
    left: int

    @property
    def days(self) -> int:
        return sum(days for _, days in self.gains)

    @property
    def rate(self) -> float:
        return sum(gain for gain, _ in self.gains) / self.days

    @property
    def variance(self) -> float:
        """Of a day's gain. Even a few equal gains vary at least as much as a count does."""
        squares = sum((gain - self.rate * days) ** 2 / days for gain, days in self.gains)
        return max(squares / (len(self.gains) - 1), self.rate)

    def takes(self, side: int) -> float:
        """The expected time for a `side` of 0, and the ends of its 80% interval for -1 and 1.

        The gains are taken as a random walk with an estimated drift. After T days the error is
        t·σ·√(T + T²/days). Equated with |left - rate·T|, it has a root at each end.
        """
        if not self.left:
            return 0
        if self.rate <= 0:
            return math.inf
        if not side:
            return self.left / self.rate
        student = 1.2816 + 1.2 / (len(self.gains) - 1)  # within 3% of its 0.9 quantile
        spread = student**2 * self.variance
        a, b = self.rate**2 - spread / self.days, 2 * self.left * self.rate + spread
        divisor = b - side * math.sqrt(b**2 - 4 * a * self.left**2)
        return 2 * self.left**2 / divisor if divisor > 0 else math.inf


@dataclass(frozen=True)
class Forecast:
    """The slower of two paces decides. Enabling is quick only while some tests are ready."""

    points: list[Level]  # that the rates are taken from
    tally: StateCounts
    start: date  # of the newest commit that was run

    @property
    def since(self) -> date:
        return self.points[0].day

    @property
    def until(self) -> date:
        return self.points[-1].day

    @property
    def migrated_a_week(self) -> float:
        return 7 * self._migrating.rate

    @property
    def works_a_week(self) -> float:
        return 7 * self._fixing.rate

    @property
    def finish(self) -> date | None:
        """None if the rates lead nowhere within the horizon."""
        return self._end(0)

    @property
    def earliest(self) -> date | None:
        return self._end(-1)

    @property
    def latest(self) -> date | None:
        """None if the gains are so uneven that the true rate may be none."""
        return self._end(1)

    def needed_a_week(self, by: date) -> tuple[float, float] | None:
        """The rates of migrated and of working tests that would meet a date."""
        if (weeks := (by - self.start).days / 7) <= 0:
            return None
        return self.tally.left / weeks, self.tally.not_working / weeks

    def outlook(self, by: date) -> str:
        if self.latest and self.latest <= by:
            return "on_track"
        return "uncertain" if self.earliest and self.earliest <= by else "behind"

    @property
    def _migrating(self) -> Pace:
        return self._pace([point.migrated_gained for point in self.points], self.tally.left)

    @property
    def _fixing(self) -> Pace:
        return self._pace([point.works_gained for point in self.points], self.tally.not_working)

    def _pace(self, totals: list[int], left: int) -> Pace:
        steps = zip(pairwise(totals), pairwise(self.points), strict=True)
        return Pace([(now - was, (b.day - a.day).days) for (was, now), (a, b) in steps], left)

    def _end(self, side: int) -> date | None:
        days = max(self._migrating.takes(side), self._fixing.takes(side))
        return self.start + timedelta(math.ceil(days)) if days <= HORIZON else None


def forecast(chosen: Filter, tally: StateCounts, series: list[Level]) -> Forecast | None:
    """None where there is too little data.

    The rate is of the time in which most tests were watched: a re-run of one test says nothing
    about the others.
    """
    tip, last_depth = chosen.repository.tip, mostly_run_at(chosen, tally.applicable)
    watched = [level for level in series if level.depth <= last_depth]
    if not tip or not watched or tip.committed_at - watched[-1].at > RECENT:
        return None
    days = daily(
        [each for each in watched if 2 * each.worked_at_first >= series[-1].worked_at_first]
    )
    recent = [level for level in days if days[-1].at - level.at <= RECENT]
    points = max(recent, days[-FEWEST_DAYS:], key=len)
    if len(points) < FEWEST_DAYS or points[-1].day - points[0].day < SHORTEST:
        return None
    return Forecast(points, tally, series[-1].day)


@kept()
def mostly_run_at(chosen: Filter, applicable: int) -> int:
    """The depth of the newest commit at or after which half of the tests were run, or else 0."""
    measured = chosen.subtotals().filter(mode=chosen.mode).exclude(state__in=UNMEASURED)
    rows = measured.values_list("commit__depth").annotate(Sum("tests")).order_by("-commit__depth")
    newer = 0
    for depth, tests in rows:
        newer += tests
        if 2 * newer >= applicable:
            return int(depth)
    return 0
