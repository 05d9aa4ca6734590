"""Starts a run, or adds or edits a schedule."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.catalog.names import MAX_LENGTH
from dashboard.runs.branch.tracking import chosen_commit
from dashboard.runs.models import Environment, Platform, Run, Schedule
from dashboard.runs.modes import all_modes, modes_named
from dashboard.runs.planning.starting import specs_for_lines, start_run, title_for
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.fields import LinesField, mode_choices


class WorkForm(forms.Form):
    """What a run and a schedule have in common."""

    tests = LinesField(
        label=_("Tests"),
        required=False,
        help_text=_(
            "One on each line: a directory, a glob, a file, file::Class or "
            "file::Class::method. Leave it empty for all registered tests."
        ),
    )
    modes = forms.MultipleChoiceField(
        label=_("Modes"),
        choices=mode_choices,
        initial=lambda: list(all_modes()),
        widget=forms.CheckboxSelectMultiple,
    )
    enabled_only = forms.BooleanField(
        label=_("Only the modes that each test has enabled"), required=False
    )

    def __init__(
        self, repository: Repository, data: Mapping[str, Any] | None, tests: str = ""
    ) -> None:
        super().__init__(data, initial={"tests": tests}, label_suffix="")
        self.repository = repository

    def clean(self) -> None:
        data = self.cleaned_data
        if not self.errors:
            with blamed_on(self, "rev" if "rev" in data else None):
                self.commit = chosen_commit(self.repository, data.get("rev", ""))
        if not self.errors:
            with blamed_on(self, "tests"):
                modes = [] if "collect" in self.data else modes_named(data["modes"])
                self.specs = specs_for_lines(
                    self.commit, data["tests"], modes, enabled_only=data["enabled_only"]
                )


class EnvironmentField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, environment: Environment) -> str:
        is_scratch = environment.platform.reference and not environment.is_reference
        return f"{environment} ({_('scratch')})" if is_scratch else str(environment)


class RunForm(WorkForm):
    rev = forms.CharField(
        label=_("Commit"),
        required=False,
        max_length=MAX_LENGTH,
        help_text=_("A branch, tag or hash. Leave it empty for the tracked tip."),
    )
    environment = EnvironmentField(
        Environment.objects.none(), label=_("Environment"), empty_label=None
    )
    field_order = ["tests", "rev", "modes", "environment"]

    def __init__(
        self, repository: Repository, data: Mapping[str, Any] | None, tests: str = ""
    ) -> None:
        super().__init__(repository, data, tests)
        self.environments = Environment.objects.online()
        field = self.fields["environment"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = self.environments
        field.initial = next((each for each in self.environments if each.is_reference), None)

    def start(self, user: User) -> Run:
        environment, title = self.cleaned_data["environment"], title_for(self.cleaned_data["tests"])
        return start_run(
            self.commit, environment, self.specs, title=title, origin=Run.Origin.SITE, user=user
        )


class ScheduleForm(WorkForm):
    trigger = forms.ChoiceField(
        label=_("When"),
        choices=Schedule.Trigger.choices,
        initial=Schedule.Trigger.NIGHTLY,
        widget=forms.RadioSelect,
    )
    at = forms.TimeField(
        label=_("Nightly at (UTC)"),
        required=False,
        initial="18:00",
        help_text=_("18:00 UTC is 02:00 in Beijing."),
        widget=forms.TimeInput(attrs={"type": "time"}, format="%H:%M"),
    )
    platform = forms.ModelChoiceField(Platform.objects.all(), label=_("Platform"), empty_label=None)
    follows_builds = forms.BooleanField(
        label=_("Run the newest commit that has a wheel, with that wheel"), required=False
    )
    field_order = ["trigger", "at", "platform"]

    def start_from(self, schedule: Schedule) -> None:
        self.initial = {name: getattr(schedule, name) for name in self.fields}
        self.initial["tests"] = "\n".join(schedule.tests)

    def clean(self) -> None:
        if self.cleaned_data.get("trigger") != Schedule.Trigger.NIGHTLY:
            self.cleaned_data.pop("at", None)
            self.errors.pop("at", None)  # the field is hidden
        elif "at" not in self.errors and not self.cleaned_data["at"]:
            self.add_error("at", _("A nightly schedule needs a time."))
        super().clean()
