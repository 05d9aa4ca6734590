"""Periodic chores. Each has a thread, so none waits for a test, the broker or another chore."""

import logging
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from threading import Thread

from django.core.management import call_command
from django.db import OperationalError, connection

from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.catalog.sources import update_clone
from pirboard.dashboard.history.upkeep import catch_up
from pirboard.dashboard.runs import (
    collecting,
    health,
    leases,
    queue,
    retention,
    schedules,
    tracking,
)
from pirboard.runner import SetupError
from pirboard.worker import broker

logger = logging.getLogger(__name__)


def sweep() -> None:
    leases.sweep()
    health.scheduler_was_here()


def wake() -> None:
    queue.wake_idle()
    broker.prune(queue.broker_url())


def follow() -> None:
    if repository := Repository.objects.shown():
        with shown_on_pages(repository, "follow_error"):
            tip = tracking.follow(repository)
            schedules.start_due(tip)
            collecting.collect_changed(tip)


def fetch() -> None:
    if repository := Repository.objects.shown():
        with shown_on_pages(repository, "fetch_error"):
            update_clone(repository)


def read_history() -> None:
    if repository := Repository.objects.shown():
        catch_up(repository)


def tidy() -> None:
    retention.remove_old_logs()
    call_command("clearsessions")


@contextmanager
def shown_on_pages(repository: Repository, field: str) -> Iterator[None]:
    problem = ""
    try:
        yield
    except SetupError as error:
        problem = str(error)
    if problem != getattr(repository, field):
        Repository.objects.filter(id=repository.id).update(**{field: problem})
        repository.touch()


EVERY_SECONDS = {sweep: 2, wake: 2, follow: 5, read_history: 5, fetch: 300, tidy: 3600}


def repeat(chore: Callable[[], None], seconds: int) -> None:
    while True:
        try:
            with closing(connection):
                chore()
        except (SetupError, OperationalError) as error:
            logger.warning("%s: %s", chore.__name__, str(error).partition("\n")[0])
        except Exception:
            logger.exception("%s failed", chore.__name__)
        time.sleep(seconds)


def run_scheduler(chores: Mapping[Callable[[], None], int]) -> None:
    """Any chore can be killed at any point, so stopping needs no care."""
    for chore, seconds in chores.items():
        Thread(target=repeat, args=[chore, seconds], daemon=True).start()
    signal.pause()
