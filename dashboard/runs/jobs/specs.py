from dashboard.grouping import grouped
from dashboard.runs.models import Cell, Job
from dashboard.runs.states import FAILED
from runner import JobSpec, Selector


def spec_for(job: Job) -> JobSpec:
    """What the worker that has just claimed this job is to do."""
    return job.job_spec().model_copy(update={"known_failures": known_failures(job)})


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
