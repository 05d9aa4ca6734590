"""Carries a new token or link across the redirect that ends its form.

The database keeps only a token's hash, so the token travels in a cookie that is sealed for the
session. The page that shows it can be reloaded, and nobody else can open it.
"""

import secrets

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from dashboard.links import link
from dashboard.web.sealing import seal, unseal

SHOWN_SECONDS = 15 * 60


def redirect_with_secret(request: HttpRequest, page: str, **secret: str) -> HttpResponse:
    name = secrets.token_hex(4)  # each has its own cookie, so that two tabs lose none
    response = redirect(link(page, new=name))
    response.set_cookie(
        f"new_{name}",
        seal(secret, request.session.session_key or ""),
        max_age=SHOWN_SECONDS,
        path=reverse(page),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
    return response


def new_secret(request: HttpRequest) -> dict[str, str] | None:
    sealed = request.COOKIES.get(f"new_{request.GET.get('new')}", "")
    secret: dict[str, str] | None = unseal(sealed, request.session.session_key or "", SHOWN_SECONDS)
    return secret
