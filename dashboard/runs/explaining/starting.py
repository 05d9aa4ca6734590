"""Starts runs that explain results: by a click, or by themselves for a new failure."""

from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from dashboard.grouping import grouped
from dashboard.runs import wordings
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import Cell, Environment, ExplanationRequest, Flip, Result, Run
from dashboard.runs.models.results import BULKY
from dashboard.runs.modes import modes_named
from dashboard.runs.planning.starting import start_run, title_for
from dashboard.runs.states import State
from runner import JobSpec, Selector, SetupError

NEW_WITHIN = timedelta(days=1)
MAX_UNASKED = 50  # results for each run, or one bad commit would keep the workers busy for hours


def explain(results: list[Result], user: User | None = None) -> Run:
    """The results are of one run. They are explained on its commit, with its build."""
    source = results[0].job.run
    environment = source.environment
    if not (environment.host_id or environment in Environment.objects.online()):
        environment = best_environment(environment.platform, {each.mode for each in results})
    alike = grouped(results, lambda result: (result.job.path, result.mode, result.seed))
    specs = [
        JobSpec(
            file=path,
            selectors=[Selector(class_name=r.test.class_name, case=r.test.case) for r in own],
            modes=modes_named([mode]),
            seed=seed,
            explain=True,
        )
        for (path, mode, seed), own in alike.items()
    ]
    with transaction.atomic():
        run = start_run(
            source.commit,
            environment,
            specs,
            title=wordings.EXPLAIN(tests=title_for([str(result.test) for result in results])),
            origin=Run.Origin.SITE if user else Run.Origin.SCHEDULER,
            user=user,
            wheel=source.wheel,
            untrusted=source.untrusted,
            scratch=Run.Scratch.EXPLANATION,
        )
        for result in results:
            ExplanationRequest.objects.update_or_create(result=result, defaults={"run": run})
    return run


def newly_broken() -> QuerySet[Result]:
    since = timezone.now() - NEW_WITHIN
    flips = Flip.objects.filter(at__gt=since, now=State.BROKEN).exclude(was="")
    own = flips.filter(test=OuterRef("test"), mode=OuterRef("mode"), platform=OuterRef("platform"))
    cells = Cell.objects.filter(Exists(own), test__in=flips.values("test"), state=State.BROKEN)
    return Result.objects.filter(id__in=cells.values("result"))


def explain_unasked(failures: QuerySet[Result]) -> None:
    """Explain each of these that is enabled and fails only on tolerance, once."""
    due = failures.filter(enabled=True, passing_tolerance__isnull=False, explanation_request=None)
    results = due.defer(*BULKY).select_related("test", "job__run")
    for run, own in grouped(results, lambda result: result.job.run_id).items():
        room = MAX_UNASKED - ExplanationRequest.objects.filter(result__job__run=run).count()
        if room > 0:
            with suppress(SetupError):  # no worker fits just now, so the next round tries again
                explain(own[:room])
