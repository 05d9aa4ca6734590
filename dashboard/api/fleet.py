from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.api.common import Fields, Page, Paged
from dashboard.progress.activity import fleet
from dashboard.progress.activity.builds import builds
from dashboard.runs.models import Environment
from dashboard.runs.planning import reference
from dashboard.web.access import actor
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


class BuildOut(Schema):
    id: int = Field(validation_alias="environment.id")
    platform: str = Field(validation_alias="environment.platform.name")
    paddle: str = Field(validation_alias="environment.paddle")
    interpreter: str = Field(validation_alias="environment.interpreter")
    is_reference: bool = Field(validation_alias="environment.is_reference")
    is_pinned: bool = Field(validation_alias="environment.is_pinned")
    is_online: bool


@router.get("/builds", response=Page[BuildOut])
def list_builds(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(builds())


@router.put("/builds/{int:build}/pin", response={204: None})
def pin_build(request: HttpRequest, build: int) -> None:
    """Make it its platform's reference build, whichever build `up` or a schedule has."""
    environment = get_object_or_404(Environment, id=build, host=None)
    reference.pin(environment.platform, environment, actor(request))


@router.delete("/builds/{int:build}/pin", response={204: None})
def unpin_build(request: HttpRequest, build: int) -> None:
    environment = get_object_or_404(Environment, id=build, host=None)
    reference.pin(environment.platform, None, actor(request))
