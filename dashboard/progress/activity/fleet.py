"""Workers, their queues, and why a run waits."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from django.db.models import Count, Min
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from dashboard.grouping import grouped
from dashboard.runs.jobs.dispatch import Fleet, waiting_runs
from dashboard.runs.models import Environment, Job, Offer, Run, Worker
from runner.messages import sentences
from runner.worker.protocol import SlotFacts

PROMPT = timedelta(seconds=20)  # a free slot takes a job well within this
RECENT = timedelta(hours=1)


@dataclass(frozen=True)
class Waiting:
    run: Run
    jobs: int
    since: datetime
    why: str
    stuck: bool  # no worker fits, so waiting alone will not help


def waiting() -> list[Waiting]:
    """The runs that have queued jobs, in the order in which those will be taken."""
    fleet = Fleet.now()
    queued = Job.objects.filter(status=Job.Status.QUEUED).order_by().values_list("run")
    facts = {run: rest for run, *rest in queued.annotate(Count("id"), Min("queued_at"))}
    runs = waiting_runs().filter(id__in=facts)
    found: list[Waiting] = []
    for run in fleet.in_turn(runs):
        jobs, since = facts[run.id]
        rivals = [
            other for other in found if other.run.environment.offered == run.environment.offered
        ]
        ahead = sum(other.jobs for other in rivals if other.run.priority < run.priority)
        found.append(
            Waiting(run, jobs, since, why(run, since, ahead, fleet), not fleet.fitting(run))
        )
    return found


def why(run: Run, since: datetime, ahead: int, fleet: Fleet) -> str:
    if not (offers := fleet.offers_for(run)):
        values = {"environment": run.environment.offered, "python": run.environment.interpreter}
        return _("No worker is online with %(environment)s at %(python)s.") % values
    if not (fitting := fleet.fitting(run)):
        return sentences(*(fleet.why_unfit(offer, run) for offer in offers))
    if ahead:
        text = ngettext(
            "%(count)s more urgent job goes first.", "%(count)s more urgent jobs go first.", ahead
        )
        return text % {"count": f"{ahead:,}"}
    if not fleet.free_slots(run):
        slots = sum(len(offer.slots()) for offer in fitting)
        if slots == 1:
            return _("The one slot that fits is busy.")
        return _("All %(count)s slots that fit are busy.") % {"count": slots}
    if since > timezone.now() - PROMPT:
        return _("A free slot is about to take it.")
    return _(
        "A slot is free and has not taken it. Its card may be kept for one job, "
        "or its worker may not be reaching the broker."
    )


@dataclass(frozen=True)
class Queue:
    environment: Environment
    slots: int
    running: int
    waiting: list[tuple[str, int]]  # jobs, by priority
    longest_wait: str | None
    usual_wait: str | None  # the median, of jobs that started in the last hour


def queues(runs: list[Waiting]) -> list[Queue]:
    offers = grouped(Offer.objects.online(), lambda offer: offer.environment)
    by_environment = grouped(runs, lambda each: each.run.environment.offered)
    on_workers = Job.objects.filter(worker__isnull=False).annotate(
        offered=Coalesce("run__environment__host", "run__environment")
    )
    running = Counter(
        on_workers.filter(status=Job.Status.RUNNING).values_list("offered", flat=True)
    )
    started = on_workers.filter(started_at__gt=timezone.now() - RECENT).exclude(
        status=Job.Status.QUEUED
    )
    waits = grouped(started.values_list("offered", "queued_at", "started_at"), lambda r: r[0])

    def queue(environment: Environment) -> Queue:
        own = by_environment.get(environment, [])
        by_priority = grouped(own, lambda each: each.run.get_priority_display())
        seconds = [
            (end - start).total_seconds()
            for _id, start, end in waits.get(environment.id, [])
            if end
        ]
        return Queue(
            environment,
            slots=sum(len(offer.slots()) for offer in offers.get(environment, [])),
            running=running[environment.id],
            waiting=[(name, sum(each.jobs for each in part)) for name, part in by_priority.items()],
            longest_wait=duration_text(timezone.now() - min(each.since for each in own))
            if own
            else None,
            usual_wait=duration_text(timedelta(seconds=median(seconds))) if seconds else None,
        )

    return [
        queue(environment) for environment in sorted({*offers, *by_environment}, key=lambda e: e.id)
    ]


def duration_text(length: timedelta) -> str:
    seconds = length.total_seconds()
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


@dataclass(frozen=True)
class WorkerStatus:
    worker: Worker
    offers: list[Offer]
    slots: list[tuple[SlotFacts, Job | None]]

    @property
    def status(self) -> str:
        if not self.worker.is_online:
            return _("offline") if self.worker.seen_at else _("never connected")
        return _("takes no jobs") if self.worker.problem else _("online")


def worker_statuses() -> list[WorkerStatus]:
    offers = grouped(Offer.objects.online(), lambda offer: offer.worker_id)
    running = Job.objects.filter(status=Job.Status.RUNNING).order_by("started_at")
    by_slot = {(job.worker_id, job.slot): job for job in running}

    def status(worker: Worker) -> WorkerStatus:
        slots = enumerate(worker.slot_facts() if worker.is_online else [])
        jobs = [(slot, by_slot.get((worker.id, number))) for number, slot in slots]
        return WorkerStatus(worker, offers.get(worker.id, []), jobs)

    workers = Worker.objects.filter(revoked_at=None)
    return [status(worker) for worker in sorted(workers, key=lambda worker: not worker.is_online)]
