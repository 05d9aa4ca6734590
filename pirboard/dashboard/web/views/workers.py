"""The workers' API. A token lets a worker report only on the jobs that it holds."""

import tempfile
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from pirboard.dashboard.runs import leases
from pirboard.dashboard.runs.models import Worker
from pirboard.runner import Environment, SetupError
from pirboard.worker.protocol import Ending, Lease, Report

MAX_BODY = 64 * 2**20

View = Callable[..., HttpResponseBase]
Message = TypeVar("Message", bound=BaseModel)


def endpoint(view: View) -> View:
    @wraps(view)
    def authenticated(request: HttpRequest, **kwargs: int) -> HttpResponseBase:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (worker := Worker.objects.with_token(token)):
            return refuse(401, "this token is not known. `pirboard token NAME` makes one.")
        try:
            return view(request, worker, **kwargs)
        except RequestDataTooBig:
            return refuse(413, f"a message can have at most {MAX_BODY} bytes.")
        except ValidationError as error:
            return refuse(400, str(error))
        except SetupError as error:
            return refuse(409, str(error))

    return login_not_required(csrf_exempt(require_POST(authenticated)))


def read(request: HttpRequest, kind: type[Message]) -> Message:
    """Reports carry logs, so they get a higher limit than Django gives forms."""
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > MAX_BODY:
        raise RequestDataTooBig
    return kind.model_validate_json(request.read(MAX_BODY))


def answer(message: BaseModel | None = None) -> HttpResponse:
    if message is None:
        return HttpResponse(status=204)
    return HttpResponse(message.model_dump_json(), content_type="application/json")


def refuse(status: int, why: str) -> HttpResponse:
    return HttpResponse(why, status=status, content_type="text/plain; charset=utf-8")


@endpoint
def offer(request: HttpRequest, worker: Worker) -> HttpResponse:
    worker.offer(read(request, Environment))
    return answer()


@endpoint
def claim(request: HttpRequest, worker: Worker, job: int) -> HttpResponse:
    return answer(leases.claim(job, worker))


@endpoint
def tree(request: HttpRequest, worker: Worker, job: int) -> HttpResponseBase:
    lease = Lease(job=job, attempt=read(request, Lease).attempt)
    archive = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        leases.write_tree(lease, worker, archive)
    except SetupError:
        archive.close()
        raise
    archive.seek(0)
    return FileResponse(archive, content_type="application/x-tar")


@endpoint
def report(request: HttpRequest, worker: Worker, job: int) -> HttpResponse:
    return answer(leases.report(job, read(request, Report), worker))


@endpoint
def finish(request: HttpRequest, worker: Worker, job: int) -> HttpResponse:
    leases.finish(job, read(request, Ending), worker)
    return answer()
