"""`pirboard run`: the workers' executor and the dashboard's storing code, with no broker."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from threading import Event
from typing import BinaryIO

from django.db import connection

from pirboard import paths
from pirboard.dashboard.catalog.export import Export
from pirboard.dashboard.catalog.models import Commit
from pirboard.dashboard.catalog.names import TestName, selector_name
from pirboard.dashboard.runs import leases
from pirboard.dashboard.runs.models import Run
from pirboard.runner import Collection, Environment, JobSpec, SetupError, execute
from pirboard.worker.executor import Executor, Interpreter
from pirboard.worker.protocol import Assignment, Ending, Lease, Renewal, Report
from pirboard.worker.trees import TreeCache


@contextmanager
def own_connection() -> Iterator[None]:
    """Each thread opens a connection, and nothing else would close it."""
    try:
        yield
    finally:
        connection.close()


class LocalDashboard:
    @own_connection()
    def claim(self, job: int) -> Assignment | None:
        return leases.claim(job, None)

    @own_connection()
    def download_tree(self, lease: Lease, into: BinaryIO) -> None:
        leases.write_tree(lease, None, into)

    @own_connection()
    def report(self, job: int, report: Report) -> Renewal:
        return leases.report(job, report, None)

    @own_connection()
    def finish(self, job: int, ending: Ending) -> None:
        leases.finish(job, ending, None)


def run_here(run: Run, interpreter: Interpreter, threads: int, tick: Callable[[], None]) -> None:
    """Return when the run is over. An interrupt cancels it, and keeps its results so far."""
    stopping = Event()
    executor = Executor(LocalDashboard(), interpreter, TreeCache(paths.trees()), stopping.is_set)
    try:
        with ThreadPoolExecutor(threads) as pool:
            try:
                jobs = run.jobs.values_list("id", flat=True)
                futures = [pool.submit(executor.take, job) for job in jobs]
                while wait(futures, timeout=0.5).not_done:
                    tick()
            finally:
                stopping.set()
    finally:
        leases.cancel(run)
    for future in futures:
        future.result()


def check_names(names: list[TestName], commit: Commit, environment: Environment) -> None:
    """Only importing a file can tell whether it has a class or a method."""
    for path in sorted({name.path for name in names if name.selector}):
        selectors = [name.selector for name in names if name.selector and name.path == path]
        export = Export(commit, path)
        tree = TreeCache(paths.trees()).get(export.name, export.write)
        for event in execute(JobSpec(file=path, selectors=selectors, modes=[]), tree, environment):
            if isinstance(event, Collection) and event.status != "import_error" and event.unmatched:
                raise SetupError(f"{path} has no test '{selector_name(event.unmatched[0])}'.")
