"""People, tokens, and the record of who did what."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from dashboard.accounts import people
from dashboard.accounts.links import sign_in_link
from dashboard.accounts.models import Action, ApiToken, Role, role_of
from dashboard.accounts.owner import site_address
from dashboard.messages import translated
from dashboard.runs.jobs import workers
from dashboard.runs.models import Worker
from dashboard.web.access import actor, needs
from dashboard.web.forms.accounts import InviteForm, RoleForm, TokenForm, WorkerForm
from dashboard.web.forms.errors import blamed_on
from dashboard.web.new_secrets import new_secret, redirect_with_secret
from dashboard.web.views.pages import View, paged, show_still, submitted
from runner import SetupError


@needs(Role.ADMINISTRATOR)
@never_cache
def everyone(request: HttpRequest) -> HttpResponse:
    form = InviteForm(submitted(request), label_suffix="")
    if form.is_valid():
        with blamed_on(form, "name"):
            user = form.save(actor(request))
            return show_link(request, user, sign_in_link(user))
    users = people.current().prefetch_related("socialaccount_set")
    page = paged(request, users.order_by("-date_joined"))
    rows = [(user, role_of(user), people.is_fixed(user, actor(request))) for user in page]
    return show_still(request, "people", form=form, new=new_secret(request), page=page, rows=rows)


def show_link(request: HttpRequest, user: User, link: str) -> HttpResponse:
    return redirect_with_secret(request, "people", name=user.username, link=link)


def about_a_person(view: Callable[[HttpRequest, User], HttpResponse]) -> View:
    """A refusal leads back to the list of people, which says why."""

    @needs(Role.ADMINISTRATOR)
    @wraps(view)
    def wrapper(request: HttpRequest, pk: int) -> HttpResponse:
        try:
            return view(request, get_object_or_404(people.current(), id=pk))
        except SetupError as error:
            messages.error(request, translated(error))
            return redirect("people")

    return wrapper


@about_a_person
def person(request: HttpRequest, user: User) -> HttpResponse:
    form = RoleForm(submitted(request), initial={"role": role_of(user)}, label_suffix="")
    if not form.is_valid():
        return show_still(request, "person", form=form, person=user)
    people.set_role(user, form.cleaned_data["role"], actor(request))
    done = _("The role of %(user)s is now: %(role)s.")
    messages.success(request, done % {"user": user, "role": role_of(user).label})
    return redirect("people")


@require_POST
@about_a_person
def new_link(request: HttpRequest, user: User) -> HttpResponse:
    return show_link(request, user, people.new_link(user, actor(request)))


@require_POST
@about_a_person
def remove_person(request: HttpRequest, user: User) -> HttpResponse:
    people.remove(user, actor(request))
    messages.success(request, _("The account of %(user)s is removed.") % {"user": user})
    return redirect("people")


@needs(Role.ADMINISTRATOR)
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    form = WorkerForm(submitted(request), label_suffix="")
    if form.is_valid():
        with blamed_on(form, "name"):
            return redirect_with_secret(request, "tokens", token=form.save(actor(request)))
    return show_still(
        request,
        "tokens",
        form=form,
        new=new_secret(request),
        address=site_address(),
        workers=Worker.objects.filter(revoked_at=None),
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
