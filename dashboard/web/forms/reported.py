from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.validators import URLValidator
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.reported import importing
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.fields import PullNumberField


class CiJobForm(forms.Form):
    """What a log is of. The page, the API and the command all use it."""

    platform = forms.CharField(
        label=_("Platform"), max_length=100, help_text=_("Any name, such as the CI job's.")
    )
    rev = forms.CharField(
        label=_("Commit"), required=False, max_length=200, help_text=_("The one that CI tested.")
    )
    pr = PullNumberField()
    url = forms.CharField(
        label=_("Address of the CI job"),
        required=False,
        max_length=2000,
        validators=[URLValidator(["http", "https"])],
    )

    def __init__(self, repository: Repository, data: Mapping[str, Any] | None, **more: Any) -> None:
        super().__init__(data, label_suffix="", **more)
        self.repository = repository

    def clean(self) -> None:
        if self.errors:
            return
        rev, pr, platform, url = (self.cleaned_data[n] for n in ("rev", "pr", "platform", "url"))
        if not rev and not pr:
            raise forms.ValidationError(_("Give the commit or the pull request that CI tested."))
        with blamed_on(self, "rev"):
            sha = rev and importing.resolve(self.repository, rev, pr)
            self.job = importing.CiJob(self.repository, sha, pr, platform, url)


class CiLogForm(CiJobForm):
    log = forms.FileField(label=_("Log"), help_text=_("ctest's output, or JUnit XML."))
    field_order = ["log"]
