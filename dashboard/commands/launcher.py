"""`up` and `demo`: the site, a worker and the scheduler as child processes."""

import os
import socket
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock, Timeout

from dashboard.accounts.links import sign_in_link
from dashboard.accounts.owner import remember_address, site_address
from dashboard.commands.children import Children
from dashboard.runs.jobs.waking import broker_url
from dashboard.runs.jobs.workers import issue_token
from dashboard.runs.models import Environment
from dashboard.runs.planning import reference
from runner import SetupError
from runner.worker.options import add_executor_options, whole_number

WORKER_NAME = "built-in"
USUAL_PORT = 8000


def add_launch_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=whole_number(0, 65535),
        metavar="N",
        help=f"default: {USUAL_PORT}, or any free port if that is taken",
    )
    add_executor_options(parser)


@contextmanager
def sole_site(port: int | None, host: str = "127.0.0.1") -> Iterator[socket.socket]:
    """Take the data folder and the port before anything is changed."""
    try:
        lock = FileLock(settings.HOME / "site.lock").acquire(blocking=False)
    except Timeout:
        raise SetupError(f"It is already running, at {site_address()}.") from None
    with lock, listen(host, port) as listener:
        yield listener


def listen(host: str, port: int | None) -> socket.socket:
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(host, 0)
        raise SetupError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}."
        ) from None


def built_in_environment() -> Environment | None:
    return Environment.objects.filter(offers__worker__name=WORKER_NAME).first()


@dataclass
class Launcher:
    listener: socket.socket
    python: str
    jobs: int | None
    public: bool
    say: Callable[[str], None]

    def serve(self, ready: Callable[[Environment], None]) -> None:
        """Return on Ctrl-C, once every child has stopped."""
        with Children() as children:
            self.say("Starting, and checking which modes this Paddle can run…")
            self.start(children)
            environment = self.wait_for_worker(children)
            reference.adopt(environment)
            ready(environment)
            children.start("scheduler", ["dashboard", "scheduler"])
            self.announce(environment)
            while True:
                for line in children.revive():
                    with suppress(OSError):  # the terminal may be gone, or its disk full
                        self.say(line)
                environment = self.follow_worker(environment)
                time.sleep(1)

    def follow_worker(self, known: Environment) -> Environment:
        """A restarted worker may have a new Paddle, which is then the build of `up`."""
        with suppress(DatabaseError), closing(connection):
            if (offered := built_in_environment()) and offered != known:
                reference.adopt(offered)
                return offered
        return known

    def start(self, children: Children) -> None:
        address = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        remember_address(address)
        fd = self.listener.fileno()
        site = [f"--bind=fd://{fd}", "--config=python:dashboard.gunicorn"]
        public = {"PIRBOARD_PUBLIC": "true"} if self.public else {}
        children.start("site", ["gunicorn", *site], public, fds=[fd])
        worker = [f"--server={address}", f"--python={self.python}"]
        worker += [f"--jobs={self.jobs}"] if self.jobs else []
        access = {
            "PIRBOARD_TOKEN": issue_token(WORKER_NAME),
            "BROKER_URL": broker_url(),
            "DATABASE_URL": "",
            "PIRBOARD_SECRET_KEY": "",
            **{name: "" for name in os.environ if name.startswith("PIRBOARD_GITHUB_")},
        }
        children.start("worker", ["dashboard", "worker", *worker], access)

    def wait_for_worker(self, children: Children) -> Environment:
        while not (environment := built_in_environment()):
            children.check()
            time.sleep(0.2)
        return environment

    def announce(self, environment: Environment) -> None:
        offer = environment.offers.get(worker__name=WORKER_NAME)
        self.say(f"\n  Worker    {environment}, {len(offer.worker.slots)} at a time")
        if not environment.is_reference:
            pinned = environment.platform.reference_version
            self.say(f"  Warning   its runs are scratch: Paddle {pinned} is the pinned reference")
        if not environment.sandboxed:
            self.say(f"  Warning   tests run without a sandbox. {offer.why_no_sandbox}")
        if not environment.network_off:
            self.say("  Warning   this host cannot turn the network off for tests")
        self.say(f"  Site      {site_address()}/")
        self.say(f"  Sign in   {sign_in_link()}")
        self.say("\nThe sign-in link works once. Ctrl-C stops everything.")
