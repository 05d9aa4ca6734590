from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dashboard.catalog.models import Repository
from dashboard.progress.activity import fleet
from dashboard.progress.activity.builds import builds
from dashboard.runs.health import CHECKS
from dashboard.web.views.pages import show, with_repository


@require_safe
@with_repository
def workers(request: HttpRequest, repository: Repository) -> HttpResponse:
    waiting = fleet.waiting()
    return show(
        request,
        repository,
        "workers",
        problems=list(filter(None, (check() for check in CHECKS.values()))),
        queues=fleet.queues(waiting),
        builds=builds(),
        waiting=waiting,
        workers=fleet.worker_statuses(),
    )


@login_not_required
@require_safe
@never_cache
def health(request: HttpRequest, part: str | None = None) -> HttpResponse:
    if part and part not in CHECKS:
        raise Http404
    problems = {name: CHECKS[name]() for name in ([part] if part else CHECKS)}
    answers = {name: problem or "ok" for name, problem in problems.items()}
    return JsonResponse(answers, status=503 if any(problems.values()) else 200)
