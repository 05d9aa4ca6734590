"""Every way to start a run from the site."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from dashboard.accounts.models import Role
from dashboard.catalog.models import Repository
from dashboard.messages import translated
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.branch.tracking import follow
from dashboard.runs.models import Platform, Run
from dashboard.web import reruns
from dashboard.web.access import actor, needs
from dashboard.web.forms.errors import blamed_on, cleaned
from dashboard.web.forms.filter import FilterForm
from dashboard.web.forms.runs import RunForm
from dashboard.web.views.pages import (
    View,
    chosen_platform,
    show,
    submitted,
    test_of,
    with_repository,
)
from runner import SetupError


@needs(Role.MAINTAINER)
@with_repository
def new_run(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = RunForm(repository, submitted(request), request.GET.get("tests", ""))
    if form.is_valid():
        with blamed_on(form, None):
            return redirect(form.start(actor(request)))
    return show(request, repository, "new_run", form=form)


def rerun_button(view: Callable[..., Run]) -> View:
    """Follows the branch first, and answers the open page with a notice of the run or the error."""

    @require_POST
    @with_repository
    @wraps(view)
    def wrapper(request: HttpRequest, repository: Repository, **kwargs: int) -> HttpResponse:
        try:
            follow(repository)
            run = view(request, repository, chosen_platform(request)[0], **kwargs)
        except SetupError as error:
            return render(request, "web/parts/notice.html", {"error": translated(error)})
        notice = render(request, "web/parts/notice.html", {"run": run})
        return trigger_client_event(notice, "refresh")

    return wrapper


@rerun_button
def rerun_test(
    request: HttpRequest, repository: Repository, platform: Platform | None, pk: int
) -> Run:
    rerun = reruns.of_test(test_of(repository, pk), request.GET.getlist("mode"), platform)
    return reruns.start(repository, platform, rerun, actor(request))


@rerun_button
def repeat_test(
    request: HttpRequest, repository: Repository, platform: Platform | None, pk: int
) -> Run:
    rerun = reruns.repeats_of(test_of(repository, pk), request.GET.getlist("mode"), platform)
    return reruns.start(repository, platform, rerun, actor(request))


@rerun_button
def rerun_filter(request: HttpRequest, repository: Repository, platform: Platform | None) -> Run:
    rerun = reruns.of_filter(
        Filter(repository, platform, hiding=True, **cleaned(FilterForm(request.GET)))
    )
    return reruns.start(repository, platform, rerun, actor(request))


@rerun_button
def rerun_campaign(
    request: HttpRequest, repository: Repository, platform: Platform | None, pk: int
) -> Run:
    rerun = reruns.of_campaign(get_object_or_404(repository.campaigns, id=pk))
    return reruns.start(repository, platform, rerun, actor(request))
