"""GitHub's webhook, and an administrator's choices about checks."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from dashboard.accounts.models import Role
from dashboard.accounts.owner import site_address
from dashboard.catalog.models import Repository
from dashboard.pulls.github import limits, syncing, webhooks
from dashboard.pulls.models import Options, Setback
from dashboard.runs.models import Platform
from dashboard.web.access import actor, needs
from dashboard.web.forms.pulls import OptionsForm, WheelsForm
from dashboard.web.middleware import refuse
from dashboard.web.views.pages import show_still, submitted, with_repository

MAX_SETBACKS = 50


@login_not_required
@csrf_exempt
@require_POST
def webhook(request: HttpRequest) -> HttpResponse:
    headers, body = request.headers, request.body
    if not webhooks.is_signed(body, headers.get("X-Hub-Signature-256", "")):
        return refuse(403, "The signature is missing or wrong, or this site has no secret set.")
    is_form = request.content_type == "application/x-www-form-urlencoded"
    payload = QueryDict(body).get("payload", "") if is_form else body
    try:
        webhooks.receive(
            headers.get("X-GitHub-Event", ""), headers.get("X-GitHub-Delivery", ""), payload
        )
    except ValidationError:
        return refuse(400, "This is not a payload of that event.")
    return HttpResponse(status=202)


@needs(Role.ADMINISTRATOR)
@with_repository
def options(request: HttpRequest, repository: Repository) -> HttpResponse:
    chosen, data = Options.of(repository), submitted(request)
    form = OptionsForm(data, initial=OptionsForm.initial_of(chosen), label_suffix="")
    wheels = {
        platform: WheelsForm(data, prefix=str(platform.id), initial=vars(platform), label_suffix="")
        for platform in Platform.objects.all()
    }
    if all(each.is_valid() for each in [form, *wheels.values()]):
        with transaction.atomic():
            form.save(chosen, actor(request))
            for platform, own in wheels.items():
                own.save(platform, actor(request))
        messages.success(request, _("Saved."))
        return redirect("check-options")
    github = {
        "repo": settings.GITHUB_REPO,
        "has_token": bool(settings.GITHUB_TOKEN),
        "has_secret": bool(settings.GITHUB_WEBHOOK_SECRET),
        "pause": limits.pause(is_write=True),
        "setbacks": Setback.objects.filter(repository=repository)[:MAX_SETBACKS],
    }
    return show_still(
        request, "pulls/options", form=form, wheels=wheels, github=github, address=site_address()
    )


@require_POST
@needs(Role.ADMINISTRATOR)
@with_repository
def try_again(request: HttpRequest, repository: Repository) -> HttpResponse:
    syncing.try_again(repository, actor(request))
    messages.success(request, _("Everything will be tried again."))
    return redirect("check-options")
