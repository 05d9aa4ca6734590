"""What a job found, at the base or at the head of a check."""

from dataclasses import dataclass, field

from dashboard.catalog.models import Test
from dashboard.grouping import grouped
from dashboard.progress.effects.judging import TestAtCommit, by_mode
from dashboard.pulls import errors, wordings
from dashboard.runs.models import Collection, Job, Result
from dashboard.runs.results.cells import all_places, complete_places
from dashboard.runs.states import State
from runner.messages import sentences

Case = tuple[str, str]  # class and case


@dataclass
class FileAtCommit:
    """A file's tests at one commit. The defaults describe a file that does not exist there."""

    known: bool = True  # whether we know which tests it has
    status: str = ""  # of its collection
    import_error: str = ""
    traceback: str = ""  # of that error
    job_problem: str = ""  # why its job did not finish
    tests: dict[Case, dict[str, TestAtCommit]] = field(default_factory=dict)  # then by mode
    bases: dict[str, list[str]] = field(default_factory=dict)  # of each class

    @classmethod
    def of(cls, job: Job | None) -> "FileAtCommit":
        if job is None:
            return cls()
        collection = Collection.objects.filter(job=job).first()
        if collection is None:
            return cls(known=False, job_problem=problem_of(job))
        if collection.status == Collection.Status.IMPORT_ERROR:
            error = errors.headline(collection.traceback, collection.cause) or wordings.SOME_ERROR()
            return cls(known=False, import_error=error, traceback=collection.traceback)
        measured = measured_tests(job)
        found = cls(status=collection.status, job_problem=problem_of(job))
        for test in Test.objects.filter(id__in=list(collection.variants)):
            found.tests[test.class_name, test.case] = measured.get(test.id, {})
            found.bases[test.class_name] = collection.origins.get(str(test.id), {}).get(
                "classes", []
            )
        return found

    def test(self, case: Case, mode: str) -> TestAtCommit:
        if self.import_error:
            return TestAtCommit("import_error", self.import_error, traceback=self.traceback)
        if self.known and case not in self.tests:
            return TestAtCommit("absent")
        unknown = TestAtCommit("unknown", self.job_problem or wordings.NOT_RUN(), State.NOT_RUN)
        return self.tests.get(case, {}).get(mode, unknown)


def problem_of(job: Job) -> str:
    if job.status == Job.Status.DONE:
        return ""
    ending = wordings.JOB_LOST if job.status == Job.Status.LOST else wordings.JOB_CANCELLED
    return sentences(ending(), job.error)


def measured_tests(job: Job) -> dict[int, dict[str, TestAtCommit]]:
    """Earlier results of the same commit and environment count too, so a re-run hides nothing."""
    places = complete_places(job, all_places(job))
    results = (
        Result.objects.committed()
        .filter(
            test__in={test for test, _ in places},
            commit__sha=job.run.commit.sha,
            environment=job.run.environment_id,
        )
        .defer("other_attempts", "log")
    )
    counted = [result for result in results if (result.test_id, result.mode) in places]
    for result in counted:  # never saved: the findings quote it
        result.cause = errors.headline(result.traceback, result.cause)
    return {test: by_mode(own) for test, own in grouped(counted, lambda r: r.test_id).items()}
