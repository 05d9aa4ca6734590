"""`pirboard run`: the workers' executor and the dashboard's storing code, with no broker."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import BinaryIO

from django.db import connection

from dashboard.catalog.export import Export
from dashboard.catalog.models import Commit, Repository
from dashboard.catalog.names import TestName, selector_name
from dashboard.runs.branch.tracking import chosen_commit
from dashboard.runs.jobs import leases, reports
from dashboard.runs.models import Run
from runner import Collection, Environment, JobSpec, SetupError, execute, paths
from runner.worker.executor import Executor
from runner.worker.protocol import Assignment, Ending, JobReport, JobRequest, Lease, Renewal
from runner.worker.slots import Slot
from runner.worker.trees import TreeCache


@contextmanager
def own_connection() -> Iterator[None]:
    """Each thread opens a connection, and nothing else would close it."""
    try:
        yield
    finally:
        connection.close()


@dataclass
class LocalDashboard:
    run: Run

    @own_connection()
    def claim(self, claim: JobRequest) -> Assignment | None:
        return leases.claim_own(claim, self.run)

    @own_connection()
    def download_tree(self, lease: Lease, into: BinaryIO) -> None:
        leases.write_tree(lease, None, into)

    @own_connection()
    def report(self, job: int, report: JobReport) -> Renewal:
        return reports.report(job, report, None)

    @own_connection()
    def finish(self, job: int, ending: Ending) -> None:
        reports.finish(job, ending, None)


def run_here(
    run: Run, slots: list[Slot], tick: Callable[[], None], later: Sequence[Run] = ()
) -> None:
    """Return when the run is over. An interrupt cancels it, and keeps its results so far."""
    stopping = Event()
    executor = Executor(LocalDashboard(run), stopping)
    try:
        with closing(executor), ThreadPoolExecutor(len(slots)) as pool:
            try:
                futures = [pool.submit(executor.drain, slot) for slot in slots]
                while wait(futures, timeout=0.5).not_done:
                    leases.still_here([run, *later])
                    tick()
            finally:
                stopping.set()
        if problem := executor.problem():
            leases.set_back(run.jobs.all().open(), problem)
    finally:
        leases.cancel(run)
    for future in futures:
        future.result()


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
