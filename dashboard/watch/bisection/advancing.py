"""Takes a bisection one step further. The scheduler and `pirboard bisect` both come here.

All that it knows is in its steps, so whoever drives it can be killed at any point.
"""

from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import IntegrityError
from django.db.models import Q
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Repository
from dashboard.runs.jobs import leases
from dashboard.runs.models import Run
from dashboard.watch import wordings
from dashboard.watch.bisection import concluding, judging, steps
from dashboard.watch.bisection.builds import wheel_of
from dashboard.watch.bisection.concluding import Conclusion
from dashboard.watch.bisection.search import Mark, UntestableRange, narrow
from dashboard.watch.models import Bisection, BisectionStep
from runner import SetupError
from runner.messages import sentences

Outcome = Bisection.Outcome
Try = tuple[int, bool]  # a position, and whether the try is a confirmation

MAX_UNTESTABLE = 30  # commits that were run in vain, after which the range is given as it is
SILENCE = timedelta(hours=1)


def advance_all(repository: Repository) -> None:
    unfinished = repository.bisections.filter(finished_at=None)
    for bisection in unfinished.exclude(origin=Run.Origin.COMMAND):
        if bisection.regression and bisection.regression.closed_at:
            stop(bisection, wordings.RECOVERED())
            continue
        try:
            with suppress(IntegrityError):  # a second scheduler took the step
                advance(bisection)
        except SetupError as error:
            stop(bisection, str(error))


def cancel(bisection: Bisection, user: User) -> None:
    if not bisection.finished_at:
        record(
            user, actions.CANCELLED, actions.BISECTION(id=bisection.id, test=bisection.test_name)
        )
        stop(bisection, wordings.CANCELLED())


def stop(bisection: Bisection, why: str) -> None:
    concluding.save(bisection, Conclusion(Outcome.STOPPED, why))
    for run in Run.objects.filter(id__in=bisection.steps.values("run"), finished_at=None):
        leases.cancel(run, why="since its bisection stopped")


def advance(bisection: Bisection) -> Run | None:
    """The run that the bisection now waits for, or None once it has ended."""
    while Bisection.objects.filter(id=bisection.id, finished_at=None).exists():
        tried = {(s.position, s.is_confirmation): s for s in bisection.steps.select_related("run")}
        for step in tried.values():
            if step.run and not step.outcome:
                if not step.run.finished_at:
                    return step.run
                if step.run.cancelled_at:
                    stop(bisection, wordings.CANCELLED())
                    return None
                judging.read(step)
                step.save(update_fields=["outcome", "detail", "diffs"])
        if not tried:
            choose_builds(bisection)
        if isinstance(move := next_move(bisection, tried), Conclusion):
            concluding.save(bisection, move)
        else:
            steps.begin(bisection, *move)
    bisection.refresh_from_db()
    return None


def choose_builds(bisection: Bisection) -> None:
    """Unless both ends have a wheel, the installed build runs every commit."""
    git, template = bisection.repository.git, bisection.wheel_template
    ends = bisection.commits[0], bisection.commits[-1]
    if template and not all(wheel_of(git, template, sha) for sha in ends):
        bisection.wheel_template = ""
        bisection.save(update_fields=["wheel_template"])


def next_move(bisection: Bisection, tried: dict[Try, BisectionStep]) -> Try | Conclusion:
    last = len(bisection.commits) - 1
    for end in (last, 0):
        if (end, False) not in tried:
            return end, False
    good_end, bad_end = tried[0, False], tried[last, False]
    follow_diff_if_it_grew(bisection, good_end, bad_end)
    marks = {key: judging.mark_of(step, bad_end, bisection) for key, step in tried.items()}
    for (position, is_confirmation), mark in marks.items():
        first = marks[position, False]
        contradicts = mark != Mark.UNTESTABLE and (mark == Mark.GOOD) != (first == Mark.GOOD)
        if mark == Mark.FLAKY or contradicts:
            commit = bisection.commits[position][:10]
            return Conclusion(Outcome.FLAKY, wordings.FLAKY(commit=commit))
        if mark == Mark.UNTESTABLE and (is_confirmation or position in (0, last)):
            step = tried[position, is_confirmation]
            why = wordings.END_UNTESTABLE(commit=step.sha[:10])
            return Conclusion(Outcome.UNCONFIRMED, sentences(why, step.detail))
    if (marks[0, False], marks[last, False]) != (Mark.GOOD, Mark.BAD):
        return concluding.of_wrong_ends(bisection, good_end, bad_end, marks[0, False] == Mark.GOOD)
    in_vain = sum(marks[key] == Mark.UNTESTABLE and bool(step.run) for key, step in tried.items())
    by_position = {key[0]: mark for key, mark in marks.items() if not key[1]}
    if not isinstance(gap := narrow(by_position, in_vain < MAX_UNTESTABLE), UntestableRange):
        return gap, False
    for position in (gap.bad, gap.good):
        if (position, True) not in tried:
            return position, True
    return concluding.of_gap(bisection, tried[gap.good, True], tried[gap.bad, True])


def follow_diff_if_it_grew(bisection: Bisection, good: BisectionStep, bad: BisectionStep) -> None:
    """A test that passes at both ends may still have got worse. A regression's must fail."""
    passes = {good.outcome, bad.outcome} == {BisectionStep.Outcome.PASS}
    if bisection.diff_limit is None and not bisection.regression_id:
        wanted = passes or bisection.call_site
        if wanted and (grown := judging.grown_diff(good, bad, bisection.call_site)):
            bisection.call_site, bisection.diff_limit = grown
            bisection.save(update_fields=["call_site", "diff_limit"])


def sweep_abandoned(repository: Repository) -> None:
    """Stop the bisections whose command was killed. It starts each step as the last one ends."""
    recent = Run.objects.filter(Q(finished_at=None) | Q(finished_at__gt=timezone.now() - SILENCE))
    silent = repository.bisections.filter(
        finished_at=None, origin=Run.Origin.COMMAND, created_at__lt=timezone.now() - SILENCE
    )
    for bisection in silent.exclude(steps__run__in=recent):
        stop(bisection, wordings.ABANDONED())
