"""Roles, alike for pages and the API: reading needs a viewer, and changing a maintainer."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from dashboard.accounts.models import Role, role_of

View = TypeVar("View", bound=Callable[..., HttpResponseBase])

READING = ("GET", "HEAD")


def needs(role: Role) -> Callable[[View], View]:
    """Make a view need an account with this role, whatever the method, on a public site too."""

    def mark(view: View) -> View:
        vars(view)["role"] = role
        return view

    return mark


def usual_role(request: HttpRequest) -> Role | None:
    """The role that a request needs by default, or None where it needs no account."""
    if request.method not in READING:
        return Role.MAINTAINER
    return None if settings.PUBLIC else Role.VIEWER


def permits(user: User | AnonymousUser, role: Role | None) -> bool:
    return role is None or (user.is_authenticated and user.is_active and role_of(user) >= role)


def actor(request: HttpRequest) -> User:
    """The signed-in user, in a view that only an account can reach."""
    return cast(User, request.user)


def rights(request: HttpRequest) -> dict[str, Any]:
    role = role_of(getattr(request, "user", AnonymousUser()))
    can = {"run": role >= Role.MAINTAINER, "administer": role >= Role.ADMINISTRATOR}
    return {"can": can, "role": role, "github_sign_in": bool(settings.GITHUB_CLIENT_ID)}


class RoleMiddleware(LoginRequiredMiddleware):
    def process_view(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
        view_args: tuple[Any, ...],
        view_kwargs: dict[Any, Any],
    ) -> HttpResponseBase | None:
        role: Role | None = getattr(view_func, "role", usual_role(request))
        # The API's endpoints make the same check themselves, with tokens.
        is_api = request.resolver_match and request.resolver_match.namespace == "api"
        if is_api or not getattr(view_func, "login_required", True) or permits(request.user, role):
            return None
        if request.user.is_authenticated:
            return render(request, "403.html", {"needed": role}, status=403)
        if htmx := HtmxDetails(request):  # htmx would put the sign-in form inside the page
            return HttpResponseClientRedirect(
                redirect_to_login(htmx.current_url_abs_path or "/").url
            )
        return self.handle_no_permission(request, view_func)
