"""Jobs from claim to finish. Celery's task and `pirboard run` both come here."""

import logging
import tempfile
import time
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import cast

from runner import (
    Collection,
    EnvironmentChanged,
    Placement,
    ProcessPool,
    SetupError,
    execute,
    is_full,
    paths,
    remove_leftovers,
    wordings,
)
from runner.explaining.job import explain, modes_needed
from runner.messages import sentences
from runner.records import PaddleRaises
from runner.single_cases import NoSuchCases
from runner.worker.overlays import NeedsBuild, OverlayCache
from runner.worker.protocol import Assignment, Dashboard, Ending, JobRequest
from runner.worker.reporter import Reporter
from runner.worker.slots import Slot
from runner.worker.trees import TreeCache
from runner.worker.wheels import BadWheel, WheelCache

logger = logging.getLogger(__name__)

SICK_AFTER, SICK_SECONDS = 3, 300
MAX_ERROR = 300
ROOM = 256 * 2**20  # for a commit's tests and a job's copy of their folder


@dataclass
class Executor:
    dashboard: Dashboard
    stopping: Event
    rest: float = 0  # seconds after a failure
    trees: TreeCache = field(default_factory=lambda: TreeCache(paths.trees()))
    wheels: WheelCache = field(default_factory=lambda: WheelCache(paths.wheels()))
    overlays: OverlayCache = field(default_factory=lambda: OverlayCache(paths.overlays()))
    idle: dict[int, tuple[float, ProcessPool]] = field(default_factory=dict)  # since when, by slot
    changed: str = ""
    failed: set[int] = field(default_factory=set)  # jobs, since one last went well
    resting_until: float = 0
    last_error: str = ""

    def drain(self, slot: Slot) -> None:
        """Take jobs until the dashboard has none for this slot."""
        _, pool = self.idle.pop(slot.number, (0, ProcessPool(slot.host_slots)))
        try:
            self.take_jobs(slot, pool)
        finally:  # one stays, for a re-run
            pool.trim(0 if self.stopping.is_set() or self.problem() else 1)
            self.idle[slot.number] = time.monotonic(), pool

    def close(self, idle_for: float = 0) -> None:
        """End the interpreters that slots without a job have kept ready."""
        for number, (since, _) in self.idle.copy().items():
            # Whoever pops them owns them, and the slot may have woken meanwhile.
            if time.monotonic() - since >= idle_for and (kept := self.idle.pop(number, None)):
                kept[1].close()

    def take_jobs(self, slot: Slot, pool: ProcessPool) -> None:
        while not self.stopping.is_set() and not self.problem():
            with slot.occupied(self.stopping.is_set):
                claim = JobRequest(ticket=uuid.uuid4().hex, slot=slot.number)
                if not (assignment := self.dashboard.claim(claim)):
                    return
                ending = self.ending_of(assignment, slot, pool)
            self.dashboard.finish(assignment.lease.job, ending)
            if ending.status == "failed":
                self.note_failure(assignment.lease.job, ending.error)
            elif ending.status == "done":
                self.failed.clear()

    def note_failure(self, job: int, error: str) -> None:
        """One job may be at fault itself. When several fail in a row, the host is."""
        self.failed.add(job)
        if len(self.failed) >= SICK_AFTER:
            self.resting_until, self.last_error = time.monotonic() + SICK_SECONDS, error
            if len(error) > MAX_ERROR:
                self.last_error = error[:MAX_ERROR]
        self.stopping.wait(self.rest)

    def problem(self) -> str:
        """Why no job should be taken now."""
        if self.changed:
            return sentences(self.changed, wordings.RESTART_IT())
        if time.monotonic() < self.resting_until:
            return wordings.JOBS_ALL_FAILED(error=self.last_error)
        folders = (self.trees.folder, tempfile.gettempdir())
        if any(is_full(folder, ROOM) for folder in folders):
            remove_leftovers()
            self.trees.prune(keep=0)
            self.wheels.prune(keep=0)
            self.overlays.prune(keep=0)
        full = [folder for folder in folders if is_full(folder, ROOM)]
        return wordings.LOW_ON_DISK(megabytes=ROOM // 2**20, folder=full[0]) if full else ""

    def ending_of(self, assignment: Assignment, slot: Slot, pool: ProcessPool) -> Ending:
        lease = assignment.lease
        try:
            self.run(assignment, slot, pool)
        except (BadWheel, NeedsBuild, NoSuchCases) as error:
            return Ending(attempt=lease.attempt, status="refused", error=str(error))
        except Exception as error:
            is_installed = not (assignment.wheel or assignment.python_change)
            if isinstance(error, EnvironmentChanged) and is_installed:
                self.changed = str(error)
            expected = isinstance(error, SetupError | OSError)
            logger.error("Job %s failed: %s", lease.job, error, exc_info=not expected)
            return Ending(attempt=lease.attempt, status="failed", error=str(error) or repr(error))
        return Ending(
            attempt=lease.attempt, status="released" if self.stopping.is_set() else "done"
        )

    def run(self, assignment: Assignment, slot: Slot, pool: ProcessPool) -> None:
        lease, spec = assignment.lease, assignment.spec
        download = partial(self.dashboard.download_tree, lease)
        interpreter, placement = slot.interpreters[assignment.installed], cast(Placement, slot)
        with Reporter(self.dashboard, lease) as reporter, ExitStack() as using:
            tree = using.enter_context(self.trees.use(assignment.tree, download))
            if wheel := assignment.wheel:
                interpreter, placement = using.enter_context(
                    self.wheels.over(interpreter, wheel, slot)
                )

            def cancelled() -> bool:
                return self.stopping.is_set() or not reporter.held

            modes = modes_needed(spec.modes) if spec.explain else spec.modes
            environment = interpreter.ready_for(modes, placement)
            if change := assignment.python_change:
                environment, placement = using.enter_context(
                    self.overlays.over(environment, change, placement)
                )
            work = explain if spec.explain else execute
            try:
                for event in work(spec, tree, environment, cancelled, placement, pool):
                    reporter.add(event)
            except PaddleRaises as error:
                if not change:
                    raise
                reporter.add(Collection(file=spec.file, status="import_error", cause=str(error)))
