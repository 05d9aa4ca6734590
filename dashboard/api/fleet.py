from datetime import datetime

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from dashboard.api.common import Fields, Page, Paged
from dashboard.progress.activity import fleet
from runner.worker.protocol import Card

router = Router(tags=["Workers"])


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
    def resolve_platforms(status: fleet.WorkerStatus) -> list[str]:
        return sorted({offer.environment.platform.name for offer in status.offers})

    @staticmethod
    def resolve_slots(status: fleet.WorkerStatus) -> list[Fields]:
        return [slot.model_dump() | {"job": job and job.id} for slot, job in status.slots]


@router.get("/workers", response=Page[WorkerOut])
def list_workers(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(fleet.worker_statuses())


class WaitingOut(Schema):
    run: int = Field(validation_alias="run.id")
    jobs: int
    since: datetime
    why: str
    stuck: bool


@router.get("/waiting", response=Page[WaitingOut])
def list_waiting(request: HttpRequest, asked: Query[Paged]) -> Fields:
    """Runs, in the order in which their jobs will be taken."""
    return asked.of(fleet.waiting())


class QueueOut(Schema):
    platform: str = Field(validation_alias="environment.platform.name")
    paddle: str = Field(validation_alias="environment.paddle")
    slots: int
    running: int
    longest_wait: str | None
    usual_wait: str | None


@router.get("/queues", response=Page[QueueOut])
def list_queues(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(fleet.queues(fleet.waiting()))
