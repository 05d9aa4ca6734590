"""Every periodic chore. Each has its own thread, so none waits for the broker or for another."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from threading import Thread

from django.db import OperationalError, connection

from dashboard.catalog.git import NETWORK_SECONDS
from dashboard.history import chores as history
from dashboard.progress.trends import disagreements
from dashboard.pulls import chores as pulls
from dashboard.pulls.explaining import explain_checks
from dashboard.runs import chores as runs
from dashboard.runs import health
from dashboard.watch import chores as watch
from runner import SetupError

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
NETWORK = NETWORK_SECONDS + 300  # a fetch gives up by itself before this


@dataclass
class Chore:
    work: Callable[[], None]
    pause: float  # seconds between rounds
    patience: float = 120  # seconds that a round may take
    ended_at: float = field(default_factory=time.monotonic)  # its last round that did not crash

    @property
    def is_stuck(self) -> bool:
        return time.monotonic() - self.ended_at > self.pause + self.patience

    def repeat(self) -> None:
        while True:
            self.do_round()
            time.sleep(self.pause)

    def do_round(self) -> None:
        with logging_errors(self.work.__name__), closing(connection):
            try:
                self.work()
            except SetupError as error:  # something outside is at fault, such as the broker
                logger.warning("%s: %s", self.work.__name__, error)
            self.ended_at = time.monotonic()


def all_chores() -> list[Chore]:
    return [
        Chore(runs.recover_lost_jobs, 2, patience=30),
        Chore(runs.wake_idle_workers, 2),
        Chore(runs.follow_branch, 5, patience=900),
        Chore(runs.fetch_clone, 300, patience=NETWORK),
        Chore(runs.remove_old_data, 3600, patience=3600),
        Chore(runs.explain_new_failures, 10, patience=900),
        Chore(explain_checks, 10, patience=900),
        Chore(watch.track_regressions, 5, patience=900),
        Chore(watch.advance_bisections, 2, patience=3600),
        Chore(watch.tally_commits, 5, patience=900),
        Chore(watch.send_messages, 3, patience=900),
        Chore(history.read_history, 5, patience=6 * 3600),
        Chore(disagreements.settle, 30, patience=900),
        Chore(pulls.advance_checks, 1, patience=900),
        Chore(pulls.check_pushes, 1, patience=NETWORK),
        Chore(pulls.follow_branches, 5, patience=900),
        Chore(pulls.poll_github, 1, patience=900),
        Chore(pulls.take_hints, 1, patience=NETWORK),
        Chore(pulls.post_to_github, 1, patience=900),
        Chore(pulls.look_for_wheels, 60, patience=3600),
    ]


@contextmanager
def logging_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        logger.warning("%s: %s", name, str(error).partition("\n")[0])
    except Exception:
        logger.exception("%s failed", name)


def report_health(chores: list[Chore]) -> None:
    with logging_errors("heartbeat"), closing(connection):
        health.scheduler_was_here([chore.work.__name__ for chore in chores if chore.is_stuck])


def run_scheduler() -> None:
    """Any chore can be killed at any point, so stopping needs no care."""
    chores = all_chores()
    for chore in chores:
        Thread(target=chore.repeat, daemon=True).start()
    while True:
        report_health(chores)
        time.sleep(HEARTBEAT_SECONDS)
