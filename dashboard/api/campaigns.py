from datetime import datetime
from typing import Literal

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from pydantic import BaseModel

from dashboard.accounts.models import Role
from dashboard.api.auth import Token
from dashboard.api.common import (
    Fields,
    OnPlatform,
    Page,
    Paged,
    PagedOnPlatform,
    Text,
    current_repository,
)
from dashboard.api.history import dated, read
from dashboard.api.schemas import BurnUpOut, StepOut, TallyOut
from dashboard.campaigns import claims, saving
from dashboard.campaigns.audit import Audit, AuditedRow, AuditFinding, in_full
from dashboard.campaigns.lists.reading import Decisions, LineReading, ListReading, TakenFor
from dashboard.campaigns.models import Campaign, ReportedStatus
from dashboard.campaigns.progress import CampaignProgress
from dashboard.web.access import actor
from dashboard.web.forms.campaigns import CampaignForm, ClaimForm
from dashboard.web.forms.errors import cleaned
from dashboard.web.views.campaigns import exported
from runner import SetupError

router = Router(tags=["Campaigns"])


def campaign_of(pk: int) -> Campaign:
    return get_object_or_404(current_repository().campaigns, id=pk)


class CampaignIn(Schema):
    name: str
    mode: str
    tests: str = Field("", description="A list or a tracking issue, as it would be pasted.")
    issue: int | None = Field(None, description="A tracking issue to import from GitHub.")
    words: str = ""
    family: str = ""
    tag: str = ""
    leave_out: bool = Field(False, description="Save it without unmatched and ambiguous names.")
    columns: dict[Text, int] = Field(
        {}, description="The column with the tests, from 0, by a table's `key`. -1: all. -2: none."
    )
    legend: dict[Text, ReportedStatus] = Field({}, description="What each mark means.")
    files: dict[Text, Text] = Field({}, description="The path for an unmatched or ambiguous name.")
    preview: bool = Field(False, description="Only say what was read, and save nothing.")


class CampaignOut(Schema):
    id: int
    name: str
    mode: str
    words: str
    family: str
    tag: str


class CampaignSummary(Schema):
    campaign: CampaignOut
    tally: TallyOut
    unknown_files: int
    stages: dict[str, int] = Field(description="Files.")

    @staticmethod
    def resolve_stages(progress: CampaignProgress) -> dict[str, int]:
        return {stage.value: count for stage, count in progress.stages}


class CampaignDetail(CampaignSummary):
    names: list[str] = Field(validation_alias="campaign.names")


class LineOut(BaseModel):  # a Schema is slower, and a list has thousands
    line: int
    taken_for: TakenFor
    names: list[str]
    not_taken: list[str] = Field(description="Names in a remark, a heading or another column.")

    @classmethod
    def of(cls, each: LineReading) -> "LineOut":
        names = [str(entry.name) for entry in each.entries if entry.name]
        return cls(
            line=each.line.number, taken_for=each.taken_for, names=names, not_taken=each.not_taken
        )


class TableOut(Schema):
    key: str
    header: list[str] = Field(validation_alias="table.header")
    column: int = Field(validation_alias="tests")


class MarkOut(Schema):
    mark: str
    meaning: ReportedStatus
    rows: int


class SavedOut(Schema):
    campaign: CampaignOut | None = None
    detail: str = ""
    unmatched: list[str]
    ambiguous: dict[str, list[str]]
    suggestions: dict[str, list[str]] = Field(description="The nearest files, for the unmatched.")
    passed_over: list[str]
    dialect: str
    tables: list[TableOut]
    legend: list[MarkOut]
    lines: list[LineOut]


@router.get("/campaigns", response=Page[CampaignSummary])
def list_campaigns(request: HttpRequest, asked: Query[PagedOnPlatform]) -> Fields:
    platform = asked.chosen_platform()
    return asked.of(
        current_repository().campaigns.all(), lambda own: CampaignProgress.of_each(own, platform)
    )


@router.post("/campaigns", response={200: SavedOut, 400: SavedOut})
def start_campaign(request: HttpRequest, asked: CampaignIn) -> Status[Fields]:
    return save(request, Campaign(repository=current_repository()), asked)


@router.put("/campaigns/{int:campaign}", response={200: SavedOut, 400: SavedOut})
def change_campaign(request: HttpRequest, campaign: int, asked: CampaignIn) -> Status[Fields]:
    return save(request, campaign_of(campaign), asked)


def save(request: HttpRequest, campaign: Campaign, asked: CampaignIn) -> Status[Fields]:
    decisions = Decisions(asked.columns, asked.legend, asked.files)
    form = CampaignForm(campaign, asked.model_dump(), decisions=decisions)
    try:
        cleaned(form)
        saved = None if asked.preview else form.save(actor(request))
    except SetupError as error:
        return Status(400, reading_fields(form.reading) | {"detail": str(error)})
    return Status(200, reading_fields(form.reading) | {"campaign": saved})


def reading_fields(reading: ListReading) -> Fields:
    names = SavedOut.model_fields.keys() - {"campaign", "detail"}
    return {name: getattr(reading, name) for name in names} | {
        "lines": [*map(LineOut.of, reading.lines)]
    }


@router.get("/campaigns/{int:campaign}", response=CampaignDetail)
def get_campaign(request: HttpRequest, campaign: int, asked: Query[OnPlatform]) -> CampaignProgress:
    return CampaignProgress(campaign_of(campaign), asked.chosen_platform())


@router.delete("/campaigns/{int:campaign}", response={204: None})
def remove_campaign(request: HttpRequest, campaign: int) -> None:
    saving.remove(campaign_of(campaign), actor(request))


@router.get("/campaigns/{int:campaign}/burnup", response=BurnUpOut)
def get_burnup_of_campaign(request: HttpRequest, campaign: int, asked: Query[OnPlatform]) -> Fields:
    history = read()
    return dated(history, *CampaignProgress(campaign_of(campaign), asked.chosen_platform()).burnup)


class ContributorOut(Schema):
    name: str
    tests: int
    steps: list[StepOut]


@router.get("/campaigns/{int:campaign}/contributors", response=Page[ContributorOut])
def list_contributors(request: HttpRequest, campaign: int, asked: Query[Paged]) -> Fields:
    return asked.of(CampaignProgress(campaign_of(campaign), None).past.contributors)


class AtStage(OnPlatform):
    stage: Literal["all", "left", "open", "claimed", "in_review", "done", "not_applicable"] = "all"


class AtStagePaged(AtStage, Paged):
    pass


class ClaimOut(Schema):
    user: str = Field(validation_alias="claim.user.username")
    note: str = Field(validation_alias="claim.note")
    pr: int | None
    lapses_at: datetime | None


class CampaignFileOut(Schema):
    id: int
    path: str = Field(validation_alias="status.path")
    status: str = Field(validation_alias="status.status")
    stage: str
    tally: TallyOut
    claim: ClaimOut | None = Field(validation_alias="live_claim")


@router.get("/campaigns/{int:campaign}/files", response=Page[CampaignFileOut])
def list_tasks(request: HttpRequest, campaign: int, asked: Query[AtStagePaged]) -> Fields:
    return asked.of(
        CampaignProgress(campaign_of(campaign), asked.chosen_platform()).files_at(asked.stage)
    )


class WithFinding(PagedOnPlatform):
    finding: AuditFinding | Literal["all", "disagree"] = "all"


class AuditedRowOut(Schema):
    number: str = Field(validation_alias="row.number")
    name: str = Field(validation_alias="row.name")
    path: str | None
    mark: str = Field(validation_alias="row.mark")
    status: ReportedStatus = Field(validation_alias="row.status")
    claimants: list[str] = Field(validation_alias="row.claimants")
    prs: list[int] = Field(validation_alias="row.prs")
    claimed_since: datetime = Field(validation_alias="row.claimed_since")
    cells: list[tuple[str, str]] = Field(validation_alias="row.cells")
    tally: TallyOut = Field(description="Measured, unlike the rest.")
    finding: AuditFinding | None

    @staticmethod
    def resolve_path(audited: AuditedRow) -> str | None:
        return audited.file.status.path if audited.file else None


@router.get("/campaigns/{int:campaign}/rows", response=Page[AuditedRowOut])
def list_rows(request: HttpRequest, campaign: int, asked: Query[WithFinding]) -> Fields:
    """What the campaign's list says of each row, beside what was measured."""
    progress = CampaignProgress(campaign_of(campaign), asked.chosen_platform())
    return asked.of(Audit(progress).rows_with(asked.finding), in_full)


@router.get("/campaigns/{int:campaign}/export/{kind}")
def export_campaign(
    request: HttpRequest, campaign: int, kind: Literal["md", "csv"], asked: Query[AtStage]
) -> HttpResponse:
    return exported(
        CampaignProgress(campaign_of(campaign), asked.chosen_platform()), asked.stage, kind
    )


class ClaimIn(Schema):
    note: str = ""
    pr: int | None = None


CLAIM = "/campaigns/{int:campaign}/files/{int:file}/claim"


@router.put(CLAIM, response=ClaimOut | None, auth=Token(Role.VIEWER))
def claim_file(
    request: HttpRequest, campaign: int, file: int, asked: ClaimIn
) -> claims.LiveClaim | None:
    found, fields = campaign_of(campaign), cleaned(ClaimForm(asked.model_dump()))
    claims.claim(found, get_object_or_404(found.files(), id=file), actor(request), **fields)
    return claims.live_claims(found).get(file)


@router.delete(CLAIM, response={204: None}, auth=Token(Role.VIEWER))
def release_file(request: HttpRequest, campaign: int, file: int) -> None:
    found = campaign_of(campaign)
    claims.release(found, get_object_or_404(found.files(), id=file), actor(request))
