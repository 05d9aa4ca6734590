"""The scheduler's chores for jobs and for the tracked branch."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command

from dashboard.catalog.models import Repository
from dashboard.catalog.sources import update_clone
from dashboard.runs.branch import stale_files, tracking
from dashboard.runs.explaining import starting as explaining
from dashboard.runs.jobs import leases, waking
from dashboard.runs.planning import schedules
from dashboard.runs.results import retention
from runner import SetupError
from runner.worker import broker


def recover_lost_jobs() -> None:
    leases.sweep()


def wake_idle_workers() -> None:
    waking.wake_idle()
    broker.prune(waking.broker_url())


def follow_branch() -> None:
    if repository := Repository.objects.current():
        with storing_error(repository, "follow_error"):
            tip = tracking.follow(repository)
            schedules.start_due(tip)
            stale_files.collect_changed(tip)


def explain_new_failures() -> None:
    explaining.explain_unasked(explaining.newly_broken())


def fetch_clone() -> None:
    if repository := Repository.objects.current():
        with storing_error(repository, "fetch_error"):
            update_clone(repository)


def remove_old_data() -> None:
    retention.remove_old_logs()
    call_command("clearsessions")


@contextmanager
def storing_error(repository: Repository, field: str) -> Iterator[None]:
    problem = ""
    try:
        yield
    except SetupError as error:
        problem = str(error)
    if problem != getattr(repository, field):
        Repository.objects.filter(id=repository.id).update(**{field: problem})
        repository.touch()
