"""What one run found, by itself."""

from dataclasses import dataclass

from dashboard.catalog.models import Test
from dashboard.grouping import grouped
from dashboard.progress.activity.runs import run_warnings
from dashboard.progress.failures.flakiness import Repeats, repeats_of
from dashboard.progress.overview.totals import StateCounts
from dashboard.runs.models import Collection, Job, Result, Run
from dashboard.runs.results.cells import all_places, complete_places
from dashboard.runs.results.deciding import Decision, decide
from dashboard.runs.states import State


@dataclass(frozen=True)
class FileSummary:
    file: str
    status: str  # the collection's status, or the job's if that was lost or cancelled
    cause: str | None
    tests: dict[Test, dict[str, Decision[Result]]]
    repeats: dict[Test, list[Repeats]]
    traceback: str = ""  # of its import

    @classmethod
    def of(cls, jobs: list[Job]) -> "FileSummary":
        """Summarise a file's jobs. It has one for each seed and part."""
        results = [result for job in jobs for result in _settled(job)]
        results.sort(key=lambda result: (result.test.class_name, result.test.case))
        by_test = grouped(results, lambda result: result.test)
        job = max(jobs, key=lambda job: _ending(job)[0] != Collection.Status.OK)
        status, cause = _ending(job)
        tests = {test: decide(own) for test, own in by_test.items()}
        repeats = {test: repeats_of(own) for test, own in by_test.items()}
        traceback = job.collection.traceback if status == Collection.Status.IMPORT_ERROR else ""
        return cls(job.path, status, cause or None, tests, repeats, traceback)

    def verdicts(self) -> list[Decision[Result]]:
        return [verdict for modes in self.tests.values() for verdict in modes.values()]


def _ending(job: Job) -> tuple[str, str]:
    if job.status == Job.Status.DONE:
        return job.collection.status, job.collection.cause
    return job.status, job.error


def _settled(job: Job) -> list[Result]:
    results = list(job.results.all().brief().select_related("test"))
    if job.status == Job.Status.DONE:
        return results
    complete = complete_places(job, all_places(job))
    return [result for result in results if (result.test_id, result.mode) in complete]


@dataclass(frozen=True)
class RunSummary:
    run: Run
    files: list[FileSummary]
    warnings: list[str]

    @classmethod
    def of(cls, run: Run) -> "RunSummary":
        run.refresh_from_db()
        by_path = run.jobs.select_related("collection").order_by("file__path", "id")
        jobs = grouped(by_path, lambda job: job.file_id)
        files = [FileSummary.of(own) for own in jobs.values()]
        return cls(run, files, run_warnings(run))

    @property
    def is_broken(self) -> bool:
        return any(
            file.status == Collection.Status.IMPORT_ERROR
            or any(verdict.state == State.BROKEN for verdict in file.verdicts())
            for file in self.files
        )

    def tallies(self, files: list[FileSummary]) -> list[StateCounts]:
        tallies = {mode: StateCounts(mode) for mode in self.run.modes}
        for file in files:
            for verdict in file.verdicts():
                tallies[verdict.result.mode].counts[verdict.state] += 1
        return list(tallies.values())
