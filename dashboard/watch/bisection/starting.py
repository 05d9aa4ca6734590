"""Starts a bisection: for a regression, for a diff that grew, or between two given commits."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Commit, Repository, Test
from dashboard.catalog.moves import moves
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import CallSite, Environment, Run
from dashboard.watch import mainline, wordings
from dashboard.watch.bisection.judging import GROWTH
from dashboard.watch.models import Bisection, Regression
from runner import SetupError

MAX_COMMITS = 20_000
FRESH = timedelta(days=7)  # an older regression is bisected only when someone asks


def commits_between(repository: Repository, good: str, bad: str) -> list[str]:
    if not (later := mainline.hashes_after(repository.git, good, bad)):
        raise SetupError(wordings.NOT_AN_ANCESTOR(good=good[:10], bad=bad[:10]))
    if len(later) > MAX_COMMITS:
        raise SetupError(wordings.TOO_MANY_COMMITS(limit=f"{MAX_COMMITS:,}"))
    return [good, *later]


def of_regression(regression: Regression, user: User | None) -> Bisection:
    """With no user it runs when nothing else waits. A click on one under way hurries it."""
    if running := regression.bisections.filter(finished_at=None).first():
        return hurried(running, user) if user else running
    cells = regression.cells.select_related("test__file", "good_commit", "good_environment")
    cell = cells.order_by("ending", "-good_commit__depth", "test__case", "id").first()
    if not cell:
        raise SetupError(wordings.NO_TEST())
    good, bad = (cell.good_commit, cell.good_environment), regression.bad_environment
    return start(
        cell.test, cell.mode, good, (regression.bad_commit, bad), user, regression=regression
    )


def grown_call_sites(repository: Repository) -> QuerySet[CallSite]:
    return CallSite.objects.filter(test__file__repository=repository, growth__gte=GROWTH)


def of_diff(call_site: CallSite, user: User) -> Bisection:
    """Between the commit at which the call site's diff was lowest, and its latest."""
    good, bad = call_site.lowest_commit, call_site.usual_commit
    assert good and bad and call_site.lowest_environment and call_site.usual_environment
    ends = (good, call_site.lowest_environment), (bad, call_site.usual_environment)
    return start(call_site.test, call_site.mode, *ends, user, call_site=call_site.name)


def start(
    test: Test,
    mode: str,
    good: tuple[Commit, Environment],
    bad: tuple[Commit, Environment],
    user: User | None,
    **fields: Any,
) -> Bisection:
    repository, path, platform = test.file.repository, test.file.path, bad[1].platform
    if good[0] == bad[0]:
        raise SetupError(wordings.SAME_COMMIT(good=good[1].paddle, bad=bad[1].paddle))
    assert repository.tip
    path = moves(repository.git, repository.tip.sha, bad[0].sha, [path]).get(path, path)
    fields |= {"test_name": f"{path}::{test}", "mode": mode, "finished_at": None}
    fields["commits"] = commits_between(repository, good[0].sha, bad[0].sha)
    online = Environment.objects.online().filter(id=bad[1].offered.id).first()
    how = {
        "environment": online or best_environment(platform, [mode]),
        "wheel_template": platform.wheel_template,
        "origin": Run.Origin.SITE if user else Run.Origin.SCHEDULER,
        "started_by": user,
    }
    with transaction.atomic():
        bisection, created = repository.bisections.get_or_create(**fields, defaults=how)
        if created and user:
            record(user, actions.STARTED_BISECTION, bisection.test_name)
        repository.touch()
    return bisection


@transaction.atomic
def hurried(bisection: Bisection, user: User) -> Bisection:
    row = Bisection.objects.filter(id=bisection.id, origin=Run.Origin.SCHEDULER)
    if row.update(origin=Run.Origin.SITE, started_by=user):
        runs = Run.objects.filter(id__in=bisection.steps.values("run"), finished_at=None)
        runs.update(priority=Run.Priority.PERSON)
        record(user, actions.MOVED_UP, actions.BISECTION(id=bisection.id, test=bisection.test_name))
    return bisection


def start_unasked(repository: Repository) -> None:
    """Bisect the regressions that scheduled runs found, one at a time on each platform."""
    online = Environment.objects.online()
    running = repository.bisections.filter(
        finished_at=None, origin=Run.Origin.SCHEDULER, environment__in=online
    )
    free = {each.platform_id for each in online}
    free -= set(running.values_list("environment__platform", flat=True))
    waiting = repository.regressions.filter(
        closed_at=None, is_scheduled=True, broke_at__gt=timezone.now() - FRESH, bisections=None
    ).exclude(good_commit=F("bad_commit"))
    for regression in waiting.filter(platform__in=free):
        if regression.platform_id in free:
            with suppress(SetupError):  # a click gives the reason
                of_regression(regression, None)
                free.remove(regression.platform_id)
