"""Keeps schedules, and starts the runs that they call for."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from dashboard.accounts.models import record
from dashboard.catalog.models import Commit, Repository
from dashboard.runs import wordings
from dashboard.runs.jobs import leases
from dashboard.runs.models import Environment, Run, Schedule
from dashboard.runs.modes import all_modes
from dashboard.runs.planning import reference
from dashboard.runs.planning.builds import newest_build
from dashboard.runs.planning.starting import specs_for_lines, start_run, title_for
from runner import SetupError
from runner.messages import listing

ACTIONS = {
    "pause": "paused the schedule",
    "resume": "resumed the schedule",
    "remove": "removed the schedule",
}


def start_due(tip: Commit) -> None:
    schedules = tip.repository.schedules.filter(paused=False).select_related("last_run", "platform")
    for schedule in (schedule for schedule in schedules if is_due(schedule, tip)):
        problem = ""
        try:
            start(schedule, tip)
        except SetupError as error:
            problem = str(error)
        if problem != schedule.problem:
            Schedule.objects.filter(id=schedule.id).update(problem=problem)
            tip.repository.touch()


def is_due(schedule: Schedule, tip: Commit) -> bool:
    if schedule.next_at:
        return schedule.next_at <= timezone.now()
    return not schedule.last_run or schedule.last_run.commit_id != tip.id


def start(schedule: Schedule, tip: Commit) -> None:
    last = schedule.last_run
    commit, wheel = newest_build(schedule.platform, tip) if schedule.follows_builds else (tip, "")
    if last and last.commit == commit and not schedule.next_at:
        raise SetupError(wordings.NO_NEWER_WHEEL())
    if last and not last.finished_at and last.environment.offered in Environment.objects.online():
        raise SetupError(wordings.STILL_UNDER_WAY(run=last.id))
    environment = reference.for_schedule(schedule.platform, schedule.modes)
    environment = environment.with_wheel(commit.sha) if wheel else environment
    if not (modes := [mode for name, mode in all_modes().items() if name in schedule.modes]):
        raise SetupError(wordings.MODES_REMOVED())
    specs = specs_for_lines(commit, schedule.tests, modes, enabled_only=schedule.enabled_only)
    trigger = wordings.NIGHTLY if schedule.next_at else wordings.ON_EACH_COMMIT
    title = listing([title_for(schedule.tests), trigger()])
    with transaction.atomic():
        # Conditional, in case a second scheduler runs.
        row = Schedule.objects.filter(id=schedule.id)
        if row.filter(fired_at=schedule.fired_at).update(fired_at=timezone.now()):
            reference.adopt(environment.offered)
            run = start_run(
                commit, environment, specs, title=title, origin=Run.Origin.SCHEDULER, wheel=wheel
            )
            row.update(last_run=run)
    if last and not last.finished_at:
        leases.cancel(last, why="since its environment is gone")


@transaction.atomic
def add(repository: Repository, fields: dict[str, Any], user: User) -> Schedule:
    schedule, created = repository.schedules.get_or_create(**fields)
    if created:
        record(user, "added the schedule", schedule)
    return schedule


@transaction.atomic
def change(schedule: Schedule, action: str, user: User) -> None:
    record(user, ACTIONS[action], schedule)
    if action == "remove":
        schedule.delete()
    else:
        Schedule.objects.filter(id=schedule.id).update(paused=action == "pause", problem="")
