"""How many of today's tests worked in a mode, at each commit that it was run at."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from itertools import accumulate
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from dashboard.catalog.models import Commit
from dashboard.keeping import kept
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Cell, Flip, Job, Run
from dashboard.runs.states import UNMEASURED, WORKING, State


class Level(NamedTuple):
    """What was known at one commit: each test's latest state up to there."""

    depth: int
    sha: str
    at: datetime  # never before that of an earlier commit, though a commit's own date may be
    works: int
    migrated: int
    # The parts of those two that came from tests' first results, and so are no progress.
    worked_at_first: int
    migrated_at_first: int

    @property
    def day(self) -> date:
        return self.at.date()

    @property
    def works_gained(self) -> int:
        return self.works - self.worked_at_first

    @property
    def migrated_gained(self) -> int:
        return self.migrated - self.migrated_at_first


def flips_of(chosen: Filter) -> QuerySet[Flip]:
    """The flips in the filter's mode, of the tests that count in it today.

    A test that has left the figures is left out of the past too, or deleting it would be a loss.
    """
    place = {"platform": chosen.platform, "mode": chosen.mode}
    own = Flip.objects.filter(**place)
    counted = Cell.objects.filter(test=OuterRef("test"), **place)
    leaving = own.filter(now__in=[State.NOT_RUN, State.NOT_APPLICABLE])
    gone = leaving.exclude(Exists(counted.exclude(state=State.NOT_APPLICABLE)))
    return own.filter(file__in=chosen.files()).exclude(test__in=gone.values("test"))


def levels(chosen: Filter) -> list[Level]:
    """Oldest first. The last one has today's figures. There is none where nothing has run."""
    if not chosen.subtotals().filter(mode=chosen.mode).exclude(state__in=UNMEASURED).exists():
        return []
    steps = gains_by_commit(chosen)
    commits = chosen.repository.commits.filter(Q(id__in=list(steps)) | was_run(chosen))
    return list(accumulated(commits.filter(on_branch=True), steps))


@kept()
def gains_by_commit(chosen: Filter) -> dict[int, Counter[str]]:
    steps: dict[int, Counter[str]] = defaultdict(Counter)
    rows = flips_of(chosen).values_list("commit", "was", "now").annotate(Count("id"))
    for commit, was, now, tests in rows:
        works = tests * ((now in WORKING) - (was in WORKING))
        migrated = tests * ((now == State.MIGRATED) - (was == State.MIGRATED))
        steps[commit].update(works=works, migrated=migrated)
        if not was:
            steps[commit].update(worked_at_first=works, migrated_at_first=migrated)
    return dict(steps)


def runs_in(chosen: Filter) -> QuerySet[Run]:
    runs = Run.objects.filter(environment__platform=chosen.platform).order_by()
    return runs.filter(modes__icontains=f'"{chosen.mode}"')  # SQLite cannot look into a JSON list


def was_run(chosen: Filter) -> Exists:
    done = Job.objects.filter(run=OuterRef("id"), status=Job.Status.DONE)
    return Exists(runs_in(chosen).filter(Exists(done), commit=OuterRef("id")))


def accumulated(commits: QuerySet[Commit], steps: dict[int, Counter[str]]) -> Iterator[Level]:
    rows = list(commits.order_by("depth").values_list("id", "depth", "sha", "committed_at"))
    totals = Counter(works=0, migrated=0, worked_at_first=0, migrated_at_first=0)
    times = accumulate((row[3] for row in rows), max)
    for (commit, depth, sha, _), at in zip(rows, times, strict=True):
        totals.update(steps.get(commit))
        yield Level(depth, sha, at, **totals)


def daily(series: list[Level]) -> list[Level]:
    """The last level of each day."""
    return list({level.day: level for level in series}.values())
