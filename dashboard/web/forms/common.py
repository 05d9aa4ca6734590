from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Choices
from django.utils.translation import gettext_lazy as _

from dashboard.accounts.models import record
from dashboard.catalog.models import Repository
from dashboard.catalog.names import MAX_LENGTH, clean_path
from dashboard.catalog.registry import register
from dashboard.messages import translated
from dashboard.progress.filtering import query
from dashboard.runs.branch.tracking import chosen_commit, follow
from dashboard.runs.models import Environment, Platform, Run, Schedule
from dashboard.runs.modes import all_modes, modes_named
from dashboard.runs.planning.starting import specs_for_lines, start_run, title_for
from dashboard.runs.states import State
from runner import SetupError

MAX_LINES = 5000


@contextmanager
def blamed_on(form: forms.BaseForm, field: str | None) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        form.add_error(field, translated(error))


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """Where there is no page to show its errors on."""
    if form.is_valid():
        return form.cleaned_data
    named = ((name.replace("__all__", ""), errors) for name, errors in form.errors.items())
    lines = (f"{name}: {error}".removeprefix(": ") for name, errors in named for error in errors)
    raise SetupError(" ".join(lines))


class LinesField(forms.Field):
    widget = forms.Textarea(attrs={"rows": 3, "spellcheck": "false"})

    def to_python(self, value: str | None) -> list[str]:
        lines = [line.strip() for line in (value or "").splitlines() if line.strip()]
        if len(lines) > MAX_LINES:
            raise forms.ValidationError(
                _("Give at most %(count)s lines.") % {"count": f"{MAX_LINES:,}"}
            )
        return lines


class WordField(forms.ChoiceField):
    """A choice in any letter case, since it may be typed into the URL."""

    def prepare_value(self, value: str | None) -> str:
        return self.to_python(value)

    def to_python(self, value: str | None) -> str:
        return (value or "").strip().lower().replace(" ", "_")


class PathField(forms.CharField):
    """Empty for the repository's root."""

    def __init__(self, **options: Any) -> None:
        super().__init__(label=_("Path"), required=False, max_length=MAX_LENGTH, **options)

    def clean(self, value: str | None) -> str:
        try:
            path = clean_path(super().clean(value) or ".")
        except SetupError as error:
            raise forms.ValidationError(translated(error)) from None
        return "" if path == "." else path


class FilterForm(forms.Form):
    path = PathField(widget=forms.HiddenInput)
    q = forms.CharField(
        label=_("Search"),
        required=False,
        max_length=MAX_LENGTH,
        widget=forms.SearchInput(attrs={"placeholder": _("name, or a filter such as pir:blocked")}),
    )
    state = WordField(
        label=_("State"), required=False, choices=[("", _("any state")), *State.choices]
    )
    mode = WordField(
        label=_("Mode"), required=False, choices=lambda: [("", _("any mode")), *mode_choices()]
    )

    def clean_q(self) -> str:
        typed = str(self.cleaned_data["q"])
        with blamed_on(self, "q"):
            query.parse(typed, all_modes())
        return typed


def said_choices(kind: type[Choices]) -> Callable[[], list[tuple[Any, str]]]:
    return lambda: [(value, translated(label)) for value, label in kind.choices]


def mode_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in all_modes()]


class RegisterForm(forms.Form):
    patterns = LinesField(
        label=_("Directories, globs or files"),
        help_text=_("One on each line, such as test/dygraph_to_static or test/**/test_*_op.py"),
    )

    def save(self, repository: Repository, user: User) -> None:
        follow(repository)
        register(repository, self.cleaned_data["patterns"])
        record(user, "registered", title_for(self.cleaned_data["patterns"]))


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


class RunForm(WorkForm):
    rev = forms.CharField(
        label=_("Commit"),
        required=False,
        max_length=MAX_LENGTH,
        help_text=_("A branch, tag or hash. Leave it empty for the tracked tip."),
    )
    environment = forms.ModelChoiceField(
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

    def start(self, user: User) -> Run:
        environment, title = self.cleaned_data["environment"], title_for(self.cleaned_data["tests"])
        return start_run(
            self.commit, environment, self.specs, title=title, origin=Run.Origin.SITE, user=user
        )


class ScheduleForm(WorkForm):
    trigger = forms.ChoiceField(
        label=_("When"),
        choices=said_choices(Schedule.Trigger),
        initial=Schedule.Trigger.NIGHTLY,
        widget=forms.RadioSelect,
    )
    at = forms.TimeField(
        label=_("Nightly at (UTC)"),
        initial="18:00",
        help_text=_("18:00 UTC is 02:00 in Beijing."),
        widget=forms.TimeInput(attrs={"type": "time"}),
    )
    platform = forms.ModelChoiceField(Platform.objects.all(), label=_("Platform"), empty_label=None)
    follows_builds = forms.BooleanField(
        label=_("Run the newest commit that has a wheel, with that wheel"), required=False
    )
    field_order = ["trigger", "at", "platform"]
