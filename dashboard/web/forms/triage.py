from typing import Any

from django import forms
from django.core.validators import URLValidator
from django.utils.translation import gettext_lazy as _

from dashboard.watch.models import Triage


class TriageForm(forms.Form):
    status = forms.ChoiceField(
        label=_("Status"),
        choices=Triage.Status.choices,
        initial=Triage.Status.KNOWN,
        widget=forms.RadioSelect,
    )
    owner = forms.CharField(
        label=_("Owner"), required=False, max_length=100, help_text=_("Any name or GitHub login.")
    )
    link = forms.CharField(
        label=_("Link to an issue"),
        required=False,
        max_length=500,
        validators=[URLValidator(["http", "https"])],
    )
    note = forms.CharField(
        label=_("Note"), required=False, max_length=2000, widget=forms.Textarea({"rows": 3})
    )

    def __init__(self, data: Any, triage: Triage | None = None) -> None:
        super().__init__(data, initial=vars(triage) if triage else {}, label_suffix="")

    def clean_owner(self) -> str:
        return str(self.cleaned_data["owner"]).removeprefix("@")
