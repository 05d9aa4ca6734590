"""The one button of an empty site."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.catalog.models import Repository
from dashboard.links import link
from dashboard.messages import translated
from dashboard.progress.filtering.filter import Filter
from dashboard.web import reruns
from dashboard.web.access import actor
from dashboard.web.forms.registered import RegisterForm
from dashboard.web.views.pages import chosen_platform, with_repository
from runner import SetupError


@require_POST
@with_repository
def first_run(request: HttpRequest, repository: Repository) -> HttpResponse:
    """If no worker is online, the folders stay registered, and the overview offers the run."""
    form = RegisterForm({"patterns": "\n".join(request.POST.getlist("folder"))})
    platform = chosen_platform(request)[0]
    try:
        if not form.is_valid():
            raise SetupError(_("Choose at least one folder."))
        form.save(repository, actor(request))
        everything = reruns.of_filter(Filter(repository, platform))
        reruns.start(repository, platform, everything, actor(request))
    except SetupError as error:
        messages.error(request, translated(error))
    return redirect(link("overview", platform=request.GET.get("platform")))
