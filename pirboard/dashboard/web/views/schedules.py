from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from pirboard.dashboard.accounts.models import record
from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.runs.models import Schedule
from pirboard.dashboard.web.access import actor
from pirboard.dashboard.web.forms import ScheduleForm
from pirboard.dashboard.web.views.pages import show, submitted, with_repository

DONE = {"pause": "paused", "resume": "resumed", "remove": "removed"}


@with_repository
def schedules(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = ScheduleForm(repository, submitted(request))
    if form.is_valid():
        with transaction.atomic():
            schedule, created = repository.schedules.get_or_create(**form.cleaned_data)
            if created:
                record(actor(request), "added the schedule", schedule)
        return redirect("schedules")
    listed = repository.schedules.select_related("platform", "last_run")
    return show(request, repository, "schedules", form=form, schedules=listed)


@require_POST
@with_repository
@transaction.atomic
def change(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    schedule = get_object_or_404(Schedule, id=pk, repository=repository)
    if (action := request.POST.get("action", "")) not in DONE:
        return HttpResponseBadRequest()
    record(actor(request), f"{DONE[action]} the schedule", schedule)
    if action == "remove":
        schedule.delete()
    else:
        Schedule.objects.filter(id=pk).update(paused=action == "pause", problem="")
    return redirect("schedules")
