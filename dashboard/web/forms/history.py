"""The filters of the History pages, which live in the URL."""

from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.catalog.names import FAMILIES
from dashboard.history.impact import changes_behind_count
from dashboard.history.models import (
    Change,
    History,
    HistoryStep,
    SourceTest,
    ToleranceChange,
    ToleranceUse,
)
from dashboard.history.selection import Selection
from dashboard.history.source.modes import OTHER_BUILDS, EnabledModes
from dashboard.history.subjects import pull_number
from dashboard.progress.enabling.turned_off import TurnedOffFile, turned_off_files
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.filtering.in_git import found_in_git
from dashboard.runs.models import Platform
from dashboard.web.forms.fields import PathField, WordField
from dashboard.web.forms.filter import SearchForm
from runner import MODES

ENABLED_BY_CHOICE = {"enabled": True, "off": False, "unknown": None}


class HistoryFilter(SearchForm):
    path = PathField()
    series = forms.CharField(required=False, max_length=200)
    mode = WordField(label=_("Mode"), required=False, choices=[(mode, mode) for mode in MODES])
    family = WordField(
        label=_("Family"), required=False, choices=[("", _("All families")), *FAMILIES.items()]
    )
    show = forms.CharField(required=False, max_length=20)

    def __init__(self, data: Any, repository: Repository, platform: Platform | None) -> None:
        super().__init__(data)
        self.is_valid()
        self.search = Filter(repository, platform, q=self.value("q"))

    def value(self, name: str) -> str:
        """A field's value. An invalid one is empty, so it filters nothing; the page says so."""
        return str(self.cleaned_data.get(name, ""))

    @property
    def selection(self) -> Selection:
        return Selection(self.value("path"), self.value("family"))

    def tests(self, history: History, measured: dict[int, EnabledModes]) -> QuerySet[SourceTest]:
        """`measured` has the modes of the tests on which a run disagrees with the source."""
        found = self.selection.of(history.tests.filter(exists=True))
        found = found_in_git(self.search, found)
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
        return turned_off_files(history, found_in_git(self.search, tests))

    def steps(self, history: History) -> QuerySet[HistoryStep]:
        """The commits that a search finds by their titles, or else by the tests that they changed.

        With no search, all that changed a test or a tolerance.
        """
        steps = history.steps.filter(is_start=False)
        if not self.search.terms:
            tolerances = ToleranceChange.objects.order_by().values("step")
            return steps.filter(id__in=Change.objects.order_by().values("step").union(tolerances))
        if (titled := steps.filter(self.by_own_text("title"))).exists():
            return titled
        changes = Change.objects.filter(test__in=found_in_git(self.search, history.tests.all()))
        return steps.filter(id__in=changes.values("step"))

    def tolerance_changes(self, history: History) -> QuerySet[ToleranceChange]:
        changes = ToleranceChange.objects.filter(step__history=history)
        changes = Selection(self.value("path")).of(changes)
        if self.search.terms:
            own = self.by_own_text("file", "function", "parameter", "step__title", step="step__")
            if not changes.filter(own).exists():
                tests = found_in_git(self.search, history.tests.all())
                own = Q(
                    id__in=ToleranceUse.objects.filter(test__in=tests).values("tolerancechange")
                )
            changes = changes.filter(own)
        return changes.select_related("step").order_by("-loosened", "-step__position", "id")

    def changes(self, steps: list[HistoryStep]) -> QuerySet[Change]:
        changes = Change.objects.filter(step__in=steps, step__is_start=False)
        changes = changes_behind_count(changes, self.value("show"), self.value("mode"))
        changes = changes.alias(is_same=Q(modes=F("old_modes")))
        return changes.order_by("is_same", "file", "class_name", "case", "id")

    def by_own_text(self, *fields: str, step: str = "") -> Q:
        """Every word must be in one of the fields, or be the number of the row's PR."""

        def condition(key: str, value: str) -> Q:
            number = pull_number(value) if key in ("", "pr") else None
            texts = (Q(**{f"{field}__icontains": value}) for field in fields if not key)
            return Q(
                *texts, Q(**{f"{step}pr": number}) if number else Q(pk__in=[]), _connector=Q.OR
            )

        if any(term.key not in ("", "pr") for term in self.search.terms):
            return Q(pk__in=[])
        return Q(*(term.holds(condition) for term in self.search.terms))
