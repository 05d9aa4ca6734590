"""What the pages show and do, as JSON. It uses their forms, so the two cannot differ."""

from importlib.metadata import version
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.renderers import BaseRenderer
from pydantic_core import to_json

from dashboard.api import (
    addresses,
    administration,
    campaigns,
    commits,
    explanations,
    fleet,
    history,
    next_steps,
    numerics,
    progress,
    pulls,
    regressions,
    reported,
    runs,
    setup,
    target,
    triage,
)
from dashboard.api.auth import Token
from runner import SetupError


class StrictJSON(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data, inf_nan_mode="strings", fallback=str)


api = NinjaAPI(
    title="pirboard",
    version=version("pirboard"),
    description='A figure that was not measured is null. One that is not finite is "NaN" or '
    '"Infinity".',
    urls_namespace="api",
    auth=Token(),
    renderer=StrictJSON(),
    docs=Swagger(settings={"validatorUrl": None}),
)
for part in (
    progress,
    target,
    next_steps,
    explanations,
    numerics,
    campaigns,
    history,
    pulls,
    reported,
    regressions,
    triage,
    commits,
    runs,
    fleet,
    setup,
    administration,
    addresses,
):
    api.add_router("", part.router)


@api.exception_handler(SetupError)
def explain(request: HttpRequest, error: SetupError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)
