"""Reads a step's run, and says whether its commit is good or bad."""

import math
from collections.abc import Sequence

from dashboard.grouping import grouped
from dashboard.runs.models import Collection, Job, Result
from dashboard.runs.results import reasons
from dashboard.runs.results.call_sites import worst_case
from dashboard.runs.results.deciding import Decision, decide
from dashboard.runs.states import FAILED, State
from dashboard.watch import wordings
from dashboard.watch.bisection.search import Mark
from dashboard.watch.causes import kind_of
from dashboard.watch.models import Bisection, BisectionStep

Outcome = BisectionStep.Outcome
GROWTH = 2  # times, for a diff to have grown
HUGE = 1e300  # stands for NaN and infinity, which JSON columns refuse


def read(step: BisectionStep) -> None:
    """Fill in the step from its finished run. Each job that ran the test is one try."""
    jobs = tries_of(step)
    seen = [outcome_of(job) for job in jobs]
    tested = [each for each in seen if each[0] != Outcome.UNTESTABLE]
    outcomes = {outcome for outcome, _ in tested}
    if Outcome.PASS in outcomes and len(outcomes) > 1:
        step.outcome, step.detail = Outcome.FLAKY, ""
    else:
        # Every try must count, or a confirmation could rest on a single one.
        step.outcome, step.detail = next((each for each in seen if each not in tested), seen[0])
    step.diffs = diffs_of(jobs)


def tries_of(step: BisectionStep) -> list[Job]:
    assert step.run
    selector = step.bisection.name.selector
    asked = (step.path, [selector] if selector else [])
    jobs = step.run.jobs.select_related("collection")
    return [job for job in jobs if (job.path, job.job_spec().selectors) == asked]


def outcome_of(job: Job) -> tuple[str, str]:
    if job.status != Job.Status.DONE:
        return Outcome.UNTESTABLE, job.error
    if job.collection.status == Collection.Status.IMPORT_ERROR:
        return Outcome.IMPORT_ERROR, job.collection.cause
    decisions = list(decisions_of(job).values())
    if failures := [each for each in decisions if each.state in FAILED]:
        return Outcome.FAIL, min(each.result.cause for each in failures)
    if any(each.state == State.FLAKY for each in decisions):
        return Outcome.FLAKY, ""
    if any(each.result.outcome == "pass" for each in decisions):
        return Outcome.PASS, ""
    why = reasons.describe(decisions[0].result) if decisions else wordings.NO_TEST()
    return Outcome.UNTESTABLE, why


def decisions_of(job: Job) -> dict[tuple[int, str], Decision[Result]]:
    """By test and mode."""
    by_test = grouped(job.results.all().brief(), lambda result: result.test_id)
    return {
        (test, mode): decision
        for test, own in by_test.items()
        for mode, decision in decide(own).items()
    }


def diffs_of(jobs: Sequence[Job]) -> dict[str, list[float]]:
    tries: dict[str, dict[int, float]] = {}
    for result in Result.objects.filter(job__in=jobs).only("job", "outcome", "comparisons"):
        for name, comparison in result.by_call_site().items():
            if comparison.max_abs_diff is not None:
                own = tries.setdefault(name, {})
                diff = min(worst_case(comparison.max_abs_diff), HUGE)
                own[result.job_id] = max(own.get(result.job_id, 0), diff)
    return {name: [min(own.values()), max(own.values())] for name, own in tries.items()}


def grown_diff(good: BisectionStep, bad: BisectionStep, call_site: str) -> tuple[str, float] | None:
    """The call site whose diff grew most between the ends, and a limit halfway up that growth."""
    grown = {
        name: (good.diffs[name][1], least)
        for name, (least, _) in bad.diffs.items()
        if name in good.diffs and call_site in ("", name)
        if least and least >= GROWTH * good.diffs[name][1]
    }
    if not grown:
        return None
    name = max(grown, key=lambda name: grown[name][1] / (grown[name][0] or 1 / HUGE))
    before, after = grown[name]
    return name, math.sqrt(before) * math.sqrt(after) if before else after / GROWTH


def mark_of(step: BisectionStep, bad_end: BisectionStep, bisection: Bisection) -> Mark:
    if step.outcome == Outcome.FLAKY:
        return Mark.FLAKY
    if bisection.diff_limit is not None:
        if bisection.call_site not in step.diffs:
            return Mark.UNTESTABLE
        least, greatest = (diff > bisection.diff_limit for diff in step.diffs[bisection.call_site])
        return Mark.BAD if least else Mark.FLAKY if greatest else Mark.GOOD
    if step.outcome == Outcome.PASS:
        return Mark.GOOD
    # A file that fails to import hides its test, unless that is the failure that is sought.
    if step.outcome not in (Outcome.FAIL, bad_end.outcome) or step.outcome == Outcome.UNTESTABLE:
        return Mark.UNTESTABLE
    is_same = step.outcome == bad_end.outcome and kind_of(step.detail) == kind_of(bad_end.detail)
    return Mark.BAD if is_same else Mark.OTHER_FAILURE
