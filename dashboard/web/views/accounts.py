import time

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dashboard.accounts import links
from dashboard.accounts.models import ApiToken, Role, role_of
from dashboard.catalog.models import Repository
from dashboard.web.access import actor, needs
from dashboard.web.forms.accounts import TokenForm
from dashboard.web.new_secrets import new_secret, redirect_with_secret
from dashboard.web.views.pages import show_still, submitted

CAME_BY_LINK = "came_by_link"  # in the session: when, as a timestamp
# For this long, a link stands in for a forgotten password.
RESET_SECONDS = 3600


@login_not_required
@never_cache
def sign_in_link(request: HttpRequest) -> HttpResponse:
    """Only the button uses the link up, since chats and mail scanners open links too."""
    holder = links.holder(request)
    if holder and request.method != "POST":
        return render(request, "web/sign_in_link.html", {"holder": holder})
    if holder and links.use(request, holder):
        request.session[CAME_BY_LINK] = time.time()
        repository = Repository.objects.current()
        return redirect("overview" if repository and repository.is_example else "password")
    if request.user.is_authenticated:
        return redirect("overview")
    messages.error(request, _("That link has been used already, or has expired."))
    return redirect("sign-in")


@needs(Role.NONE)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, form = actor(request), TokenForm(submitted(request), label_suffix="")
    if form.is_valid():
        token = ApiToken.objects.issue(user, form.cleaned_data["name"])
        return redirect_with_secret(request, "account", token=token)
    tokens = ApiToken.objects.live().filter(user=user)
    return show_still(request, "account", form=form, new=new_secret(request), tokens=tokens)


@needs(Role.NONE)
def password(request: HttpRequest) -> HttpResponse:
    user = actor(request)
    came_by_link = time.time() - request.session.get(CAME_BY_LINK, 0) < RESET_SECONDS
    needs_old = user.has_usable_password() and not came_by_link
    kind = PasswordChangeForm if needs_old else SetPasswordForm
    form = kind(user, submitted(request), label_suffix="")
    if form.is_valid():
        request.session.pop(CAME_BY_LINK, None)
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is set."))
        return redirect("overview" if came_by_link and role_of(user) else "account")
    return show_still(request, "password", form=form, came_by_link=came_by_link)


@needs(Role.NONE)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user, tokens = actor(request), ApiToken.objects.live()
    if role_of(user) < Role.ADMINISTRATOR:
        tokens = tokens.filter(user=user)
    token = get_object_or_404(tokens, id=pk)
    token.revoke(user)
    return redirect("account" if token.user == user else "tokens")
