from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.api.common import (
    Fields,
    Page,
    Paged,
    PagedOnPlatform,
    Text,
    current_repository,
)
from dashboard.api.schemas import TestOut
from dashboard.api.triage import TriageOut
from dashboard.watch.bisection import advancing, starting
from dashboard.watch.models import Bisection, Regression
from dashboard.watch.regressions import queries
from dashboard.web.access import actor
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.filter import SearchForm

router = Router(tags=["Regressions"])


class BisectionOut(Schema):
    id: int
    regression_id: int | None
    test_name: str
    mode: str
    call_site: str
    diff_limit: float | None
    outcome: str = Field(description="Empty while it is under way.")
    explanation: str
    culprit: str
    candidates: list[tuple[str, str]] = Field(description="The hash and the subject of each.")
    created_at: datetime
    finished_at: datetime | None


class BisectionStepOut(Schema):
    sha: str
    outcome: str
    detail: str
    is_confirmation: bool
    run_id: int | None


class BisectionDetail(BisectionOut):
    steps: list[BisectionStepOut]


class RegressionOut(Schema):
    id: int
    platform: str
    cause: str
    is_import_error: bool
    last_good: str
    last_good_build: str
    first_bad: str
    first_bad_build: str
    tests: int
    modes: list[str]
    broke_at: datetime
    closed_at: datetime | None
    is_fixed: bool = Field(description="All of its tests are migrated again.")
    bisection: BisectionOut | None
    triage: TriageOut | None


class SuspectOut(Schema):
    sha: str
    pr: int | None
    title: str
    reasons: list[str]


class RegressionDetail(RegressionOut):
    commit_count: int | None
    suspects: list[SuspectOut] = Field(description="The likeliest first.")


def described(regressions: list[Regression]) -> list[Fields]:
    return [
        vars(each)
        | vars(row)
        | {"platform": each.platform.name, "is_fixed": row.is_fixed}
        | {"last_good": each.good_commit.sha, "last_good_build": each.good_environment.paddle}
        | {"first_bad": each.bad_commit.sha, "first_bad_build": each.bad_environment.paddle}
        for each, row in zip(regressions, queries.overviews(regressions), strict=True)
    ]


def regression_of(pk: int) -> Regression:
    return get_object_or_404(queries.regressions_of(current_repository()), id=pk)


def bisection_of(pk: int) -> Bisection:
    return get_object_or_404(current_repository().bisections, id=pk)


class RegressionFilter(PagedOnPlatform):
    closed: bool = False
    q: str = Field("", description="As in the search box.")


@router.get("/regressions", response=Page[RegressionOut])
def list_regressions(request: HttpRequest, asked: Query[RegressionFilter]) -> Fields:
    q = cleaned(SearchForm(asked.model_dump()))["q"]
    found = queries.found(current_repository(), asked.chosen_platform(), asked.closed, q)
    return asked.of(found, described)


@router.get("/regressions/{int:regression}", response=RegressionDetail)
def get_regression(request: HttpRequest, regression: int) -> Fields:
    return described([regression_of(regression)])[0]


class RegressedOut(Schema):
    test: TestOut
    mode: str
    job_id: int
    ending: str = Field(description="`fixed`, `silenced`, `gone`, or empty.")


@router.get("/regressions/{int:regression}/tests", response=Page[RegressedOut])
def list_regressed(request: HttpRequest, regression: int, asked: Query[Paged]) -> Fields:
    return asked.of(queries.cells_of(regression_of(regression)))


@router.post("/regressions/{int:regression}/bisect", response=BisectionOut)
def bisect_regression(request: HttpRequest, regression: int) -> Bisection:
    return starting.of_regression(regression_of(regression), actor(request))


class GrownDiff(Schema):
    platform: Text
    mode: Text
    variant: Text = ""
    call_site: Text


@router.post("/tests/{int:test}/bisect", response=BisectionOut)
def bisect_diff(request: HttpRequest, test: int, asked: GrownDiff) -> Bisection:
    """Find where the diff of a call site in `numerics/grown` grew."""
    call_site = get_object_or_404(
        starting.grown_call_sites(current_repository()),
        test=test,
        platform__name=asked.platform,
        mode=asked.mode,
        variant=asked.variant,
        name=asked.call_site,
    )
    return starting.of_diff(call_site, actor(request))


@router.get("/bisections", response=Page[BisectionOut])
def list_bisections(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(current_repository().bisections.defer("commits"))


@router.get("/bisections/{int:bisection}", response=BisectionDetail)
def get_bisection(request: HttpRequest, bisection: int) -> Bisection:
    return bisection_of(bisection)


@router.post("/bisections/{int:bisection}/cancel", response=BisectionOut)
def cancel_bisection(request: HttpRequest, bisection: int) -> Bisection:
    advancing.cancel(found := bisection_of(bisection), actor(request))
    return found
