"""The one Celery task. Its message names no job, so losing or doubling one does no harm."""

from typing import TYPE_CHECKING

import celery

from runner.worker import broker
from runner.worker.executor import Executor
from runner.worker.host import Host
from runner.worker.protocol import WAKE

if TYPE_CHECKING:
    Task = celery.Task[[str], None]
else:
    Task = celery.Task


class Wake(Task):
    """Has a free slot take jobs from the dashboard until there are none."""

    name = WAKE

    def __init__(self, host: Host, executor: Executor) -> None:
        self.host = host
        self.executor = executor

    def run(self, environment_key: str) -> None:
        with broker.logged_not_raised(), self.host.free_slot(environment_key) as slot:
            if slot:  # otherwise a busy slot takes the job when it ends its own
                self.executor.drain(slot)
