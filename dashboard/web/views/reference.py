from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from dashboard.runs.models import Environment
from dashboard.runs.planning import reference
from dashboard.web.access import actor


@require_POST
def pin(request: HttpRequest, pk: int) -> HttpResponse:
    environment = get_object_or_404(Environment, id=pk, host=None)
    chosen = None if "unpin" in request.POST else environment
    reference.pin(environment.platform, chosen, actor(request))
    return redirect("workers")
