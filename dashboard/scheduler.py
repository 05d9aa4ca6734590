"""Every periodic chore. Each has its own thread, so none waits for the broker or for another."""

import logging
import signal
import time
from collections.abc import Callable
from contextlib import closing
from threading import Thread

from django.db import OperationalError, connection

from dashboard.history import chores as history
from dashboard.progress.trends import disagreements
from dashboard.pulls import chores as pulls
from dashboard.runs import chores as runs
from runner import SetupError

logger = logging.getLogger(__name__)

# The seconds to wait after each round of a chore.
CHORES: dict[Callable[[], None], int] = {
    runs.recover_lost_jobs: 2,
    runs.wake_idle_workers: 2,
    runs.follow_branch: 5,
    runs.fetch_clone: 300,
    runs.remove_old_data: 3600,
    history.read_history: 5,
    disagreements.settle: 30,
    pulls.advance_checks: 1,
    pulls.check_pushes: 1,
    pulls.poll_github: 1,
    pulls.take_hints: 1,
    pulls.post_to_github: 1,
    pulls.look_for_wheels: 60,
}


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


def run_scheduler() -> None:
    """Any chore can be killed at any point, so stopping needs no care."""
    for chore, seconds in CHORES.items():
        Thread(target=repeat, args=[chore, seconds], daemon=True).start()
    signal.pause()
