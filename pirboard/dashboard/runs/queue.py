"""Wakes workers through Celery. The database, not the broker, knows what is left to do."""

import logging
from datetime import timedelta
from functools import cache

from celery import Celery
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from pirboard.dashboard.runs.models import Environment, Job, Run
from pirboard.worker import broker
from pirboard.worker.protocol import RUN_JOB, job_queue

logger = logging.getLogger(__name__)

CLAIM_WITHIN = timedelta(seconds=15)

app_for = cache(broker.create_app)


def app() -> Celery:
    return app_for(settings.BROKER_URL)


def waiting(jobs: QuerySet[Job]) -> QuerySet[Job]:
    return jobs.filter(status=Job.Status.QUEUED).exclude(run__origin=Run.Origin.COMMAND)


def publish(jobs: QuerySet[Job]) -> None:
    rows = list(waiting(jobs).values_list("id", "run__environment__key"))
    if not rows:
        return
    try:
        with app().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            for job, key in rows:
                app().send_task(RUN_JOB, [job], queue=job_queue(key), connection=connection)
    except Exception as error:  # each transport has its own, and the next sweep tries again
        logger.warning("Jobs wait for the broker: %s", error)
    else:
        Job.objects.filter(id__in=[job for job, _ in rows]).update(published_at=timezone.now())


def republish_forgotten() -> None:
    """A job that waits while its queue is empty has lost its message."""
    now = timezone.now()
    for environment in Environment.objects.online():
        jobs = waiting(Job.objects.filter(run__environment=environment))
        publish(jobs.filter(published_at=None, run__created_at__lt=now - timedelta(seconds=2)))
        overdue = jobs.filter(published_at__lt=now - CLAIM_WITHIN)
        if overdue.exists() and not broker.declare(app(), environment.queue):
            publish(overdue)
