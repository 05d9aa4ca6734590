from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails


class SignInMiddleware(LoginRequiredMiddleware):
    """A public site may be read by anyone. Changing anything always needs a sign-in."""

    def process_view(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
        view_args: tuple[Any, ...],
        view_kwargs: dict[Any, Any],
    ) -> HttpResponseBase | None:
        if settings.PUBLIC and request.method in ("GET", "HEAD"):
            return None
        refusal = super().process_view(request, view_func, view_args, view_kwargs)
        htmx = HtmxDetails(request)
        return leave_page(htmx) if refusal and htmx else refusal


def leave_page(htmx: HtmxDetails) -> HttpResponse:
    """htmx would follow a redirect, and put the sign-in form inside the page."""
    return HttpResponseClientRedirect(redirect_to_login(htmx.current_url_abs_path or "/").url)
