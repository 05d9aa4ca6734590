from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from dashboard.campaigns import saving
from dashboard.campaigns.lists import ListReading
from dashboard.campaigns.models import Campaign
from dashboard.catalog.names import FAMILIES
from dashboard.history.subjects import pull_number
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.fields import WordField, mode_choices

MAX_WORDS = 10
MODEL_FIELDS = ("name", "mode", "tag", "words", "family")


class CampaignForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    mode = WordField(label=_("Target mode"), choices=mode_choices, initial="pir")
    tests = forms.CharField(
        label=_("Tests"),
        required=False,
        widget=forms.Textarea(attrs={"rows": 8, "spellcheck": "false"}),
        help_text=_(
            "Stems, file names, paths, directories or globs, such as test_mean_op or "
            "dygraph_to_static. A spreadsheet's rows or a tracking issue's table will do."
        ),
    )
    upload = forms.FileField(
        label=_("Or upload the list"), required=False, help_text=_("Text or CSV, in UTF-8.")
    )
    words = forms.CharField(
        label=_("Only tests whose name has these words"),
        required=False,
        max_length=200,
        help_text=_("Optional, such as bf16."),
    )
    family = WordField(
        label=_("Only this family"),
        required=False,
        choices=[("", _("All families")), *FAMILIES.items()],
    )
    tag = forms.CharField(
        label=_("Tag in the titles of its PRs"),
        required=False,
        max_length=100,
        help_text=_("Optional, such as [Dy2St]."),
    )
    leave_out = forms.BooleanField(
        label=_("Leave out the names that are unmatched or ambiguous"), required=False
    )

    def __init__(
        self,
        campaign: Campaign,
        data: Mapping[str, Any] | None,
        files: Mapping[str, Any] | None = None,
    ) -> None:
        initial = {name: getattr(campaign, name) for name in MODEL_FIELDS} if campaign.pk else {}
        initial |= {"tests": "\n".join(campaign.names())} if campaign.pk else {}
        super().__init__(with_upload(data, files), initial=initial, label_suffix="")
        self.campaign, self.reading = campaign, ListReading()
        self.fields["tests"].validators = []  # the list's reader says what a NUL means
        if not data:
            del self.fields["leave_out"]

    def clean_name(self) -> str:
        name = str(self.cleaned_data["name"])
        if self.campaign.repository.campaigns.filter(name=name).exclude(pk=self.campaign.pk):
            raise forms.ValidationError(_("That name is taken."))
        return name

    def clean_words(self) -> str:
        if len(words := self.cleaned_data["words"].replace(",", " ").split()) > MAX_WORDS:
            raise forms.ValidationError(_("Give at most %(count)s words.") % {"count": MAX_WORDS})
        return " ".join(words)

    def clean(self) -> None:
        with blamed_on(self, "tests"):
            if "tests" in self.cleaned_data:
                self.reading = saving.read_at_tip(
                    self.campaign.repository, self.cleaned_data["tests"]
                )
        if self.has_error("tests"):
            return
        if not self.reading.names:
            self.add_error("tests", _("This list names no test file at the tracked tip."))
        elif self.reading.is_doubtful and not self.cleaned_data["leave_out"]:
            self.add_error("tests", _("Some names are unmatched or ambiguous."))

    def save(self, user: User) -> Campaign:
        vars(self.campaign).update({name: self.cleaned_data[name] for name in MODEL_FIELDS})
        saving.save(self.campaign, self.reading.names, user)
        return self.campaign


def with_upload(
    data: Mapping[str, Any] | None, files: Mapping[str, Any] | None
) -> Mapping[str, Any] | None:
    """Its text joins what was typed, where a wrong name can be mended without a second upload."""
    if data is None or not files or not (upload := files.get("upload")):
        return data
    text = upload.read().decode("utf-8-sig", errors="replace")
    return dict(data.items()) | {"tests": f"{data.get('tests', '')}\n{text}".strip()}


class ClaimForm(forms.Form):
    note = forms.CharField(label=_("Note"), required=False, max_length=300)
    pr = forms.CharField(
        label=_("Pull request"),
        required=False,
        max_length=200,
        help_text=_("Its number or address. Without one, a claim lapses after two weeks."),
    )

    def clean_pr(self) -> int | None:
        typed = self.cleaned_data["pr"]
        if typed and not pull_number(typed):
            raise forms.ValidationError(_("Give a pull request's number, or its address."))
        return pull_number(typed)
