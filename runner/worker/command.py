"""`pirboard worker`: a Celery worker for one host."""

import logging
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from threading import Event, Thread
from urllib.parse import urlsplit

from celery import signals

from runner import MODES, SetupError, paths, remove_leftovers
from runner.worker import broker
from runner.worker.client import HttpDashboard, patiently
from runner.worker.executor import Executor
from runner.worker.host import Host
from runner.worker.options import add_jobs_option
from runner.worker.protocol import Presence, job_queue
from runner.worker.tasks import Wake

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
    app.register_task(Wake(host, executor))
    signals.worker_shutting_down.connect(lambda **_: executor.stopping.set(), weak=False)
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
