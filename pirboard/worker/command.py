"""`pirboard worker`: a Celery worker for one environment."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from ctypes import c_bool
from multiprocessing.sharedctypes import RawValue
from typing import Any
from urllib.parse import urlsplit

from celery import Celery, signals

from pirboard import paths
from pirboard.runner import MODES, SetupError
from pirboard.worker import broker
from pirboard.worker.client import HttpDashboard, patiently
from pirboard.worker.executor import Executor, Interpreter
from pirboard.worker.options import add_executor_options
from pirboard.worker.protocol import RUN_JOB, environment_key, job_queue
from pirboard.worker.trees import TreeCache

OFFER_SECONDS = 10


def work(args: list[str]) -> None:
    options = parser().parse_args(args)
    app = broker.create_app(required("BROKER_URL"))
    dashboard = HttpDashboard(options.server, required("PIRBOARD_TOKEN"))
    interpreter = Interpreter.probe(options.python, MODES.values())
    queue = job_queue(environment_key(interpreter.environment))
    broker.declare(app, queue)  # before anyone publishes to it, since first uses race on SQLite
    patiently(dashboard.offer)(interpreter.environment)
    register(app, dashboard, interpreter)
    broker.consume(app, queue, "--pool=prefork", f"--concurrency={options.jobs}")


def register(app: Celery, dashboard: HttpDashboard, interpreter: Interpreter) -> None:
    stopping = RawValue(c_bool, False)  # shared with the pool's processes
    executor = Executor(dashboard, interpreter, TreeCache(paths.trees()), lambda: stopping.value)

    @app.task(name=RUN_JOB)
    def run_job(job: int) -> None:
        with broker.logged_not_raised():
            executor.take(job)

    @signals.worker_shutting_down.connect(weak=False)
    def release_jobs(**kwargs: Any) -> None:
        stopping.value = True

    @signals.worker_ready.connect(weak=False)
    def keep_offering(sender: Any, **kwargs: Any) -> None:
        sender.timer.call_repeatedly(OFFER_SECONDS, offer)

    def offer() -> None:
        with broker.logged_not_raised():
            dashboard.offer(interpreter.environment)


def parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="pirboard worker",
        description="Take jobs from a dashboard. BROKER_URL and PIRBOARD_TOKEN must be set.",
    )
    parser.add_argument("--server", required=True, type=web_address, metavar="URL")
    add_executor_options(parser)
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
