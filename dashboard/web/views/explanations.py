from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import trigger_client_event

from dashboard.catalog.models import Repository
from dashboard.messages import translated
from dashboard.progress.overview.mode_results import results_with_origin
from dashboard.runs.explaining import queries, starting
from dashboard.runs.models import Explanation
from dashboard.web.access import actor
from dashboard.web.views.pages import show, with_repository
from runner import SetupError
from runner.explaining.script import OperatorCall


@require_POST
@with_repository
def explain(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    result = get_object_or_404(results_with_origin(), id=pk, commit__repository=repository)
    try:
        run = starting.explain([result], actor(request))
    except SetupError as error:
        return render(request, "web/parts/notice.html", {"error": translated(error)})
    return trigger_client_event(
        render(request, "web/explanations/started.html", {"run": run}), "refresh"
    )


@require_safe
@with_repository
def explanation(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(queries.brief(), id=pk, test__file__repository=repository)
    platform = found.job.run.environment.platform
    return show(request, repository, "explanations/page", explanation=found, platform=platform)


@require_safe
@with_repository
def script(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found = get_object_or_404(
        Explanation, id=pk, has_script=True, test__file__repository=repository
    )
    call = OperatorCall.model_validate(found.call)
    headers = {"Content-Disposition": content_disposition_header(True, call.file_name)}
    return HttpResponse(call.script(), "text/x-python", headers=headers)
