from datetime import datetime, time
from typing import Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.api.common import Fields, Page, Paged, current_repository, platform_named
from dashboard.catalog.registry import unregister
from dashboard.runs.models import Schedule
from dashboard.runs.modes import modes_named
from dashboard.runs.planning import schedules
from dashboard.web.access import actor
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.registered import RegisterForm
from dashboard.web.forms.runs import ScheduleForm

router = Router(tags=["Schedules and registered tests"])


class ScheduleIn(Schema):
    platform: str
    trigger: Schedule.Trigger = Schedule.Trigger.NIGHTLY
    at: time = Field(time(18), description="UTC. Only a nightly schedule uses it.")
    tests: list[str] = Field([], description="None means all registered.")
    modes: list[str] = Field([], description="None means all.")
    enabled_only: bool = False
    follows_builds: bool = False


class ScheduleOut(ScheduleIn):
    id: int
    platform: str = Field(validation_alias="platform.name")
    paused: bool
    problem: str
    is_stuck: bool
    warning: str
    next_at: datetime | None
    last_run_id: int | None


@router.get("/schedules", response=Page[ScheduleOut])
def list_schedules(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(current_repository().schedules.select_related("platform"))


@router.post("/schedules", response=ScheduleOut)
def add_schedule(request: HttpRequest, asked: ScheduleIn) -> Schedule:
    return schedules.add(current_repository(), checked(asked), actor(request))


@router.put("/schedules/{int:schedule}", response=ScheduleOut)
def edit_schedule(request: HttpRequest, schedule: int, asked: ScheduleIn) -> Schedule:
    found = get_object_or_404(current_repository().schedules, id=schedule)
    return schedules.edit(found, checked(asked), actor(request))


def checked(asked: ScheduleIn) -> Fields:
    data = asked.model_dump(mode="json") | {"tests": "\n".join(asked.tests)}
    data["modes"] = [mode.name for mode in modes_named(asked.modes)]
    data["platform"] = platform_named(asked.platform).id
    return cleaned(ScheduleForm(current_repository(), data))


@router.post("/schedules/{int:schedule}/{action}", response={204: None})
def change_schedule(
    request: HttpRequest, schedule: int, action: Literal["pause", "resume", "remove"]
) -> None:
    schedules.change(
        get_object_or_404(current_repository().schedules, id=schedule), action, actor(request)
    )


class Patterns(Schema):
    patterns: list[str] = Field(description="Directories, globs or files.")


@router.get("/registered", response=Page[str])
def list_registered(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(current_repository().registrations.values_list("pattern", flat=True))


@router.post("/registered", response={204: None})
def register_tests(request: HttpRequest, asked: Patterns) -> None:
    cleaned(form := RegisterForm({"patterns": "\n".join(asked.patterns)}))
    form.save(current_repository(), actor(request))


@router.delete("/registered", response={204: None})
def unregister_tests(request: HttpRequest, pattern: str) -> None:
    unregister(current_repository(), [pattern])
    record(actor(request), actions.UNREGISTERED, pattern)
