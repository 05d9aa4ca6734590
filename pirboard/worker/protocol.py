"""What a worker and the dashboard say to each other."""

import hashlib
from typing import BinaryIO, Literal, Protocol

from pydantic import BaseModel

from pirboard.runner import Environment, Event, JobSpec

RUN_JOB = "pirboard.run_job"


class Lease(BaseModel):
    """One attempt at a job. The dashboard listens only to the latest."""

    job: int
    attempt: int


class Assignment(BaseModel):
    lease: Lease
    tree: str  # names the files to download, so that jobs can share them
    spec: JobSpec


class Report(BaseModel):
    """What happened since the last report. Even an empty one renews the lease."""

    attempt: int
    events: list[Event] = []


class Renewal(BaseModel):
    held: bool  # false once the job is cancelled or given to another worker


class Ending(BaseModel):
    """`released`: the worker is stopping. `failed`: the platform's fault, never a test's."""

    attempt: int
    status: Literal["done", "released", "failed"]
    error: str = ""


class Dashboard(Protocol):
    """The dashboard as a job sees it: over HTTP, or in the process of `pirboard run`."""

    def claim(self, job: int) -> Assignment | None: ...

    def download_tree(self, lease: Lease, into: BinaryIO) -> None: ...

    def report(self, job: int, report: Report) -> Renewal: ...

    def finish(self, job: int, ending: Ending) -> None: ...


def environment_key(environment: Environment) -> str:
    """Equal for interpreters that should give equal results, on whichever host."""
    identity = environment.model_dump_json(
        include={"interpreter", "platform", "build", "network_off"}
    )
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def job_queue(key: str) -> str:
    return f"pirboard.jobs.{key}"
