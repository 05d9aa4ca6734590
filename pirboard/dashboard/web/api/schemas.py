from datetime import datetime

from ninja import Field, Schema

from pirboard.dashboard.progress.activity import activities
from pirboard.dashboard.progress.fleet import WorkerStatus
from pirboard.dashboard.runs.models import Run
from pirboard.worker.protocol import Card


class RunIn(Schema):
    tests: list[str] = Field([], description="As on the command line. None means all registered.")
    rev: str = Field("", description="Empty for the tracked tip.")
    modes: list[str] = Field([], description="None means all.")
    platform: str = Field("", description="Needed where several are online.")
    enabled_only: bool = False


class RunOut(Schema):
    id: int
    title: str
    commit: str = Field(validation_alias="commit.sha")
    platform: str = Field(validation_alias="environment.platform.name")
    modes: list[str]
    started_by: str | None = Field(None, validation_alias="started_by.username")
    cancelled_by: str | None = Field(None, validation_alias="cancelled_by.username")
    created_at: datetime
    cancelled_at: datetime | None
    finished_at: datetime | None


class RunDetail(RunOut):
    status: str
    jobs: dict[str, int] = Field(description="By status.")

    @staticmethod
    def resolve_status(run: Run) -> str:
        return activities([run])[0].status

    @staticmethod
    def resolve_jobs(run: Run) -> dict[str, int]:
        return dict(activities([run])[0].jobs)


class SlotOut(Schema):
    card: Card | None
    cap_mb: int
    job: int | None


class WorkerOut(Schema):
    name: str = Field(validation_alias="worker.name")
    status: str
    problem: str = Field(validation_alias="worker.problem")
    seen_at: datetime | None = Field(validation_alias="worker.seen_at")
    platforms: list[str]
    slots: list[SlotOut]

    @staticmethod
    def resolve_platforms(status: WorkerStatus) -> list[str]:
        return sorted({offer.environment.platform.name for offer in status.offers})

    @staticmethod
    def resolve_slots(status: WorkerStatus) -> list[dict[str, object]]:
        return [slot.model_dump() | {"job": job and job.id} for slot, job in status.slots]


class ActionOut(Schema):
    at: datetime
    actor: str
    verb: str
    subject: str
