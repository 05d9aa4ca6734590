"""What one run found, by itself."""

from dataclasses import dataclass

from pirboard.dashboard.catalog.models import Test
from pirboard.dashboard.grouping import grouped
from pirboard.dashboard.progress.activity import run_warnings
from pirboard.dashboard.progress.totals import Tally
from pirboard.dashboard.runs.cells import all_places, complete_places
from pirboard.dashboard.runs.models import Collection, Job, Result, Run
from pirboard.dashboard.runs.states import State, Verdict, decide


@dataclass(frozen=True)
class FileSummary:
    file: str
    status: str  # its collection's, unless its job was lost or cancelled
    cause: str | None
    tests: dict[Test, dict[str, Verdict[Result]]]

    @classmethod
    def of(cls, job: Job) -> "FileSummary":
        results = list(job.results.all().brief().select_related("test"))
        if job.status == Job.Status.DONE:
            status, cause = job.collection.status, job.collection.cause
        else:
            status, cause = job.status, job.error
            complete = complete_places(job, all_places(job))
            results = [result for result in results if (result.test_id, result.mode) in complete]
        results.sort(key=lambda result: (result.test.class_name, result.test.case))
        tests = {test: decide(own) for test, own in grouped(results, lambda r: r.test).items()}
        return cls(job.path, status, cause or None, tests)

    def verdicts(self) -> list[Verdict[Result]]:
        return [verdict for modes in self.tests.values() for verdict in modes.values()]


@dataclass(frozen=True)
class Summary:
    run: Run
    files: list[FileSummary]
    warnings: list[str]

    @classmethod
    def of(cls, run: Run) -> "Summary":
        run.refresh_from_db()
        files = [FileSummary.of(job) for job in run.jobs.select_related("collection")]
        return cls(run, files, run_warnings(run))

    @property
    def is_broken(self) -> bool:
        return any(
            file.status == Collection.Status.IMPORT_ERROR
            or any(verdict.state == State.BROKEN for verdict in file.verdicts())
            for file in self.files
        )

    def tallies(self, files: list[FileSummary]) -> list[Tally]:
        tallies = {mode: Tally(mode) for mode in self.run.modes}
        for file in files:
            for verdict in file.verdicts():
                tallies[verdict.result.mode].counts[verdict.state] += 1
        return list(tallies.values())
