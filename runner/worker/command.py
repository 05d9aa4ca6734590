"""`pirboard worker`: a Celery worker for one host."""

import logging
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from threading import Event, Thread
from typing import Any
from urllib.parse import urlsplit

from celery import Celery, signals

from pirboard import paths
from pirboard.runner import MODES, SetupError, remove_leftovers
from pirboard.worker import broker
from pirboard.worker.client import HttpDashboard, patiently
from pirboard.worker.executor import Executor
from pirboard.worker.host import Host
from pirboard.worker.options import add_jobs_option
from pirboard.worker.protocol import WAKE, Presence, job_queue

logger = logging.getLogger(__name__)

PRESENCE_SECONDS = 5
REST_SECONDS = 5
WARM_SECONDS = 3600  # for which an idle slot keeps a Paddle in memory


def work(args: list[str]) -> None:
    options = parser().parse_args(args)
    app = broker.create_app(required("BROKER_URL"))
    dashboard = HttpDashboard(options.server, required("PIRBOARD_TOKEN"))
    executor = Executor(dashboard, Event(), REST_SECONDS)
    remove_leftovers()
    host = Host.probe(options.python or [sys.executable], list(MODES.values()), options.jobs)
    queues = [job_queue(key) for key in host.environments]
    for queue in queues:  # before anyone publishes to it, since first uses race on SQLite
        broker.declare(app, queue)
    patiently(dashboard.present)(host.presence(executor.problem()))
    announce(host)
    register(app, host, executor)
    beating = Thread(target=stay_present, args=[dashboard, host, executor], daemon=True)
    beating.start()
    try:
        broker.consume(app, queues, len(host.slots))
    finally:
        executor.stopping.set()
        beating.join()
        executor.close()


def announce(host: Host) -> None:
    for environment in host.environments.values():
        print(f"Taking jobs for Paddle {environment.build.paddle} on {environment.platform.name}")
        if not environment.sandbox:
            print(f"Tests run without a sandbox. {environment.why_no_sandbox}")
    sys.stdout.flush()


def register(app: Celery, host: Host, executor: Executor) -> None:
    @app.task(name=WAKE)
    def wake(key: str) -> None:
        with broker.logged_not_raised(), host.free_slot(key) as slot:
            if slot:  # or else a busy one comes to the job
                executor.drain(slot)

    @signals.worker_shutting_down.connect(weak=False)
    def release_jobs(**kwargs: Any) -> None:
        executor.stopping.set()


def stay_present(dashboard: HttpDashboard, host: Host, executor: Executor) -> None:
    while not executor.stopping.wait(PRESENCE_SECONDS):
        try:
            executor.close(idle_for=WARM_SECONDS)
            dashboard.present(host.presence(executor.problem()))
            paths.heartbeat().touch()
        except (SetupError, OSError) as error:
            logger.warning("%s", error)
    with suppress(SetupError):
        dashboard.present(Presence())


def parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="pirboard worker",
        description="Take jobs from a dashboard. BROKER_URL and PIRBOARD_TOKEN must be set.",
    )
    parser.add_argument("--server", required=True, type=web_address, metavar="URL")
    parser.add_argument(
        "--python",
        action="append",
        help="an interpreter with Paddle; repeatable (default: our own)",
    )
    add_jobs_option(parser)
    return parser


def web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ArgumentTypeError("must be the dashboard's address, such as http://127.0.0.1:8000")
    return text


def required(variable: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    raise SetupError(f"A worker needs {variable} to be set.")
