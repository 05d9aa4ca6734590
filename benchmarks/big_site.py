"""A site that holds the made-up suite. Results go in through the workers' own endpoint."""

import time
import uuid
from pathlib import Path
from statistics import mean

from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from benchmarks import suite
from pirboard import runner
from pirboard.dashboard.campaigns import saving
from pirboard.dashboard.campaigns.lists import Name
from pirboard.dashboard.campaigns.models import Campaign
from pirboard.dashboard.catalog.registry import register
from pirboard.dashboard.catalog.sources import open_repository
from pirboard.dashboard.history import reading
from pirboard.dashboard.progress import findings
from pirboard.dashboard.runs import leases, tracking, workers
from pirboard.dashboard.runs.models import Collection, Environment, Job, Result, Run, Worker
from pirboard.dashboard.runs.planning import start_run
from pirboard.dashboard.web.owner import owner
from pirboard.worker.protocol import Claim, Ending, Report
from tests.dashboard.world import presence, probed

PAGES = """/ /map/ /matrix/ /matrix/?path=test/legacy_test /matrix/?mode=pir&state=blocked
/search/?q=op12 /search/?q=pir:blocked+legacy:migrated /campaigns/ /campaigns/1/ /blockers/ /ready/
/flaky/ /numerics/ /numerics/failing/ /numerics/grown/ /numerics/loose/ /numerics/across/
/numerics/precision/ /history/ /history/tests/ /history/prs/ /pulls/ /runs/ /workers/ /registered/
/tests/1/ /tests/1/tolerance/ /api/v1/overview /api/v1/tests /api/v1/tree /api/v1/files
/api/v1/blockers /api/v1/ready /api/v1/numerics/near /api/v1/campaigns/1/files /api/v1/runs
""".split()  # noqa: SIM905


class Site:
    def __init__(self, folder: Path, tests: int) -> None:
        call_command("migrate", verbosity=0)
        self.files = {file.path: file for file in suite.files(tests)}
        self.checkout, self.runs = folder / "checkout", 0
        suite.write_repository(self.checkout, list(self.files.values()))
        self.repository = open_repository(str(self.checkout), "HEAD")
        tracking.serve(self.repository, "HEAD")
        register(self.repository, ["test"])
        campaign = Campaign(repository=self.repository, name="Dy2St", mode="pir")
        saving.save(campaign, [Name("test/dygraph_to_static")], owner())
        token = workers.issue_token("worker")
        self.worker = Client(headers={"Host": "localhost", "Authorization": f"Bearer {token}"})
        self.client = Client(headers={"Host": "localhost"})
        self.client.force_login(owner())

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

    def report(self, job: Job, size: int | None = None) -> list[float]:
        """The seconds that each report took. With no `size`, the file is one report."""
        worker, file, seconds = Worker.objects.get(), self.files[job.path], []
        leases.take(Job.objects.filter(id=job.id), Claim(ticket=uuid.uuid4().hex, slot=0), worker)
        events = [file.collection(), *file.results(self.runs)]
        for first in range(0, len(events), size or len(events)):
            body = Report(attempt=1, events=events[first:][:size]).model_dump_json()
            start = time.perf_counter()
            answer = self.worker.post(f"/worker/jobs/{job.id}/report", body, "application/json")
            seconds.append(time.perf_counter() - start)
            assert answer.json()["held"]
        leases.finish(job.id, Ending(attempt=1, status="done"), worker)
        return seconds

    def small_report_seconds(self, size: int) -> float:
        return mean(
            each for job in self.start().jobs.all()[:100] for each in self.report(job, size)
        )

    def store_run(self) -> float:
        """Results a second, over the time that the reports took."""
        seconds = sum(sum(self.report(job)) for job in self.start().jobs.all())
        stored = sum(file.tests for file in self.files.values()) * len(runner.MODES)
        reading.read(self.repository, "HEAD")
        findings.settle()  # as the scheduler does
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
