from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.api.common import Fields, Page, Paged, Text, current_repository
from dashboard.api.triage import TriageOut
from dashboard.progress.effects.verdicts import Effect
from dashboard.pulls import accepting, manual, pushes, queries
from dashboard.pulls.models import Check, Finding, Pull
from dashboard.web.access import actor
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.pulls import AcceptForm, CheckForm, MergedBaseForm, MoreTestsForm

router = Router(tags=["Pull requests"])


def check_of(pk: int) -> Check:
    return get_object_or_404(Check, id=pk, head__repository=current_repository())


class CheckOut(Schema):
    id: int
    head: str = Field(validation_alias="head.sha")
    status: str
    verdict: str
    sentence: str
    problem: str
    accepted_by: str = Field(description="Who let a verdict short of success stand.")
    accepted_reason: str
    created_at: datetime
    finished_at: datetime | None


class CheckDetail(CheckOut):
    base: str = Field(validation_alias="base.sha")
    modes: list[str]
    base_run_id: int | None
    head_run_id: int | None
    approved_by: str
    wheel_origin: Check.WheelOrigin
    wheel_commit: str = Field(description="What the head's wheel was built from, if not the head.")
    gaps: list[tuple[str, str]] = Field(description="What was not tested, and what that is about.")
    remedies: list[str] = Field(description="What would complete it.")
    tolerances: list[Fields]

    @staticmethod
    def resolve_tolerances(check: Check) -> list[Fields]:
        return [each.model_dump() for each in check.tolerance_edits]


class PullOut(Schema):
    number: int | None
    branch: str
    title: str
    author: str
    is_open: bool
    is_draft: bool
    is_fork: bool
    head_sha: str
    problem: str
    is_checked: bool = Field(description="Whether `latest` is of the latest push.")
    latest: CheckOut | None


class OpenOrClosed(Paged):
    closed: bool = False


@router.get("/pulls", response=Page[PullOut])
def list_pulls(request: HttpRequest, asked: Query[OpenOrClosed]) -> Fields:
    return asked.of(queries.pulls_of(current_repository(), is_open=not asked.closed))


@router.get("/pulls/{int:number}", response=PullOut)
def get_pull(request: HttpRequest, number: int) -> Pull:
    return get_object_or_404(current_repository().pulls, number=number)


@router.get("/pulls/{int:number}/checks", response=Page[CheckOut])
def list_checks(request: HttpRequest, number: int, asked: Query[Paged]) -> Fields:
    return asked.of(get_pull(request, number).checks.select_related("head").defer("reading"))


class MoreTests(Schema):
    tests: list[Text] = Field([], description="Tests to run beside the picked ones.")


class CheckIn(MoreTests):
    pull: str = Field(description="A number, an address or a branch.")


@router.post("/checks", response=CheckDetail)
def start_check(request: HttpRequest, asked: CheckIn) -> Check:
    data = cleaned(CheckForm({"pull": asked.pull, "tests": "\n".join(asked.tests)}))
    return manual.start_check(current_repository(), data["pull"], data["tests"], actor(request))


@router.get("/checks/{int:check}", response=CheckDetail)
def get_check(request: HttpRequest, check: int) -> Check:
    return check_of(check)


@router.post("/checks/{int:check}/again", response=CheckDetail)
def check_again(request: HttpRequest, check: int, asked: MoreTests) -> Check:
    data = cleaned(MoreTestsForm({"tests": "\n".join(asked.tests)}))
    return manual.run_again(check_of(check), data["tests"], actor(request))


@router.post("/checks/{int:check}/approve", response=CheckDetail)
def approve_check(request: HttpRequest, check: int) -> Check:
    """Let its exact commit run, though it may be a stranger's code."""
    pushes.approve(check_of(check), actor(request).username)
    return check_of(check)


class Acceptance(Schema):
    reason: Text


@router.post("/checks/{int:check}/accept", response=CheckDetail)
def accept_check(request: HttpRequest, check: int, asked: Acceptance) -> Check:
    """Let a verdict of `needs_review` or `incomplete` stand, for this exact commit."""
    data = cleaned(AcceptForm({"reason": asked.reason}))
    accepting.accept(check_of(check), actor(request).username, data["reason"])
    return check_of(check)


@router.delete("/checks/{int:check}/accept", response=CheckDetail)
def withdraw_acceptance(request: HttpRequest, check: int) -> Check:
    accepting.withdraw(check_of(check), actor(request).username)
    return check_of(check)


class MergedBase(Schema):
    commit: Text


@router.post("/checks/{int:check}/merged-base", response=CheckDetail)
def state_merged_base(request: HttpRequest, check: int, asked: MergedBase) -> Check:
    """Name the base branch's commit that CI merged into the wheel, and check against that."""
    data = cleaned(MergedBaseForm({"commit": asked.commit}))
    return pushes.state_merged_base(check_of(check), data["commit"], actor(request))


class FindingOut(Schema):
    file: str
    class_name: str
    case: str
    mode: str
    change: str
    verdict: str
    detail: str
    error: str = Field(description="As it was raised at the head, or else at the base.")
    hunks: list[int] = Field(description="The numbers of the check's hunks that are behind it.")
    base_state: str
    head_state: str
    base_result_id: int | None
    head_result_id: int | None
    triage: TriageOut | None = Field(None, description="Of the failure at the head.")


class OfChange(Paged):
    change: Effect | None = None


@router.get("/checks/{int:check}/findings", response=Page[FindingOut])
def list_findings(request: HttpRequest, check: int, asked: Query[OfChange]) -> Fields:
    def fill(page: list[Finding]) -> list[Fields]:
        triages = current_repository().triages.all().by_result(f.head_result_id for f in page)
        return [vars(each) | {"triage": triages.get(each.head_result_id or 0)} for each in page]

    findings = check_of(check).findings.all()
    return asked.of(findings.filter(change=asked.change) if asked.change else findings, fill)


class HunkOut(Schema):
    number: int
    path: str
    lines: list[tuple[str, int, str]] = Field(description="The sign, number and text of each.")


@router.get("/checks/{int:check}/hunks", response=Page[HunkOut])
def list_hunks(request: HttpRequest, check: int, asked: Query[Paged]) -> Fields:
    return asked.of(check_of(check).hunks.all())


class PickOut(Schema):
    path: str
    reasons: list[str]


@router.get("/checks/{int:check}/picks", response=Page[PickOut])
def list_picks(request: HttpRequest, check: int, asked: Query[Paged]) -> Fields:
    return asked.of(check_of(check).picks.all())
