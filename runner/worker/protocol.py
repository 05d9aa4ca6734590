"""What a worker and the dashboard say to each other."""

import hashlib
from typing import Annotated, BinaryIO, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from runner import Collection, Doubt, Environment, JobSpec, Result
from runner.explaining.records import Explanation
from runner.messages import Text

WAKE = "pirboard.wake"
MAX_SLOTS = 512
# A worker that would ignore a change to Paddle's Python finds no such environment, and fails.
CHANGED = " with a change to Paddle's Python, which needs a newer worker"

Reported = Annotated[Collection | Doubt | Result | Explanation, Field(discriminator="kind")]


class Card(BaseModel):
    index: int  # as nvidia-smi numbers them
    name: str
    memory_mb: int | None  # None where NVML will not say
    capability: tuple[int, int] | None = None  # CUDA's compute capability


class SlotFacts(BaseModel):
    """Room for one job at a time."""

    card: Card | None = None
    cap_mb: int = 0  # of the card's memory, where slots share it
    environments: list[str]  # their keys


class Presence(BaseModel):
    """What a worker has. It says so every few seconds, and once with nothing as it stops."""

    host: str = Field("", max_length=255)
    environments: list[Environment] = Field([], max_length=100)
    slots: list[SlotFacts] = Field([], max_length=MAX_SLOTS)
    problem: Text = Field("", max_length=500)  # that keeps it from taking jobs


class JobRequest(BaseModel):
    """Asks for the next job. Repeating it gets the same one, in case the answer was lost."""

    ticket: str = Field(pattern=r"^[0-9a-f]{32}$")
    slot: int = Field(ge=0, lt=MAX_SLOTS)


class Lease(BaseModel):
    """One attempt at a job. The dashboard listens only to the latest."""

    job: int
    attempt: int


class Wheel(BaseModel):
    """A build of Paddle to use in place of the installed one."""

    source: str  # a URL, or a path on the worker
    commit: str  # that it must have been built from


class ChangedFile(BaseModel):
    """One of Paddle's Python files, as a change finds it and leaves it. None means absent."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    path: str = Field(pattern=r"^paddle/([\w-]+/)*[\w-]+\.py$")
    before: bytes | None
    after: bytes | None


class Assignment(BaseModel):
    lease: Lease
    environment: str  # its key, followed by CHANGED if there is a `python_change`
    tree: str  # names the files to download, so that jobs can share them
    spec: JobSpec
    wheel: Wheel | None = None
    python_change: list[ChangedFile] = []  # to lay over the build

    @property
    def installed(self) -> str:
        return self.environment.removesuffix(CHANGED)


class JobReport(BaseModel):
    """What happened since the last report. Even an empty one renews the lease."""

    attempt: int
    events: list[Reported] = []


class Renewal(BaseModel):
    held: bool  # false once the job is cancelled or given to another worker


class Ending(BaseModel):
    """`released`: the worker is stopping. `failed`: the platform's fault, never a test's.

    `refused`: the run's wheel is wrong, or its change does not apply, so its other jobs need
    not try. Or the tests that the job was to explain cannot be found.
    """

    attempt: int
    status: Literal["done", "released", "failed", "refused"]
    error: Text = ""


class Dashboard(Protocol):
    """The dashboard as a job sees it: over HTTP, or in the process of `pirboard run`."""

    def claim(self, claim: JobRequest) -> Assignment | None: ...

    def download_tree(self, lease: Lease, into: BinaryIO) -> None: ...

    def report(self, job: int, report: JobReport) -> Renewal: ...

    def finish(self, job: int, ending: Ending) -> None: ...


def environment_key(environment: Environment) -> str:
    """Equal for interpreters that should give equal results, on whichever host."""
    identity = environment.model_dump_json(
        include={"interpreter", "platform", "build", "network_off"}
    )
    identity += str(environment.sandbox is not None)
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def job_queue(key: str) -> str:
    return f"pirboard.jobs.{key}"
