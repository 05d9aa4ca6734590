from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.api.campaigns import campaign_of
from dashboard.api.common import Fields, Filtered, OnPlatform, Page, Paged, current_repository
from dashboard.api.schemas import ResultOut
from dashboard.progress.activity.runs import activities, outcomes_by_job, run_warnings
from dashboard.runs.branch.tracking import follow
from dashboard.runs.jobs import leases
from dashboard.runs.jobs.dispatch import best_environment
from dashboard.runs.models import Environment, Job, Platform, Run
from dashboard.runs.modes import modes_named
from dashboard.web import reruns
from dashboard.web.access import actor
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.runs import RunForm
from dashboard.web.views.pages import runs_of, test_of
from runner import SetupError

router = Router(tags=["Runs"])


class RunOut(Schema):
    id: int
    title: str
    commit: str
    platform: str
    modes: list[str]
    scratch: str = Field(description="Why it moves no figure: build, edits, overlay and so on.")
    status: str
    jobs: dict[str, int] = Field(description="By status.")
    started_by: str | None
    cancelled_by: str | None
    created_at: datetime
    cancelled_at: datetime | None
    finished_at: datetime | None


class RunDetail(RunOut):
    warnings: list[str]


def described(runs: list[Run]) -> list[Fields]:
    return [
        vars(run)
        | {"commit": run.commit.sha, "platform": run.environment.platform.name}
        | {"started_by": run.started_by and run.started_by.username}
        | {"cancelled_by": run.cancelled_by and run.cancelled_by.username}
        | {"status": activity.status, "jobs": activity.jobs}
        for run, activity in zip(runs, activities(runs), strict=True)
    ]


def run_of(pk: int) -> Run:
    return get_object_or_404(runs_of(current_repository()), id=pk)


def detail(run: Run) -> Fields:
    return described([run])[0] | {"warnings": run_warnings(run)}


@router.get("/runs", response=Page[RunOut])
def list_runs(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(runs_of(current_repository()), described)


class RunIn(Schema):
    tests: list[str] = Field([], description="As on the command line. None means all registered.")
    rev: str = Field("", description="Empty for the tracked tip.")
    modes: list[str] = Field([], description="None means all.")
    platform: str = Field("", description="Needed where several are online.")
    enabled_only: bool = False
    collect: bool = Field(False, description="Only list the tests.")


@router.post("/runs", response=RunDetail)
def start_run(request: HttpRequest, asked: RunIn) -> Fields:
    modes = [mode.name for mode in modes_named(asked.modes)]
    environment = best_environment(online_platform(asked.platform), modes)
    typed = {"tests": "\n".join(asked.tests), "modes": modes, "environment": environment.id}
    cleaned(form := RunForm(current_repository(), asked.model_dump(exclude_defaults=True) | typed))
    return detail(form.start(actor(request)))


def online_platform(name: str) -> Platform | None:
    online = {environment.platform for environment in Environment.objects.online()}
    named = [platform for platform in online if name in ("", platform.name)]
    if online and len(named) != 1:
        raise SetupError(f"Choose a platform: {'; '.join(sorted(map(str, online)))}.")
    return next(iter(named), None)


@router.get("/runs/{int:run}", response=RunDetail)
def get_run(request: HttpRequest, run: int) -> Fields:
    return detail(run_of(run))


@router.post("/runs/{int:run}/cancel", response=RunDetail)
def cancel_run(request: HttpRequest, run: int) -> Fields:
    leases.cancel(run_of(run), actor(request))
    return detail(run_of(run))


class JobOut(Schema):
    id: int
    path: str
    status: str
    attempt: int
    error: str
    outcomes: dict[str, int]


@router.get("/runs/{int:run}/jobs", response=Page[JobOut])
def list_jobs(request: HttpRequest, run: int, asked: Query[Paged]) -> Fields:
    def fill(jobs: list[Job]) -> list[Fields]:
        outcomes = outcomes_by_job(jobs)
        return [vars(job) | {"path": job.path, "outcomes": outcomes[job.id]} for job in jobs]

    return asked.of(run_of(run).jobs.all(), fill)


def job_of(pk: int) -> Job:
    return get_object_or_404(Job, id=pk, run__commit__repository=current_repository())


class CollectionOut(Schema):
    status: str
    cause: str
    traceback: str
    log: str
    warnings: list[str]
    unmatched: list[str]


class JobDetail(Schema):
    id: int
    run_id: int
    path: str
    status: str
    error: str
    worker: str | None = Field(None, validation_alias="worker.name")
    collection: CollectionOut | None = None


@router.get("/jobs/{int:job}", response=JobDetail)
def get_job(request: HttpRequest, job: int) -> Job:
    return job_of(job)


@router.get("/jobs/{int:job}/results", response=Page[ResultOut])
def list_results_of_job(request: HttpRequest, job: int, asked: Query[Paged]) -> Fields:
    return asked.of(job_of(job).results.all().brief())


@router.post("/rerun", response=RunDetail)
def rerun_filter(request: HttpRequest, asked: Filtered) -> Fields:
    """Run again what the matrix shows with this filter."""
    follow(repository := current_repository())
    chosen = asked.chosen()
    return detail(
        reruns.start(repository, chosen.platform, reruns.of_filter(chosen), actor(request))
    )


class RerunIn(OnPlatform):
    modes: list[str] = Field([], description="None means all.")
    repeat: bool = Field(False, description=f"{reruns.REPEATS} times, with new seeds.")


@router.post("/tests/{int:test}/rerun", response=RunDetail)
def rerun_test(request: HttpRequest, test: int, asked: RerunIn) -> Fields:
    follow(repository := current_repository())
    found, platform = test_of(repository, test), asked.chosen_platform()
    rerun = (reruns.repeats_of if asked.repeat else reruns.of_test)(found, asked.modes, platform)
    return detail(reruns.start(repository, platform, rerun, actor(request)))


@router.post("/campaigns/{int:campaign}/rerun", response=RunDetail)
def rerun_campaign(request: HttpRequest, campaign: int, asked: OnPlatform) -> Fields:
    follow(repository := current_repository())
    rerun = reruns.of_campaign(campaign_of(campaign))
    return detail(reruns.start(repository, asked.chosen_platform(), rerun, actor(request)))
