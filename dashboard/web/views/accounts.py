from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from sesame.views import LoginView

from dashboard.accounts.models import ApiToken, Role, role_of
from dashboard.web.access import actor, needs
from dashboard.web.forms.accounts import TokenForm
from dashboard.web.views.pages import show_still, submitted


@method_decorator(login_not_required, name="dispatch")
class LinkView(LoginView):  # type: ignore[misc]  # sesame has no types
    def login_failed(self) -> HttpResponse:
        if self.request.user.is_authenticated:
            return redirect("overview")
        messages.error(self.request, _("That link has been used already, or has expired."))
        return redirect("sign-in")


@needs(Role.NONE)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, form, token = actor(request), TokenForm(submitted(request), label_suffix=""), ""
    if form.is_valid():
        token = ApiToken.objects.issue(user, form.cleaned_data["name"])
        form = TokenForm(label_suffix="")
    tokens = ApiToken.objects.live().filter(user=user)
    return show_still(request, "account", form=form, new_token=token, tokens=tokens)


@needs(Role.NONE)
def password(request: HttpRequest) -> HttpResponse:
    user = actor(request)
    kind = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = kind(user, submitted(request), label_suffix="")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is set."))
        return redirect("account")
    return show_still(request, "password", form=form)


@needs(Role.NONE)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user, tokens = actor(request), ApiToken.objects.live()
    if role_of(user) < Role.ADMINISTRATOR:
        tokens = tokens.filter(user=user)
    token = get_object_or_404(tokens, id=pk)
    token.revoke(user)
    return redirect("account" if token.user == user else "tokens")
