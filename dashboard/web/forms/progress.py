"""Choosing a platform's target, and the dates of a report."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview import target as targets
from dashboard.runs.models import Platform
from dashboard.watch.report.contents import Report
from dashboard.web.forms.fields import WordField, mode_choices

REPORT_DAYS = 7


class DayField(forms.DateField):
    """The year comes first, so that an address means one day in every language."""

    input_formats = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日")
    widget = forms.DateInput(format="%Y-%m-%d", attrs={"type": "date"})
    default_error_messages = {"invalid": _("Give a date with its year first, such as 2023-12-31.")}


class TargetForm(forms.Form):
    mode = WordField(label=_("Target mode"), required=False)
    date = DayField(
        label=_("Target date"), required=False, help_text=_("When every test should be migrated.")
    )
    hidden = forms.MultipleChoiceField(
        label=_("Hidden modes"),
        required=False,
        choices=mode_choices,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("They still run, and a test that breaks in one is still shown."),
    )

    def __init__(self, platform: Platform, data: Any) -> None:
        initial = {
            "mode": platform.target_mode,
            "date": platform.target_date,
            "hidden": platform.hidden_modes,
        }
        super().__init__(data, initial=initial)
        self.platform = platform
        usual = _("the furthest that it can run: %(mode)s") % {
            "mode": targets.Target(platform).furthest
        }
        self.fields["mode"].choices = [("", usual), *mode_choices()]  # type: ignore[attr-defined]

    def clean_hidden(self) -> list[str]:
        hidden = self.cleaned_data["hidden"]
        if self.cleaned_data.get("mode") in hidden or len(set(hidden)) == len(mode_choices()):
            raise forms.ValidationError(_("The target cannot be hidden."))
        return list(dict.fromkeys(hidden))

    def save(self, user: User) -> None:
        chosen = self.cleaned_data
        targets.choose(self.platform, chosen["mode"], chosen["date"], chosen["hidden"], user)


class ReportForm(forms.Form):
    since = DayField(label=_("From"), required=False)
    until = DayField(label=_("To"), required=False)
    mode = WordField(label=_("Mode"), required=False, choices=mode_choices)

    def __init__(self, repository: Repository, platform: Platform | None, data: Any) -> None:
        super().__init__(data)
        self.repository, self.platform = repository, platform

    def clean(self) -> None:
        """The dates default to the week that ends with the tip, or with the later date."""
        chosen, tip = self.cleaned_data, self.repository.tip
        newest = (tip.committed_at if tip else timezone.now()).date()
        until = chosen.get("until") or max(newest, chosen.get("since") or newest)
        since = chosen.get("since") or until - timedelta(min(REPORT_DAYS, until.toordinal()) - 1)
        if since > until:
            self.add_error("until", _("The last day is before the first."))
        chosen |= {"since": since, "until": until}

    def report(self) -> Report:
        chosen = self.cleaned_data
        mode = chosen["mode"] or targets.Target(self.platform).mode
        everything = Filter(self.repository, self.platform, mode=mode)
        return Report(everything, chosen["since"], chosen["until"])
