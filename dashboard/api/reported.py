from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.api.common import Fields, Page, Paged, current_repository
from dashboard.reported import importing, logs, queries
from dashboard.reported.models import CiLog, ReportedOutcome
from dashboard.web.access import actor
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.reported import CiJobForm
from dashboard.web.views.pages import test_of

router = Router(tags=["Reported by CI"])

RAW_BODY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


def log_of(pk: int) -> CiLog:
    return get_object_or_404(current_repository().ci_logs, id=pk)


class CiLogOut(Schema):
    id: int
    sha: str
    pr: int | None
    platform: str
    name: str
    url: str
    counts: dict[str, int] = Field(description="Of results, by outcome.")
    imported_at: datetime


class CiLogDetail(CiLogOut):
    unmatched: list[str]
    unfinished: list[str] = Field(description="Entries that started, and have no result.")


class ImportedOut(Schema):
    log: CiLogDetail
    is_new: bool


class CiJobIn(Schema):
    platform: str
    rev: str = ""
    pr: str = ""
    url: str = Field("", description="Where CI shows the job.")
    name: str = Field("", description="Of the log's file.")


@router.post(
    "/reported", response=ImportedOut, openapi_extra={"requestBody": {"content": RAW_BODY}}
)
def import_log(request: HttpRequest, asked: Query[CiJobIn]) -> Fields:
    """The body is ctest's output or JUnit XML, as it is. Give `rev`, `pr` or both."""
    cleaned(form := CiJobForm(current_repository(), asked.model_dump()))
    (imported,) = importing.store(form.job, [logs.parse(request, asked.name)], actor(request))
    return imported._asdict()


class OfPull(Paged):
    pr: int | None = Field(None, ge=1, le=10**8)


@router.get("/reported", response=Page[CiLogOut])
def list_logs(request: HttpRequest, asked: Query[OfPull]) -> Fields:
    found = current_repository().ci_logs.defer("unmatched", "unfinished")
    return asked.of(found.filter(pr=asked.pr) if asked.pr else found)


@router.get("/reported/{int:log}", response=CiLogDetail)
def get_log(request: HttpRequest, log: int) -> CiLog:
    return log_of(log)


@router.delete("/reported/{int:log}", response={204: None})
def remove_log(request: HttpRequest, log: int) -> None:
    importing.remove(log_of(log), actor(request))


class ReportedResultOut(Schema):
    log_id: int
    file: str = Field(validation_alias="file.path")
    name: str
    class_name: str
    case: str = Field(description="Empty for the result of a whole file.")
    outcome: ReportedOutcome
    tries: int


@router.get("/reported/{int:log}/results", response=Page[ReportedResultOut])
def list_reported(request: HttpRequest, log: int, asked: Query[Paged]) -> Fields:
    return asked.of(queries.results().filter(log=log_of(log)))


@router.get("/tests/{int:test}/reported", response=Page[ReportedResultOut])
def list_reported_of_test(request: HttpRequest, test: int, asked: Query[Paged]) -> Fields:
    found = test_of(repository := current_repository(), test)
    return asked.of(queries.of_test(repository, found.file.path, found.class_name, found.case))
