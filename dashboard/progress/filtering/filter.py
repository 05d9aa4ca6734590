from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Left

from dashboard.catalog.models import Repository, Test, TestFile
from dashboard.catalog.names import named_with
from dashboard.history import models as history
from dashboard.progress.filtering import query
from dashboard.progress.overview import week
from dashboard.runs.models import Cell, OperatorSet, OperatorUse, Platform, Result, Subtotal
from dashboard.runs.modes import all_modes
from dashboard.runs.states import FAILED, State

OF_CELLS = ("triage", "owner", "error", "is", "values")  # the other filters choose tests


@dataclass(frozen=True)
class Filter:
    """Selects cells. The matrix shows the tests that have one, and re-runs exactly these."""

    repository: Repository
    platform: Platform | None
    path: str = ""
    mode: str = ""
    state: str = ""
    q: str = ""

    @property
    def picks_tests(self) -> bool:
        return bool(self.state or self.q)

    @cached_property
    def modes(self) -> list[str]:
        return list(all_modes())

    @cached_property
    def terms(self) -> list[query.Term]:
        return query.parse(self.q, self.modes)

    def files(self) -> QuerySet[TestFile]:
        files = self.repository.files.filter(registered=True)
        if self.path:
            # Not `startswith`, which ignores letter case on SQLite.
            files = files.alias(head=Left("path", len(self.path) + 1))
            return files.filter(head__in=[self.path, f"{self.path}/"])
        return files

    def all_cells(self, mode: str = "") -> QuerySet[Cell]:
        """Every cell of the files under the path, whatever the rest of the filter says."""
        return Cell.objects.filter(
            platform=self.platform, file__in=self.files(), mode__in=[mode] if mode else self.modes
        )

    def subtotals(self) -> QuerySet[Subtotal]:
        """The subtotals of `all_cells`."""
        own = Subtotal.objects.filter(platform=self.platform, mode__in=self.modes)
        return own.filter(file__in=self.files())

    def counts(self, *fields: str) -> QuerySet[Any]:
        """Count the selected cells, grouped by some of file, mode and state."""
        if self.q:
            return self.cells().values_list(*fields).annotate(Count("id"))
        return self.subtotals().filter(self._of_cells).values_list(*fields).annotate(Sum("tests"))

    def selected(self, cells: QuerySet[Cell]) -> QuerySet[Cell]:
        """Narrow the cells of the filter's tests to those that it selects."""
        return cells.filter(self._of_cells)

    def cells(self) -> QuerySet[Cell]:
        cells = self.selected(self.all_cells(self.mode))
        if self._of_tests:
            return cells.filter(test__in=Test.objects.filter(self._of_tests))
        return cells

    def tests(self) -> QuerySet[Test]:
        # A test has a cell in every mode, so with nothing to select one mode will do.
        cells = self.selected(self.all_cells(self.mode if self._of_cells else self.modes[0]))
        tests = Test.objects.filter(self._of_tests, id__in=cells.values("test"))
        return tests.select_related("file").order_by("file__path", "class_name", "case")

    @cached_property
    def _of_cells(self) -> Q:
        fields = {name: value for name in ("mode", "state") if (value := getattr(self, name))}
        return Q(*(self._holds(term) for term in self.terms if term.key in OF_CELLS), **fields)

    @cached_property
    def _of_tests(self) -> Q:
        return Q(*(self._holds(term) for term in self.terms if term.key not in OF_CELLS))

    def _holds(self, term: query.Term) -> Q:
        either = reduce(or_, (self._condition(term.key, value) for value in term.values))
        return ~either if term.negated else either

    def _condition(self, key: str, value: str) -> Q:
        match key:
            case "":
                return named_with(value) | Q(operator__iexact=value)
            case "dir":
                return in_folder(value)
            case "op":
                return running(value)
            case "family":
                return Q(family=value)
            case "pr":
                return changed_by(self.repository, int(value))
            case "campaign":
                campaign = self.repository.campaigns.filter(id=int(value)).first()
                return campaign.holds() if campaign else Q(pk__in=[])
            case "error":
                return Q(state__in=[*FAILED, State.FLAKY], result__cause__icontains=value)
            case "triage" if value == "new":  # which a failure is until someone says otherwise
                decided = self.repository.triages.all().cells_where(~Q(status=value))
                return Q(state__in=[*FAILED, State.FLAKY]) & ~decided
            case "triage":
                return self.repository.triages.all().cells_where(Q(status=value))
            case "owner":
                owned = Q(owner__iexact=value.removeprefix("@"))
                return self.repository.triages.all().cells_where(owned)
            case "values":
                meant = query.CHECKS_VALUES[value]
                found = [*Result.ValueCheck.meaning(meant), *([""] if meant is None else [])]
                return Q(result__outcome="pass", result__value_check__in=found)
            case "is" if value == query.BEHIND:
                return Q(result__isnull=False) & ~Q(commit=self.repository.tip_id)
            case "is" if value in week.WeeklyChange.values:
                return Q(id__in=week.turns(self.platform, value).values("cell"))
            case "is":
                return Q(state=value)
        return Q(id__in=self.all_cells(key).filter(state=value).values("test"))


def running(typed: str) -> Q:
    """Tests whose programs held an operator, and those that are written for it."""
    name = typed.lower().removeprefix("pd_op.").rstrip("_")
    uses = OperatorUse.objects.filter(operators__in=OperatorSet.holding(name))
    written_for = Q(operator__iexact=name) | Q(file__path__iendswith=f"/test_{name}_op.py")
    return written_for | Q(id__in=uses.values("test"))


def in_folder(typed: str) -> Q:
    """Tests in a folder that is named by its whole path, or by the end of its path."""
    folder = typed.replace("\\", "/").removeprefix("./").strip("/")
    inside = Q(path__istartswith=f"{folder}/") | Q(path__icontains=f"/{folder}/")
    return Q(file__in=TestFile.objects.filter(inside))


def changed_by(repository: Repository, pr: int) -> Q:
    changed = history.SourceTest.objects.filter(
        history__repository=repository, changes__step__pr=pr, changes__step__is_start=False
    )
    name = {"class_name": OuterRef("class_name"), "case": OuterRef("case")}
    same = changed.filter(file=OuterRef("file__path"), **name)
    return Q(Exists(same), file__path__in=changed.values("file"))
