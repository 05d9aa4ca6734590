from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts.models import Role
from dashboard.catalog.models import Repository
from dashboard.reported import importing, queries
from dashboard.reported.logs import parse
from dashboard.reported.models import ReportedOutcome
from dashboard.web.access import actor, needs
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.reported import CiLogForm
from dashboard.web.submissions import once
from dashboard.web.views.pages import paged, show, show_still, submitted, with_repository


@require_safe
@with_repository
def logs(request: HttpRequest, repository: Repository) -> HttpResponse:
    page = paged(request, repository.ci_logs.defer("unmatched"))
    return show(request, repository, "reported/list", page=page)


@require_safe
@with_repository
def log(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    found, results = get_object_or_404(repository.ci_logs, id=pk), queries.results().filter(log=pk)
    if (outcome := request.GET.get("outcome", "")) in ReportedOutcome.values:
        results = results.filter(outcome=outcome)
    page = paged(request, results)
    return show(request, repository, "reported/log", log=found, page=page, outcome=outcome)


# The middleware's check would spool a stranger's upload to disk before the role is looked at.
@csrf_exempt
@needs(Role.MAINTAINER)
@csrf_protect
@once
@with_repository
def upload(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = CiLogForm(repository, submitted(request), files=request.FILES or None)
    if form.is_valid():
        with blamed_on(form, "log"):
            file = form.cleaned_data["log"]
            (imported,) = importing.store(form.job, [parse(file, file.name)], actor(request))
            if not imported.is_new:
                messages.info(request, _("This log had been imported already."))
            return redirect(imported.log)
    return show_still(request, "reported/upload", form=form)


@require_POST
@with_repository
def remove(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    importing.remove(get_object_or_404(repository.ci_logs, id=pk), actor(request))
    return redirect("ci-logs")
