from dataclasses import dataclass

from django.db.models import QuerySet

from dashboard.runs.models import Explanation, ExplanationRequest, Job, Result, Run
from runner.explaining.wordings import CANNOT_RUN


@dataclass(frozen=True)
class Explained:
    """What is known of a result's diff, and what is under way."""

    result: Result
    explanations: list[Explanation]  # one for each variant
    run: Run | None  # that was last started for it

    @property
    def is_under_way(self) -> bool:
        return bool(self.run and not self.run.finished_at)

    @property
    def can_be_asked(self) -> bool:
        """Whether it has a diff or a failure that an operator may be behind."""
        result = self.result
        return result.outcome in ("fail", "error") or result.across_finding == Result.Finding.DIFF

    @property
    def lost_job(self) -> Job | None:
        return self.run.jobs.filter(status=Job.Status.LOST).first() if self.run else None


def brief() -> QuerySet[Explanation]:
    related = ["test", "job__run__commit", "job__run__environment__platform"]
    return Explanation.objects.defer("before", "after", "call").select_related(*related)


def explained(results: list[Result]) -> dict[int, Explained]:
    """By the id of each of one test's results. An explanation holds for its own commit only."""
    requests = ExplanationRequest.objects.filter(result__in=results).select_related("run")
    runs = {request.result_id: request.run for request in requests}
    known = brief().filter(
        test__in={result.test_id for result in results},
        job__run__commit__sha__in={result.commit.sha for result in results},
    )
    found = {}
    for result in results:
        run = runs.get(result.id)
        latest = {each.variant: each for each in known if is_of(each, result, run)}
        variants = [latest[name] for name in sorted(latest)]
        ran = [each for each in variants if not did_not_run(each)]
        found[result.id] = Explained(result, ran or variants, run)
    return found


def did_not_run(explanation: Explanation) -> bool:
    return getattr(explanation.details["note"], "code", "") == CANNOT_RUN.code


def is_of(explanation: Explanation, result: Result, asked: Run | None) -> bool:
    run = explanation.job.run
    place = run.commit.sha, run.environment_id, explanation.job.spec["seed"]
    is_same = place == (result.commit.sha, result.environment_id, result.seed)
    return explanation.mode == result.mode and (is_same or run == asked)
