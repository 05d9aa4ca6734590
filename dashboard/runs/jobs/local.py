"""`pirboard run`: the workers' executor and the dashboard's storing code, with no broker."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import BinaryIO

from django.db import connection

from dashboard.catalog.export import Export
from dashboard.catalog.models import Commit, Repository
from dashboard.catalog.names import TestName, selector_name
from dashboard.runs.branch.tracking import chosen_commit
from dashboard.runs.jobs import command_locks, leases, reports
from dashboard.runs.models import Run
from dashboard.storage_errors import StorageError, as_one_line
from runner import Collection, Environment, JobSpec, SetupError, execute, paths
from runner.worker.executor import Executor
from runner.worker.protocol import Assignment, Ending, JobReport, JobRequest, Lease, Renewal
from runner.worker.slots import Slot
from runner.worker.trees import TreeCache


@dataclass
class LocalDashboard:
    """Once storing has failed, it gives no more work and stops the jobs that are running."""

    run: Run
    stopping: Event = field(default_factory=Event)
    writing: Lock = field(default_factory=Lock)
    error: StorageError | None = None

    @contextmanager
    def storing(self) -> Iterator[None]:
        try:
            # Each thread opens a connection, and nothing else would close it.
            with self.writing, as_one_line(), closing(connection):
                yield
        except StorageError as error:
            self.error = self.error or error
            self.stopping.set()

    def claim(self, claim: JobRequest) -> Assignment | None:
        with self.storing():
            return leases.claim_own(claim, self.run)
        return None

    def download_tree(self, lease: Lease, into: BinaryIO) -> None:
        with as_one_line(), closing(connection):
            leases.write_tree(lease, None, into)

    def report(self, job: int, report: JobReport) -> Renewal:
        with self.storing():
            return reports.report(job, report, None)
        return Renewal(held=False)

    def finish(self, job: int, ending: Ending) -> None:
        with self.storing():
            reports.finish(job, ending, None)


def run_here(
    run: Run, slots: list[Slot], tick: Callable[[], None], later: Sequence[Run] = ()
) -> None:
    """Return when the run is over. An interrupt cancels it, and keeps its results so far."""
    dashboard = LocalDashboard(run)
    executor = Executor(dashboard, dashboard.stopping)
    try:
        with (
            command_locks.holding({run, *later}),
            deferred_suspension(dashboard.writing) as suspend_if_asked,
            closing(executor),
            ThreadPoolExecutor(len(slots)) as pool,
        ):
            try:
                futures = [pool.submit(executor.drain, slot) for slot in slots]
                while wait(futures, timeout=0.5).not_done:
                    suspend_if_asked()
                    leases.still_here([run, *later])
                    tick()
            finally:
                dashboard.stopping.set()
        if dashboard.error:
            raise dashboard.error
        if problem := executor.problem():
            leases.set_back(run.jobs.all().open(), problem)
    finally:
        leases.cancel(run)
    for future in futures:
        future.result()


@contextmanager
def deferred_suspension(writing: Lock) -> Iterator[Callable[[], None]]:
    """Make Ctrl-Z wait for the end of a write, or SQLite would stay locked for the site too."""
    asked = Event()

    def suspend_if_asked() -> None:
        if asked.is_set():
            with writing:
                asked.clear()
                os.kill(os.getpid(), signal.SIGSTOP)

    former = signal.signal(signal.SIGTSTP, lambda *_: asked.set())
    try:
        yield suspend_if_asked
    finally:
        signal.signal(signal.SIGTSTP, former)


def tree_of(commit: Commit, file: str) -> AbstractContextManager[Path]:
    export = Export(commit, file)
    return TreeCache(paths.trees()).use(export.name, export.write)


def unpacked_commit(repository: Repository, sha: str, file: str) -> Commit:
    """Unpack a commit's tests while finding its place in history, which takes as long."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(unpack, Commit(repository=repository, sha=sha), file)
        return chosen_commit(repository, sha)


def unpack(commit: Commit, file: str) -> None:
    # Errors are left for the job, which unpacks again and reports them.
    with suppress(SetupError, OSError), tree_of(commit, file):
        pass


def check_names(names: list[TestName], commit: Commit, environment: Environment) -> None:
    """Refuse a class or a method that its file lacks. Only importing the file can tell."""
    for path in sorted({name.path for name in names if name.selector}):
        selectors = [name.selector for name in names if name.selector and name.path == path]
        with tree_of(commit, path) as tree:
            events = list(
                execute(JobSpec(file=path, selectors=selectors, modes=[]), tree, environment)
            )
        for event in events:
            if isinstance(event, Collection) and event.status != "import_error" and event.unmatched:
                raise SetupError(f"{path} has no test '{selector_name(event.unmatched[0])}'.")
