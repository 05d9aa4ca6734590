import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from dashboard.campaigns import saving
from dashboard.campaigns.lists import uploads
from dashboard.campaigns.lists.issues import Post, issue_text
from dashboard.campaigns.lists.reading import Decisions, ListReading
from dashboard.campaigns.models import Campaign
from dashboard.catalog.names import FAMILIES
from dashboard.pulls.github.issues import read_issue
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.fields import PullNumberField, WordField, mode_choices
from runner import SetupError

MAX_WORDS = 10
ISSUE = re.compile(
    r"(?:https?://[^/]+/(?P<repo>[^/]+/[^/]+)/issues/|#)?(?P<number>[1-9]\d{0,6})(?:[/?#]\S*)?",
    re.A,
)
MODEL_FIELDS = ("name", "mode", "tag", "words", "family")


class CampaignForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    mode = WordField(label=_("Target mode"), choices=mode_choices, initial="pir")
    tests = forms.CharField(
        label=_("Tests"),
        required=False,
        strip=False,  # the first line's indent tells a heading from an item
        widget=forms.Textarea(attrs={"rows": 8, "spellcheck": "false"}),
        help_text=_(
            "Stems, file names, paths, directories or globs, such as test_mean_op or "
            "dygraph_to_static. A spreadsheet's rows or a tracking issue's table will do."
        ),
    )
    upload = forms.FileField(
        label=_("Or upload the list"),
        required=False,
        help_text=_("An .xlsx workbook, or text or CSV in UTF-8, GBK or UTF-16."),
    )
    issue = forms.CharField(
        label=_("Or import a tracking issue"),
        required=False,
        max_length=200,
        help_text=_("Its number or address. The tables in its comments come too."),
    )
    imported_issue = forms.IntegerField(
        required=False, min_value=1, max_value=10**8, widget=forms.HiddenInput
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
        decisions: Decisions | None = None,
    ) -> None:
        self.campaign, self.saved = campaign, saving.saved_list(campaign)
        self.decisions, self.reading = decisions or Decisions(), ListReading()
        initial = {name: getattr(campaign, name) for name in MODEL_FIELDS} if campaign.pk else {}
        if self.saved:
            initial |= {"tests": self.saved.text, "imported_issue": self.saved.issue}
        elif campaign.pk:
            initial["tests"] = "\n".join(campaign.names())
        own = None if data is None else dict(data.items())
        super().__init__(own, files or None, initial=initial, label_suffix="")  # type: ignore[arg-type]
        self.fields["tests"].validators = []  # the list's reader says what a NUL means

    def clean_name(self) -> str:
        name = str(self.cleaned_data["name"])
        if self.campaign.repository.campaigns.filter(name=name).exclude(pk=self.campaign.pk):
            raise forms.ValidationError(_("That name is taken."))
        return name

    def clean_words(self) -> str:
        if len(words := self.cleaned_data["words"].replace(",", " ").split()) > MAX_WORDS:
            raise forms.ValidationError(_("Give at most %(count)s words.") % {"count": MAX_WORDS})
        return " ".join(words)

    def clean_issue(self) -> int | None:
        typed = self.cleaned_data["issue"]
        found = ISSUE.fullmatch(typed)
        if typed and not found:
            raise forms.ValidationError(_("Give an issue's number, or its address."))
        if found and found["repo"] and found["repo"].lower() != settings.GITHUB_REPO.lower():
            raise forms.ValidationError(
                _("That issue is not in PIRBOARD_GITHUB_REPO. Paste its text.")
            )
        return int(found["number"]) if found else None

    def clean(self) -> None:
        with blamed_on(self, "issue"):
            if number := self.cleaned_data.get("issue"):
                self.take_in(text_of_issue(number), f"Issue {number}", issue=number)
        with blamed_on(self, "upload"):
            if upload := self.cleaned_data.get("upload"):
                self.take_in(uploads.text_of(upload.read()), upload.name, issue=None)
        if self.has_error("issue") or self.has_error("upload"):
            return
        with blamed_on(self, "tests"):
            self.read()
            if not self.reading.names:
                raise SetupError(_("This list names no test file at the tracked tip."))
            if self.reading.doubts and not self.cleaned_data["leave_out"]:
                raise SetupError(_("Some names are unmatched or ambiguous."))

    def take_in(self, text: str, title: str, issue: int | None) -> None:
        """The text goes into the box, where it can be mended without another upload.

        It replaces the saved list and an earlier import, and joins anything that was typed.
        """
        typed = self.cleaned_data["tests"].replace("\r\n", "\n")
        is_replaced = typed.strip() in ("", self.initial.get("tests", "").strip()) or (
            issue and issue == self.cleaned_data.get("imported_issue")
        )
        text = text if is_replaced else f"{typed}\n\n# {title}\n{text}"
        new = {"tests": text, "issue": "", "imported_issue": issue}
        self.cleaned_data |= new
        self.data = {**self.data, **new}

    def read(self) -> None:
        decisions = saving.with_earlier(self.decisions, self.saved)
        text = self.cleaned_data["tests"].rstrip()
        self.reading = saving.read_at_tip(self.campaign.repository, text, decisions)

    def save(self, user: User) -> Campaign:
        vars(self.campaign).update({name: self.cleaned_data[name] for name in MODEL_FIELDS})
        saving.save_with_list(
            self.campaign, self.reading, self.cleaned_data["imported_issue"], user
        )
        return self.campaign


def text_of_issue(number: int) -> str:
    body, *comments = (
        Post(post.user.login if post.user else "ghost", post.body or "", post.updated_at)
        for post in read_issue(number)
    )
    return issue_text(body, comments)


class ClaimForm(forms.Form):
    note = forms.CharField(label=_("Note"), required=False, max_length=300)
    pr = PullNumberField(
        help_text=_("Its number or address. Without one, a claim lapses after two weeks.")
    )
