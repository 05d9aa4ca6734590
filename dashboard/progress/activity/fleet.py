"""Workers, their queues, and why a run waits."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from django.db.models import Count, Min
from django.db.models.functions import Coalesce
from django.utils import timezone

from dashboard.grouping import grouped
from dashboard.runs.jobs.dispatch import Fleet, waiting_runs
from dashboard.runs.models import Environment, Job, Offer, Run, Worker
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
    """In the order in which their jobs will be taken."""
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
        return (
            f"No worker is online with {run.environment.offered} at {run.environment.interpreter}."
        )
    if not (fitting := fleet.fitting(run)):
        return " ".join(fleet.misfit(offer, run) for offer in offers)
    if ahead:
        return f"{ahead:,} more urgent {'job goes' if ahead == 1 else 'jobs go'} first."
    if not fleet.free_slots(run):
        slots = sum(len(offer.slots()) for offer in fitting)
        return (
            "The one slot that fits is busy."
            if slots == 1
            else f"All {slots} slots that fit are busy."
        )
    if since > timezone.now() - PROMPT:
        return "A free slot is about to take it."
    return (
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
    lines = grouped(runs, lambda line: line.run.environment.offered)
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
        own = lines.get(environment, [])
        by_priority = grouped(own, lambda line: line.run.get_priority_display())
        seconds = [
            (end - start).total_seconds() for _, start, end in waits.get(environment.id, []) if end
        ]
        return Queue(
            environment,
            slots=sum(len(offer.slots()) for offer in offers.get(environment, [])),
            running=running[environment.id],
            waiting=[(name, sum(line.jobs for line in part)) for name, part in by_priority.items()],
            longest_wait=span(timezone.now() - min(line.since for line in own)) if own else None,
            usual_wait=span(timedelta(seconds=median(seconds))) if seconds else None,
        )

    return [queue(environment) for environment in sorted({*offers, *lines}, key=lambda e: e.id)]


def span(length: timedelta) -> str:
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
            return "offline" if self.worker.seen_at else "never connected"
        return "takes no jobs" if self.worker.problem else "online"


def worker_statuses() -> list[WorkerStatus]:
    offers = grouped(Offer.objects.online(), lambda offer: offer.worker_id)
    running = Job.objects.filter(status=Job.Status.RUNNING).order_by("started_at")
    held = {(job.worker_id, job.slot): job for job in running}

    def status(worker: Worker) -> WorkerStatus:
        slots = enumerate(worker.slot_facts() if worker.is_online else [])
        jobs = [(slot, held.get((worker.id, number))) for number, slot in slots]
        return WorkerStatus(worker, offers.get(worker.id, []), jobs)

    workers = Worker.objects.filter(revoked_at=None)
    return [status(worker) for worker in sorted(workers, key=lambda worker: not worker.is_online)]
