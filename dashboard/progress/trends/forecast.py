"""When every test will be migrated, if the recent rate holds and no test is added."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from django.db.models import Sum

from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.totals import StateCounts
from dashboard.progress.trends.levels import Level, daily
from dashboard.runs.states import UNMEASURED

RECENT = timedelta(weeks=8)
FEWEST_DAYS = 4  # on which commits were run
SHORTEST = timedelta(weeks=2)
HORIZON = 3650  # days; a later date says nothing


@dataclass(frozen=True)
class Forecast:
    points: list[Level]  # that the rate is taken from
    left: int  # tests that are not migrated
    start: date  # of the newest commit that was run

    @property
    def since(self) -> date:
        return self.points[0].day

    @property
    def until(self) -> date:
        return self.points[-1].day

    @property
    def migrated_a_week(self) -> float:
        return 7 * self._rate

    @property
    def works_a_week(self) -> float:
        return 7 * (self.points[-1].works_gained - self.points[0].works_gained) / self._days

    @property
    def finish(self) -> date | None:
        """None if the rate leads nowhere within the horizon."""
        return self._after(self.left / self._rate) if self._rate > 0 else None

    @property
    def earliest(self) -> date | None:
        return self._bound(+1)

    @property
    def latest(self) -> date | None:
        """None if the gains are so uneven that the true rate may be none."""
        return self._bound(-1)

    def needed_a_week(self, by: date) -> float | None:
        return 7 * self.left / (by - self.start).days if by > self.start else None

    def outlook(self, by: date) -> str:
        if self.latest and self.latest <= by:
            return "on_track"
        return "uncertain" if self.earliest and self.earliest <= by else "behind"

    @property
    def _days(self) -> int:
        return (self.until - self.since).days

    @property
    def _rate(self) -> float:
        return (self.points[-1].migrated_gained - self.points[0].migrated_gained) / self._days

    @property
    def _variance(self) -> float:
        """Of a day's gain. Even a few equal gains vary at least as much as a count does."""
        steps = [
            (after.migrated_gained - before.migrated_gained, (after.day - before.day).days)
            for before, after in pairwise(self.points)
        ]
        squares = sum((gain - self._rate * days) ** 2 / days for gain, days in steps)
        return max(squares / (len(steps) - 1), self._rate)

    def _bound(self, side: int) -> date | None:
        """An end of the 80% interval, for gains that are a random walk with an estimated drift.

        After T days the error is t·σ·√(T + T²/days). Setting it equal to |left - rate·T| gives a
        quadratic in T, whose roots are the two ends.
        """
        if not self.finish:
            return None
        student = 1.2816 + 1.2 / (len(self.points) - 2)  # within 3% of its 0.9 quantile
        spread = student**2 * self._variance
        a, b = self._rate**2 - spread / self._days, 2 * self.left * self._rate + spread
        divisor = b + side * math.sqrt(b**2 - 4 * a * self.left**2)
        return self._after(2 * self.left**2 / divisor) if divisor > 0 else None

    def _after(self, days: float) -> date | None:
        return self.start + timedelta(math.ceil(days)) if days <= HORIZON else None


def forecast(chosen: Filter, tally: StateCounts, series: list[Level]) -> Forecast | None:
    """None where there is too little data.

    The rate is of the time in which most tests were watched: a re-run of one test says nothing
    about the others.
    """
    tip, last_depth = chosen.repository.tip, mostly_run_at(chosen, tally)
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
    return Forecast(points, tally.left, series[-1].day)


def mostly_run_at(chosen: Filter, tally: StateCounts) -> int:
    """The depth of the newest commit at or after which half of the tests were run, or else 0."""
    measured = chosen.subtotals().filter(mode=chosen.mode).exclude(state__in=UNMEASURED)
    rows = measured.values_list("commit__depth").annotate(Sum("tests")).order_by("-commit__depth")
    newer = 0
    for depth, tests in rows:
        newer += tests
        if 2 * newer >= tally.applicable:
            return int(depth)
    return 0
