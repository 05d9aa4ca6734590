"""Keeps a pull request's latest check in step with its latest push."""

from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from dashboard.accounts.models import Action
from dashboard.catalog.models import Repository
from dashboard.pulls import checks, concluding, fetching, setbacks, wordings
from dashboard.pulls.models import Check, Options, Pull
from dashboard.runs.jobs import leases
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import Environment, Platform, Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.builds import wheel_for
from runner import SetupError

Status = Check.Status
UNFINISHED = [Status.UNAPPROVED, Status.WAITING, Status.RUNNING]
WHEELS_WITHIN = timedelta(days=2)


def new_check(pull: Pull, base: str, more_tests: list[str], user: User | None = None) -> Check:
    """Check `pull.head_sha`. If an equal check is under way, return that one."""
    check, picks = checks.plan(pull.repository, base, pull.head_sha, modes_named([]), more_tests)
    check.pull, check.base_ref, check.asked_by = pull, pull.base_ref, user
    with transaction.atomic():
        list(Pull.objects.select_for_update(no_key=True).filter(id=pull.id).values("id"))
        of_commit = pull.checks.filter(head=check.head)
        same = of_commit.filter(base=check.base, base_ref=pull.base_ref, status__in=UNFINISHED)
        if twin := next((each for each in same if each.more_tests == more_tests), None):
            return twin
        approvals = of_commit.exclude(approved_by="").values_list("approved_by", flat=True)
        check.approved_by = approvals.first() or ""
        if pull.is_fork and not check.approved_by:
            check.status = Status.UNAPPROVED
        pull.latest = checks.save(check, picks)
        Pull.objects.filter(id=pull.id).update(latest=check)
        if pull.number:  # a person who asks for a check gets a fresh try at everything
            setbacks.forget(pull.repository, pull.number, *([] if user else [setbacks.Task.PLAN]))
    supersede(pull, keep=check)
    advance(check)
    return check


def check_push(pull: Pull, user: User | None = None) -> Check:
    """Fetch and check a pull request's latest push, keeping the tests that were added by hand."""
    assert pull.number
    repository, earlier = pull.repository, pull.latest
    fetching.fetch_head(repository, pull.number)
    try:
        repository.git.resolve(pull.head_sha)
    except SetupError:
        raise SetupError(wordings.NOT_FETCHED(sha=pull.head_sha[:10])) from None
    base = fetching.fetch_branch(repository, pull.base_ref)
    if earlier and earlier.more_tests:
        with suppress(SetupError):  # this push may have deleted one of them
            return new_check(pull, base, earlier.more_tests, user)
    return new_check(pull, base, [], user)


def again(check: Check, more_tests: list[str], user: User | None) -> Check:
    pull = check.pull
    if pull is None or pull.head_sha != check.head.sha:
        raise SetupError(wordings.NOT_LATEST())
    return new_check(
        pull, check.base.sha, list(dict.fromkeys([*check.more_tests, *more_tests])), user
    )


def approve(check: Check, by: str) -> None:
    """Let the check's exact commit run. A later push needs its own approval."""
    with transaction.atomic():
        unapproved = Check.objects.filter(id=check.id, status=Status.UNAPPROVED)
        if unapproved.update(status=Status.WAITING, approved_by=by):
            Action.objects.create(
                actor=by, verb="approved", subject=f"{check.head.sha} of {check.pull}"
            )
    check.refresh_from_db()
    advance(check)


def supersede(pull: Pull, keep: Check | None = None) -> None:
    older = pull.checks.filter(status__in=UNFINISHED)
    for check in older.filter(id__lt=keep.id) if keep else older:
        Check.objects.filter(id=check.id, status__in=UNFINISHED).update(status=Status.SUPERSEDED)
        check.refresh_from_db()
        for run in check.runs:
            # Equal work is one run, so another check may rest on it.
            if not Check.objects.filter(Q(head_run=run) | Q(base_run=run), status=Status.RUNNING):
                leases.cancel(run, why=f"since {pull} moved on")
    pull.repository.touch()


def advance_all(repository: Repository) -> None:
    live = Check.objects.filter(
        pull__repository=repository, status__in=[Status.WAITING, Status.RUNNING]
    )
    for check in live.order_by("id"):
        advance(check)


def advance(check: Check) -> None:
    if check.status == Status.WAITING:
        try:
            start(check)
        except SetupError as error:
            if check.problem != str(error):
                Check.objects.filter(id=check.id).update(problem=str(error))
                check.head.repository.touch()
    if check.status == Status.RUNNING and all(run.finished_at for run in check.runs):
        concluding.conclude(check)


def start(check: Check) -> None:
    assert check.pull
    platform = platform_for(check.head.repository)
    installed = best_environment(platform, check.modes, sandboxed=check.pull.is_fork)
    builds = checks.builds(check, installed, *wheels(check, installed.platform))
    checks.start(check, *builds, Run.Origin.SITE if check.asked_by else Run.Origin.CHECK)


def platform_for(repository: Repository) -> Platform | None:
    """The platform that the administrator chose, or else the online one that can do the most."""
    online = {environment.platform for environment in Environment.objects.online()}
    best = min(online, key=lambda p: (not p.cinn, p.device == "cpu", p.id), default=None)
    return Options.of(repository).platform or best


def wheels(check: Check, platform: Platform) -> tuple[str, str]:
    """The base's wheel and the head's. A source change needs both, or no build is comparable."""
    base = wheel_for(platform, check.base.sha)
    if not check.source_changes.source:
        return base, ""
    head = base and wheel_for(platform, check.head.sha, check.pull.number if check.pull else None)
    return (base, head) if head else ("", "")


def use_new_wheels(repository: Repository) -> None:
    """Check again where wheels have appeared since. A build takes hours, and a check minutes."""
    recent = repository.pulls.filter(
        is_open=True, latest__finished_at__gt=timezone.now() - WHEELS_WITHIN
    )
    for pull in recent.select_related("latest__platform", "latest__head"):
        check = pull.latest
        if (
            check
            and check.unbuilt
            and check.platform
            and pull.is_checked
            and all(wheels(check, check.platform))
        ):
            again(check, [], None)
