from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.names import MAX_LENGTH
from dashboard.pulls.accepting import MAX_REASON
from dashboard.pulls.models import Options
from dashboard.runs.models import Platform
from dashboard.web.forms.fields import LinesField
from runner.text import is_address


class MoreTestsForm(forms.Form):
    tests = LinesField(
        label=_("More tests"),
        required=False,
        help_text=_(
            "Beside those that are picked. One directory, glob, file or test on each line."
        ),
    )


class CheckForm(MoreTestsForm):
    pull = forms.CharField(
        label=_("Pull request or branch"),
        max_length=MAX_LENGTH,
        help_text=_("A number, its address on GitHub, or a branch of the repository."),
    )
    field_order = ["pull"]


class MergedBaseForm(forms.Form):
    commit = forms.CharField(
        label=_("The base branch's commit that CI merged"),
        max_length=MAX_LENGTH,
        help_text=_("It is in the log of CI's build, where the base branch is merged last."),
    )


class AcceptForm(forms.Form):
    reason = forms.CharField(label=_("Why it can be merged as it is"), max_length=MAX_REASON)


class OptionsForm(forms.Form):
    platform = forms.ModelChoiceField(
        Platform.objects.all(),
        required=False,
        label=_("Checks run on"),
        empty_label=_("the best platform that is online"),
    )
    recent_days = forms.IntegerField(
        label=_("Check pull requests that were pushed to within this many days"),
        min_value=1,
        max_value=3650,
        required=False,
    )
    drafts = forms.BooleanField(label=_("Check drafts too"), required=False)
    other_branches = forms.BooleanField(
        label=_("Check those against other branches too"), required=False
    )
    posting = forms.BooleanField(label=_("Post a status and a comment to GitHub"), required=False)

    STORED = ["platform", "recent_days", "drafts", "other_branches"]

    @classmethod
    def initial_of(cls, options: Options) -> dict[str, object]:
        stored = {name: getattr(options, name) for name in cls.STORED}
        return stored | {"posting": bool(options.posting_since)}

    def save(self, options: Options, by: User) -> None:
        data = self.cleaned_data
        if data["posting"] != bool(options.posting_since):
            options.posting_since = timezone.now() if data["posting"] else None
            record(
                by,
                actions.TURNED,
                actions.POSTING_ON() if data["posting"] else actions.POSTING_OFF(),
            )
        data["recent_days"] = data["recent_days"] or options.recent_days
        for name in self.STORED:
            setattr(options, name, data[name])
        options.save(update_fields=["posting_since", *self.STORED])


class TemplateField(forms.CharField):
    def __init__(self, *allowed: str, **options: Any) -> None:
        super().__init__(required=False, max_length=MAX_LENGTH, **options)
        self.allowed = allowed

    def validate(self, value: str) -> None:
        filled = value
        for name in self.allowed:
            filled = filled.replace(name, "1")
        if value and ("{sha}" not in value or "{" in filled):
            raise forms.ValidationError(
                _("It needs {sha}, and can hold only %(names)s.")
                % {"names": ", ".join(self.allowed)}
            )
        if value and not (
            is_address(filled, "http", "https") and filled.isprintable() or value.startswith("/")
        ):
            raise forms.ValidationError(_("Give an http or https address, or an absolute path."))


class WheelsForm(forms.Form):
    wheel_template = TemplateField(
        "{sha}",
        label=_("Wheels of the branch's commits"),
        help_text=_("Such as https://builds.example.org/{sha}/paddlepaddle_gpu.whl"),
    )
    pull_wheel_template = TemplateField(
        "{sha}",
        "{pr}",
        label=_("Wheels of pull requests"),
        help_text=_("If they are elsewhere. It may also hold {pr}."),
    )

    def save(self, platform: Platform, by: User) -> None:
        if self.has_changed():
            Platform.objects.filter(id=platform.id).update(**self.cleaned_data)
            record(by, actions.SET_WHEELS, platform)
