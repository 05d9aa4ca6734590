"""Keeps schedules, and starts the runs that they call for."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Commit, Repository
from dashboard.runs import wordings
from dashboard.runs.jobs import leases
from dashboard.runs.models import Environment, Run, Schedule
from dashboard.runs.modes import all_modes
from dashboard.runs.planning import reference, scheduled_tests
from dashboard.runs.planning.affected import only_affected
from dashboard.runs.planning.builds import newest_build
from dashboard.runs.planning.starting import specs_for_lines, specs_for_names, start_run, title_for
from runner import JobSpec, SetupError
from runner.messages import listing

ACTIONS = {
    "pause": actions.PAUSED_SCHEDULE,
    "resume": actions.RESUMED_SCHEDULE,
    "remove": actions.REMOVED_SCHEDULE,
}
NO_TROUBLE = {"problem": "", "stuck_since": None}


class ScheduleWaits(SetupError):
    """The schedule is due, and will start without anyone's help."""


def start_due(tip: Commit) -> None:
    schedules = tip.repository.schedules.filter(paused=False).select_related("last_run", "platform")
    for schedule in schedules:
        problem, stuck_since = "", None
        try:
            if is_due(schedule, tip):
                start(schedule, tip)
        except ScheduleWaits as error:
            problem = str(error)
        except SetupError as error:
            problem, stuck_since = str(error), schedule.stuck_since or timezone.now()
        if (problem, stuck_since) != (schedule.problem, schedule.stuck_since):
            Schedule.objects.filter(id=schedule.id).update(problem=problem, stuck_since=stuck_since)
            tip.repository.touch()


def is_due(schedule: Schedule, tip: Commit) -> bool:
    if schedule.next_at:
        return schedule.next_at <= timezone.now()
    return schedule.last_commit_id != tip.id


def start(schedule: Schedule, tip: Commit) -> None:
    last = schedule.last_run
    commit, wheel = newest_build(schedule.platform, tip) if schedule.follows_builds else (tip, "")
    if schedule.last_commit_id == commit.id and not schedule.next_at:
        raise ScheduleWaits(wordings.NO_NEWER_WHEEL())
    if last and not last.finished_at and last.environment.offered in Environment.objects.online():
        raise ScheduleWaits(wordings.STILL_UNDER_WAY(run=last.id))
    environment = reference.for_schedule(schedule.platform, schedule.modes)
    environment = environment.with_wheel(commit.sha) if wheel else environment
    everything, warning = specs_of(schedule, tip, commit)
    specs = (
        everything if schedule.next_at else only_affected(everything, schedule, commit, environment)
    )
    kept = len(everything) - len(specs)
    trigger = wordings.NIGHTLY if schedule.next_at else wordings.ON_EACH_COMMIT
    done = {
        "last_commit": commit,
        "covered": [spec.file for spec in everything],
        "warning": warning,
    }
    with transaction.atomic():
        # Conditional, in case a second scheduler runs or someone has just edited the schedule.
        row = Schedule.objects.filter(id=schedule.id)
        unchanged = row.filter(fired_at=schedule.fired_at, edited_at=schedule.edited_at)
        if not unchanged.update(fired_at=timezone.now(), **done):
            return
        reference.adopt(environment.offered)
        commit.repository.touch()
        if specs:
            run = start_run(
                commit,
                environment,
                specs,
                title=listing([title_for(schedule.tests), trigger()]),
                origin=Run.Origin.SCHEDULER,
                wheel=wheel,
                notes=[wordings.KEPT(count=kept)] if kept else [],
            )
            Run.objects.filter(id=run.id).update(schedule=schedule)
            row.update(last_run=run)
    if last and not last.finished_at:
        leases.cancel(last, why="since its environment is gone")


def specs_of(schedule: Schedule, tip: Commit, commit: Commit) -> tuple[list[JobSpec], str]:
    """All of the schedule's work at a commit, and a warning if some of its names match nothing."""
    if not (modes := [mode for name, mode in all_modes().items() if name in schedule.modes]):
        raise SetupError(wordings.MODES_REMOVED())
    if not schedule.tests:
        return specs_for_lines(commit, [], modes, enabled_only=schedule.enabled_only), ""
    names, missing = scheduled_tests.at_commit(schedule.tests, tip, commit)
    if not names:
        raise SetupError(wordings.NONE_LEFT(names=title_for(missing)))
    paths = commit.repository.git.python_files(commit.sha)
    specs = specs_for_names(names, paths, modes, enabled_only=schedule.enabled_only)
    return specs, wordings.LEFT_OUT(names=title_for(missing)) if missing else ""


def troubled(repository: Repository) -> list[Schedule]:
    """The schedules that cannot run, or can run only some of their tests."""
    active = repository.schedules.filter(paused=False).select_related("platform")
    return list(active.exclude(stuck_since=None, warning=""))


@transaction.atomic
def add(repository: Repository, fields: dict[str, Any], user: User) -> Schedule:
    if not (schedule := repository.schedules.filter(**fields).first()):  # as after a double click
        schedule = repository.schedules.create(**fields)
        record(user, actions.ADDED_SCHEDULE, schedule)
    return schedule


@transaction.atomic
def edit(schedule: Schedule, fields: dict[str, Any], user: User) -> Schedule:
    """A nightly schedule then waits for its time. One on each commit runs all its tests again."""
    if any(getattr(schedule, name) != value for name, value in fields.items()):
        fresh = {"edited_at": timezone.now(), "last_commit": None, "warning": ""}
        Schedule.objects.filter(id=schedule.id).update(**fields, **fresh, **NO_TROUBLE)
        schedule.refresh_from_db()
        record(user, actions.EDITED_SCHEDULE, schedule)
    return schedule


@transaction.atomic
def change(schedule: Schedule, action: str, user: User) -> None:
    record(user, ACTIONS[action], schedule)
    if action == "remove":
        schedule.delete()
    else:
        Schedule.objects.filter(id=schedule.id).update(paused=action == "pause", **NO_TROUBLE)
