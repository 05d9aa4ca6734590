"""A site that holds the made-up suite, its history, and full runs of it."""

import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.db import connection, transaction

import runner
from benchmarks import suite, suite_history
from dashboard.catalog.models import Repository
from dashboard.catalog.registry import register
from dashboard.catalog.sources import open_repository
from dashboard.history import reading
from dashboard.progress.trends import disagreements
from dashboard.runs.branch import tracking
from dashboard.runs.jobs import leases, reports, workers
from dashboard.runs.models import Collection, Environment, Job, Result, Run, Worker
from dashboard.runs.planning.starting import start_run
from dashboard.watch import chores as watch
from runner.worker.protocol import Ending, JobReport, JobRequest
from tests.support.world import presence, probed

TITLE = "all"  # of a full run


class Site:
    def __init__(self, folder: Path, tests: int) -> None:
        self.files = {file.path: file for file in suite.files(tests)}
        self.results = tests * len(runner.MODES)  # of a full run
        self.checkout = folder / "checkout"

    @property
    def repository(self) -> Repository:
        return Repository.objects.current()

    @property
    def runs(self) -> int:
        return Run.objects.filter(title=TITLE).count()

    def create(self) -> None:
        suite_history.write_repository(self.checkout, list(self.files.values()))
        repository = open_repository(str(self.checkout), "main")
        tracking.serve(repository, "main")
        register(repository, ["test"])
        workers.issue_token("worker")

    def bring_online(self) -> None:
        workers.hear(Worker.objects.get(), presence(probed()))

    def start(self) -> Run:
        suite_history.commit(self.checkout, f"[Series0] A change (#{50_000 + self.runs})")
        tip = tracking.follow(self.repository)
        self.bring_online()
        specs = [
            runner.JobSpec(file=path, modes=list(runner.MODES.values())) for path in self.files
        ]
        environment = Environment.objects.record(probed())
        return start_run(tip, environment, specs, title=TITLE, origin=Run.Origin.SCHEDULER)

    def events(self, job: Job, number: int) -> list[runner.Event]:
        """What the job's file gives in the run with this number."""
        file = self.files[job.path]
        return [file.collection(), *file.results(number)]

    def take(self, jobs: Iterable[Job]) -> Iterator[Job]:
        worker = Worker.objects.get()
        for job in jobs:
            claim = JobRequest(ticket=uuid.uuid4().hex, slot=0)
            leases.take(Job.objects.filter(id=job.id), claim, worker)
            yield job

    def finish(self, job: Job, events: list[runner.Event]) -> None:
        worker = Worker.objects.get()
        reports.report(job.id, JobReport(attempt=1, events=events), worker)
        reports.finish(job.id, Ending(attempt=1, status="done"), worker)

    def run(self) -> None:
        run, number = self.start(), self.runs
        for job in self.take(run.jobs.all()):
            self.finish(job, self.events(job, number))
        self.settle(run)

    def settle(self, run: Run) -> None:
        """What the scheduler and the database would do between nightly runs."""
        assert Result.objects.filter(job__run=run).count() == self.results
        reading.read(self.repository, "main")
        disagreements.settle()
        watch.track_regressions()
        watch.tally_commits()
        vacuum()

    def copy_last_run(self, times: int) -> None:
        """In SQL, which is quicker. The next real run sets every cell anew."""
        last = Run.objects.filter(title=TITLE).latest("id")
        for _ in range(times):
            run = self.start()
            with transaction.atomic():
                run.jobs.update(status=Job.Status.DONE)
                Run.objects.filter(id=run.id).update(finished_at=run.created_at)
                copy(Collection, last, run, {})
                copy(Result, last, run, {"commit_id": run.commit_id})


def vacuum() -> None:
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")


def copy(
    model: type[Collection | Result], source: Run, target: Run, values: dict[str, int]
) -> None:
    table, jobs = model._meta.db_table, Job._meta.db_table
    columns = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    picked = [str(({"job_id": "twin.id"} | values).get(name, f'own."{name}"')) for name in columns]
    listed = ", ".join(f'"{name}"' for name in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({listed}) SELECT {', '.join(picked)} FROM {jobs} job "
            f"JOIN {jobs} twin ON twin.file_id = job.file_id "
            f"JOIN {table} own ON own.job_id = job.id "
            f"WHERE job.run_id = {source.id} AND twin.run_id = {target.id}"
        )
