from functools import partial
from typing import Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

import runner
from dashboard.api.common import Fields, Listing, Page, PagedOnPlatform, current_repository
from dashboard.api.schemas import ResultOut, TestOut, ToleranceChangeOut
from dashboard.history.queries import TestInGit
from dashboard.progress.numerics import rankings
from dashboard.progress.numerics.precision import coverage
from dashboard.progress.numerics.tolerance_edits import tolerance_edits_of
from dashboard.progress.numerics.tolerance_history import ToleranceHistory
from dashboard.web.views.pages import test_of

router = Router(tags=["Numerics"])


class FindingOfTest(ResultOut):
    test: TestOut


@router.get("/numerics/failing", response=Page[FindingOfTest])
def list_tolerance_failures(request: HttpRequest, asked: Query[Listing]) -> Fields:
    return asked.of(rankings.tolerance_failures(asked.chosen()))


@router.get("/numerics/unchecked", response=Page[FindingOfTest])
def list_passes_that_check_no_values(request: HttpRequest, asked: Query[Listing]) -> Fields:
    return asked.of(rankings.values_unchecked(asked.chosen()))


@router.get("/numerics/across", response=Page[FindingOfTest])
def list_differences_between_modes(request: HttpRequest, asked: Query[Listing]) -> Fields:
    return asked.of(rankings.across_modes(asked.chosen()))


class OperatorOut(Schema):
    name: str
    paths: list[str]
    gaps: int
    fates: dict[str, dict[str, int]] = Field(description="Tests, by precision and their fate.")


@router.get("/numerics/precision", response=Page[OperatorOut])
def list_operators(request: HttpRequest, asked: Query[Listing]) -> Fields:
    return asked.of(coverage(asked.chosen("pir")))


class SiteOut(Schema):
    test: TestOut
    result_id: int
    mode: str
    variant: str
    name: str
    file: str
    line: int
    dtype: str
    max_abs_diff: float | None
    tolerance_used: float | None
    atol: float | None
    rtol: float | None
    scale: float | None
    growth: float | None
    slack: float
    rescued_by: str


@router.get("/numerics/{ranking}", response=Page[SiteOut])
def list_call_sites(
    request: HttpRequest,
    ranking: Literal["near", "grown", "loosened", "loose", "zeros"],
    asked: Query[Listing],
) -> Fields:
    return asked.of(rankings.RANKINGS[ranking].rows(asked.chosen()))


class ReadingOut(Schema):
    commit: str
    build: str
    mode: str
    result: int
    comparison: runner.Comparison | None


class SiteHistoryOut(Schema):
    site: str
    readings: list[ReadingOut]
    written: list[ToleranceChangeOut] | None = Field(description="Null until git has been read.")


@router.get("/tests/{int:test}/tolerances", response=Page[SiteHistoryOut])
def list_tolerance_history(
    request: HttpRequest, test: int, asked: Query[PagedOnPlatform]
) -> Fields:
    found = test_of(current_repository(), test)
    history, in_git = ToleranceHistory.of(found, asked.chosen_platform()), TestInGit(found)

    def of_site(site: str) -> Fields:
        readings = [
            {"commit": column.commit.sha, "build": column.build, "mode": mode}
            | {"result": point.reading.result, "comparison": point.comparison}
            for column in history.columns
            for mode, point in column.points(site).items()
        ]
        edits = tolerance_edits_of(in_git, history, site)
        return {"site": site, "readings": readings, "written": edits}

    return asked.of(list(history.call_sites), partial(map, of_site))
