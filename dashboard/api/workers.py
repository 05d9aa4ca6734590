"""The workers' API. A token lets a worker report only on the jobs that it holds."""

import tempfile
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from dashboard.runs.jobs import leases, reports, workers
from dashboard.runs.models import Worker
from dashboard.web.middleware import MAX_WORKER_BODY, refuse
from runner import SetupError
from runner.worker.protocol import Ending, JobReport, JobRequest, Lease, Presence

View = Callable[..., HttpResponseBase]
Message = TypeVar("Message", bound=BaseModel)


def endpoint(view: View) -> View:
    @wraps(view)
    def authenticated(request: HttpRequest, **kwargs: int) -> HttpResponseBase:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            if not (worker := Worker.objects.with_token(token)):
                return refuse(
                    401, "this token is unknown or revoked. `pirboard token NAME` makes one."
                )
            return view(request, worker, **kwargs)
        except OperationalError:
            return refuse(503, "its database is not answering.")
        except ValidationError as error:
            return refuse(400, str(error))
        except SetupError as error:
            return refuse(409, str(error))

    return login_not_required(csrf_exempt(require_POST(authenticated)))


def read(request: HttpRequest, kind: type[Message]) -> Message:
    return kind.model_validate_json(request.read(MAX_WORKER_BODY))


def answer(message: BaseModel | None = None) -> HttpResponse:
    if message is None:
        return HttpResponse(status=204)
    return HttpResponse(message.model_dump_json(), content_type="application/json")


@endpoint
def presence(request: HttpRequest, worker: Worker) -> HttpResponse:
    workers.hear(worker, read(request, Presence))
    return answer()


@endpoint
def claim(request: HttpRequest, worker: Worker) -> HttpResponse:
    return answer(leases.claim(read(request, JobRequest), worker))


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
    return answer(reports.report(job, read(request, JobReport), worker))


@endpoint
def finish(request: HttpRequest, worker: Worker, job: int) -> HttpResponse:
    reports.finish(job, read(request, Ending), worker)
    return answer()
