from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from dashboard.accounts.models import Role
from dashboard.catalog.models import Repository
from dashboard.links import link
from dashboard.progress.filtering.query import about_error
from dashboard.runs.models import Result
from dashboard.watch.triage import saving
from dashboard.web.access import actor, needs
from dashboard.web.forms.triage import TriageForm
from dashboard.web.views.pages import paged, show, submitted, with_repository


@require_safe
@with_repository
def triages(request: HttpRequest, repository: Repository) -> HttpResponse:
    page = paged(request, repository.triages.all().current())
    rows = [(triage, about_error(triage.cause)) for triage in page]
    return show(request, repository, "watch/triages", page=page, rows=rows)


@needs(Role.MAINTAINER)
@with_repository
def of_regression(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    regression = get_object_or_404(repository.regressions, id=pk)
    return edit(request, repository, regression, regression.get_absolute_url())


@needs(Role.MAINTAINER)
@with_repository
def of_cause(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    """The URL names the cause by one of its results."""
    results = Result.objects.exclude(cause="").select_related("environment__platform")
    example = get_object_or_404(results, id=pk, commit__repository=repository)
    back = link("blocker", pk, platform=example.environment.platform)
    return edit(request, repository, example.cause, back)


@needs(Role.MAINTAINER)
@with_repository
def existing(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    triage = get_object_or_404(repository.triages, id=pk)
    return edit(request, repository, triage.regression or triage.cause, link("triages"))


def edit(
    request: HttpRequest, repository: Repository, subject: saving.Subject, back: str
) -> HttpResponse:
    triage = saving.stored(repository, subject)
    if "remove" in request.POST:
        if triage:
            saving.remove(triage, actor(request))
        return redirect(back)
    form = TriageForm(submitted(request), triage)
    if form.is_valid():
        saving.save(repository, subject, form.cleaned_data, actor(request))
        return redirect(back)
    regression, cause = (None, subject) if isinstance(subject, str) else (subject, subject.cause)
    context = {"form": form, "triage": triage, "regression": regression, "cause": cause}
    return show(request, repository, "watch/edit_triage", back=back, **context)
