from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.api.common import Fields, Page, Paged, Text, current_repository
from dashboard.watch.models import Triage
from dashboard.watch.triage import saving
from dashboard.web.access import actor
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.triage import TriageForm

router = Router(tags=["Regressions"])


class TriageIn(Schema):
    status: Triage.Status = Triage.Status.KNOWN
    owner: str = ""
    link: str = ""
    note: str = ""


class CauseTriageIn(TriageIn):
    cause: Text = Field(min_length=1, description="Exactly as `blockers` gives it.")


class TriageOut(TriageIn):
    id: int
    regression_id: int | None
    cause: str
    updated_by: str
    updated_at: datetime


def saved(request: HttpRequest, subject: saving.Subject, asked: TriageIn) -> Triage:
    fields = cleaned(TriageForm(asked.model_dump(mode="json")))
    return saving.save(current_repository(), subject, fields, actor(request))


@router.get("/triage", response=Page[TriageOut])
def list_triage(request: HttpRequest, asked: Query[Paged]) -> Fields:
    """Of causes, and of open regressions."""
    return asked.of(current_repository().triages.all().current())


@router.put("/triage", response=TriageOut)
def triage_cause(request: HttpRequest, asked: CauseTriageIn) -> Triage:
    return saved(request, asked.cause, asked)


@router.put("/regressions/{int:regression}/triage", response=TriageOut)
def triage_regression(request: HttpRequest, regression: int, asked: TriageIn) -> Triage:
    return saved(request, get_object_or_404(current_repository().regressions, id=regression), asked)


@router.delete("/triage/{int:triage}", response={204: None})
def remove_triage(request: HttpRequest, triage: int) -> None:
    saving.remove(get_object_or_404(current_repository().triages, id=triage), actor(request))
