"""Periodic tasks. They have their own queue and process, so they never wait behind a test."""

from collections.abc import Callable
from contextlib import closing
from threading import Thread

from celery import Celery
from celery.beat import Scheduler, Service
from django.conf import settings
from django.db import connection

from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.catalog.sources import update_clone
from pirboard.dashboard.runs import leases, tracking
from pirboard.worker import broker

QUEUE = "pirboard.upkeep"


def sweep() -> None:
    leases.sweep()
    broker.prune(settings.BROKER_URL)


def follow() -> None:
    if repository := Repository.objects.shown():
        tracking.collect_changed(tracking.follow(repository))


def fetch() -> None:
    if repository := Repository.objects.shown():
        update_clone(repository)


EVERY_SECONDS = {sweep: 3, follow: 5, fetch: 300}


def schedule(app: Celery, chore: Callable[[], None], seconds: int) -> None:
    @app.task(name=f"pirboard.{chore.__name__}", shared=False)
    def task() -> None:
        with closing(connection), broker.logged_not_raised():
            chore()

    app.add_periodic_task(seconds, task.s(), name=task.name, queue=QUEUE, expires=seconds * 5)


def run_scheduler() -> None:
    app = broker.create_app(settings.BROKER_URL)
    for chore, seconds in EVERY_SECONDS.items():
        schedule(app, chore, seconds)
    broker.declare(app, QUEUE)
    beat = Service(app, scheduler_cls=Scheduler)  # the default leaves files in the current folder
    # In a thread: --beat would fork, and close files that SQLite still counts on.
    Thread(target=beat.start, daemon=True).start()
    broker.consume(app, QUEUE, "--pool=threads", f"--concurrency={len(EVERY_SECONDS)}")
