"""Roles, tokens, and the record of who did what."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts.models import Action, ApiToken, Role, grant, role_of
from dashboard.accounts.owner import sign_in_link, site_address
from dashboard.messages import translated
from dashboard.runs.jobs import workers
from dashboard.runs.models import Worker
from dashboard.web.access import actor, needs
from dashboard.web.forms.accounts import InviteForm, RoleForm, TokenForm, WorkerForm, is_fixed
from dashboard.web.forms.errors import blamed_on
from dashboard.web.views.pages import paged, show_still, submitted
from runner import SetupError


@needs(Role.ADMINISTRATOR)
@never_cache
def people(request: HttpRequest) -> HttpResponse:
    form, invited = InviteForm(submitted(request), label_suffix=""), {}
    if form.is_valid():
        user = form.save(actor(request))
        form, invited = InviteForm(label_suffix=""), {"user": user, "link": sign_in_link(user)}
    users = User.objects.select_related("membership").prefetch_related("socialaccount_set")
    page = paged(request, users.order_by(F("date_joined").desc()))
    rows = [(user, role_of(user), is_fixed(user, actor(request))) for user in page]
    return show_still(
        request, "people", form=form, invited=invited, page=page, rows=rows, roles=Role.choices
    )


@needs(Role.ADMINISTRATOR)
@require_POST
def set_role(request: HttpRequest, pk: int) -> HttpResponse:
    user, form = get_object_or_404(User, id=pk), RoleForm(request.POST)
    if form.is_valid() and not is_fixed(user, actor(request)):
        grant(user, form.cleaned_data["role"], actor(request))
        messages.success(
            request,
            _("The role of %(user)s is now: %(role)s.")
            % {"user": user, "role": role_of(user).label},
        )
    else:
        messages.error(request, _("The role of %(user)s cannot be set to that.") % {"user": user})
    return redirect("people")


@needs(Role.ADMINISTRATOR)
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    form, token = WorkerForm(submitted(request), label_suffix=""), ""
    live = Worker.objects.filter(revoked_at=None)
    if form.is_valid():
        with blamed_on(form, "name"):
            token = form.save(actor(request))
            form = WorkerForm(label_suffix="")
    return show_still(
        request,
        "tokens",
        form=form,
        new_token=token,
        address=site_address(),
        workers=live,
        tokens=ApiToken.objects.live().select_related("user"),
    )


@needs(Role.ADMINISTRATOR)
@require_POST
def revoke_worker(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST)
    try:
        workers.revoke(form.cleaned_data["name"] if form.is_valid() else "", actor(request))
    except SetupError as error:
        messages.error(request, translated(error))
    return redirect("tokens")


@needs(Role.ADMINISTRATOR)
@require_safe
def actions(request: HttpRequest) -> HttpResponse:
    return show_still(request, "actions", page=paged(request, Action.objects.all()))
