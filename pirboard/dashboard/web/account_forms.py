from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.validators import UnicodeUsernameValidator

from pirboard.dashboard.accounts.models import Role


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role, coerce=lambda text: Role(int(text)), initial=Role.VIEWER
    )


class InviteForm(RoleForm):
    name = forms.CharField(max_length=150, validators=[UnicodeUsernameValidator()])
    field_order = ["name", "role"]

    def clean_name(self) -> str:
        name = User.normalize_username(str(self.cleaned_data["name"]))
        if name.lower() == "owner" or User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError("That name is taken.")
        return name
