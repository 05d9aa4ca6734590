from dashboard.grouping import grouped
from dashboard.runs.models import Cell, Job, Result
from dashboard.runs.states import FAILED
from runner import JobSpec, Selector

RECENT_JOBS = 8
UPCOMING_JOBS = 3


def spec_for(job: Job) -> JobSpec:
    """What the worker that has just claimed this job is to do."""
    known = {"known_failures": known_failures(job), "known_value_checks": known_value_checks(job)}
    queued = job.run.jobs.filter(status=Job.Status.QUEUED).values_list("spec", flat=True)
    upcoming = [spec["file"] for spec in queued[:UPCOMING_JOBS]]
    return job.job_spec().model_copy(update=known | {"upcoming": upcoming})


def known_value_checks(job: Job) -> dict[str, str]:
    """What running the file's tests with wrong answers found lately, so that it is not done again.

    Jobs are matched by the file's contents, which may have another path at the tip. A stranger's
    code can report anything, so what it found is never passed on.
    """
    platform = job.run.environment.platform_id
    alike = Job.objects.filter(blob=job.blob, run__environment__platform=platform)
    recent = alike.filter(run__untrusted=False).exclude(id=job.id).order_by("-id")
    jobs = list(recent.values_list("id", flat=True)[: RECENT_JOBS * job.job_spec().part.count])
    results = Result.objects.filter(job__in=jobs).exclude(value_key="").order_by()
    return dict(results.values_list("value_key", "value_check").distinct())


def known_failures(job: Job) -> list[Selector]:
    """The tests that already fail in a mode. Their failure is no news, so it is not retried."""
    cells = Cell.objects.filter(
        file=job.file_id, platform=job.run.environment.platform_id, state__in=FAILED
    )
    rows = cells.values_list("test__class_name", "test__case", "mode")
    return [
        Selector(class_name=class_name, case=case, modes=[row[2] for row in own])
        for (class_name, case), own in grouped(rows, lambda row: row[:2]).items()
    ]
