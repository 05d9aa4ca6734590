from datetime import datetime

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from dashboard.api.common import Fields, OnPlatform, Page, PagedOnPlatform, current_repository
from dashboard.runs.modes import all_modes
from dashboard.watch.strip import queries
from dashboard.web.views.pages import test_of

router = Router(tags=["Regressions"])


class CommitOut(Schema):
    sha: str
    pr: int | None
    title: str
    at: datetime
    states: dict[str, dict[str, int]] = Field(
        description="Tests that ran there, by mode and state."
    )
    import_errors: int
    runs: list[int]
    blamed_by: int | None = Field(description="A bisection.")


@router.get("/commits", response=Page[CommitOut])
def list_commits(request: HttpRequest, asked: Query[PagedOnPlatform]) -> Fields:
    """The tracked branch's latest commits, newest first."""
    rows = [
        vars(row)
        | row.commit._asdict()
        | {"runs": [run.id for run in row.runs], "blamed_by": row.blamed_by and row.blamed_by.id}
        for row in queries.of_site(current_repository(), asked.chosen_platform())
    ]
    return asked.of(rows)


class SquareOut(Schema):
    sha: str = Field(validation_alias="commit.sha")
    state: str | None = Field(description="Null where it was not measured at that commit.")
    result: int | None
    fails_to_import: bool


class StripOut(Schema):
    modes: dict[str, list[SquareOut]] = Field(description="Oldest first.")


@router.get("/tests/{int:test}/commits", response=StripOut)
def get_strip(request: HttpRequest, test: int, asked: Query[OnPlatform]) -> Fields:
    found = test_of(current_repository(), test)
    return {"modes": queries.of_test(found, asked.chosen_platform(), all_modes())}
