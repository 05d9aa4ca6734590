"""The filters of the History pages, which live in the URL."""

from django import forms
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.names import FAMILIES
from dashboard.history.impact import changes_behind_count
from dashboard.history.models import Change, History, HistoryStep, SourceTest, ToleranceChange
from dashboard.history.selection import M, Selection
from dashboard.history.source.modes import OTHER_BUILDS, EnabledModes
from dashboard.progress.enabling.turned_off import TurnedOffFile, turned_off_files
from dashboard.web.forms.fields import PathField, WordField
from runner import MODES

MAX_WORDS = 20
ENABLED_BY_CHOICE = {"enabled": True, "off": False, "unknown": None}


class HistoryFilter(forms.Form):
    path = PathField()
    q = forms.CharField(required=False, max_length=200, label=_("Search"))
    series = forms.CharField(required=False, max_length=200)
    mode = WordField(label=_("Mode"), required=False, choices=[(mode, mode) for mode in MODES])
    family = WordField(
        label=_("Family"), required=False, choices=[("", _("All families")), *FAMILIES.items()]
    )
    show = forms.CharField(required=False, max_length=20)

    @classmethod
    def of(cls, request: HttpRequest) -> "HistoryFilter":
        form = cls(request.GET)
        form.is_valid()
        return form

    def value(self, name: str) -> str:
        """A field's value. An invalid one is empty, so it filters nothing; the page says so."""
        return str(self.cleaned_data.get(name, ""))

    @property
    def selection(self) -> Selection:
        return Selection(self.value("path"), self.value("family"))

    @property
    def words(self) -> list[str]:
        return self.value("q").replace("::", " ").split()[:MAX_WORDS]

    def tests(self, history: History, measured: dict[int, EnabledModes]) -> QuerySet[SourceTest]:
        """`measured` has the modes of the tests on which a run disagrees with the source."""
        found = self.selection.of(history.tests.filter(exists=True))
        found = self.search(found, "file", "class_name", "case")
        if mode := self.value("mode"):
            wanted = ENABLED_BY_CHOICE.get(self.value("show"), True)
            texts = found.values_list("modes", flat=True).distinct()
            by_source = Q(
                modes__in=[text for text in texts if EnabledModes.parse(text).has(mode) is wanted]
            )
            by_run = Q(
                id__in=[test for test, modes in measured.items() if modes.has(mode) is wanted]
            )
            found = found.filter(by_source & ~Q(id__in=measured) | by_run)
            found = found.exclude(modes=OTHER_BUILDS)
        return found.order_by("file", "class_name", "case")

    def turned_off(self, history: History) -> list[TurnedOffFile]:
        tests = Selection(self.value("path")).of(history.tests.all())
        return turned_off_files(history, self.search(tests, "file"))

    def steps(self, history: History) -> QuerySet[HistoryStep]:
        """The commits that match the search or, with none, that changed a test or a tolerance."""
        steps = self.search(history.steps.filter(is_start=False), "title", pr="pr")
        tolerances = ToleranceChange.objects.order_by().values("step")
        touching = Change.objects.order_by().values("step").union(tolerances)
        return steps if self.words else steps.filter(id__in=touching)

    def tolerance_changes(self, history: History) -> QuerySet[ToleranceChange]:
        changes = ToleranceChange.objects.filter(step__history=history)
        changes = Selection(self.value("path")).of(changes)
        changes = self.search(
            changes, "file", "function", "parameter", "step__title", pr="step__pr"
        )
        return changes.select_related("step").order_by("-loosened", "-step__position", "id")

    def changes(self, steps: list[HistoryStep]) -> QuerySet[Change]:
        changes = Change.objects.filter(step__in=steps, step__is_start=False)
        changes = changes_behind_count(changes, self.value("show"), self.value("mode"))
        changes = changes.alias(is_same=Q(modes=F("old_modes")))
        return changes.order_by("is_same", "file", "class_name", "case", "id")

    def search(self, rows: QuerySet[M], *fields: str, pr: str = "") -> QuerySet[M]:
        """Every word must be in one of the fields, or be the PR's number."""
        for word in self.words:
            found = Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)
            number = word.removeprefix("#")
            if pr and number.isdecimal() and len(number) < 10:
                found |= Q(**{pr: int(number)})
            rows = rows.filter(found)
        return rows
