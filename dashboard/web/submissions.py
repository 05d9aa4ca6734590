"""A form is acted on once, however often a double click or a reload sends it.

Django masks the CSRF token anew for each page that it renders, so the same token with the same
values is the same submission. The first request claims a row. A repeat waits for the first one's
answer and gets a copy, since the browser has usually dropped the original.

A view needs only to redirect after it has changed something. A page with errors or a preview has
changed nothing, so it is not remembered.
"""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import wraps
from typing import Self

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone, translation
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from dashboard.accounts.models import Submission
from dashboard.web.middleware import FOR_PROGRAMS, TAKING_LOGS, Handler
from dashboard.web.sealing import seal, unseal

DOUBLE_CLICK = timedelta(seconds=2)  # from the first click's answer to the second click
REMEMBERED = timedelta(days=30)
UNANSWERED = timedelta(minutes=10)  # after which the first request's process is taken to be dead
WAIT_SECONDS = 30

SENT_ALREADY = _("That form had been sent already, so nothing was done a second time.")
NOT_ANSWERED = _(
    "That form had been sent already. Look whether it took effect before you repeat it."
)


def forms_act_once(get_response: Handler) -> Handler:
    """Stands outside sessions and the CSRF check, since the first answer may have changed both."""
    guarded = once(get_response)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        # An upload's view uses `once` itself, after it has checked the role.
        is_left_out = request.path.startswith(FOR_PROGRAMS) or request.path in TAKING_LOGS
        return get_response(request) if is_left_out else guarded(request)

    return middleware


def once(respond: Handler) -> Handler:
    @wraps(respond)
    def guarded(request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST" or not (identity := identity_of(request)):
            return respond(request)
        digest = salted_hmac("submission", identity, algorithm="sha256").hexdigest()
        deadline = time.monotonic() + WAIT_SECONDS
        Submission.objects.filter(expires_at__lt=timezone.now()).delete()
        while time.monotonic() < deadline:
            claim = {"expires_at": timezone.now() + UNANSWERED}
            row, is_first = Submission.objects.get_or_create(digest=digest, defaults=claim)
            if is_first:
                return answer_first(request, respond, row, identity)
            if row.answer:
                return Answer(**unseal(row.answer, identity)).repeat(request)
            time.sleep(0.05)
        gave_up = HttpResponseClientRefresh() if HtmxDetails(request) else redirect("overview")
        return with_notice(request, gave_up, NOT_ANSWERED)

    return guarded


def identity_of(request: HttpRequest) -> str:
    """All that was sent, which is never stored. Empty without a CSRF token."""
    token = request.POST.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken")
    if not token:
        return ""
    sent = [token, request.get_full_path(), list(request.POST.lists())]
    for name in request.FILES:
        for file in request.FILES.getlist(name):
            sent.append(hashlib.sha256(file.read()).hexdigest())
            file.seek(0)
    return json.dumps(sent)


def answer_first(
    request: HttpRequest, respond: Handler, row: Submission, identity: str
) -> HttpResponseBase:
    try:
        response = respond(request)
    except Exception:
        row.delete()
        raise
    with suppress(DatabaseError):  # the work is done, so its answer must still reach the browser
        if isinstance(response, HttpResponse) and (kept := kept_for(request, response)):
            row.answer = seal(asdict(Answer.of(request, response)), identity)
            row.expires_at = timezone.now() + kept
            row.save()
        else:
            row.delete()
    return response


def kept_for(request: HttpRequest, response: HttpResponse) -> timedelta | None:
    if HtmxDetails(request):  # its page stays open, and a later click is meant
        return DOUBLE_CLICK if response.status_code == 200 else None
    if not response.has_header("Location"):
        return None
    is_signed_in = hasattr(request, "user") and request.user.is_authenticated
    return REMEMBERED if is_signed_in and request.path != "/language/" else DOUBLE_CLICK


@dataclass
class Answer:
    headers: dict[str, str]
    cookies: list[str]
    text: str
    browsers: list[list[str]]  # the sender's cookies, before and after it got this answer
    at: float

    @classmethod
    def of(cls, request: HttpRequest, response: HttpResponse) -> Self:
        after = request.COOKIES | {name: each.value for name, each in response.cookies.items()}
        return cls(
            dict(response.headers),
            [each.OutputString() for each in response.cookies.values()],
            response.text,
            [browser(request.COOKIES), browser(after)],
            time.time(),
        )

    def repeat(self, request: HttpRequest) -> HttpResponse:
        if to := self.headers.get("Location"):
            response: HttpResponse = HttpResponseRedirect(to)
        else:
            response = HttpResponse(self.text, headers=self.headers)
        if browser(request.COOKIES) not in self.browsers:  # the cookies may sign their holder in
            return with_notice(request, response, SENT_ALREADY)
        for cookie in self.cookies:
            response.cookies.load(cookie)
        is_late = time.time() - self.at > DOUBLE_CLICK.total_seconds()
        return with_notice(request, response, SENT_ALREADY) if is_late else response


def browser(cookies: dict[str, str]) -> list[str]:
    names = (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
    return [cookies.get(name, "") for name in names]


def with_notice(request: HttpRequest, response: HttpResponse, text: object) -> HttpResponse:
    """The middleware for messages and languages lies further in, and has not run."""
    storage = CookieStorage(request)
    with translation.override(translation.get_language_from_request(request)):
        storage.add(messages.INFO, str(text))
    storage.update(response)
    return response
