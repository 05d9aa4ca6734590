from importlib.metadata import version

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import NinjaAPI
from ninja.errors import HttpError
from ninja.pagination import PageNumberPagination, paginate

from pirboard.dashboard.accounts.models import Action, Role
from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.progress import fleet
from pirboard.dashboard.runs import leases
from pirboard.dashboard.runs.dispatch import best_environment
from pirboard.dashboard.runs.models import Environment, Platform, Run
from pirboard.dashboard.runs.modes import modes_named
from pirboard.dashboard.web.access import actor
from pirboard.dashboard.web.api.auth import Token
from pirboard.dashboard.web.api.schemas import ActionOut, RunDetail, RunIn, RunOut, WorkerOut
from pirboard.dashboard.web.forms import RunForm
from pirboard.dashboard.web.views.pages import runs_of
from pirboard.runner import SetupError

api = NinjaAPI(title="pirboard", version=version("pirboard"), urls_namespace="api", auth=Token())


@api.exception_handler(SetupError)
def explain(request: HttpRequest, error: SetupError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


def shown() -> Repository:
    if repository := Repository.objects.shown():
        return repository
    raise HttpError(404, "No repository is tracked yet.")


@api.get("/runs", response=list[RunOut])
@paginate(PageNumberPagination)
def list_runs(request: HttpRequest) -> QuerySet[Run]:
    return runs_of(shown())


@api.post("/runs", response=RunDetail)
def start_run(request: HttpRequest, asked: RunIn) -> Run:
    modes = [mode.name for mode in modes_named(asked.modes)]
    environment = best_environment(online_platform(asked.platform), modes)
    typed = {"tests": "\n".join(asked.tests), "modes": modes, "environment": environment.id}
    form = RunForm(shown(), asked.model_dump() | typed)
    if not form.is_valid():
        raise SetupError(
            " ".join(str(error) for errors in form.errors.values() for error in errors)
        )
    return form.start(actor(request))


def online_platform(name: str) -> Platform | None:
    online = {environment.platform for environment in Environment.objects.online()}
    named = [platform for platform in online if name in ("", platform.name)]
    if online and len(named) != 1:
        raise SetupError(f"Choose a platform: {'; '.join(sorted(map(str, online)))}.")
    return next(iter(named), None)


@api.get("/runs/{int:run}", response=RunDetail)
def get_run(request: HttpRequest, run: int) -> Run:
    return get_object_or_404(runs_of(shown()), id=run)


@api.post("/runs/{int:run}/cancel", response=RunDetail)
def cancel_run(request: HttpRequest, run: int) -> Run:
    leases.cancel(get_run(request, run), actor(request))
    return get_run(request, run)


@api.get("/workers", response=list[WorkerOut])
def list_workers(request: HttpRequest) -> list[fleet.WorkerStatus]:
    return fleet.worker_statuses()


@api.get("/record", response=list[ActionOut], auth=Token(Role.ADMINISTRATOR))
@paginate(PageNumberPagination)
def list_actions(request: HttpRequest) -> QuerySet[Action]:
    return Action.objects.all()
