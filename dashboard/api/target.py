import datetime

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from dashboard.api.common import Fields, OnPlatform, current_repository
from dashboard.api.schemas import StepOut, TallyOut
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.target import Target
from dashboard.progress.overview.totals import progress
from dashboard.progress.trends.forecast import forecast
from dashboard.progress.trends.levels import levels
from dashboard.watch.report import sentences
from dashboard.watch.report.contents import MOST_ROWS, Report
from dashboard.watch.report.markdown import markdown
from dashboard.web.access import actor
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.progress import ReportForm, TargetForm

router = Router(tags=["Progress"])


class LevelOut(Schema):
    sha: str
    day: datetime.date
    works: int
    migrated: int


class ForecastOut(Schema):
    since: datetime.date
    until: datetime.date
    works_a_week: float
    migrated_a_week: float
    finish: datetime.date | None = Field(description="Null if the rate leads nowhere.")
    earliest: datetime.date | None
    latest: datetime.date | None = Field(description="Null if it may be far later.")


class TargetIn(Schema):
    mode: str = Field("", description="By default, the furthest that the platform can run.")
    date: datetime.date | None = None
    hidden: list[str] = []


class TargetOut(TargetIn):
    tally: TallyOut
    trend: list[LevelOut] = Field(description="At each commit that was run, oldest first.")
    forecast: ForecastOut | None = Field(description="Null with too little data.")


@router.get("/target", response=TargetOut)
def get_target(request: HttpRequest, asked: Query[OnPlatform]) -> Fields:
    repository, target = current_repository(), Target(asked.chosen_platform())
    chosen = Filter(repository, target.platform, mode=target.mode)
    (tally,) = progress(chosen)
    series = levels(chosen)
    return {
        "mode": target.mode,
        "date": target.date,
        "hidden": [mode for mode in target.known if mode not in target.shown],
        "tally": tally,
        "trend": series,
        "forecast": forecast(chosen, tally, series),
    }


@router.put("/target", response={204: None})
def choose_target(request: HttpRequest, chosen: TargetIn, asked: Query[OnPlatform]) -> None:
    if not (platform := asked.chosen_platform()):
        raise HttpError(404, "No platform is known yet.")
    cleaned(form := TargetForm(platform, chosen.model_dump()))
    form.save(actor(request))


class Dates(OnPlatform):
    since: str = Field("", description="A day in UTC. By default, six days before `until`.")
    until: str = Field("", description="By default, the day of the tip.")
    mode: str = Field("", description="By default, the target.")

    def report(self) -> Report:
        form = ReportForm(current_repository(), self.chosen_platform(), self.model_dump())
        cleaned(form)
        return form.report()


class MovementOut(Schema):
    tests: int
    by_file: dict[str, dict[str, int]] = Field(description="By the state that they ended in.")


class AuthorOut(Schema):
    name: str
    enabled: int
    disabled: int


class LoosenedOut(Schema):
    file: str
    function: str
    parameter: str
    old: float | None
    new: float | None
    step: StepOut


class ReportOut(Schema):
    mode: str
    since: datetime.date
    until: datetime.date
    notes: list[str]
    ends: list[LevelOut] | None = Field(description="The two commits that are compared.")
    gained: MovementOut | None
    lost: MovementOut | None
    regression_count: int
    regressions: list[int] = Field(description=f"The ids of the newest {MOST_ROWS}.")
    loosened_count: int | None
    loosened: list[LoosenedOut] = Field(description=f"The newest {MOST_ROWS}.")
    contributors: list[AuthorOut] | None


@router.get("/report", response=ReportOut)
def get_report(request: HttpRequest, asked: Query[Dates]) -> Fields:
    """What was not measured, or not read from git, is null."""
    report = asked.report()
    return {
        "mode": report.chosen.mode,
        "since": report.since,
        "until": report.until,
        "notes": [*sentences.of_runs(report), *sentences.of_git(report)],
        "ends": report.ends,
        "gained": report.gained if report.ends else None,
        "lost": report.lost if report.ends else None,
        "regression_count": report.regression_count,
        "regressions": [row.regression.id for row in report.regressions],
        "loosened_count": report.loosened_count if report.read_days else None,
        "loosened": report.loosened,
        "contributors": report.contributors if report.knows_contributors else None,
    }


@router.get("/report.md")
def get_report_as_markdown(request: HttpRequest, asked: Query[Dates]) -> HttpResponse:
    return HttpResponse(markdown(asked.report()), "text/markdown; charset=utf-8")
