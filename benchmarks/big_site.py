"""A site that holds the made-up suite. Results go in through the workers' own endpoint."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import mean

from django.db import connection, transaction
from django.test import Client

import runner
from benchmarks import suite
from benchmarks.web import Web
from dashboard.accounts.owner import owner
from dashboard.campaigns import saving
from dashboard.campaigns.lists.names import ListedName
from dashboard.campaigns.models import Campaign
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

PAGES = """/ /map/ /matrix/ /matrix/?path=test/legacy_test /matrix/?mode=pir&state=blocked
/search/?q=op12 /search/?q=pir:blocked+legacy:migrated /campaigns/ /campaigns/1/ /blockers/ /ready/
/flaky/ /numerics/ /numerics/failing/ /numerics/grown/ /numerics/loose/ /numerics/across/
/numerics/precision/ /history/ /history/tests/ /history/prs/ /pulls/ /runs/ /workers/ /registered/
/operators/ /search/?q=op:op12 /search/?q=op:scale /api/v1/operators
/regressions/ /commits/
/tests/1/ /tests/1/tolerance/ /api/v1/overview /api/v1/tests /api/v1/tree /api/v1/files
/api/v1/blockers /api/v1/ready /api/v1/numerics/near /api/v1/campaigns/1/files /api/v1/runs
""".split()  # noqa: SIM905


CAMPAIGNS = [("dygraph_to_static", "pir"), ("legacy_test", "pir"), ("prim", "prim"), ("ir", "cinn")]

Sent = tuple[int, bytes]  # a job, and a report on it
Meanwhile = Callable[[], AbstractContextManager[object]]


class Site:
    def __init__(self, folder: Path, tests: int, web: Web) -> None:
        self.web = web
        self.files = {file.path: file for file in suite.files(tests)}
        self.checkout, self.runs = folder / "checkout", 0
        suite.write_repository(self.checkout, list(self.files.values()))
        self.repository = open_repository(str(self.checkout), "HEAD")
        tracking.serve(self.repository, "HEAD")
        register(self.repository, ["test"])
        for name, mode in CAMPAIGNS:
            campaign = Campaign(repository=self.repository, name=name, mode=mode)
            saving.save(campaign, [ListedName(f"test/{name}")], owner())
        self.token = workers.issue_token("worker")
        self.client = Client(headers={"Host": "localhost"})
        self.client.force_login(owner())
        web.client.cookies.update({name: kept.value for name, kept in self.client.cookies.items()})

    def pages(self) -> dict[str, str]:
        return {url[:33]: url for url in PAGES} | {"a run": f"/runs/{self.runs}/"}

    def start(self) -> Run:
        self.runs += 1
        suite.commit(self.checkout, self.runs)
        tip = tracking.follow(self.repository)
        workers.hear(Worker.objects.get(), presence(probed()))
        specs = [
            runner.JobSpec(file=path, modes=list(runner.MODES.values())) for path in self.files
        ]
        environment = Environment.objects.record(probed())
        return start_run(tip, environment, specs, title="all", origin=Run.Origin.SCHEDULER)

    def reports(self, jobs: Iterable[Job], size: int | None = None) -> Iterator[Sent]:
        """With no `size`, a file is one report."""
        worker = Worker.objects.get()
        for job in jobs:
            claim, file = JobRequest(ticket=uuid.uuid4().hex, slot=0), self.files[job.path]
            leases.take(Job.objects.filter(id=job.id), claim, worker)
            events = [file.collection(), *file.results(self.runs)]
            for first in range(0, len(events), size or len(events)):
                report = JobReport(attempt=1, events=events[first:][:size])
                yield job.id, report.model_dump_json().encode()

    def send(self, report: Sent) -> float:
        return self.web.seconds("POST", f"/worker/jobs/{report[0]}/report", report[1], self.token)

    def small_report_seconds(self, size: int) -> float:
        return mean(map(self.send, self.reports(self.start().jobs.all()[:100], size)))

    def store_run(self, senders: int, meanwhile: Meanwhile = nullcontext) -> float:
        """Results a second. The reports are made first, then sent as fast as they are taken."""
        run = self.start()
        batches = list(self.reports(run.jobs.all()))
        with meanwhile(), ThreadPoolExecutor(senders) as pool:
            start = time.perf_counter()
            list(pool.map(self.send, batches))
            seconds = time.perf_counter() - start
        worker = Worker.objects.get()
        for job, _ in batches:
            reports.finish(job, Ending(attempt=1, status="done"), worker)
        stored = Result.objects.filter(job__run=run).count()
        assert stored == sum(file.tests for file in self.files.values()) * len(runner.MODES)
        reading.read(self.repository, "HEAD")
        disagreements.settle()  # as the scheduler does
        watch.track_regressions()
        watch.tally_commits()
        if connection.vendor == "postgresql":  # as it would between nightly runs
            with connection.cursor() as cursor:
                cursor.execute("VACUUM ANALYZE")
                cursor.execute("CHECKPOINT")
        return stored / seconds

    def copy_last_run(self, times: int) -> None:
        """In SQL, which is quicker. The next real run sets every cell anew."""
        last = Run.objects.latest("id")
        for _ in range(times):
            run = self.start()
            with transaction.atomic():
                run.jobs.update(status=Job.Status.DONE)
                Run.objects.filter(id=run.id).update(finished_at=run.created_at)
                copy(Collection, last, run, {})
                copy(Result, last, run, {"commit_id": run.commit_id})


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
