"""Says how a bisection ended, and whom it blames."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from dashboard.catalog.models import Test
from dashboard.runs.models import Collection, Job
from dashboard.runs.states import FAILED
from dashboard.watch import mainline, wordings
from dashboard.watch.bisection import judging
from dashboard.watch.bisection.steps import other_cells
from dashboard.watch.models import Bisection, BisectionStep
from dashboard.watch.regressions.opening import split_off
from dashboard.watch.regressions.suspects import between_builds
from runner.messages import sentences

Outcome = Bisection.Outcome


class Conclusion(NamedTuple):
    outcome: str
    explanation: str
    candidates: Sequence[mainline.Landed] = ()
    confirmations: tuple[BisectionStep, BisectionStep] | None = (
        None  # before the culprit, and at it
    )


def of_gap(bisection: Bisection, good: BisectionStep, bad: BisectionStep) -> Conclusion:
    shas = bisection.commits[good.position + 1 : bad.position + 1]
    candidates, at = mainline.landed(bisection.repository.git, shas), bad.sha[:10]
    if len(shas) > 1:
        why = wordings.HIDDEN(good=good.sha[:10], bad=at, count=len(shas) - 1)
        return Conclusion(Outcome.RANGE, sentences(why, builds_used(bisection)), candidates)
    if candidates[0].changes_source and not bisection.tests_source:
        return Conclusion(Outcome.BUILD, wordings.NOT_REBUILT(bad=at), candidates)
    why = wordings.FOUND(bad=at)
    if bisection.diff_limit is not None:
        before, after = (step.diffs[bisection.call_site][1] for step in (good, bad))
        grown = "NaN" if after == judging.HUGE else f"{after:.3g}"
        why = wordings.FOUND_DIFF(bad=at, before=f"{before:.3g}", after=grown)
    explanation = sentences(why, builds_used(bisection))
    return Conclusion(Outcome.FOUND, explanation, candidates, (good, bad))


def builds_used(bisection: Bisection) -> str:
    if bisection.wheel_template:
        return wordings.OWN_WHEELS()
    if bisection.lays_python_over:
        return wordings.OVERLAID(version=bisection.environment.paddle)
    return wordings.ONE_BUILD(version=bisection.environment.paddle)


def of_wrong_ends(
    bisection: Bisection, good: BisectionStep, bad: BisectionStep, is_good_end_good: bool
) -> Conclusion:
    """The ends are alike, or the wrong way round. Without wheels, Paddle itself may differ."""
    if is_good_end_good:
        why = wordings.BAD_END_PASSES(commit=bad.sha[:10])
    else:
        why = wordings.GOOD_END_FAILS(commit=good.sha[:10])
    regression, shas = bisection.regression, bisection.commits[1:]
    are_alike = is_good_end_good or good.outcome == bad.outcome
    if are_alike and not bisection.tests_source and (not regression or regression.build_changed):
        built = between_builds(regression) if regression else None
        commits = mainline.landed(bisection.repository.git, shas if built is None else built)
        candidates = [commit for commit in commits if commit.changes_source]
        if candidates or regression:
            return Conclusion(Outcome.BUILD, sentences(why, wordings.NEEDS_WHEELS()), candidates)
    return Conclusion(Outcome.UNCONFIRMED, sentences(why, builds_used(bisection)))


@transaction.atomic
def save(bisection: Bisection, conclusion: Conclusion) -> None:
    is_ours = Bisection.objects.filter(id=bisection.id, finished_at=None).update(
        finished_at=timezone.now(),
        outcome=conclusion.outcome,
        explanation=conclusion.explanation,
        candidates=[[commit.sha, commit.subject] for commit in conclusion.candidates],
        culprit=conclusion.candidates[0].sha if conclusion.confirmations else "",
    )
    bisection.refresh_from_db()
    bisection.repository.touch()
    if is_ours and conclusion.confirmations:
        blame(bisection, *conclusion.confirmations)
    elif is_ours and conclusion.outcome in (Outcome.FLAKY, Outcome.UNCONFIRMED):
        give_others_a_turn(bisection)


def give_others_a_turn(bisection: Bisection) -> None:
    """One flaky test must not excuse those that broke with it.

    It happens only once, or a sick host would have hundreds of tests bisected one by one.
    """
    regression, selector = bisection.regression, bisection.name.selector
    if regression and selector and not regression.split_from_id:
        others = regression.cells.exclude(
            test__class_name=selector.class_name, test__case=selector.case
        )
        if others.count() < regression.cells.count():
            split_off(regression, list(others.values_list("id", flat=True)))


def blame(bisection: Bisection, before: BisectionStep, at: BisectionStep) -> None:
    """Blame the tests that were seen to break there. A regression's others get their own."""
    passed, _ = passed_and_failed(before)
    if bisection.diff_limit is not None:
        bisection.blamed.set({test for test, _ in passed})
        return
    passes_too, failed = passed_and_failed(at)
    unimportable = unimportable_tests(at)
    failed |= {cell for cell in passed if cell[0] in unimportable}
    broke = (passed & failed) - passes_too
    bisection.blamed.set({test for test, _ in broke})
    if bisection.regression and broke:
        cells = other_cells(bisection)
        unexplained = [cell.id for cell in cells if (cell.test_id, cell.mode) not in broke]
        if len(unexplained) < len(cells):
            split_off(bisection.regression, unexplained)


def passed_and_failed(step: BisectionStep) -> tuple[set[tuple[int, str]], set[tuple[int, str]]]:
    """Tests, each with a mode."""
    jobs = Job.objects.filter(run=step.run_id or 0, status=Job.Status.DONE)
    seen = [pair for job in jobs for pair in judging.decisions_of(job).items()]
    failed = {cell for cell, decision in seen if decision.state in FAILED}
    return {cell for cell, decision in seen if decision.result.outcome == "pass"}, failed


def unimportable_tests(step: BisectionStep) -> set[int]:
    jobs = Job.objects.filter(
        run=step.run_id or 0, collection__status=Collection.Status.IMPORT_ERROR
    )
    return set(Test.objects.filter(file__in=jobs.values("file")).values_list("id", flat=True))
