"""A job's life. Each step is a conditional update, so that two callers cannot both win."""

from datetime import timedelta
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.runs import wordings
from dashboard.runs.jobs import command_locks, dispatch
from dashboard.runs.jobs.specs import spec_for
from dashboard.runs.models import Job, Run, Worker
from dashboard.runs.planning.overlays import changed_files
from runner import SetupError
from runner.messages import listing
from runner.worker.protocol import CHANGED, Assignment, JobRequest, Lease, Wheel

Status = Job.Status


def load(job: int) -> Job:
    related = ["file", "run__commit__repository", "run__environment"]
    return Job.objects.select_related(*related).get(id=job)


def leased(job: int, attempt: int, worker: Worker | None) -> QuerySet[Job]:
    return Job.objects.filter(id=job, attempt=attempt, worker=worker, status=Status.RUNNING)


def renew(job: int, attempt: int, worker: Worker | None) -> bool:
    """False if the worker no longer holds the job."""
    return bool(leased(job, attempt, worker).update(lease_ends_at=timezone.now() + lease_length()))


def lease_length() -> timedelta:
    return timedelta(seconds=settings.LEASE_SECONDS)


def claim(claim: JobRequest, worker: Worker) -> Assignment | None:
    with transaction.atomic():
        # A worker's claims take turns, since what it may take depends on what it holds.
        list(Worker.objects.select_for_update(no_key=True).filter(id=worker.id).values("id"))
        taken = (take(jobs, claim, worker) for jobs in dispatch.queues_for(worker, claim.slot))
        again = worker.jobs.filter(status=Status.RUNNING, ticket=claim.ticket)
        job = again.values_list("id", flat=True).first() or next(filter(None, taken), None)
    return assignment(job) if job else None


def claim_own(claim: JobRequest, run: Run) -> Assignment | None:
    """Claim a job of one run, for `pirboard run`, which is not a worker."""
    job = take(run.jobs.filter(status=Status.QUEUED), claim, None)
    return assignment(job) if job else None


@transaction.atomic
def take(queued: QuerySet[Job], claim: JobRequest, worker: Worker | None) -> int | None:
    job = (
        queued.select_for_update(skip_locked=True, no_key=True).values_list("id", flat=True).first()
    )
    now = timezone.now()
    queued.filter(id=job or 0).update(
        status=Status.RUNNING,
        worker=worker,
        slot=claim.slot,
        ticket=claim.ticket,
        failed_there=False,
        attempt=F("attempt") + 1,
        started_at=now,
        lease_ends_at=now + lease_length(),
    )
    return job


def assignment(job_id: int) -> Assignment:
    job = load(job_id)
    job.run.commit.repository.touch()
    environment, source = job.run.environment, job.run.wheel
    return Assignment(
        lease=Lease(job=job.id, attempt=job.attempt),
        environment=environment.offered.key + (CHANGED if environment.python_change else ""),
        tree=job.export.name,
        spec=spec_for(job),
        wheel=Wheel(source=source, commit=environment.paddle_commit) if source else None,
        python_change=changed_files(environment, job.run.commit.repository.git),
    )


def write_tree(lease: Lease, worker: Worker | None, into: IO[bytes]) -> None:
    if not leased(lease.job, lease.attempt, worker).exists():
        raise SetupError("The job was cancelled, or given to another worker.")
    load(lease.job).export.write(into)


@transaction.atomic
def set_back(jobs: QuerySet[Job], error: str, failed_there: bool = False) -> None:
    """Queue the jobs again, or give them up. Either way no test is blamed."""
    setback = {"setbacks": F("setbacks") + 1, "error": error, "failed_there": failed_there}
    on_workers = Run.objects.exclude(origin=Run.Origin.COMMAND)
    retried = jobs.filter(setbacks__lt=dispatch.MAX_SETBACKS - 1, run__in=on_workers)
    retried.update(status=Status.QUEUED, queued_at=timezone.now(), **setback)
    jobs.update(status=Status.LOST, finished_at=timezone.now(), **setback)


def cancel(run: Run, by: User | None = None, why: str = "") -> None:
    """A running job's worker hears of it with its next report."""
    now = timezone.now()
    with transaction.atomic():
        if run.jobs.all().open().update(status=Status.CANCELLED, finished_at=now):
            Run.objects.filter(id=run.id).update(cancelled_at=now, cancelled_by=by)
            record(by, actions.CANCELLED, listing([actions.RUN(id=run.id, title=run.title), why]))
    settle(Run.objects.filter(id=run.id))


def settle(runs: QuerySet[Run]) -> None:
    """Finish the runs that have no open job.

    Call it outside a transaction: inside, two last jobs would each see the other still running.
    """
    for run in runs.filter(finished_at=None).select_related("commit__repository"):
        if not run.jobs.all().open().exists():
            Run.objects.filter(id=run.id, finished_at=None).update(finished_at=timezone.now())
        run.commit.repository.touch()


def still_here(runs: list[Run]) -> None:
    """Note that `pirboard run` is alive, so that its runs are not swept as abandoned."""
    Run.objects.filter(id__in=[run.id for run in runs]).update(seen_at=timezone.now())


def sweep() -> None:
    """Recover from whatever died: a worker, or a `pirboard run`."""
    now = timezone.now()
    living = command_locks.living_runs()
    expired = Job.objects.filter(status=Status.RUNNING, lease_ends_at__lt=now)
    expired = expired.exclude(run__in=living)
    affected = list(expired.values_list("run", flat=True))
    set_back(expired, wordings.WORKER_VANISHED())
    abandoned = Run.objects.filter(
        origin=Run.Origin.COMMAND, finished_at=None, seen_at__lt=now - lease_length()
    ).exclude(id__in=living)
    set_back(Job.objects.open().filter(run__in=abandoned), wordings.COMMAND_KILLED())
    settle(Run.objects.filter(id__in=affected))
    settle(Run.objects.exclude(id__in=Job.objects.open().values("run")))
