from datetime import datetime, time
from typing import Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.accounts.models import record
from dashboard.api.common import Fields, Page, Paged, platform_named, shown
from dashboard.catalog.registry import unregister
from dashboard.runs.models import Schedule
from dashboard.runs.modes import modes_named
from dashboard.runs.planning import schedules
from dashboard.web.access import actor
from dashboard.web.forms.common import RegisterForm, ScheduleForm, cleaned

router = Router(tags=["Schedules and registered tests"])


class ScheduleIn(Schema):
    platform: str
    trigger: Schedule.Trigger = Schedule.Trigger.NIGHTLY
    at: time = Field(time(18), description="UTC.")
    tests: list[str] = Field([], description="None means all registered.")
    modes: list[str] = Field([], description="None means all.")
    enabled_only: bool = False
    follows_builds: bool = False


class ScheduleOut(ScheduleIn):
    id: int
    platform: str = Field(validation_alias="platform.name")
    paused: bool
    problem: str
    next_at: datetime | None
    last_run_id: int | None


@router.get("/schedules", response=Page[ScheduleOut])
def list_schedules(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(shown().schedules.select_related("platform"))


@router.post("/schedules", response=ScheduleOut)
def add_schedule(request: HttpRequest, asked: ScheduleIn) -> Schedule:
    data = asked.model_dump(mode="json") | {"tests": "\n".join(asked.tests)}
    data["modes"] = [mode.name for mode in modes_named(asked.modes)]
    data["platform"] = platform_named(asked.platform).id
    return schedules.add(shown(), cleaned(ScheduleForm(shown(), data)), actor(request))


@router.post("/schedules/{int:schedule}/{action}", response={204: None})
def change_schedule(
    request: HttpRequest, schedule: int, action: Literal["pause", "resume", "remove"]
) -> None:
    schedules.change(get_object_or_404(shown().schedules, id=schedule), action, actor(request))


class Patterns(Schema):
    patterns: list[str] = Field(description="Directories, globs or files.")


@router.get("/registered", response=Page[str])
def list_registered(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(shown().registrations.values_list("pattern", flat=True))


@router.post("/registered", response={204: None})
def register_tests(request: HttpRequest, asked: Patterns) -> None:
    cleaned(form := RegisterForm({"patterns": "\n".join(asked.patterns)}))
    form.save(shown(), actor(request))


@router.delete("/registered", response={204: None})
def unregister_tests(request: HttpRequest, pattern: str) -> None:
    unregister(shown(), [pattern])
    record(actor(request), "unregistered", pattern)
