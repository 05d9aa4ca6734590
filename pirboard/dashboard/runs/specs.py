from pirboard.dashboard.runs.models import Job
from pirboard.runner import JobSpec


def spec_for(job: Job) -> JobSpec:
    """What the worker that has just claimed this job is to do."""
    return job.job_spec()
