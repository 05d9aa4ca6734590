"""How far runs have come, and what they found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count
from django.utils.translation import gettext

from dashboard.runs.models import Collection, Environment, Job, Result, Run
from dashboard.runs.results.reasons import outcome_name
from dashboard.runs.wordings import NETWORK_ON

ACTIVITY_READS = ["origin", "cancelled_at", "finished_at", "environment__host"]  # of a run


@dataclass
class Activity:
    run: Run
    has_worker: bool
    jobs: Counter[str] = field(default_factory=Counter)  # by status

    @property
    def total(self) -> int:
        return self.jobs.total()

    @property
    def done(self) -> int:
        return self.jobs[Job.Status.DONE]

    @property
    def status(self) -> str:
        if self.run.cancelled_at:
            return gettext("cancelled")
        if self.run.finished_at:
            return gettext("incomplete") if self.jobs[Job.Status.LOST] else gettext("finished")
        if self.jobs[Job.Status.RUNNING]:
            return gettext("running")
        return gettext("queued") if self.has_worker else gettext("waiting for a worker")


def activities(runs: Iterable[Run]) -> list[Activity]:
    if not (runs := list(runs)):  # as on most pages, most of the time
        return []
    online = set(Environment.objects.online().values_list("id", flat=True))
    found = {
        run.id: Activity(
            run,
            (run.environment.host_id or run.environment_id) in online
            or run.origin == Run.Origin.COMMAND,
        )
        for run in runs
    }
    jobs = Job.objects.filter(run__in=found).order_by()
    for run, status, count in jobs.values_list("run", "status").annotate(Count("id")):
        found[run].jobs[status] = count
    return list(found.values())


def files_done(run: Run) -> float:
    """A running job counts for the share of its results that has arrived."""
    running = run.jobs.filter(status=Job.Status.RUNNING, collection__expected__gt=0)
    shares = running.values_list("id", "collection__expected").annotate(Count("results"))
    done = run.jobs.filter(status=Job.Status.DONE).count()
    return float(done + sum(min(arrived / expected, 1) for _, expected, arrived in shares))


def outcomes_by_job(jobs: list[Job]) -> dict[int, dict[str, int]]:
    outcomes: dict[int, dict[str, int]] = {job.id: {} for job in jobs}
    results = Result.objects.filter(job__in=jobs).order_by("outcome", "proof")
    rows = results.values_list("job", "outcome", "proof").annotate(Count("id"))
    for job, outcome, proof, count in rows:
        outcomes[job][outcome_name(outcome, proof)] = count
    return outcomes


def run_warnings(run: Run) -> list[str]:
    lists = Collection.objects.filter(job__run=run).values_list("warnings", flat=True)
    warnings = sorted({warning for warnings in lists for warning in warnings})
    warnings = [*run.notes, *filter(None, [run.environment.overlay_note]), *warnings]
    return warnings if run.environment.network_off else [*warnings, NETWORK_ON()]
