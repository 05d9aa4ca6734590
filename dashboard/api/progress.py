from datetime import datetime
from functools import partial

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.api.common import (
    Fields,
    Listing,
    OnPlatform,
    Page,
    PagedOnPlatform,
    current_repository,
)
from dashboard.api.schemas import CellOut, ResultOut, RowOut, StepOut, TallyOut, TestOut
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.filtering.search import Search
from dashboard.progress.overview import week
from dashboard.progress.overview.files import file_statuses
from dashboard.progress.overview.matrix import SelectedTests, entries, rows
from dashboard.progress.overview.mode_results import (
    ModeResults,
    results_by_mode,
    results_with_origin,
)
from dashboard.progress.overview.provenance import builds_behind, warnings_behind
from dashboard.progress.overview.suite_map import areas
from dashboard.progress.overview.totals import progress
from dashboard.pulls.queries import open_pulls_touching, pulls_found
from dashboard.runs.models import Platform
from dashboard.runs.results.reasons import reason
from dashboard.web.reproduce import command_for
from dashboard.web.views.pages import test_of

router = Router(tags=["Progress"])


class ProgressOut(TallyOut):
    oldest: datetime | None
    newest: datetime | None
    behind: int = Field(description="Results from before the tip.")


class OverviewOut(Schema):
    repository: str
    commit: str | None
    platform: str | None
    platforms: list[str]
    modes: list[ProgressOut]
    week: dict[str, dict[str, int]] = Field(description="`gained`, `lost` and `broke`, by mode.")
    builds: list[str]
    warnings: dict[str, int] = Field(description="With the number of files that each concerns.")


@router.get("/overview", response=OverviewOut)
def overview(request: HttpRequest, asked: Query[OnPlatform]) -> Fields:
    repository, platform = current_repository(), asked.chosen_platform()
    everything = Filter(repository, platform)
    return {
        "repository": str(repository),
        "commit": repository.tip and repository.tip.sha,
        "platform": platform and platform.name,
        "platforms": Platform.objects.values_list("name", flat=True),
        "modes": progress(everything),
        "week": week.counts(repository, platform),
        "builds": builds_behind(everything),
        "warnings": dict(warnings_behind(everything)),
    }


class EntryOut(Schema):
    path: str
    is_file: bool
    tallies: dict[str, TallyOut]


@router.get("/tree", response=Page[EntryOut])
def list_entries(request: HttpRequest, asked: Query[Listing]) -> Fields:
    """The directories and files one level below `path`, with all of their tests."""
    chosen = asked.chosen()
    return asked.of(entries(chosen, file_statuses(chosen).values()))


class AreaOut(Schema):
    path: str
    parent: str
    files: int = Field(description="That it stands for, or 0 for a directory.")
    tally: TallyOut


@router.get("/map", response=Page[AreaOut])
def list_areas(request: HttpRequest, asked: Query[Listing]) -> Fields:
    return asked.of(areas(asked.chosen("pir")))


class FileOut(Schema):
    path: str
    status: str
    cause: str
    job: int | None


@router.get("/files", response=Page[FileOut])
def list_files(request: HttpRequest, asked: Query[Listing]) -> Fields:
    """The registered files under `path`, and whether their tests are known."""
    return asked.of(list(file_statuses(asked.chosen()).values()))


@router.get("/tests", response=Page[RowOut])
def list_tests(request: HttpRequest, asked: Query[Listing]) -> Fields:
    chosen = asked.chosen()
    return asked.of(SelectedTests(chosen), partial(rows, chosen))


class SectionOut(Schema):
    cell: CellOut
    reason: str
    results: list[ResultOut]
    repeats: list[str]
    differences: list[str] = Field(description="From other platforms or builds.")

    @staticmethod
    def resolve_reason(section: ModeResults) -> str:
        return reason(section.cell)

    @staticmethod
    def resolve_repeats(section: ModeResults) -> list[str]:
        return list(map(str, section.repeats))

    @staticmethod
    def resolve_differences(section: ModeResults) -> list[str]:
        return [difference.name for difference in section.differences]


class TestDetail(Schema):
    test: TestOut
    modes: list[SectionOut]
    open_checks: list[int] = Field(description="Of the open pull requests that affect its file.")


@router.get("/tests/{int:test}", response=TestDetail)
def get_test(request: HttpRequest, test: int, asked: Query[OnPlatform]) -> Fields:
    found = test_of(current_repository(), test)
    checks = [pull.latest_id for pull, _ in open_pulls_touching(found)]
    return {
        "test": found,
        "modes": results_by_mode(found, asked.chosen_platform()),
        "open_checks": checks,
    }


@router.get("/tests/{int:test}/results", response=Page[ResultOut])
def list_results(request: HttpRequest, test: int, asked: Query[PagedOnPlatform]) -> Fields:
    results = test_of(current_repository(), test).results.filter(
        environment__platform=asked.chosen_platform()
    )
    return asked.of(results.brief().order_by("-id"))


class ResultDetail(Schema):
    commit: str
    environment: str
    run: int
    reproduce: str
    record: Fields = Field(description="As `pirboard run --json` writes it.")


@router.get("/results/{int:result}", response=ResultDetail)
def get_result(request: HttpRequest, result: int) -> Fields:
    found = get_object_or_404(
        results_with_origin(), id=result, commit__repository=current_repository()
    )
    return {
        "commit": found.commit.sha,
        "environment": str(found.environment),
        "run": found.job.run_id,
        "reproduce": command_for(found),
        "record": found.record().model_dump(mode="json", exclude={"kind", "operators"}),
    }


class FoundOut(Schema):
    tests: Page[RowOut]
    merged: list[StepOut]
    pulls: list[int | None] = Field(description="Their numbers.")
    causes: dict[str, int] = Field(description="With the number of tests that each explains.")
    import_errors: dict[str, str] = Field(description="The cause of each file, by its path.")
    tests_in_git: int


@router.get("/search", response=FoundOut)
def search(request: HttpRequest, asked: Query[Listing]) -> Fields:
    found = Search(asked.chosen())
    return {
        "tests": asked.of(SelectedTests(found.tests), partial(rows, found.tests)),
        "merged": found.steps(),
        "pulls": [pull.number for pull in pulls_found(found)],
        "causes": dict(found.causes()),
        "import_errors": {path: cause for path, cause, _job in found.import_errors()},
        "tests_in_git": found.tests_in_git(),
    }
