from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security.base import AuthBase

from dashboard.accounts.models import ApiToken, Role
from dashboard.web.access import READING, permits, usual_role


class Token(AuthBase):
    """Applies the pages' roles. A session's cookie can only read, since there is no CSRF check."""

    openapi_type = "http"
    openapi_scheme = "bearer"

    def __init__(self, role: Role | None = None) -> None:
        super().__init__()
        self.role = role

    def __call__(self, request: HttpRequest) -> bool:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            if not (holder := ApiToken.objects.holder(token.strip())):
                raise HttpError(401, "This token is unknown or revoked.")
            request.user = holder
        elif request.method not in READING:
            request.user = AnonymousUser()
        role = self.role or usual_role(request)
        if role is None or permits(request.user, role):
            return True
        if request.user.is_authenticated:
            raise HttpError(403, f"This needs the role {role.label}.")
        raise HttpError(401, "Send a token from your account's page, as `Authorization: Bearer …`.")
