from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import translation

from dashboard.reported.logs import MAX_LOG_MB

MAX_BODY = 2 * 2**20
MAX_WORKER_BODY = 64 * 2**20  # reports carry logs
TAKING_LOGS = ("/reported/new/", "/api/v1/reported")  # they check the role before they read
FOR_PROGRAMS = ("/api/", "/worker/", "/health/", "/github/")

Handler = Callable[[HttpRequest], HttpResponseBase]


def limit_bodies(get_response: Handler) -> Handler:
    """Refuse a large body before it is read. Django would spool one of any size to disk."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        limit = MAX_WORKER_BODY if request.path.startswith("/worker/") else MAX_BODY
        if request.path in TAKING_LOGS:
            limit = MAX_LOG_MB * 2**20
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > limit:
            return refuse(413, f"A request can have at most {limit // 2**20} MB.")
        return get_response(request)

    return middleware


def english_for_programs(get_response: Handler) -> Handler:
    """Programs match what they are told, so a browser's language must not change it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path.startswith(FOR_PROGRAMS):
            translation.activate("en")
        return get_response(request)

    return middleware


def refuse(status: int, why: str) -> HttpResponse:
    return HttpResponse(why, status=status, content_type="text/plain; charset=utf-8")
