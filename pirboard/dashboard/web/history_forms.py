"""The filters of the History pages, which live in the URL."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from pirboard.dashboard.catalog.names import MAX_LENGTH, clean_path
from pirboard.dashboard.history.selection import M, Selection
from pirboard.runner import MODES, SetupError

FAMILIES = {
    "dy2st": "Dy2St",
    "op_test": "OpTest",
    "pir_api": "test_with_pir_api",
    "translator": "translator",
    "plain": "plain unittest",
}
MAX_WORDS = 20


class WordField(forms.ChoiceField):
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).strip().lower()


class HistoryFilter(forms.Form):
    path = forms.CharField(required=False, max_length=MAX_LENGTH)
    q = forms.CharField(required=False, max_length=200, label="Search")
    series = forms.CharField(required=False, max_length=200)
    mode = WordField(required=False, choices=[(mode, mode) for mode in MODES])
    family = WordField(required=False, choices=[("", "All families"), *FAMILIES.items()])
    show = forms.CharField(required=False, max_length=20)

    @classmethod
    def of(cls, request: HttpRequest) -> "HistoryFilter":
        form = cls(request.GET)
        form.is_valid()
        return form

    def clean_path(self) -> str:
        try:
            path = clean_path(self.cleaned_data["path"] or ".")
        except SetupError as error:
            raise forms.ValidationError(str(error)) from None
        return "" if path == "." else path

    def value(self, name: str) -> str:
        """A field that is wrong filters nothing, and the page says so."""
        return str(self.cleaned_data.get(name, ""))

    @property
    def selection(self) -> Selection:
        return Selection(self.value("path"), self.value("family"))

    @property
    def words(self) -> list[str]:
        return self.value("q").replace("::", " ").split()[:MAX_WORDS]

    def search(self, rows: QuerySet[M], *fields: str, pr: str = "") -> QuerySet[M]:
        """Every word must be in one of the fields, or be the PR's number."""
        for word in self.words:
            found = Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)
            number = word.removeprefix("#")
            if pr and number.isdecimal() and len(number) < 10:
                found |= Q(**{pr: int(number)})
            rows = rows.filter(found)
        return rows
