"""Keeps a pull request's latest check in step with its latest push."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Repository
from dashboard.pulls import checks, concluding, fetching, merges, setbacks, wordings
from dashboard.pulls.added_tests import TestsAtCommit
from dashboard.pulls.merges import OWN_WHEEL, HeadWheel
from dashboard.pulls.models import Check, Options, Pull
from dashboard.runs.jobs import leases
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import Environment, Job, Platform, Run
from dashboard.runs.modes import modes_named
from dashboard.runs.planning import overlays
from dashboard.runs.planning.builds import wheel_for
from runner import SetupError
from runner.worker.broker import logged_not_raised
from runner.worker.overlays import NeedsBuild

Status = Check.Status
UNFINISHED = [Status.UNAPPROVED, Status.WAITING, Status.RUNNING]
WHEELS_WITHIN = timedelta(days=2)
MAX_BUILDS = 3  # of one push, or a wheel that names a new commit each time would never finish


def new_check(
    pull: Pull,
    base: str,
    more_tests: list[str],
    user: User | None = None,
    wheel: HeadWheel | None = None,
    facts: dict[str, Any] | None = None,
) -> Check:
    """Check `pull.head_sha`. If an equal check is under way, return that one.

    `facts` are stored on the pull request, which may be new, once the check has been planned.
    """
    if wheel is None:  # what an earlier check learned of this push's wheel still holds
        of_push = Check.objects.filter(head__sha=pull.head_sha, base_ref=pull.base_ref)
        earlier = of_push.filter(pull=pull).first() if pull.id else None
        wheel = HeadWheel.of(earlier) if earlier else OWN_WHEEL
    modes = modes_named([])
    check, picks = checks.plan(pull.repository, base, pull.head_sha, modes, more_tests, wheel)
    with transaction.atomic():
        if facts:
            pulls = pull.repository.pulls
            pull, _ = pulls.update_or_create(number=pull.number, branch=pull.branch, defaults=facts)
        check.pull, check.base_ref, check.asked_by = pull, pull.base_ref, user
        list(Pull.objects.select_for_update(no_key=True).filter(id=pull.id).values("id"))
        of_commit = pull.checks.filter(head=check.head)
        same = of_commit.filter(base=check.base, base_ref=pull.base_ref, status__in=UNFINISHED)
        same = same.filter(wheel_origin=wheel.origin, wheel_commit=wheel.commit)
        if twin := next((each for each in same if each.more_tests == more_tests), None):
            return twin
        approvals = of_commit.exclude(approved_by="").values_list("approved_by", flat=True)
        check.approved_by = approvals.first() or ""
        if pull.is_fork and not check.approved_by and any(not each.is_deleted for each in picks):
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
    repository = pull.repository
    fetching.fetch_head(repository, pull.number)
    try:
        repository.git.resolve(pull.head_sha)
    except SetupError:
        raise SetupError(wordings.NOT_FETCHED(sha=pull.head_sha[:10])) from None
    base = fetching.fetch_branch(repository, pull.base_ref)
    return new_check(pull, base, carried_tests(pull), user)


def carried_tests(pull: Pull, *more_tests: str) -> list[str]:
    """The tests that were added to the last check and that the latest push has, and these."""
    earlier = pull.latest.more_tests if pull.latest else []
    kept = TestsAtCommit(pull.repository, pull.head_sha).remaining(earlier)
    return list(dict.fromkeys([*kept, *more_tests]))


def again(
    check: Check, more_tests: list[str], user: User | None, wheel: HeadWheel | None = None
) -> Check:
    pull = check.pull
    if pull is None or pull.head_sha != check.head.sha:
        raise SetupError(wordings.NOT_LATEST())
    return new_check(pull, check.base.sha, carried_tests(pull, *more_tests), user, wheel)


def approve(check: Check, by: str) -> None:
    """Let the check's exact commit run. A later push needs its own approval."""
    with transaction.atomic():
        unapproved = Check.objects.filter(id=check.id, status=Status.UNAPPROVED)
        if unapproved.update(status=Status.WAITING, approved_by=by):
            record(by, actions.APPROVED, actions.OF(part=check.head.sha, whole=check.pull))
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
    """A check that cannot go on says why, and holds up no other."""
    try:
        if check.status == Status.WAITING:
            start(check)
        has_run = check.status == Status.RUNNING and all(run.finished_at for run in check.runs)
        if has_run and not (restart_for_wheel(check) or restart_without_overlay(check)):
            concluding.conclude(check)
    except SetupError as error:
        if check.problem != str(error):
            Check.objects.filter(id=check.id).update(problem=str(error))
            check.head.repository.touch()


def restart_without_overlay(check: Check) -> bool:
    """Start again on the plain build, if a worker could not lay the change to Paddle over it."""
    if not (check.head_run and check.head_run.environment.python_change):
        return False
    try:
        overlays.check_not_refused(check.head_run.environment)
    except NeedsBuild:
        running = Check.objects.filter(id=check.id, status=Status.RUNNING)
        return bool(running.update(status=Status.WAITING, head_run=None, base_run=None))
    return False


def restart_for_wheel(check: Check) -> bool:
    """Start a new check if a worker refused the head's wheel because CI built it from a merge."""
    jobs = Job.objects.filter(run=check.head_run).exclude(error="")
    commit = next(filter(None, (merges.refused_commit(job.error) for job in jobs[:10])), "")
    if not (commit and check.pull and check.source_changes.source):
        return False
    earlier = check.pull.checks.filter(head=check.head).values_list("wheel_commit")
    if len(set(earlier)) > MAX_BUILDS:
        return False
    repository = check.pull.repository
    try:
        if check.pull.is_on_github:
            with suppress(SetupError):  # GitHub serves its own test merges by their hashes
                fetching.fetch(repository, commit)
        branch = base_branch(check.pull)
        wheel = merges.trace(repository, commit, check.head.sha, branch)
        return again(check, [], check.asked_by, wheel) != check
    except SetupError:
        return False


def state_merged_base(check: Check, rev: str, user: User) -> Check:
    """A person names the base branch's commit that CI merged, from CI's log."""
    if check.pull is None:
        raise SetupError(wordings.NOT_LATEST())
    repository, branch = check.pull.repository, base_branch(check.pull)
    wheel = merges.stated(repository, HeadWheel.of(check), rev, check.head.sha, branch)
    restarted = again(check, [], user, wheel)
    record(user, actions.STATED_MERGE, actions.INTO(base=wheel.merged_base, check=check))
    return restarted


def base_branch(pull: Pull) -> str:
    if pull.is_on_github:
        return fetching.fetch_branch(pull.repository, pull.base_ref)
    return pull.repository.rev


def start(check: Check) -> None:
    assert check.pull
    if not check.picks.exists():  # so no worker is needed
        Check.objects.filter(id=check.id, status=Status.WAITING).update(status=Status.RUNNING)
        check.refresh_from_db()
        return
    platform = platform_for(check.head.repository)
    needs_sandbox = check.pull.is_fork or bool(check.merged_id)  # no branch vouches for a merge
    installed = best_environment(platform, check.modes, sandboxed=needs_sandbox)
    builds = checks.builds(check, installed, *wheels(check, installed.platform))
    checks.start(check, *builds, Run.Origin.SITE if check.asked_by else Run.Origin.CHECK)


def platform_for(repository: Repository) -> Platform | None:
    """The platform that the administrator chose, or else the online one that can do the most."""
    online = {environment.platform for environment in Environment.objects.online()}
    best = min(online, key=lambda p: (not p.cinn, p.device == "cpu", p.id), default=None)
    return Options.of(repository).platform or best


def wheels(check: Check, platform: Platform) -> tuple[str, str]:
    """The base's wheel and the head's. For a source change, the base's alone is no use."""
    base = wheel_for(platform, check.base.sha)
    if not check.source_changes.source:
        return base, ""
    head = wheel_for(platform, check.head.sha, check.pull.number if check.pull else None)
    return (base, head) if head else ("", "")


def use_new_wheels(repository: Repository) -> None:
    """Check again where wheels have appeared since. A build takes hours, and a check minutes."""
    recent = repository.pulls.filter(
        is_open=True, latest__finished_at__gt=timezone.now() - WHEELS_WITHIN
    )
    for pull in recent.select_related("latest__platform", "latest__head"):
        check = pull.latest
        if check and check.unbuilt and check.platform and pull.is_checked:
            found = dict(zip(("base", "head"), wheels(check, check.platform), strict=True))
            if any(found[role] for role in check.unbuilt):
                with logged_not_raised():
                    again(check, [], None)
