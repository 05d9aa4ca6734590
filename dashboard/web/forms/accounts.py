from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.utils.translation import gettext_lazy as _

from dashboard.accounts.models import Role, grant, record
from dashboard.accounts.owner import OWNER
from dashboard.runs.jobs import workers
from dashboard.runs.models import Worker
from runner import SetupError


class TokenForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        label=_("Role"),
        choices=Role.choices,
        coerce=lambda text: Role(int(text)),
        initial=Role.VIEWER,
    )


class InviteForm(RoleForm):
    name = forms.CharField(label=_("Name"), max_length=150, validators=[UnicodeUsernameValidator()])
    field_order = ["name", "role"]

    def clean_name(self) -> str:
        name = User.normalize_username(str(self.cleaned_data["name"]))
        if name.lower() == "owner" or User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError(_("That name is taken."))
        return name

    def save(self, by: User) -> User:
        user = User.objects.create_user(self.cleaned_data["name"])
        record(by, "invited", user)
        grant(user, self.cleaned_data["role"], by)
        return user


class WorkerForm(TokenForm):
    def save(self, by: User) -> str:
        name = self.cleaned_data["name"]
        if Worker.objects.filter(revoked_at=None, name=name).exists():  # a reload, most likely
            raise SetupError(_("That worker has a token. Revoke it first."))
        return workers.issue_token(name, by)


def is_fixed(user: User, by: User) -> bool:
    """Nobody can change their own role or the owner's, so the site keeps an administrator."""
    return user == by or user.username == OWNER
