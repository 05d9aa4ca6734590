from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.utils.translation import gettext_lazy as _

from dashboard.accounts import people
from dashboard.accounts.models import Role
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

    def save(self, by: User) -> User:
        name = User.normalize_username(self.cleaned_data["name"])
        return people.invite(name, self.cleaned_data["role"], by)


class WorkerForm(TokenForm):
    def save(self, by: User) -> str:
        name = self.cleaned_data["name"]
        if Worker.objects.filter(revoked_at=None, name=name).exists():
            raise SetupError(_("That worker has a token. Revoke it first."))
        return workers.issue_token(name, by)
