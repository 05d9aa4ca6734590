"""The filters of the History pages, which live in the URL."""

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from pirboard.dashboard.catalog.names import FAMILIES
from pirboard.dashboard.history.selection import M, Selection
from pirboard.dashboard.web.forms import PathField, WordField
from pirboard.runner import MODES

MAX_WORDS = 20


class HistoryFilter(forms.Form):
    path = PathField()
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
