from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from dashboard.accounts.models import Role
from dashboard.catalog.models import Repository
from dashboard.runs.models import Schedule
from dashboard.runs.planning import schedules as scheduling
from dashboard.web.access import actor, needs
from dashboard.web.forms.runs import ScheduleForm
from dashboard.web.views.pages import show, submitted, with_repository


@with_repository
def schedules(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = ScheduleForm(repository, submitted(request))
    if form.is_valid():
        scheduling.add(repository, form.cleaned_data, actor(request))
        return redirect("schedules")
    rows = repository.schedules.select_related("platform", "last_run__commit", "last_commit")
    return show(request, repository, "schedules", form=form, schedules=rows)


@needs(Role.MAINTAINER)
@with_repository
def edit(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    schedule = get_object_or_404(repository.schedules, id=pk)
    form = ScheduleForm(repository, submitted(request))
    form.start_from(schedule)
    if form.is_valid():
        scheduling.edit(schedule, form.cleaned_data, actor(request))
        return redirect("schedules")
    return show(request, repository, "schedule", form=form)


@require_POST
@with_repository
def change(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    schedule = get_object_or_404(Schedule, id=pk, repository=repository)
    if (action := request.POST.get("action", "")) not in scheduling.ACTIONS:
        return HttpResponseBadRequest()
    scheduling.change(schedule, action, actor(request))
    return redirect("schedules")
