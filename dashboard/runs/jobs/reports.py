"""Takes in what a worker sends about a job that it holds: its events, and how it ended."""

from django.db import transaction
from django.db.models import Q, QuerySet, Subquery
from django.utils import timezone

from dashboard.runs.explaining import storing as explaining
from dashboard.runs.jobs.leases import leased, load, renew, set_back, settle
from dashboard.runs.models import Job, Run, Worker
from dashboard.runs.results import cells
from dashboard.runs.results.locks import lock
from dashboard.runs.results.storing import store
from runner.explaining.records import Explanation
from runner.worker.protocol import Ending, JobReport, Renewal

Status = Job.Status


@transaction.atomic
def report(job_id: int, report: JobReport, worker: Worker | None) -> Renewal:
    if not renew(job_id, report.attempt, worker):
        return Renewal(held=False)
    if report.events:
        job = load_locked(job_id)
        if job.spec.get("explain"):  # whatever else it sends, it changes no result
            explaining.store(job, [e for e in report.events if isinstance(e, Explanation)])
        else:
            store(job, [e for e in report.events if not isinstance(e, Explanation)])
        job.run.commit.repository.touch()
    return Renewal(held=True)


def finish(job_id: int, ending: Ending, worker: Worker | None) -> None:
    mine, error = leased(job_id, ending.attempt, worker), storable(ending.error)
    if ending.status == "done":
        complete(mine, job_id)
    elif ending.status == "released":
        mine.update(status=Status.QUEUED, queued_at=timezone.now())
    elif ending.status == "refused" and mine.filter(spec__explain=True).exists():
        mine.update(status=Status.LOST, finished_at=timezone.now(), error=error)
    elif ending.status == "refused" and mine.exclude(run__environment__host=None).exists():
        rest = Job.objects.filter(run__jobs=job_id, status=Status.QUEUED).values("id")
        doomed = Job.objects.filter(Q(id__in=rest) | Q(id__in=mine.values("id")))
        doomed.update(status=Status.LOST, finished_at=timezone.now(), error=error)
    else:
        set_back(mine, error, failed_there=True)
    settle(Run.objects.filter(jobs=job_id))


def storable(error: str) -> str:
    """Short, and without NUL. An error that needs neither change keeps its message's code."""
    cleaned = error.replace("\0", "")[:2000]
    return error if cleaned == error else cleaned


@transaction.atomic
def complete(mine: QuerySet[Job], job_id: int) -> None:
    if mine.update(status=Status.DONE, finished_at=timezone.now(), error=""):
        cells.finish(load_locked(job_id))


def load_locked(job: int) -> Job:
    """Lock the job's file and then load the job, since the branch may move while we wait."""
    lock(Subquery(Job.objects.filter(id=job).values("file")))
    return load(job)
