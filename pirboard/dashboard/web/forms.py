from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.http import QueryDict

from pirboard.dashboard.catalog.models import Repository
from pirboard.dashboard.catalog.names import MAX_LENGTH, TestName, clean_path
from pirboard.dashboard.catalog.registry import registered_paths
from pirboard.dashboard.runs.models import Environment
from pirboard.dashboard.runs.modes import all_modes, modes_named
from pirboard.dashboard.runs.planning import specs_for_names, title_for
from pirboard.dashboard.runs.states import State
from pirboard.dashboard.runs.tracking import chosen_commit
from pirboard.runner import SetupError

MAX_LINES = 5000


@contextmanager
def blamed_on(form: forms.BaseForm, field: str | None) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        form.add_error(field, str(error))


class LinesField(forms.Field):
    widget = forms.Textarea(attrs={"rows": 3, "spellcheck": "false"})

    def to_python(self, value: str | None) -> list[str]:
        lines = [line.strip() for line in (value or "").splitlines() if line.strip()]
        if len(lines) > MAX_LINES:
            raise forms.ValidationError(f"Give at most {MAX_LINES:,} lines.")
        return lines


class WordField(forms.ChoiceField):
    """A choice in any letter case, since it may be typed into the URL."""

    def prepare_value(self, value: str | None) -> str:
        return self.to_python(value)

    def to_python(self, value: str | None) -> str:
        return (value or "").strip().lower().replace(" ", "_")


class FilterForm(forms.Form):
    path = forms.CharField(required=False, widget=forms.HiddenInput)
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput(attrs={"placeholder": "file, class or method"}),
    )
    state = WordField(required=False, choices=[("", "any state"), *State.choices])
    mode = WordField(required=False, choices=lambda: [("", "any mode"), *mode_choices()])

    def clean_path(self) -> str:
        with blamed_on(self, "path"):
            path = clean_path(self.cleaned_data["path"] or ".")
            return "" if path == "." else path
        return ""


def mode_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in all_modes()]


class RegisterForm(forms.Form):
    patterns = LinesField(
        label="Directories, globs or files",
        help_text="One on each line, such as test/dygraph_to_static or test/**/test_*_op.py",
    )


class RunForm(forms.Form):
    tests = LinesField(
        required=False,
        help_text="One on each line: a directory, a glob, a file, file::Class or "
        "file::Class::method. Leave it empty for all registered tests.",
    )
    rev = forms.CharField(
        label="Commit",
        required=False,
        max_length=MAX_LENGTH,
        help_text="A branch, tag or hash. Leave it empty for the tracked tip.",
    )
    modes = forms.MultipleChoiceField(
        choices=mode_choices, initial=lambda: list(all_modes()), widget=forms.CheckboxSelectMultiple
    )
    environment = forms.ModelChoiceField(Environment.objects.none(), empty_label=None)
    enabled_only = forms.BooleanField(
        label="Only the modes that each test has enabled", required=False
    )

    def __init__(self, repository: Repository, data: QueryDict | None, tests: str) -> None:
        super().__init__(data, initial={"tests": tests}, label_suffix="")
        self.repository = repository
        self.environments = Environment.objects.online()
        field = self.fields["environment"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = self.environments

    def clean(self) -> None:
        if not self.errors:
            with blamed_on(self, "rev"):
                self.commit = chosen_commit(self.repository, self.cleaned_data["rev"])
        if not self.errors:
            with blamed_on(self, "tests"):
                self.plan()

    def plan(self) -> None:
        data = self.cleaned_data
        blobs = self.repository.git.python_files(self.commit.sha)
        names = [TestName.parse(line) for line in data["tests"]]
        names = names or [TestName(path) for path in registered_paths(self.repository, blobs)]
        if not names:
            raise SetupError("No registered test exists at this commit. Name the tests to run.")
        modes = [] if "collect" in self.data else modes_named(data["modes"])
        self.specs = specs_for_names(names, blobs, modes, enabled_only=data["enabled_only"])
        self.title = title_for(data["tests"]) or "All registered tests"
