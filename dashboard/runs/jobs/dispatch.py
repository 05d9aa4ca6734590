"""Which job goes to which worker. The database decides, since a broker may have no priorities."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dashboard.runs import wordings
from dashboard.runs.models import Environment, Job, Offer, Platform, Run, Worker
from runner import SetupError
from runner.messages import sentences

MAX_SETBACKS = 3


@dataclass(frozen=True)
class Fleet:
    """The workers that are online, and what they hold."""

    offers: list[Offer]
    busy: set[tuple[int, int | None]]  # workers and their slots
    running: Counter[int]  # jobs, by run

    @classmethod
    def now(cls) -> "Fleet":
        rows = Job.objects.filter(status=Job.Status.RUNNING).values_list("worker", "slot", "run")
        busy, running = {row[:2] for row in rows}, Counter(row[2] for row in rows)
        return cls(list(Offer.objects.online()), busy, running)

    def offers_for(self, run: Run) -> list[Offer]:
        offered = run.environment.host_id or run.environment_id
        return [offer for offer in self.offers if offer.environment_id == offered]

    def why_unfit(self, offer: Offer, run: Run) -> str:
        """Why this worker gets none of the run's jobs."""
        values = {"worker": offer.worker.name}
        if offer.worker.problem:
            return sentences(_("%(worker)s takes no jobs.") % values, offer.worker.problem)
        if run.untrusted and not offer.environment.sandboxed:
            return _("%(worker)s has no sandbox, which this commit needs.") % values
        fewest = min(len(unavailable_among(other, run.modes)) for other in self.offers_for(run))
        if len(missing := unavailable_among(offer, run.modes)) > fewest:
            values["modes"] = ", ".join(missing)
            return _("%(worker)s cannot run %(modes)s, and another worker can.") % values
        return ""

    def fitting(self, run: Run) -> list[Offer]:
        return [offer for offer in self.offers_for(run) if not self.why_unfit(offer, run)]

    def slots(self, run: Run) -> set[tuple[int, int]]:
        return {(offer.worker_id, slot) for offer in self.fitting(run) for slot in offer.slots()}

    def free_slots(self, run: Run) -> int:
        return len(self.slots(run) - self.busy)

    def in_turn(self, runs: Iterable[Run]) -> list[Run]:
        """Runs of one priority share the slots, so that a big one does not hold up a small one."""
        return sorted(runs, key=lambda run: (run.priority, self.running[run.id], run.id))


def unavailable_among(offer: Offer, modes: Collection[str]) -> list[str]:
    return sorted(name for name in offer.unavailable if name.partition("/")[0] in modes)


def waiting_runs() -> QuerySet[Run]:
    queued = Job.objects.filter(status=Job.Status.QUEUED).values("run")
    runs = Run.objects.filter(finished_at=None, id__in=queued).exclude(origin=Run.Origin.COMMAND)
    return runs.select_related("environment__platform", "environment__host__platform")


def queues_for(worker: Worker, slot: int) -> list[QuerySet[Job]]:
    """The jobs that this slot may take, run by run, in the order that it should."""
    fleet = Fleet.now()
    mine = [offer for offer in fleet.offers if offer.worker == worker and slot in offer.slots()]
    runs = [run for run in waiting_runs() if any(offer in mine for offer in fleet.fitting(run))]
    jobs = Job.objects.filter(status=Job.Status.QUEUED, setbacks__lte=setbacks_allowed(worker))
    not_again = jobs.exclude(worker=worker, failed_there=True)
    return [
        (not_again if fleet.fitting(run)[1:] else jobs).filter(run=run)
        for run in fleet.in_turn(runs)
    ]


def setbacks_allowed(worker: Worker) -> int:
    """How many setbacks a job may have had for this worker to take it.

    A job on its last try shares its worker with no other retried job. If one of them kills workers,
    the others are then not lost with it.
    """
    last = MAX_SETBACKS - 1
    running = worker.jobs.filter(status=Job.Status.RUNNING).values_list("setbacks", flat=True)
    worst = max(running, default=0)
    return last if worst == 0 else 0 if worst == last else last - 1


def best_environment(
    platform: Platform | None, modes: Collection[str], sandboxed: bool = False
) -> Environment:
    """The online environment that is the reference build, can take jobs, runs most of these modes
    and is newest, in that order of importance.
    """
    offers = Offer.objects.online().filter(environment__platform=platform)
    if not offers:
        raise SetupError(wordings.NO_WORKER())
    return min(
        [offer for offer in offers if offer.environment.sandboxed or not sandboxed] or offers,
        key=lambda offer: (
            not offer.environment.is_reference,
            bool(offer.worker.problem),
            len(unavailable_among(offer, modes)),
            -offer.environment_id,
        ),
    ).environment
