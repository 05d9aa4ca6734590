"""The filter above the matrix and the lists of findings."""

from django import forms
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.names import MAX_LENGTH
from dashboard.progress.filtering import query
from dashboard.runs.modes import all_modes
from dashboard.runs.states import State
from dashboard.web.forms.errors import blamed_on
from dashboard.web.forms.fields import PathField, WordField, mode_choices


class SearchForm(forms.Form):
    """Every search box has this field, so that all take the same text."""

    q = forms.CharField(
        label=_("Search"),
        required=False,
        max_length=MAX_LENGTH,
        widget=forms.SearchInput(attrs={"placeholder": _("A name, an error, or pir:blocked")}),
    )

    def clean_q(self) -> str:
        typed = str(self.cleaned_data["q"])
        with blamed_on(self, "q"):
            query.parse(typed, all_modes())
        return typed


class FilterForm(SearchForm):
    path = PathField(widget=forms.HiddenInput)
    state = WordField(
        label=_("State"), required=False, choices=[("", _("any state")), *State.choices]
    )
    mode = WordField(
        label=_("Mode"), required=False, choices=lambda: [("", _("any mode")), *mode_choices()]
    )
