from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from pirboard.dashboard.accounts.models import record
from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.catalog.names import matching
from pirboard.dashboard.catalog.registry import unregister
from pirboard.dashboard.progress.files import file_statuses, troubled
from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.web.access import actor
from pirboard.dashboard.web.forms import RegisterForm, blamed_on
from pirboard.dashboard.web.sentences import said
from pirboard.dashboard.web.views.pages import (
    chosen_platform,
    paged,
    show,
    submitted,
    with_repository,
)
from pirboard.runner import SetupError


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
    return show(
        request,
        repository,
        "registered",
        form=form,
        platform=platform,
        platforms=platforms,
        patterns=[(pattern, len(matching(pattern, files))) for pattern in patterns],
        page=paged(request, troubled(files)),
    )


@require_POST
@with_repository
def remove(request: HttpRequest, repository: Repository) -> HttpResponse:
    try:
        unregister(repository, [request.POST.get("pattern", "")])
        record(actor(request), "unregistered", request.POST["pattern"])
    except SetupError as error:
        messages.error(request, said(error))
    return redirect("registered")
