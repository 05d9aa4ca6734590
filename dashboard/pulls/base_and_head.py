"""What a job found, at the base or at the head of a check."""

from dataclasses import dataclass, field

from dashboard.catalog.models import Test
from dashboard.grouping import grouped
from dashboard.pulls.judging import TestAtCommit
from dashboard.runs.models import Collection, Job, Result
from dashboard.runs.results.cells import all_places, complete_places
from dashboard.runs.results.deciding import decide
from dashboard.runs.states import State

Case = tuple[str, str]  # class and case


@dataclass
class FileAtCommit:
    """With no job, the file is absent on this side."""

    known: bool = True  # which tests it has
    import_error: str = ""
    trouble: str = ""  # why its job is not done
    tests: dict[Case, dict[str, TestAtCommit]] = field(default_factory=dict)

    @classmethod
    def of(cls, job: Job | None) -> "FileAtCommit":
        if job is None:
            return cls()
        trouble = (
            ""
            if job.status == Job.Status.DONE
            else f"Its job was {job.status}. {job.error}".strip()
        )
        collection = Collection.objects.filter(job=job).first()
        if collection is None:
            return cls(known=False, trouble=trouble)
        if collection.status == Collection.Status.IMPORT_ERROR:
            return cls(known=False, import_error=collection.cause or "an error")
        tests = Test.objects.filter(id__in=list(collection.variants))
        sides = sides_of(job)
        return cls(
            trouble=trouble, tests={(t.class_name, t.case): sides.get(t.id, {}) for t in tests}
        )

    def side(self, case: Case, mode: str) -> TestAtCommit:
        if self.import_error:
            return TestAtCommit("import_error", self.import_error)
        if self.known and case not in self.tests:
            return TestAtCommit("absent")
        unknown = TestAtCommit("unknown", self.trouble or "It was not run.", State.NOT_RUN)
        return self.tests.get(case, {}).get(mode, unknown)


def sides_of(job: Job) -> dict[int, dict[str, TestAtCommit]]:
    """With all other results at its commit in its environment, so a re-run hides no failure."""
    places = complete_places(job, all_places(job))
    results = Result.objects.filter(
        test__in={test for test, _ in places},
        commit__sha=job.run.commit.sha,
        environment=job.run.environment_id,
    ).defer("other_attempts", "traceback", "log")
    counted = [result for result in results if (result.test_id, result.mode) in places]
    return {test: by_mode(own) for test, own in grouped(counted, lambda r: r.test_id).items()}


def by_mode(results: list[Result]) -> dict[str, TestAtCommit]:
    usual = sorted(
        results, key=lambda result: result.seed == 0
    )  # so that the last has both sides' seed
    return {
        mode: TestAtCommit(
            "ran",
            "",
            verdict.state,
            verdict.result,
            {r.variant: r for r in usual if r.mode == mode},
        )
        for mode, verdict in decide(results).items()
    }
