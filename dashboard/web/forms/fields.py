"""Fields that several forms use."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.names import MAX_LENGTH, clean_path
from dashboard.history.subjects import pull_number
from dashboard.messages import translated
from dashboard.runs.modes import all_modes
from runner import SetupError

MAX_LINES = 5000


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
    """A path in the repository. It is empty for the root."""

    def __init__(self, **options: Any) -> None:
        super().__init__(label=_("Path"), required=False, max_length=MAX_LENGTH, **options)

    def clean(self, value: str | None) -> str:
        try:
            path = clean_path(super().clean(value) or ".")
        except SetupError as error:
            raise forms.ValidationError(translated(error)) from None
        return "" if path == "." else path


class PullNumberField(forms.CharField):
    """An optional pull request, by its number or its address."""

    def __init__(self, **options: Any) -> None:
        super().__init__(label=_("Pull request"), required=False, max_length=200, **options)

    def clean(self, value: str | None) -> int | None:
        typed = super().clean(value)
        if typed and not pull_number(typed):
            raise forms.ValidationError(_("Give a pull request's number, or its address."))
        return pull_number(typed)


def mode_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in all_modes()]
