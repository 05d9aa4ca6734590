from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Repository
from dashboard.catalog.names import matching
from dashboard.catalog.registry import unregister
from dashboard.messages import translated
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.files import file_statuses, troubled
from dashboard.web.access import actor
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.registered import RegisterForm
from dashboard.web.views.pages import chosen_platform, paged, show, submitted, with_repository
from runner import SetupError


@with_repository
def registered(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = RegisterForm(submitted(request), label_suffix="")
    if form.is_valid():
        with blamed_on(form, "patterns"):
            form.save(repository, actor(request))
            return redirect("registered")
    platform, platforms = chosen_platform(request)
    files = file_statuses(Filter(repository, platform))
    patterns = repository.registrations.values_list("pattern", flat=True)
    matches = {pattern: matching(pattern, files) for pattern in patterns}
    return show(
        request,
        repository,
        "registered",
        form=form,
        platform=platform,
        platforms=platforms,
        patterns=[(pattern, len(paths)) for pattern, paths in matches.items()],
        of_campaigns=len(set(files).difference(*matches.values())),
        page=paged(request, troubled(files)),
    )


@require_POST
@with_repository
def remove(request: HttpRequest, repository: Repository) -> HttpResponse:
    try:
        unregister(repository, [request.POST.get("pattern", "")])
        record(actor(request), actions.UNREGISTERED, request.POST["pattern"])
    except SetupError as error:
        messages.error(request, translated(error))
    return redirect("registered")
