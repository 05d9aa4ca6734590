"""Wakes workers through Celery. The database, not the broker, knows what is left to do."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from dashboard.grouping import grouped
from dashboard.runs.jobs.dispatch import Fleet, waiting_runs
from dashboard.runs.models import Environment, Job, Run
from runner.worker import broker
from runner.worker.protocol import WAKE

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)

app_for = cache(broker.create_app)


def broker_url() -> str:
    return settings.BROKER_URL or broker.embedded_url(settings.HOME / "broker.db")


def app() -> "Celery":
    return app_for(broker_url())


def wake_for(run: Run) -> None:
    if run.origin != Run.Origin.COMMAND:
        publish(run.environment.offered, wake_ups_needed([run], Fleet.now()))


def wake_idle() -> None:
    """Send lost wake-ups again: where a job waits, a slot is free and the queue is empty."""
    fleet = Fleet.now()
    for environment, own in grouped(waiting_runs(), lambda run: run.environment.offered).items():
        if (count := wake_ups_needed(own, fleet)) and not broker.declare(app(), environment.queue):
            publish(environment, count)


def wake_ups_needed(runs: list[Run], fleet: Fleet) -> int:
    """How many wake-ups to send. A woken slot takes job after job, so it needs only one."""
    jobs = Job.objects.filter(run__in=runs, status=Job.Status.QUEUED).count()
    return min(jobs, max(map(fleet.free_slots, runs)))


def publish(environment: Environment, count: int) -> None:
    if not count:
        return
    try:
        with app().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            for _ in range(count):
                app().send_task(
                    WAKE, [environment.key], queue=environment.queue, connection=connection
                )
    except Exception as error:  # each transport has its own errors; the scheduler tries again
        logger.warning("Jobs wait for the broker: %s", error)
