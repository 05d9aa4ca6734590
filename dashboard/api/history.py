from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_list_or_404, get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from dashboard.api.common import (
    Fields,
    OnPlatform,
    Page,
    Paged,
    current_repository,
)
from dashboard.api.schemas import BurnUpOut, StepOut, ToleranceChangeOut
from dashboard.history import queries
from dashboard.history.impact import impacts
from dashboard.history.models import History, HistoryStep, SourceTest
from dashboard.history.source.modes import EnabledModes
from dashboard.history.subjects import series_key
from dashboard.progress.enabling.turned_off import with_results
from dashboard.progress.trends.burnup import BurnUp, BurnupPoint, Line, steps_under
from dashboard.progress.trends.disagreements import current_modes, findings
from dashboard.progress.trends.proven import proven
from dashboard.progress.trends.timeline import Timeline
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.history import HistoryFilter

router = Router(tags=["History"])


def read() -> History:
    if (history := History.objects.shown(current_repository())) and history.read:
        return history
    raise HttpError(404, "No history has been read yet.")


class InGit(OnPlatform):
    path: str = ""
    q: str = Field("", description="As in the search box.")
    mode: str = ""
    family: str = ""
    series: str = ""
    show: str = Field("", description="With `mode`: `off` or `unknown`; of a PR, a count's word.")

    def form(self) -> HistoryFilter:
        cleaned(
            form := HistoryFilter(self.model_dump(), current_repository(), self.chosen_platform())
        )
        return form


class InGitPaged(InGit, Paged):
    pass


class HistoryOut(Schema):
    tip: str = Field(description="Empty while it is being read.")
    read: int
    total: int
    problem: str
    is_outdated: bool = Field(description="An earlier version read it, and it is to be read again.")


@router.get("/history", response=HistoryOut)
def get_history(request: HttpRequest) -> History:
    return read()


@router.get("/history/burnup", response=BurnUpOut)
def get_burnup(request: HttpRequest, asked: Query[InGit]) -> Fields:
    history, form, platform = read(), asked.form(), asked.chosen_platform()
    mode = form.value("mode") or "pir"
    series = BurnUp.of(history, mode, form.selection, findings(history, mode=mode))
    return dated(
        history, series, proven(history, mode, form.selection, platform) if platform else ()
    )


def dated(history: History, series: BurnUp, measured: Line) -> Fields:
    steps = steps_under(history, series, measured)

    def facts(point: BurnupPoint) -> Fields:
        step = steps[point.position]
        when = {"commit": step.sha, "pr": step.pr, "committed_at": step.committed_at}
        return when | {"tests": point.tests}

    lines = series._asdict() | {"proven": measured}
    return {name: list(map(facts, line)) for name, line in lines.items()}


class WrittenTest(Schema):
    id: int
    file: str
    class_name: str
    case: str
    family: str
    enabled: list[str]
    unknown: list[str]
    left_out: str | None = Field(description="`turned_off` or `other_builds`, by CMake.")


def with_modes(test: SourceTest, modes: EnabledModes) -> Fields:
    return vars(test) | {
        "enabled": sorted(modes.on),
        "unknown": sorted(modes.unknown),
        "left_out": modes.left_out or None,
    }


@router.get("/history/tests", response=Page[WrittenTest])
def list_tests_in_git(request: HttpRequest, asked: Query[InGitPaged]) -> Fields:
    history = read()
    measured = current_modes(history)
    tests = asked.form().tests(history, measured)
    return asked.of(tests, lambda own: (with_modes(t, measured.get(t.id, t.enabled)) for t in own))


class ChangeOut(Schema):
    test_id: int
    file: str
    class_name: str
    case: str
    kind: str
    switched: dict[str, bool | None] = Field(description="By mode. Null is unknown.")
    cause: str
    edited: bool
    old_file: str
    old_name: str


class TimelineEntry(Schema):
    step: StepOut = Field(validation_alias="change.step")
    change: ChangeOut
    tolerances: list[ToleranceChangeOut]
    reverted_by: int | None


@router.get("/history/tests/{int:test}", response=Page[TimelineEntry])
def get_timeline(request: HttpRequest, test: int, asked: Query[Paged]) -> Fields:
    return asked.of(Timeline.of(get_object_or_404(read().tests, id=test)).entries)


class MergedOut(Schema):
    step: StepOut
    switches: list[tuple[str, str, int]] = Field(description="`gained` or `lost`, a mode, tests.")
    tests: dict[str, int]
    tolerances: dict[str, int]


@router.get("/history/prs", response=Page[MergedOut])
def list_merged(request: HttpRequest, asked: Query[InGitPaged]) -> Fields:
    def fill(own: list[HistoryStep]) -> list[Fields]:
        found = impacts(own)
        return [vars(found[s.id]) | {"step": s, "switches": found[s.id].switches} for s in own]

    steps = asked.form().steps(read())
    if asked.series:
        steps = steps.filter(tags__series=series_key(asked.series))
    return asked.of(steps.reverse(), fill)


@router.get("/history/prs/{int:number}", response=Page[ChangeOut])
def list_changes_of_pr(request: HttpRequest, number: int, asked: Query[InGitPaged]) -> Fields:
    return asked.of(asked.form().changes(get_list_or_404(read().steps.filter(pr=number))))


@router.get("/history/commits/{slug:sha}", response=Page[ChangeOut])
def list_changes_of_commit(request: HttpRequest, sha: str, asked: Query[InGitPaged]) -> Fields:
    return asked.of(asked.form().changes(get_list_or_404(read().steps.filter(sha=sha.lower()))))


@router.get("/history/tolerances", response=Page[ToleranceChangeOut])
def list_tolerance_changes(request: HttpRequest, asked: Query[InGitPaged]) -> Fields:
    return asked.of(asked.form().tolerance_changes(read()))


class OutcomesOut(Schema):
    passes: bool | None = Field(description="Null if none failed, but not all were seen to pass.")
    passed: int
    failed: int
    skipped: int
    unmeasured: int


class TurnedOffOut(Schema):
    file: str
    tests: int
    since: StepOut
    was_ever_on: bool | None = Field(description="Null if it was off where the history starts.")
    modes: dict[str, OutcomesOut] = Field(description="The modes with results on the platform.")
    fails_to_import: bool
    is_stale: bool
    measured_at: datetime | None


@router.get("/history/turned-off", response=Page[TurnedOffOut])
def list_turned_off(request: HttpRequest, asked: Query[InGitPaged]) -> Fields:
    """The files that CMake registers for no kind of build, the most recently turned off first."""
    history, platform = read(), asked.chosen_platform()
    files = asked.form().turned_off(history)
    return asked.of(files, lambda own: with_results(own, history, platform))


class NeverRunOut(Schema):
    file: str
    class_name: str
    kind: str
    detail: str


@router.get("/history/never-run", response=Page[NeverRunOut])
def list_never_run(request: HttpRequest, asked: Query[Paged]) -> Fields:
    """Classes that never run, then each `test_function`, then each `misspelt_fixture`."""
    return asked.of([entry for part in queries.never_run(read()) for entry in part])


class GapOut(Schema):
    step: StepOut
    path: str
    reason: str


@router.get("/history/unread", response=Page[GapOut])
def list_unread(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(queries.gaps(read()))
